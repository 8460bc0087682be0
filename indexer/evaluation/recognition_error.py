"""How well the archive's transcripts agree with true ones."""

from collections import Counter
from typing import Any

import numpy as np
from rapidfuzz.distance.Levenshtein import distance as edit_distance

from indexer.store import passages, recordings
from indexer.store.snapshot import Snapshot
from sdr.common.errors import SdrError
from sdr.common.tables import read_records
from sdr.lattice.network import EMPTY
from sdr.mandarin.hanzi import HANZI_RUN, read_text, spoken_form
from sdr.mandarin.syllables import TONES

COLUMNS = {
    "recording": ("document", "name", "id", "录音"),
    "hanzi": ("text", "transcript", "sentence", "文本"),
}


def read_transcripts(text: str, name: str) -> dict[str, str]:
    """Each recording's true text, from a table. Its rows are joined in the order they stand."""
    transcripts: dict[str, str] = {}
    for _, record in read_records(text, name, COLUMNS, tuple(COLUMNS)):
        key = record["recording"]
        transcripts[key] = f"{transcripts.get(key, '')} {record['hanzi']}"
    return transcripts


def character_errors(heard: str, truth: str) -> tuple[int, int]:
    """The edit distance between two texts' Chinese characters, and the length of the truth."""
    first, second = (list("".join(HANZI_RUN.findall(spoken_form(text)))) for text in (heard, truth))
    return edit_distance(first, second), len(second)


def error_rates(db: Snapshot, transcripts: dict[str, str]) -> dict[str, Any]:
    """Syllable and character error rates of the recordings' main tracks, against true texts.

    `tonal`, `toneless` and `hanzi` are the transcript's; `one_best` is the lattice's best path.
    """
    errors, unknown = Counter[tuple[str, str]](), []
    syllables = characters = wrong_characters = 0
    for name, text in transcripts.items():
        if not (recording := recordings.find(db, name)):
            unknown.append(name)
            continue
        network, truth = passages.network(db, recording.id), np.array(read_text(text), int)
        sets = network.sets
        guesses = {
            "": sets["said"],
            "one_best": sets["path"],
            "network_one_best": network.one_best(),
        }
        for kind, guess in guesses.items():
            said = guess[guess != EMPTY]
            errors[kind, "tonal"] += edit_distance(said.tolist(), truth.tolist())
            errors[kind, "toneless"] += edit_distance(
                (said // TONES).tolist(), (truth // TONES).tolist()
            )
        written = "".join(map(chr, sets["character"][sets["said"] != EMPTY]))
        wrong, count = character_errors(written, text)
        syllables, characters = syllables + len(truth), characters + count
        wrong_characters += wrong
    if not syllables:
        raise SdrError("No transcript holds Chinese and names a recording of the archive.")
    rates: dict[str, Any] = {"syllables": syllables, "hanzi": wrong_characters / characters}
    for (kind, tones), count in errors.items():
        (rates.setdefault(kind, {}) if kind else rates)[tones] = count / syllables
    return rates | {"unknown_recordings": unknown}
