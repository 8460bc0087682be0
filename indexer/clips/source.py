"""Whether the file at a recording's path is still its audio."""

import hashlib
from functools import lru_cache
from pathlib import Path

from indexer.store.recordings import Recording, printable
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import Seconds

SMALL_FILE = 8 << 20  # bytes; hashed whatever its modification time
HEADER_BYTES = 1 << 16


def audio_problem(recording: Recording, quick: bool = False) -> str | None:
    """`none`, `missing` or `changed`, if its audio cannot be played.

    A file whose size or time has changed is hashed, once. With `quick`, a large one is trusted.
    """
    if not recording.audio:
        return "none"
    if recording.displaced:
        return "changed"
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
        digests = _digests(recording.audio_path, recording.size, state)
    except (OSError, ValueError):
        return "missing"
    return None if recording.digest in digests else "changed"


@lru_cache(4096)
def _digests(path: Path, size: int, state: tuple[int, ...]) -> set[str]:
    """The digests that the file may have had at `size` bytes, if it has grown since.

    `state` only keeps the cache from going stale.
    """
    with path.open("rb") as file:
        head = file.read(min(size, HEADER_BYTES))
        digests = [hashlib.sha256(each) for each in {head, _wav_header_at(size, head)}]
        while chunk := file.read(min(size - file.tell(), 1 << 20)):
            for digest in digests:
                digest.update(chunk)
    return {digest.hexdigest() for digest in digests}


def _wav_header_at(size: int, head: bytes) -> bytes:
    """A recorder updates the two lengths in a WAV's header as the file grows."""
    data = head.find(b"data") + 8
    if not head.startswith(b"RIFF") or not 12 < data <= len(head) or size >= 1 << 32:
        return head
    whole, sound = ((size - start).to_bytes(4, "little") for start in (8, data))
    return head[:4] + whole + head[8 : data - 4] + sound + head[data:]


def check_times(recording: Recording, start: Seconds, end: Seconds, longest: Seconds) -> None:
    if not 0 <= start < end or end - start > longest:
        raise SdrError(f"A clip must end after it starts, and last at most {longest} seconds.")
    if start >= recording.duration:
        raise SdrError(f"The recording ends at {recording.duration} seconds.")


def check_audio(recording: Recording) -> None:
    path = printable(recording.audio or recording.path)
    if recording.displaced:
        raise MediaError(f"Another recording has taken the place of its audio, at {path}.")
    if (problem := audio_problem(recording)) == "changed":
        raise MediaError(f"{path} has changed since it was indexed; index it again.")
    if problem:
        raise MediaError(f"The audio is not at {path}.")
