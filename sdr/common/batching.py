"""A pool of threads for tasks whose costly requests are cheaper when served several at a time."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeVar

Result = TypeVar("Result")
Task = Generator[Any, Any, Result]  # yields requests, and is sent the answer to each
Server = Callable[[Sequence[Any]], Sequence[Any]]  # gives an answer for each request


def finish(task: Task[Result], serve: Server) -> Result:
    """The result of a task that runs by itself, in this thread."""
    answer = None
    while True:
        try:
            request = task.send(answer)
        except StopIteration as stop:
            return stop.value
        (answer,) = serve([request])


class _Waiting(NamedTuple):
    task: Task[Any]
    future: Future[Any]
    request: Any


class BatchingPool:
    """A thread serves a full batch if there is one, or else starts a task, or else serves fewer."""

    def __init__(self, threads: int, serve: Server, size: int, name: str) -> None:
        self._serve, self._size, self._threads = serve, size, ThreadPoolExecutor(threads, name)
        self._lock, self._waiting, self._unstarted = threading.Lock(), deque[_Waiting](), 0

    def call(self, function: Callable[[], object]) -> None:
        """Has a thread call it, with nobody waiting for the outcome."""
        self._threads.submit(function)

    def submit(self, task: Task[Result]) -> Future[Result]:
        future = Future[Result]()
        with self._lock:
            self._unstarted += 1
        self._threads.submit(self._work, task, future)
        return future

    def _work(self, task: Task[Any], future: Future[Any]) -> None:
        with self._lock:
            self._unstarted -= 1
        self._advance(task, future, None)
        while batch := self._next_batch():
            try:
                answers = self._serve([each.request for each in batch])
            except BaseException as error:
                for each in batch:
                    each.future.set_exception(error)
            else:
                for each, answer in zip(batch, answers, strict=True):
                    self._advance(each.task, each.future, answer)

    def _next_batch(self) -> list[_Waiting]:
        with self._lock:
            count = min(len(self._waiting), self._size)
            if count < self._size and self._unstarted:
                return []  # whoever starts that task will come back to these
            return [self._waiting.popleft() for _ in range(count)]

    def _advance(self, task: Task[Any], future: Future[Any], answer: Any) -> None:
        try:
            request = task.send(answer)
        except StopIteration as stop:
            future.set_result(stop.value)
        except BaseException as error:
            future.set_exception(error)
        else:
            with self._lock:
                self._waiting.append(_Waiting(task, future, request))
