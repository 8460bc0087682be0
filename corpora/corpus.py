"""Tables of recordings and what was said in them."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from sdr.common.errors import SdrError
from sdr.common.tables import read_file, read_records
from sdr.mandarin.hanzi import read_text, spoken_form

COLUMNS = {
    "path": ("audio", "file", "文件"),
    "hanzi": ("text", "sentence", "transcript", "文本"),
    "speaker": ("client_id", "说话人"),
}
HELD_OUT_SHARE = 0.06


@dataclass(frozen=True)
class Utterance:
    path: Path
    speaker: str
    text: str
    syllables: tuple[int, ...]


def read_corpus(table: Path, encoding: str = "utf-8") -> list[Utterance]:
    """The table's sentences, less those with Latin letters, whose sounds have no labels."""
    utterances = []
    records = read_records(read_file(table, encoding), str(table), COLUMNS, ("path", "hanzi"))
    for line, record in records:
        path, text = table.parent / record["path"], spoken_form(record["hanzi"])
        if not path.is_file():
            raise SdrError(f"{table}, line {line}: there is no file {path}.")
        if (syllables := read_text(text)) and not re.search("[A-Za-z]", text):
            speaker = record.get("speaker") or record["path"]
            utterances.append(Utterance(path, speaker, text, tuple(syllables)))
    return utterances


def by_speaker(utterances: list[Utterance]) -> dict[str, list[Utterance]]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[utterance.speaker].append(utterance)
    return groups


def hold_out(utterances: list[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    """Training and held-out sentences. Many minor speakers are held out, always the same ones."""
    groups = by_speaker(utterances)
    if len(groups) < 2:
        raise SdrError("Training needs Chinese sentences from two speakers or more.")
    wanted = HELD_OUT_SHARE * len(utterances)
    held: list[Utterance] = []

    def order(speaker: str) -> tuple[bool, bytes]:
        return len(groups[speaker]) > wanted / 10, hashlib.sha256(speaker.encode()).digest()

    for speaker in sorted(groups, key=order)[:-1]:
        if len(held) < wanted:
            held += groups.pop(speaker)
    return [utterance for group in groups.values() for utterance in group], held
