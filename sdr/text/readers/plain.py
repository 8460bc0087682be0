"""Plain text, with no times."""

from sdr.text.script import Script, check_length, read_paragraphs


def read(text: str) -> Script:
    check_length(len(text))
    return Script(read_paragraphs(text))
