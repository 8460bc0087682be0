"""Planted broadcasts with audio, and a server for them inside the tests' own process."""

import hashlib
import io
import json
import os
import threading
import wave
from contextlib import contextmanager

import numpy as np
from waitress import wasyncore

from indexer.index import merging
from indexer.store import tracks
from indexer.store.recordings import Recording
from tests.sdr.text.planting import heard_track
from webui.server import create_server, listening_sockets

RATE = 8000  # Hz
CHINESE = {"Accept-Language": "zh-TW,en;q=0.5"}
NEWS = "今天上午冥想党在台北开会。会议讨论了明年的预算。下午还有记者招待会。"
FILLERS = "春夏秋冬东南西北金木水火土风云雨雪山河湖海花草树林日月星辰天地人和"


def filler(seed, length=14):
    """Characters that differ from seed to seed, so that no two hits are one airing."""
    return "".join(np.random.default_rng(seed).choice(list(FILLERS), length))


def broadcast(archive, name, *texts, seconds=0, guessed=(), **catalogue):
    """Adds a recording and returns its id. Each text is a channel, whose sound is its own tone."""
    heard = [heard_track(text) for text in texts]
    if len(heard) > 1:
        heard = [type(each)(**vars(each) | {"channels": (n,)}) for n, each in enumerate(heard)]
    seconds = max(seconds, *(each.speech + 1 for each in heard))
    times = np.arange(round(seconds * RATE))[:, None] / RATE
    samples = np.sin(2 * np.pi * times * tone(np.arange(len(texts)))) * 9000
    path = (
        archive.folder.parent / "audio" / f"{len(list(archive.folder.parent.glob('audio/*')))}.wav"
    )
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((len(texts), 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    status, digest = path.stat(), hashlib.sha256(path.read_bytes()).hexdigest()
    recording = Recording(
        *(0, name, os.fsencode(path), os.fsencode(path), status.st_size, status.st_mtime_ns),
        *(digest, "", "{}", seconds, seconds, 0.9, 0, "[]"),
        guessed=json.dumps({field: catalogue[field] for field in guessed}),
        **catalogue,
    )
    archive.database.create()
    with archive.database.writing() as db:
        number = tracks.save(db, recording, heard)
    merging.update(archive.database)
    return number


def tone(channel):
    """In Hz."""
    return 300 + 400 * channel


def read_wav(data):
    """Its samples, a row a channel, and its rate."""
    with wave.open(io.BytesIO(data)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return samples.reshape(-1, file.getnchannels()).T, file.getframerate()


@contextmanager
def served(app):
    """The address of a real server."""
    server = create_server(app, listening_sockets("127.0.0.1", 0))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: wasyncore.close_all(server._map))
        thread.join()
