import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from sdr.audio.isolation import isolated, isolated_items
from sdr.audio.stream import read_audio
from sdr.common.errors import MediaError
from tests.support import hiss, write_media


def crash(path):
    yield 1
    os.abort()


def hang(path):
    yield 1
    time.sleep(600)


def endless(path):
    yield from count()


def process(path):
    return os.getpid()


@pytest.mark.parametrize(("job", "cause"), [(crash, "crashes"), (hang, "hangs")])
def test_a_job_that_crashes_or_hangs_fails_alone(tmp_path, monkeypatch, job, cause):
    path = write_media(tmp_path / "a.wav", [hiss(1)])
    bystander = isolated_items(endless, path)
    assert next(bystander) == 0
    monkeypatch.setattr("sdr.audio.isolation.PATIENCE", 0.5)
    with pytest.raises(MediaError, match=cause):
        list(isolated_items(job, path))
    monkeypatch.undo()
    assert next(bystander) == 1
    assert len(read_audio(path)) == 16000


def test_one_child_serves_file_after_file_even_when_they_fail_or_are_left(tmp_path):
    first = isolated(process, tmp_path)
    with pytest.raises(MediaError, match="no such file"):
        read_audio(tmp_path / "missing.wav")
    assert next(isolated_items(endless, tmp_path)) == 0
    assert isolated(process, tmp_path) == first != os.getpid()


def test_threads_get_their_own_answers(tmp_path):
    paths = [write_media(tmp_path / f"{n}.wav", [hiss(n)]) for n in (1, 2, 3)] * 4
    with ThreadPoolExecutor(3) as pool:
        assert [len(s) // 16000 for s in pool.map(read_audio, paths)] == [1, 2, 3] * 4
