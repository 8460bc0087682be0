"""Several clips as a folder or a ZIP, with marker lists in Audacity's label format."""

import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from indexer.clips.cutting import Clip, file_stem, write_clip
from indexer.store.database import Database
from sdr.common.errors import MediaError, SdrError
from sdr.common.files import written_whole
from sdr.common.time import Seconds, clock

MOST_CLIPS = 1000
MOST_HOURS = 3
MARKERS, LEFT_OUT = "markers.txt", "left-out.txt"

Create = Callable[[str], AbstractContextManager[IO[bytes]]]


def write_folder(database: Database, clips: Sequence[Clip], folder: Path) -> dict[str, str]:
    """Makes a folder, which must be new or empty. Returns the clips left out, with the reasons."""
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise SdrError(f"{folder} is not an empty folder; choose another name.")

    @contextmanager
    def create(name: str) -> Iterator[IO[bytes]]:
        folder.mkdir(parents=True, exist_ok=True)
        with written_whole(folder / name) as partial, partial.open("wb") as file:
            yield file

    return _write_all(database, clips, create)


def write_zip(database: Database, clips: Sequence[Clip], file: IO[bytes]) -> dict[str, str]:
    """Writes the same as `write_folder` to a ZIP file."""
    with zipfile.ZipFile(file, "w") as bundle:

        @contextmanager
        def create(name: str) -> Iterator[IO[bytes]]:
            with tempfile.TemporaryFile() as whole:  # a WAV's header is written last
                yield whole
                entry = zipfile.ZipInfo(name, time.localtime()[:6])
                entry.file_size, entry.external_attr = whole.seek(0, 2), 0o644 << 16
                whole.seek(0)
                with bundle.open(entry, "w") as packed:
                    shutil.copyfileobj(whole, packed)

        return _write_all(database, clips, create)


def _write_all(database: Database, clips: Sequence[Clip], create: Create) -> dict[str, str]:
    if not clips:
        raise SdrError("There is nothing to cut.")
    if len(clips) > MOST_CLIPS or sum(clip.end - clip.start for clip in clips) > MOST_HOURS * 3600:
        raise SdrError(f"At most {MOST_CLIPS:,} clips and {MOST_HOURS} hours are cut at once.")
    lengths, left_out = list[tuple[Clip, Seconds]](), {}
    for number, clip in enumerate(clips, 1):
        name = f"{number:0{max(len(str(len(clips))), 2)}} {clip.file_name}"
        try:
            with create(name) as file:
                lengths.append((clip, write_clip(database, clip, file)))
        except MediaError as error:
            left_out[name] = str(error)
    if not lengths:
        raise MediaError(next(iter(left_out.values())))
    lists = _marker_lists(lengths)
    if left_out:
        lists[LEFT_OUT] = "".join(f"{name}: {reason}\n" for name, reason in left_out.items())
    for name, text in lists.items():
        with create(name) as file:
            file.write(text.encode("utf-8", "replace"))
    return left_out


def _marker_lists(lengths: Sequence[tuple[Clip, Seconds]]) -> dict[str, str]:
    """One for the clips laid end to end, and one for each original, by file name."""
    joined, position, originals = "", 0.0, dict[int, list[Clip]]()
    for clip, length in lengths:
        start, end = (position + min(at - clip.start, length) for at in clip.marked)
        joined += _marker(start, end, f"{clip.recording.name} {clock(clip.marked[0])} {clip.label}")
        position += length
        originals.setdefault(clip.recording.id, []).append(clip)
    lists = {MARKERS: joined}
    for number, own in originals.items():
        name = f"markers in {file_stem(own[0].recording.name)}.txt"
        if name.casefold() in map(str.casefold, lists):
            name = f"{name.removesuffix('.txt')} ({number}).txt"
        own.sort(key=lambda clip: clip.marked)
        lists[name] = "".join(_marker(*clip.marked, clip.label) for clip in own)
    return lists


def _marker(start: Seconds, end: Seconds, text: str) -> str:
    return f"{start:.6f}\t{end:.6f}\t{' '.join(text.split())}\n"
