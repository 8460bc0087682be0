"""Small graphs of the ways in which one run of characters, digits or pinyin may be spoken."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from sdr.mandarin.hanzi import character_readings
from sdr.mandarin.pinyin import ANY_TONE, Reading, letters_and_tones, shortest_split, split_pinyin
from sdr.mandarin.polyphones import LARGE_UNITS, UNLIKELY_READING, weighted_readings
from sdr.mandarin.syllables import BASE_NUMBERS, BASES, NAMES, TONES

OTHER_SPLIT = 0.4  # the weight of xi'an when `xian` is typed
OTHER_WORDING = 0.97  # of each syllable that an expression's likeliest wording lacks
SILENT_ER = 0.9  # of an 儿 that only colours the syllable before it
MOST_SPELLINGS = 64
_CHOICE = re.compile(r"(?:_|([a-z]+)([1-5])?)(?:~(1(?:\.0*)?|0?\.\d{0,5}[1-9]0*))?")


class Pronunciation(NamedTuple):
    """A graph of readings from node 0 to its highest node."""

    readings: list[Reading]
    shown: str  # to the user
    spellings: tuple[str, ...] = ()  # as in `Span`
    initials: bool = False

    @property
    def end(self) -> int:
        return max(reading.end for reading in self.readings)

    @property
    def syllables(self) -> int:
        """On its likeliest way."""
        return len(shortest_split(sorted(self.readings, key=lambda reading: reading.start)))

    def weighted(self, weight: float) -> "Pronunciation":
        """With every way through it multiplied by `weight`."""
        scaled = [r if r.start else r._replace(weight=r.weight * weight) for r in self.readings]
        return self._replace(readings=scaled)


def toned(start: int, end: int, syllable: int, weight: float = 1.0) -> Reading:
    return Reading(start, end, syllable // TONES, syllable % TONES + 1, weight)


def _name(reading: Reading) -> str:
    return "_" if reading.base is None else f"{BASES[reading.base]}{reading.tone or ''}"


def _any_of(shown: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(shown))
    return distinct[0] if len(distinct) == 1 else f"[{' | '.join(distinct)}]"


def either(choices: Sequence[Pronunciation]) -> Pronunciation:
    """Alternatives side by side, between one first and one last node."""
    if len(choices) == 1:
        return choices[0]
    end, used, readings = 1 + sum(choice.end - 1 for choice in choices), 0, []
    for choice in choices:
        last = choice.end
        for reading in choice.readings:
            start = reading.start and reading.start + used
            finish = end if reading.end == last else reading.end + used
            readings.append(reading._replace(start=start, end=finish))
        used += last - 1
    shown = _any_of([choice.shown for choice in choices])
    return Pronunciation(readings, shown, initials=any(choice.initials for choice in choices))


def in_turn(parts: Sequence[Pronunciation]) -> Pronunciation:
    """One after another."""
    readings, used = list[Reading](), 0
    for part in parts:
        readings += [r._replace(start=r.start + used, end=r.end + used) for r in part.readings]
        used += part.end
    return Pronunciation(
        readings,
        " ".join(part.shown for part in parts),
        joined_spellings([part.spellings for part in parts]),
        any(part.initials for part in parts),
    )


def joined_spellings(parts: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The spellings of several parts in a row; none if any part has none."""
    spellings = [""]
    for part in parts:
        spellings = [head + tail for head in spellings for tail in part][:MOST_SPELLINGS]
    return tuple(spellings)


def of_hanzi(run: str) -> Pronunciation | None:
    """A node after each character. None if any character has no known reading."""
    readings, shown = [], []
    for place, weights in enumerate(weighted_readings(run)):
        if not weights:
            return None
        readings += [toned(place, place + 1, *pair) for pair in weights.items()]
        usual = [NAMES[each] for each, weight in weights.items() if weight > UNLIKELY_READING]
        faint = [NAMES[each] for each, weight in weights.items() if weight <= UNLIKELY_READING]
        if run[place] == "儿" and place:
            readings.append(Reading(place, place + 1, None, ANY_TONE, SILENT_ER))
            usual.append("_")
        shown.append("/".join(usual) + (f"({'/'.join(faint)})" if faint else ""))
    spellings = [run, run.replace("〇", "零")]
    spellings += [re.sub(f"[二两](?=[{''.join(LARGE_UNITS)}])", two, run) for two in "二两"]
    return Pronunciation(readings, " ".join(shown), tuple(dict.fromkeys(spellings)))


def of_wordings(wordings: Sequence[str]) -> Pronunciation:
    """The smallest graph of an expression's wordings: a node is the set of endings left to say."""

    def after(endings: frozenset[str], character: str) -> frozenset[str]:
        return frozenset(ending[1:] for ending in endings if ending[0] == character)

    last, first = frozenset[str](), frozenset(wordings)
    steps: dict[tuple[frozenset[str], str], list[frozenset[str]]] = defaultdict(list)
    nodes = [first]
    for node in nodes:
        for character in sorted({ending[0] for ending in node}):
            left = after(node, character)
            steps[node, character] += [left - {""}] * bool(left - {""}) + [last] * ("" in left)
            nodes += [target for target in steps[node, character] if target not in nodes]
    nodes.sort(key=lambda node: -max(map(len, node), default=0))
    likeliest, node = set(), first
    for place, character in enumerate(wordings[0], 1):
        target = last if place == len(wordings[0]) else after(node, character) - {""}
        likeliest.add((node, character, target))
        node = target
    readings = [
        toned(
            nodes.index(node),
            nodes.index(target),
            character_readings(character)[0],
            1.0 if (node, character, target) in likeliest else OTHER_WORDING,
        )
        for (node, character), targets in steps.items()
        for target in targets
    ]
    shown = [" ".join(NAMES[character_readings(c)[0]] for c in wording) for wording in wordings]
    return Pronunciation(readings, _any_of(shown), tuple(wordings))


def of_pinyin(word: str) -> Pronunciation | None:
    readings = split_pinyin(word)
    if letters_and_tones(word)[0] == "er":  # and not `e` with erhua
        readings = shortest_split(readings)
    return of_splits(readings)


def of_splits(readings: list[Reading]) -> Pronunciation | None:
    """From the syllables found among a word's letters. The shortest split weighs most."""
    if not readings:
        return None
    path = shortest_split(readings)
    usual, ends = {(r.start, r.end) for r in path}, {r.end for r in path}
    places = {r.start for r in readings} | {max(ends)}
    numbers = {place: number for number, place in enumerate(sorted(places))}
    renumbered = [
        r._replace(
            start=numbers[r.start],
            end=numbers[r.end],
            weight=r.weight * (1 if (r.start, r.end) in usual or r.end in ends else OTHER_SPLIT),
        )
        for r in readings
    ]
    return Pronunciation(renumbered, " ".join(_shown_step(step, readings) for step in path))


def _shown_step(step: Reading, readings: list[Reading]) -> str:
    """A syllable's readings, and in brackets its split in two: xian(xi'an)."""
    same = sorted((r for r in readings if r[:2] == step[:2]), key=lambda r: -r.weight)
    splits = dict.fromkeys(
        f"{_name(head)}'{_name(tail)}"
        for head in readings
        if head.start == step.start
        for tail in readings
        if (tail.start, tail.end) == (head.end, step.end)
    )
    return "/".join(map(_name, same)) + (f"({'/'.join(splits)})" if splits else "")


def of_doubt(text: str) -> Pronunciation | None:
    """One syllable's alternatives, such as `bei3 fei~0.3 _~0.1`, where `_` is nothing."""
    readings = []
    for choice in text.split():
        found = _CHOICE.fullmatch(choice)
        if not found or (found[1] and found[1] not in BASE_NUMBERS):
            return None
        readings.append(
            Reading(0, 1, BASE_NUMBERS.get(found[1]), int(found[2] or 0), float(found[3] or 1))
        )
    if all(reading.base is None for reading in readings):
        return None
    return Pronunciation(readings, "/".join(map(_name, readings)))
