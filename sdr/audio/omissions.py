"""Notices when less of a stream was decoded than its file holds or announces."""

import contextlib
import re
from pathlib import Path

import av

from sdr.audio.containers import open_media
from sdr.audio.formats import bytes_at
from sdr.audio.packets import Part
from sdr.common.errors import MediaError
from sdr.common.time import SAMPLE_RATE, Samples, clock

LEAST_OMISSION: Samples = 2 * SAMPLE_RATE  # headers are seldom exact
LEAST_UNREAD_SHARE = 0.03
INDEX_SHARE = 0.25  # of an MP4 file, which its index may take
# For these FFmpeg reads the length. For others it may guess, from the size or the last timestamp.
EXACT_LENGTH_FORMATS = {"mov", "matroska", "flac", "aiff", "avi", "caf", "asf", "wv", "ape", "tta"}
LOOKS = 8  # into a transport stream, for tracks that begin late
UNKNOWN_RIFF_SIZE = 0x7FFF0000  # and above: what programs write that cannot seek back
TRAILER = re.compile(rb"TAG|APETAGEX|LYRICS|ID3|[\0 ]?[A-Za-z_][\w ]{3}.{3}\0", re.S)  # or a chunk


def find_omission(path: Path, first: Part, decoded: Samples, reached: int) -> str | None:
    """A clause that says what is missing. Decoding gave `decoded` and ended at byte `reached`."""
    length, size = clock(decoded / SAMPLE_RATE), path.stat().st_size
    stated = _stated_length(path, first, decoded)
    if stated - decoded > max(LEAST_OMISSION, stated // 200):
        whole = clock(stated / SAMPLE_RATE)
        return f"only {length} of the {whole} that its header states can be decoded"
    unread, is_mp4 = size - reached, first.format.startswith("mov")
    if (
        (len(first.container.streams) == 1 or first.format == "mpegts")
        and reached > 1
        and unread > size * (INDEX_SHARE if is_mp4 else LEAST_UNREAD_SHARE)
        and unread * decoded > reached * LEAST_OMISSION
        and not _is_trailer(bytes_at(path, reached, 16), bytes_at(path, size - unread // 2, 4096))
    ):
        return f"the last {unread / size:.0%} of the file, after {length}, cannot be decoded"
    return None


def find_late_track(path: Path, count: int) -> str | None:
    """A clause, if a transport stream that opens with `count` audio streams has more later on."""
    size = path.stat().st_size
    for start in range(0, size, max(size // LOOKS, 1 << 16))[1:]:
        with contextlib.suppress(MediaError), open_media(path, start, "mpegts") as container:
            sounding = [
                each for each in container.streams.audio if each.codec_context and each.rate
            ]
            if len(sounding) > count:
                return "an audio track that begins after the others is left out"
    return None


def _is_trailer(opening: bytes, middle: bytes) -> bool:
    """Whether the end of a file is tags, or room that a recorder set aside."""
    return bool(TRAILER.match(opening)) or len(set(middle)) < 2


def _stated_length(path: Path, first: Part, decoded: Samples) -> Samples:
    """What the header announces for the stream, or zero."""
    head, container = bytes_at(path, 0, 8), first.container
    if head.startswith(b"RIFF") and first.format == "wav":
        stated_size = int.from_bytes(head[4:], "little")
        return decoded * stated_size // path.stat().st_size * (stated_size < UNKNOWN_RIFF_SIZE)
    counts_frames = first.format == "mp3" and first.stream.start_time  # it has a Xing header
    if first.format.partition(",")[0] not in EXACT_LENGTH_FORMATS and not counts_frames:
        return 0
    if first.stream.duration:
        return first.samples_of(first.stream.duration)
    if found := re.fullmatch(r"(\d+):(\d+):(\d+)\.\d*", first.stream.metadata.get("DURATION", "")):
        return sum(int(n) * 60**power for power, n in enumerate(found.groups()[::-1])) * SAMPLE_RATE
    return (container.duration or 0) * SAMPLE_RATE // av.time_base * (len(container.streams) == 1)
