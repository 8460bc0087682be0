"""Whether the file at a recording's path is still its audio."""

import hashlib
from functools import lru_cache
from pathlib import Path

from indexer.store.recordings import Recording, printable
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import Seconds

SMALL_FILE = 8 << 20  # bytes; hashed whatever its modification time


def audio_problem(recording: Recording, quick: bool = False) -> str | None:
    """`none`, `missing` or `changed`, if its audio cannot be played.

    A file whose size or time has changed is hashed, once. With `quick`, a large one is trusted.
    """
    if not recording.audio:
        return "none"
    try:
        status = recording.audio_path.stat()
        if recording.audio != recording.path:  # beside a lattice, so nothing is known of it
            return None
        if status.st_size < recording.size:
            return "changed"
        untouched = (status.st_size, status.st_mtime_ns) == (recording.size, recording.modified)
        if recording.size > SMALL_FILE and (untouched or quick):
            return None
        state = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino
        same = _digest(recording.audio_path, recording.size, state) == recording.digest
    except (OSError, ValueError):
        return "missing"
    # One that has grown is still being recorded, and its times hold.
    return None if same or status.st_size > recording.size else "changed"


@lru_cache(4096)
def _digest(path: Path, size: int, state: tuple[int, ...]) -> str:
    """Of the first `size` bytes. `state` only keeps the cache from going stale."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while chunk := file.read(min(size - file.tell(), 1 << 20)):
            digest.update(chunk)
    return digest.hexdigest()


def check_times(recording: Recording, start: Seconds, end: Seconds, longest: Seconds) -> None:
    if not 0 <= start < end or end - start > longest:
        raise SdrError(f"A clip must end after it starts, and last at most {longest} seconds.")
    if start >= recording.duration:
        raise SdrError(f"The recording ends at {recording.duration} seconds.")


def check_audio(recording: Recording) -> None:
    path = printable(recording.audio or recording.path)
    if (problem := audio_problem(recording)) == "changed":
        raise MediaError(f"{path} has changed since it was indexed; index it again.")
    if problem:
        raise MediaError(f"The audio is not at {path}.")
