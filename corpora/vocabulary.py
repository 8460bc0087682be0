"""Cuts Whisper's vocabulary to what Mandarin transcripts need, and writes it into the bundle.

python -m corpora.vocabulary tokenizer.json
"""

import json
import re
import sys
from pathlib import Path

import numpy as np

from sdr.acoustic.vocabulary import FILE, MARKS
from sdr.mandarin.hanzi import HANZI

# Tokens are numbered by frequency. Rarer Latin words are spelled from shorter tokens.
COMMON_WORDS, COMMON_NAMES = 3_000, 25_000
_WANTED = re.compile(f"[{HANZI}]+| ?[0-9]+|[{re.escape(MARKS)}]| ?[A-Za-z]{{0,2}}|[a-z]{{3}}|'s")
_WORD, _NAME = re.compile(" ?[A-Za-z]+"), re.compile(" ?[a-z]?[A-Z][A-Za-z]*")
# What is left of a Chinese character, or of a full-width mark, at either end of a token.
_PARTIAL = re.compile(
    rb"[\x80-\xbf]{0,2}([\xe4-\xe9][\x80-\xbf]{2})*([\xe3-\xe9\xef][\x80-\xbf]?)?"
)


def is_wanted(token: bytes, number: int) -> bool:
    text = token.decode(errors="replace")
    return bool(token) and bool(
        _WANTED.fullmatch(text)
        or _PARTIAL.fullmatch(token)
        or (number < COMMON_WORDS and _WORD.fullmatch(text))
        or (number < COMMON_NAMES and _NAME.fullmatch(text))
    )


def bytes_by_letter() -> dict[str, int]:
    """GPT-2 spells a printable byte as itself, and the others as the letters after 255."""
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    return {chr(b): b for b in printable} | {chr(256 + n): b for n, b in enumerate(others)}


def main(tokenizer: Path) -> None:
    byte_of = bytes_by_letter()
    texts = {
        number: text
        for letters, number in json.loads(tokenizer.read_text("utf-8"))["model"]["vocab"].items()
        if is_wanted(text := bytes(map(byte_of.__getitem__, letters)), number)
    }
    np.savez_compressed(FILE, numbers=list(texts), texts=list(texts.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
