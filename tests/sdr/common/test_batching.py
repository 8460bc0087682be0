import threading

import pytest

from sdr.common.batching import BatchingPool, finish


def summing(*numbers, gate=None):
    if gate:
        gate.wait()
    total = 0
    for number in numbers:
        total += yield number
    return 60 // total


class Doubler(list):
    def __call__(self, requests):
        self.append(len(requests))
        return [2 * int(request) for request in requests]


def test_a_task_can_run_by_itself():
    assert finish(summing(1, 2), Doubler()) == 10


def test_waiting_tasks_fill_the_batches_and_the_last_are_not_left_waiting():
    pool, gate = BatchingPool(1, served := Doubler(), 3, "test"), threading.Event()
    futures = [pool.submit(summing(n, n, gate=gate)) for n in (1, 3, 5, 15)]
    gate.set()
    assert [future.result(10) for future in futures] == [15, 5, 3, 1]
    assert served == [3, 3, 1, 1]


def test_many_threads_give_each_task_its_own_answers():
    pool = BatchingPool(4, Doubler(), 3, "test")
    futures = [pool.submit(summing(*[1] * (n % 30 + 1))) for n in range(300)]
    assert [future.result(10) for future in futures] == [30 // (n % 30 + 1) for n in range(300)]


@pytest.mark.parametrize(("request_", "error"), [(0, ZeroDivisionError), ("x", ValueError)])
def test_a_failure_reaches_its_task_and_the_pool_goes_on(request_, error):
    pool = BatchingPool(1, Doubler(), 3, "test")
    with pytest.raises(error):
        pool.submit(summing(request_)).result(10)
    assert pool.submit(summing(3)).result(10) == 10
