"""Dask as an Executor."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from sdr.errors import SdrError

CONNECT_SECONDS = 10


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """With the number of recordings to keep in flight."""
    try:
        from distributed import Client
    except ImportError as error:
        raise SdrError('--scheduler needs Dask: pip install ".[cluster]"') from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SdrError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        # Not pure: the same path may hold other audio by now, so no result may be reused.
        yield client.get_executor(pure=False), max(2 * sum(client.nthreads().values()), 8)
