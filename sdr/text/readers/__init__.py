"""Reads scripts, subtitles and other recognizers' transcripts. A new kind is a line of READERS."""

from importlib import import_module
from pathlib import PurePath
from typing import TYPE_CHECKING

from sdr.common.errors import SdrError
from sdr.common.tables import decode

if TYPE_CHECKING:
    from sdr.text.script import Script

LARGEST_FILE = 32 << 20  # bytes; JSON with a time for each word needs the room

# By suffix, the module whose `read(text)` gives the Script. Of two files, the earlier kind is used.
READERS = {
    ".srt": "subtitles",
    ".vtt": "subtitles",
    ".ass": "subtitles",
    ".ssa": "subtitles",
    ".txt": "plain",
    ".json": "recognizers",
}
SUFFIXES = tuple(READERS)


def read_script(data: bytes, file_name: str, encoding: str = "utf-8") -> "Script":
    """The script in a file. Its name's suffix says which kind it is."""
    suffix = PurePath(file_name).suffix.lower()
    if suffix not in READERS:
        raise SdrError(f"{file_name} is not one of these kinds of text: {', '.join(READERS)}.")
    if len(data) > LARGEST_FILE:
        raise SdrError(f"{file_name} is over the limit of {LARGEST_FILE >> 20} MB.")
    text = decode(data, file_name, "utf-8" if suffix == ".json" else encoding)
    try:
        script = import_module(f"{__name__}.{READERS[suffix]}").read(text)
    except SdrError as error:
        raise type(error)(f"{file_name} {error}.") from error
    if not any(paragraph.text for paragraph in script.paragraphs):
        raise SdrError(f"{file_name} holds no words.")
    return script
