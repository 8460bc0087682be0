"""Opens media files, and reads what their headers state."""

import mmap
import re
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import av

from sdr.audio import formats, silk
from sdr.audio.formats import bytes_at
from sdr.audio.isolation import isolated
from sdr.audio.tags import service_name, tag_text
from sdr.common.errors import MediaError
from sdr.common.time import Seconds

OGG_OPENING = b"OggS\0\x02"  # a page that begins a logical stream
# Later versions always keep a tag's bytes, and have no such argument.
KEEP_TAG_BYTES: Any = {"metadata_errors": "surrogateescape"} if av.__version__ < "19" else {}


def stated_duration(path: Path) -> Seconds | None:
    """The length that the header states, which may be wrong."""
    return isolated(_stated_duration, path)


def _stated_duration(path: Path) -> Seconds | None:
    with open_media(path) as container:
        stated = max(container.duration or 0, 0) / av.time_base
        if container.format.name == "ogg":  # of a chain, only the first link is open
            stated *= path.stat().st_size / len(ogg_links(path)[0])
    return stated or None


def read_tags(path: Path, encoding: str = "utf-8") -> dict[str, str]:
    """Tags by lower-case name. Those that are neither Unicode nor in `encoding` are left out."""
    return isolated(_read_tags, path, encoding)


def _read_tags(path: Path, encoding: str) -> dict[str, str]:
    with open_media(path) as container:
        found = {**container.streams.audio[0].metadata, **container.metadata}
        tags = {name.lower(): tag_text(value, encoding) for name, value in found.items()}
        if container.format.name == "mpegts":
            tags["service_name"] = service_name(path, encoding)
    return {name: text for name, text in tags.items() if text}


def open_media(path: Path, start: int = 0, demuxer: str | None = None) -> Any:
    """A PyAV container with audio, read from byte `start` on. For isolated jobs only."""
    try:
        if not path.is_file():
            raise MediaError("there is no such file")
        if not (head := bytes_at(path, 0, formats.HEAD_BYTES)):
            raise MediaError("the file is empty")
        container = _open(path, head, start, demuxer)
    except OSError as error:
        raise MediaError(f"it cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise MediaError(formats.why_unreadable(path, head)) from error
    if container.format.name == "aac" and not demuxer:
        container.close()
        return open_media(path, start, "aac")
    if not container.streams.audio:
        container.close()
        raise MediaError("it has no audio track")
    return container


def _open(path: Path, head: bytes, start: int, demuxer: str | None) -> Any:
    source: Any = f"file:{path}"
    options = {"protocol_whitelist": "file", "format_whitelist": ",".join(formats.DEMUXERS)}
    if silk.HEADER.match(head):
        source = silk.as_wav(path)
    elif head.startswith(b"OggS"):
        link = next(link for link in ogg_links(path) if start < link.stop)
        source = f"subfile,,start,{link.start},end,{link.stop},,:{source}"
        options["protocol_whitelist"] += ",subfile"
    elif head.startswith(b"RIFF"):
        if path.stat().st_size > int.from_bytes(head[4:8], "little") + 4096:
            options["ignore_length"] = "1"  # its recorder stopped before updating the header
    elif formats.ending_of(path) in formats.HEADERLESS and not head.startswith(b".snd"):
        demuxer, rate = formats.HEADERLESS[formats.ending_of(path)]
        options["sample_rate"] = str(rate)
    else:
        options["skip_initial_bytes"] = str(start)
    if demuxer == "aac":
        options["fflags"] = "noparse+nofillin"  # the parser hides how many bytes were skipped
    return av.open(source, "r", demuxer, container_options=options, **KEEP_TAG_BYTES)


def ogg_links(path: Path) -> list[range]:
    """The bytes of each link of a chained Ogg file, or of the only one.

    Each link has its own clock, rate and codec. FFmpeg follows few such changes, so links are
    opened one at a time.
    """
    status = path.stat()
    return _ogg_links(path, status.st_size, status.st_mtime_ns)


@lru_cache(64)
def _ogg_links(path: Path, size: int, modified: int) -> list[range]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        openings = [page.start() for page in re.finditer(OGG_OPENING, content)]
        # A link opens with a page for each of its streams, one after the other.
        later = [b for a, b in pairwise(openings) if content.find(b"OggS", a + 1) < b]
    return [range(start, end) for start, end in pairwise([0, *later, size])]
