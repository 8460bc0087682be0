"""Opens media files and decodes their packets, whatever state they are in."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import av

from sdr.common.errors import MediaError
from sdr.common.time import Seconds

LARGEST_FRAME_BYTES = 1800
MOST_READ_ERRORS = 1000  # in a row
# These carry no timestamps, so lost bytes are the only trace of lost time.
BARE_FORMATS = {"mp3", "aac", "ac3", "eac3"}
# These name other files or addresses, which a recording must not make us read.
PLAYLIST_FORMATS = {"concat", "hls", "dash", "imf", "sdp"}


class Decoded(NamedTuple):
    frame: Any
    byte: int | None


class Damage(NamedTuple):
    lost: Seconds = 0.0  # where no timestamp will tell


def _bytes_at(path: Path, start: int, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(count)


def open_media(path: Path, format_name: str | None = None, skip_bytes: int = 0) -> Any:
    options = {"protocol_whitelist": "file", "skip_initial_bytes": str(skip_bytes)}
    if format_name == "aac":
        options["fflags"] = "noparse+nofillin"  # the parser hides how many bytes were skipped
    try:
        if not path.is_file():
            raise MediaError("there is no such file")
        if path.stat().st_size == 0:
            raise MediaError("the file is empty")
        head = _bytes_at(path, 0, 8)
        if head[:4] == b"RIFF" and path.stat().st_size > int.from_bytes(head[4:], "little") + 4096:
            options["ignore_length"] = "1"  # its recorder stopped before updating the header
        container = av.open(
            f"file:{path}", format=format_name, options=options, metadata_errors="replace"
        )
    except OSError as error:
        raise MediaError(f"it cannot be read: {error.strerror}") from error
    except av.FFmpegError as error:
        raise MediaError("it is not audio or video, or its header is destroyed") from error
    if container.format.name in PLAYLIST_FORMATS:
        container.close()
        raise MediaError("it is a playlist, not a recording")
    if container.format.name == "aac" and not format_name:
        container.close()
        return open_media(path, "aac")
    if not container.streams.audio:
        container.close()
        raise MediaError("it has no audio track")
    return container


def count_tracks(path: Path) -> int:
    with open_media(path) as container:
        return len(container.streams.audio)


def stated_duration(path: Path) -> Seconds | None:
    """What the header says, which may be wrong."""
    with open_media(path) as container:
        return container.duration / av.time_base if (container.duration or 0) > 0 else None


def read_tags(path: Path) -> dict[str, str]:
    with open_media(path) as container:
        tags = {**container.streams.audio[0].metadata, **container.metadata}
    return {name.lower(): value for name, value in tags.items()}


def decode_frames(path: Path, container: Any, stream: Any) -> Iterator[Decoded | Damage]:
    decode, bare = _decoder(path, stream), container.format.name in BARE_FORMATS
    good_bytes, good_seconds, good_packets, read_to = 0, 0.0, 0, 0
    for packet in _packets(container, stream):
        try:
            frames, failed = ([], True) if packet is None else (decode(packet), False)
        except av.FFmpegError:
            frames, failed = [], True
        if not bare or packet is None or packet.pos is None:
            yield from [Damage()] if failed else (Decoded(frame, packet.pos) for frame in frames)
            continue
        decoded = sum(frame.samples / frame.sample_rate for frame in frames)
        first, read_to = min(read_to or packet.pos, packet.pos), packet.pos + packet.size
        size, usual = (
            read_to - first,
            max(LARGEST_FRAME_BYTES, 3 * good_bytes / (good_packets or 1)),
        )
        if good_seconds and (failed or size > usual):
            if not _holds_tag(_bytes_at(path, first, min(size, 1 << 16))):
                yield Damage(max(size * good_seconds / good_bytes - decoded, 0.0))
        elif decoded:
            good_bytes += packet.size
            good_seconds += decoded
            good_packets += 1
        yield from (Decoded(frame, packet.pos) for frame in frames)


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    """With None wherever one could not be read."""
    errors = 0
    while errors < MOST_READ_ERRORS:
        try:
            for packet in container.demux(stream):
                errors = 0
                yield packet
            return
        except OSError as error:
            raise MediaError(f"reading stopped midway: {error.strerror}") from error
        except av.FFmpegError:
            errors += 1
            yield None
        except IndexError:  # PyAV, at the end of a stream that gained a track midway
            return


def _decoder(path: Path, stream: Any) -> Callable[[Any], list[Any]]:
    """FFmpeg takes big-endian WAV for little-endian, and would give noise."""
    stated = stream.codec_context
    if stated is None:
        raise MediaError("its audio is in a format that FFmpeg cannot decode")
    if not (stated.name.endswith("le") and _bytes_at(path, 0, 4) == b"RIFX"):
        return stream.decode
    swapped: Any = av.CodecContext.create(f"{stated.name[:-2]}be", "r")
    swapped.sample_rate, swapped.layout = stated.sample_rate, stated.layout
    return swapped.decode


def _holds_tag(packet: bytes) -> bool:
    """Joined MP3 files have tags between their frames, which take no time."""
    return packet.startswith((b"TAG", b"APETAGEX")) or any(
        b"ID3" + bytes([version, 0]) in packet for version in (2, 3, 4)
    )
