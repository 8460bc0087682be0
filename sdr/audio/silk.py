"""WeChat's and QQ's voice notes, whose codec, SILK, FFmpeg lacks."""

import io
import re
import wave
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from sdr.common.errors import MediaError

MAGIC = b"#!SILK_V3"
HEADER = re.compile(rb"[\0-\x03]?" + MAGIC)
RATE = 24_000  # Hz; the codec's highest
PACKET_SAMPLES = RATE // 50
LARGEST_PACKET = 1024  # bytes
LARGEST_FILE = 8 << 20  # bytes, which is about 45 minutes; it is decoded in memory
MOST_PACKETS = 50 * 3600
END = 0xFFFF  # in place of a packet's size
DESTROYED = "it is a SILK voice note whose packets are destroyed"


def as_wav(path: Path) -> io.BytesIO:
    import pysilk

    if path.stat().st_size > LARGEST_FILE:
        raise MediaError(f"it is over the limit of {LARGEST_FILE >> 20} MB for SILK voice notes")
    packets = list(_packets(path.read_bytes().partition(MAGIC)[2]))
    if len(packets) > MOST_PACKETS:
        raise MediaError("it is over the limit of an hour for SILK voice notes")
    samples, wav = io.BytesIO(), io.BytesIO()
    for is_pause, run in groupby(packets, lambda packet: len(packet) == 2):
        if is_pause:  # which the library would take for an error
            samples.write(bytes(2 * PACKET_SAMPLES * len(list(run))))
            continue
        try:
            pysilk.decode(io.BytesIO(MAGIC + b"".join(run)), samples, RATE)
        except pysilk.SilkError as error:
            raise MediaError(DESTROYED) from error
    with wave.open(wav, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(samples.getbuffer())
    wav.seek(0)
    return wav


def _packets(content: bytes) -> Iterator[bytes]:
    """Each whole packet, with the two bytes that state its size."""
    start = 0
    while (size := int.from_bytes(content[start : start + 2], "little")) != END:
        if size > LARGEST_PACKET:
            raise MediaError(DESTROYED)
        if (end := start + 2 + size) > len(content):
            return
        yield content[start:end]
        start = end
