import time

import pytest

from sdr import SdrError


def wait_until(condition):
    for _ in range(2400):
        try:
            if condition():
                return
        except SdrError:  # there is no archive yet
            pass
        time.sleep(0.05)
    pytest.fail("it never happened")
