"""Finds the recordings in folders, and names them."""

import fnmatch
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.ingest import names
from indexer.ingest.names import numbered as numbered
from sdr.lattice.slf import is_lattice

LITTER = (
    ".*", "@eadir", "#recycle", "#snapshot", "@recycle", "$recycle.bin", "lost+found", "~$*",
    "system volume information", "__macosx", "*.part", "*.crdownload", "*.tmp",
)  # fmt: skip
# A file with one of these endings is reported if it fails. Others are tried, and passed over.
MEDIA = set(
    "3gp aac ac3 aif aifc aiff amr ape asf au avi bwf caf dts eac3 flac flv m2ts m4a m4b m4v mka "
    "mkv mov mp2 mp3 mp4 mpa mpeg mpg mts mxf oga ogg ogv opus pcm ra rm rmvb sph ts vob w64 wav "
    "webm wma wmv wv".split()
)
NOT_MEDIA = set(
    "bmp csv cue db doc docx gif h5 htm html ini jpeg jpg json lock log lrc m3u m3u8 md nfo pdf pk "
    "pls png postings py sqlite srt tsv txt vtt webp xls xlsx xml zip".split()
)


@dataclass(frozen=True)
class Source:
    path: Path  # absolute, with the folder that was named resolved
    root: Path
    size: int
    modified: int  # nanoseconds
    audio: Path | None
    expected: bool  # to be a recording


@dataclass
class Scan:
    sources: list[Source] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)


def _ending(path: Path) -> str:
    return path.suffix[1:].lower()


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.name.lower().endswith(".gz") else path.stem


def scan(paths: Sequence[Path], exclude: Sequence[str] = ()) -> Scan:
    found, seen = Scan(), set[Path]()
    patterns = [*LITTER, *(pattern.lower().rstrip("/") for pattern in exclude)]
    for given in paths:
        if os.path.isdir(given):
            root = given.resolve()
            listings = _walk(root, root, patterns, set(), found.failures)
        else:
            root = given.absolute().parent.resolve()
            listings = iter([[root / given.name]])
        for files in listings:
            named = not os.path.isdir(given)
            beside = _audio_beside([file for file in files if is_lattice(file)])
            played = set(beside.values())
            for file in files:
                lattice = is_lattice(file)
                if file in seen or file in played or (_ending(file) in NOT_MEDIA and not named):
                    continue
                seen.add(file)
                expected = named or lattice or _ending(file) in MEDIA
                try:
                    status = file.stat()
                except OSError as error:
                    if expected:
                        found.failures[file] = f"it cannot be read: {error.strerror}"
                    continue
                audio = beside.get(file) if lattice else file
                source = Source(file, root, status.st_size, status.st_mtime_ns, audio, expected)
                found.sources.append(source)
    return found


def _audio_beside(lattices: list[Path]) -> dict[Path, Path]:
    if not lattices or not lattices[0].parent.is_dir():
        return {}
    media = {p.stem: p for p in sorted(lattices[0].parent.iterdir()) if _ending(p) in MEDIA}
    return {lattice: media[stem(lattice)] for lattice in lattices if stem(lattice) in media}


def _walk(
    folder: Path, root: Path, patterns: list[str], visited: set[Path], failures: dict[Path, str]
) -> Iterator[list[Path]]:
    """Each folder's files. Links are followed, but no folder is entered twice."""
    visited.add(folder.resolve())
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        failures[folder] = f"the folder cannot be read: {error.strerror}"
        return
    below, files, folders = folder.relative_to(root), list[Path](), list[Path]()
    for entry in entries:
        spellings = entry.name.lower(), (below / entry.name).as_posix().lower()
        if not any(
            fnmatch.fnmatchcase(name, pattern) for pattern in patterns for name in spellings
        ):
            (folders if os.path.isdir(entry) else files).append(folder / entry.name)
    yield files
    for child in folders:
        real = child.resolve()
        # A link to elsewhere in the tree, or to above it, would only repeat it under other names.
        repeats = child.is_symlink() and (real.is_relative_to(root) or root.is_relative_to(real))
        if real not in visited and not repeats:
            yield from _walk(child, root, patterns, visited, failures)


def free_name(source: Source, taken: Mapping[str, bytes]) -> str:
    return names.free_name(source.path, source.root, taken, "utf-8")
