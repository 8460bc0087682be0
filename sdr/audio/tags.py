"""The text of tags, and a transport stream's service name."""

import re
from collections.abc import Iterator
from pathlib import Path

from sdr.audio.formats import bytes_at

SEARCHED_BYTES = 8 << 20  # a broadcast repeats its tables at least every two seconds
PROGRAMME_TABLE, SERVICE_TABLE = (0x00, 0x00), (0x11, 0x42)  # packet and table identifiers
SERVICE_DESCRIPTOR = 0x48
# The first byte of a DVB text may name its encoding (ETSI EN 300 468, annex A).
DVB_ENCODINGS = {0x11: "utf-16-be", 0x13: "gb18030", 0x14: "utf-16-be", 0x15: "utf-8"}
UNNAMED_SERVICE = "Service01"  # as FFmpeg writes it


def tag_text(value: str, encoding: str) -> str:
    """A tag as FFmpeg gave it, or "" if its bytes are neither UTF-8 nor in `encoding`."""
    if re.search("[\udc80-\udcff]", value):
        return _decoded(value.encode("utf-8", "surrogateescape"), encoding)
    if _is_mislabelled(value):
        return _decoded(value.encode("latin-1"), encoding)
    return value


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeError:
        return ""


def _is_mislabelled(value: str) -> bool:
    """Whether it is like `Íí¼äÐÂÎÅ` and not like `Café`: ID3 has no label for GBK but Latin-1."""
    if max(value, default="") > "\xff":
        return False
    for word in re.findall("[A-Za-z\x80-\xff]{2,}", value):
        high = sum(letter > "\x7f" for letter in word)
        regular = word.isalpha() and word in (word.lower(), word.upper(), word.capitalize())
        if high > 1 and not (regular and high <= 0.6 * len(word)):
            return True
    return False


def service_name(path: Path, encoding: str) -> str:
    """The name of a transport stream's one programme, or "". PyAV does not pass it on."""
    content = bytes_at(path, 0, SEARCHED_BYTES)
    listed = next(_sections(content, *PROGRAMME_TABLE), b"")
    programmes = {listed[at : at + 2] for at in range(0, len(listed), 4)} - {b"\0\0"}
    for section in _sections(content, *SERVICE_TABLE):
        for service, name in _services(section):
            if programmes == {service} and name:
                stated = DVB_ENCODINGS.get(name[0])
                unstated = tag_text(name.decode("utf-8", "surrogateescape"), encoding)
                text = _decoded(name[1:], stated) if stated else unstated
                return "".join(filter(str.isprintable, text)) * (text != UNNAMED_SERVICE)
    return ""


def _sections(content: bytes, identifier: int, table: int) -> Iterator[bytes]:
    """The bodies of a table's sections, put together from their packets."""
    header = rb"G([\0@])%b[\x10-\x1f](.{184})(?=G|.{4}G|.{16}G)" % re.escape(bytes([identifier]))
    section = b""
    for packet in re.finditer(header, content, re.S):
        opens, payload = packet[1] == b"@", packet[2]
        section = payload[1 + payload[0] :] if opens else section and section + payload
        length = 3 + (int.from_bytes(section[1:3]) & 0xFFF)
        if len(section) >= length:
            if section[0] == table:
                yield section[8 : length - 4]
            section = b""


def _services(section: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each service's number and name."""
    rest = section[3:]
    while len(rest) >= 5:
        end = 5 + (int.from_bytes(rest[3:5]) & 0xFFF)
        service, descriptors, rest = rest[:2], rest[5:end], rest[end:]
        while len(descriptors) >= 2:
            kind, end = descriptors[0], 2 + descriptors[1]
            body, descriptors = descriptors[2:end], descriptors[end:]
            if kind == SERVICE_DESCRIPTOR and len(body) >= 2:
                yield service, body[3 + body[1] :]  # after its type and its provider's name
