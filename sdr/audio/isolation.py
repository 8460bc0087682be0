"""Runs FFmpeg's work in child processes, so that a file that crashes or hangs it fails alone.

A child serves one job at a time and is kept for the next, so there are only as many as ever ran at
once. A job is a generator function. The parent asks for one item after another through a pipe.
"""

import atexit
import contextlib
import faulthandler
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any, TypeVar

from sdr.common.errors import MediaError, SdrError
from sdr.common.time import Seconds

PATIENCE: Seconds = 60  # for one item, besides the time that reading the whole file may take
SLOWEST_READING = 10e6  # bytes a second
WATCHDOG_STATUS = 1  # with which faulthandler ends a process
NEXT, ITEM, ERROR, DONE = range(4)

Item = TypeVar("Item")


class _Child:
    def __init__(self) -> None:
        # Unlike multiprocessing, this neither forks our threads nor runs the user's script again.
        environment = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
        self.process: subprocess.Popen[bytes] = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | environment,
            start_new_session=True,  # Ctrl-C and Ctrl-Z are for the parent
        )
        self.requests: Any = self.process.stdin
        self.answers: Any = self.process.stdout
        if not (self.answers and self.answers.read(1)):
            self.end()
            raise SdrError(f"{sys.executable} could not be started to decode audio.")

    def ask(self, request: Any) -> tuple[int, Any]:
        try:
            _send(self.requests, request)
            return pickle.load(self.answers)
        except (EOFError, OSError, pickle.UnpicklingError):
            hung = self.process.wait() == WATCHDOG_STATUS
            raise MediaError(f"the decoder {'hangs' if hung else 'crashes'} on it") from None

    def end(self) -> None:
        self.process.kill()
        with contextlib.suppress(OSError), self.process:  # closes the pipes and waits
            pass


_idle: list[_Child] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


@atexit.register
def end_idle_children() -> None:
    while _idle:
        _idle.pop().end()


def _take_child() -> _Child:
    try:
        while (child := _idle.pop()).process.poll() is not None:
            child.end()
    except IndexError:
        return _Child()
    return child


def isolated_items(
    job: Callable[..., Iterator[Item]], path: Path, *arguments: Any
) -> Generator[Item, None, None]:
    """What `job(path, *arguments)` yields or raises in a child process."""
    patience = PATIENCE
    with contextlib.suppress(OSError):
        patience += path.stat().st_size / SLOWEST_READING
    child, sound = _take_child(), False
    try:
        kind, value = child.ask((job, (path.absolute(), *arguments), patience))
        while kind == ITEM:
            try:
                yield value
            except GeneratorExit:
                with contextlib.suppress(MediaError):
                    sound = child.ask(DONE)[0] == DONE
                return
            kind, value = child.ask(NEXT)
        sound = True
        if kind == ERROR:
            raise value
    finally:
        if sound:
            _idle.append(child)
        else:
            child.end()


def isolated(function: Callable[..., Item], path: Path, *arguments: Any) -> Item:
    """What `function(path, *arguments)` returns or raises in a child process."""
    [result] = isolated_items(_once, path, function, arguments)
    return result


def _once(path: Path, function: Callable[..., Item], arguments: Any) -> Iterator[Item]:
    yield function(path, *arguments)


def _send(pipe: Any, message: Any) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


def _step(items: Iterator[Any], patience: Seconds) -> tuple[int, Any]:
    # This watchdog needs no GIL, and ends a hung child even if its parent has been killed.
    faulthandler.dump_traceback_later(patience, exit=True)
    try:
        return ITEM, next(items)
    except StopIteration:
        return DONE, None
    except SdrError as error:
        return ERROR, error
    except Exception as error:
        return ERROR, MediaError(f"decoding failed: {error!r}")
    finally:
        faulthandler.cancel_dump_traceback_later()


def _serve() -> None:
    """The child's life. It ends when the parent's pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests, answers = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the answers
    answers.write(b"!")
    answers.flush()
    while True:
        job, arguments, patience = pickle.load(requests)
        with contextlib.closing(job(*arguments)) as items:
            while (answer := _step(items, patience))[0] == ITEM:
                _send(answers, answer)
                if pickle.load(requests) == DONE:
                    answer = DONE, None
                    break
        _send(answers, answer)


if __name__ == "__main__":
    _serve()
