"""Dask as an Executor."""

from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager

from sdr.common.errors import SdrError, needs_extra

CONNECT_SECONDS = 10


@contextmanager
def dask_executor(address: str) -> Iterator[tuple[Executor, int]]:
    """An executor on the scheduler's workers, and how many recordings to keep in flight."""
    with needs_extra("cluster", "--scheduler"):
        from distributed import Client
        from distributed.client import ClosedClientError
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SdrError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    try:
        with client:
            # Not pure: the same path may hold other audio by now, so no result may be reused.
            yield client.get_executor(pure=False), max(2 * sum(client.nthreads().values()), 8)
    except (CancelledError, ClosedClientError) as error:
        raise SdrError(f"Lost the scheduler at {address}. What was finished is kept.") from error
