"""Finds the recordings in folders, and accounts for every other file there."""

import fnmatch
import glob
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from indexer.ingest.guessing import is_dated
from indexer.ingest.names import stem
from sdr.audio.formats import Kind, has_media_ending, kind_of
from sdr.common.output import ARCHIVE_FILE, ARCHIVE_LOCK, ARCHIVE_POSTINGS
from sdr.lattice.slf import is_lattice
from sdr.text.readers import SUFFIXES

LITTER = (
    ".*", "@eadir", "#recycle", "#snapshot", "@recycle", "$recycle.bin", "lost+found", "~$*",
    "system volume information", "__macosx",
)  # fmt: skip
UNFINISHED = (".part", ".crdownload", ".tmp")
SUBTITLES = (".srt", ".vtt", ".ass", ".ssa")


@dataclass(frozen=True)
class FoundFile:
    """A file that may be a recording."""

    path: Path  # absolute, with the folder that was named resolved
    root: Path  # that folder
    size: int
    modified: int  # nanoseconds
    audio: Path | None  # the file itself, or for a lattice the audio beside it
    expected: bool  # to be a recording, so that it is a failure if it cannot be read


@dataclass
class Scan:
    sources: list[FoundFile] = field(default_factory=list)
    failures: dict[Path, str] = field(default_factory=dict)  # with reasons
    skipped: dict[Path, str] = field(default_factory=dict)
    texts: list[Path] = field(default_factory=list)  # beside recordings
    others: int = 0  # files that cannot be recordings
    roots: list[Path] = field(default_factory=list)  # the folders that were named
    barren: list[Path] = field(default_factory=list)  # folders that look like unmounted shares


def expanded(paths: Sequence[Path]) -> list[Path]:
    """The paths with their wildcards expanded, which shells on Windows leave to the program."""
    found: list[Path] = []
    for path in paths:
        pattern = os.path.expanduser(path).replace("[", "[[]")  # brackets are common in names
        matches = [] if os.path.lexists(path) else sorted(glob.glob(pattern, recursive=True))
        found += [Path(match) for match in matches] or [path]
    return found


def scan(paths: Sequence[Path], exclude: Sequence[str] = ()) -> Scan:
    found, seen = Scan(), set[Path]()
    patterns = [pattern.lower().replace("\\", "/").rstrip("/") for pattern in exclude]
    named: dict[Path, list[Path]] = {}
    for given in paths:
        if not os.path.isdir(given):
            folder = given.absolute().parent.resolve()
            named.setdefault(folder, []).append(folder / given.name)
            continue
        root, known = given.resolve(), len(found.sources)
        found.roots.append(root)
        for files in _walk(root, root, patterns, set(), found):
            _sort([file for file in files if file not in seen], root, False, found)
            seen.update(files)
        if len(found.sources) == known and not any(
            s.path.is_relative_to(root) for s in found.sources
        ):
            found.barren.append(root)
    for folder, files in named.items():
        _sort([file for file in dict.fromkeys(files) if file not in seen], folder, True, found)
    return found


def _sort(files: list[Path], root: Path, named: bool, found: Scan) -> None:
    """Tells the recordings among one folder's files from their texts and the rest."""
    beside = _audio_beside([file for file in files if is_lattice(file)])
    played, texts, owners = set(beside.values()), list[Path](), set[str]()
    for file in files:
        if file.suffix.lower() in SUFFIXES:
            texts.append(file)
        elif file in played:
            owners.add(file.name)
        elif file.suffix.lower() in UNFINISHED and not named:
            found.skipped[file] = "its name says that it is unfinished"
        elif (kind := Kind.RECORDING if named or is_lattice(file) else kind_of(file)) is Kind.OTHER:
            found.others += 1
        else:
            owners |= {file.name, stem(file)}
            audio = beside.get(file) if is_lattice(file) else file
            _add(file, root, audio, kind is Kind.RECORDING, found)
    for text in texts:
        if not owners.isdisjoint((text.stem, Path(text.stem).stem)):
            found.texts.append(text)
        elif named:
            found.failures[text] = "it is a text; name the recording that it belongs to"
        elif text.suffix.lower() in SUBTITLES:
            found.skipped[text] = "no recording beside it has its name"
        else:
            found.others += 1


def _add(file: Path, root: Path, audio: Path | None, expected: bool, found: Scan) -> None:
    try:
        status = file.stat()
    except OSError as error:
        (found.failures if expected else found.skipped)[file] = (
            f"it cannot be read: {error.strerror}"
        )
    else:
        found.sources.append(
            FoundFile(file, root, status.st_size, status.st_mtime_ns, audio, expected)
        )


def _audio_beside(lattices: list[Path]) -> dict[Path, Path]:
    if not lattices or not lattices[0].parent.is_dir():
        return {}
    media = {p.stem: p for p in sorted(lattices[0].parent.iterdir()) if has_media_ending(p)}
    return {lattice: media[stem(lattice)] for lattice in lattices if stem(lattice) in media}


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatch.fnmatchcase(name.lower(), pattern) for pattern in patterns)


def _walk(
    folder: Path, root: Path, exclude: list[str], visited: set[Path], found: Scan
) -> Iterator[list[Path]]:
    """Each folder's files. Links are followed, but no folder is entered twice."""
    visited.add(folder.resolve())
    try:
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
    except OSError as error:
        found.failures[folder] = f"the folder cannot be read: {error.strerror}"
        return
    below, files, folders = folder.relative_to(root), list[Path](), list[Path]()
    for entry in entries:
        path = folder / entry.name
        if exclude and any(
            _matches(n, exclude) for n in (path.name, (below / path.name).as_posix())
        ):
            continue
        if _matches(entry.name, LITTER):
            if has_media_ending(path) and not entry.name.startswith("._"):  # macOS's side files
                found.skipped[path] = "it is hidden; name the file itself to index it"
        elif entry.is_symlink() and not os.path.exists(path) and not has_media_ending(path):
            found.skipped[path] = "it is a link to nothing"
            found.barren.append(path)
        else:
            (folders if os.path.isdir(entry) else files).append(path)
    # Old days' folders are emptied as a matter of course, and nobody mounts a share on one.
    if not entries and folder != root and not is_dated(folder.name):
        found.barren.append(folder)
    if folder / ARCHIVE_FILE in files:  # an archive's own files are not worth counting
        own = ARCHIVE_FILE, ARCHIVE_LOCK, ARCHIVE_POSTINGS
        files, folders = (
            [p for p in each if not p.name.startswith(own)] for each in (files, folders)
        )
    yield files
    for child in folders:
        real = child.resolve()
        # A link to elsewhere in the tree, or to above it, would only repeat it under other names.
        repeats = child.is_symlink() and (real.is_relative_to(root) or root.is_relative_to(real))
        if real not in visited and not repeats:
            yield from _walk(child, root, exclude, visited, found)
