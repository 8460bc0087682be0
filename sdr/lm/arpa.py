"""N-gram models in the ARPA text format."""

import math
import re
from pathlib import Path
from typing import TextIO

import numpy as np

from sdr.common.errors import SdrError
from sdr.common.tables import read_file
from sdr.lm.ngram import Level, NgramModel

LOG_10 = math.log(10)
Entries = dict[tuple[int, ...], tuple[float, float]]


def write_arpa(model: NgramModel, file: TextIO) -> None:
    file.write("\\data\\\n")
    for order, level in enumerate(model.levels, 1):
        file.write(f"ngram {order}={len(level.word)}\n")
    names = [""]
    for order, level in enumerate(model.levels, 1):
        file.write(f"\n\\{order}-grams:\n")
        grams = zip(level.history.tolist(), level.word.tolist(), strict=True)
        names = [f"{names[history]} {model.words[word]}".lstrip() for history, word in grams]
        scores = (np.array([level.log_probability, level.log_backoff]) / LOG_10).T.tolist()
        for name, (score, backoff) in zip(names, scores, strict=True):
            tail = f"\t{backoff:.4f}" if order < len(model.levels) else ""
            file.write(f"{score:.4f}\t{name}{tail}\n")
    file.write("\n\\end\\\n")


def read_arpa(path: Path) -> NgramModel:
    return parse_arpa(read_file(path), str(path))


def parse_arpa(text: str, name: str) -> NgramModel:
    words: dict[str, int] = {}
    orders: list[Entries] = []
    data = re.search(r"^ *\\data\\ *$", text, re.M)  # any text may stand before it
    if not data:
        raise SdrError(f"{name} is not an ARPA model.")
    for number, line in enumerate(
        text[data.end() :].split("\n"), text.count("\n", 0, data.end()) + 1
    ):
        fields = line.split()
        if fields == ["\\end\\"] and words:
            break
        if fields == [f"\\{len(orders) + 1}-grams:"]:
            orders.append({})
        elif fields and orders:
            try:
                _add(fields, orders, words)
            except (ValueError, KeyError) as error:
                raise SdrError(
                    f"{name}, line {number}: this is not a {len(orders)}-gram of the listed words."
                ) from error
    else:
        raise SdrError(f"{name} is cut short.")
    levels, below = [], dict[tuple[int, ...], int]({(): 0})
    for entries in orders:
        grams = sorted(entries)
        scores = np.array([entries[gram] for gram in grams]).reshape(-1, 2).T * LOG_10
        history = np.array([below[gram[:-1]] for gram in grams], np.int64)
        word = np.array([gram[-1] for gram in grams], np.int64)
        backoff = scores[1] * (entries is not orders[-1])
        levels.append(Level(history, word, scores[0], backoff))
        below = {gram: place for place, gram in enumerate(grams)}
    return NgramModel(list(words), levels)


def _add(fields: list[str], orders: list[Entries], words: dict[str, int]) -> None:
    order = len(orders)
    if len(fields) not in (order + 1, order + 2):
        raise ValueError
    if order == 1:
        words.setdefault(fields[1], len(words))
    gram = tuple(words[word] for word in fields[1 : order + 1])
    score = max(float(fields[0]), -99)
    backoff = max(float(fields[-1]), -99) if len(fields) > order + 1 else 0.0
    if not score + backoff < 1000:
        raise ValueError
    if order > 1 and gram[:-1] not in orders[-2]:
        _restore(gram[:-1], orders)
    orders[-1][gram] = score, backoff


def _restore(gram: tuple[int, ...], orders: list[Entries]) -> float:
    """Pruning tools may drop a history and keep what follows it. Adds it, backed off."""
    entries = orders[len(gram) - 1]
    if gram not in entries:
        _restore(gram[:-1], orders)
        entries[gram] = orders[len(gram) - 2][gram[:-1]][1] + _restore(gram[1:], orders), 0.0
    return entries[gram][0]
