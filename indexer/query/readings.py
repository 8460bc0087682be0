"""The ways in which each piece of a query may be spoken."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import NamedTuple

from sdr.mandarin.hanzi import character_readings, read_hanzi, readings_in_context
from sdr.mandarin.pinyin import ANY_TONE, Reading, letters_and_tones, shortest_split, split_pinyin
from sdr.mandarin.syllables import BASE_NUMBERS, BASES, NUMBERS, TONES

OTHER_SPLIT = 0.4  # that `xian` was typed for xi'an
OTHER_READING, UNLIKELY_READING = 0.3, 0.02  # of a polyphone outside and inside a known word
LONGEST_ACRONYM = 6
LONGEST_CARDINAL = 13  # digits
SURNAMES = dict(
    zip(
        "单朴曾解区仇查盖乐缪翟覃任华纪燕秘繁召种折隗员宿尉句阚都柏薄卜沈",
        "shan4 piao2 zeng1 xie4 ou1 qiu2 zha1 ge3 yue4 miao4 zhai2 qin2 ren2 hua4 ji3 yan1 bi4 po2 "
        "shao4 chong2 she2 wei3 yun4 su4 yu4 gou1 kan4 du1 bai3 bo2 bu3 shen3".split(),
        strict=True,
    )
)
# Readings that no dictionary's first choice gives: Taiwan's, and the numerals that stand in for
# each other.
ALSO_READ = {"垃": "le4", "圾": "se4", "和": "han4", "携": "xi1", "液": "yi4", "暂": "zhan4"}
ALSO_READ |= {"括": "gua1", "蜗": "gua1", "二": "liang3", "两": "er4", "幺": "yi1", "谁": "shei2"}
LETTERS = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyz",
        "ei/ai bi xi/si di yi ai,fu? ji ai,qi/chi ai jie/zhei kei/kai ai,le/ou? ai,mu? en ou pi "
        "qiu/kou a,er? ai,si ti you wei da,bu,liu ai,ke?,si wai zei/zi".split(),
        strict=True,
    )
)


class Piece(NamedTuple):
    """A graph of readings from node 0 to its highest node, and how to show it to the user."""

    readings: list[Reading]
    shown: str
    characters: str = ""  # if it was typed in hanzi

    @property
    def end(self) -> int:
        return max(reading.end for reading in self.readings)


def _shown(readings: list[Reading]) -> str:
    return " ".join(f"{BASES[r.base]}{r.tone or ''}" for r in readings if r.base is not None)


def _toned(place: int, syllable: int, weight: float) -> Reading:
    return Reading(place, place + 1, syllable // TONES, syllable % TONES + 1, weight)


def either(pieces: list[Piece]) -> Piece:
    """Alternatives side by side, between one first and one last node."""
    if len(pieces) == 1:
        return pieces[0]
    end, used, readings = 1 + sum(piece.end - 1 for piece in pieces), 0, []
    for piece in pieces:
        last = piece.end
        for reading in piece.readings:
            start = reading.start and reading.start + used
            readings.append(
                reading._replace(
                    start=start, end=end if reading.end == last else reading.end + used
                )
            )
        used += last - 1
    return Piece(readings, " / ".join(dict.fromkeys(piece.shown for piece in pieces)))


def of_hanzi(run: str) -> Piece | None:
    likeliest, readings = read_hanzi(run), []
    for place, (character, open_readings) in enumerate(
        zip(run, readings_in_context(run), strict=True)
    ):
        first = likeliest[place]
        if first is None:
            return None
        weights = dict.fromkeys(character_readings(character)[:4], UNLIKELY_READING)
        weights |= dict.fromkeys(open_readings[:3], OTHER_READING)
        if character in ALSO_READ:
            weights[NUMBERS[ALSO_READ[character]]] = OTHER_READING
        if character in SURNAMES:
            weights[NUMBERS[SURNAMES[character]]] = OTHER_READING if place else 0.99
        weights[first] = 1.0
        readings += [_toned(place, syllable, weight) for syllable, weight in weights.items()]
        if character == "儿" and place:
            readings.append(Reading(place, place + 1, None, ANY_TONE, 0.9))
    return Piece(readings, _shown([r for r in readings if r.weight == 1]), run)


def of_pinyin(word: str) -> Piece | None:
    readings = split_pinyin(word)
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
    return Piece(renumbered, _shown(path))


def of_doubt(text: str) -> Piece | None:
    """One syllable's alternatives, such as `bei3 fei~0.3 _~0.1`, where `_` is nothing."""
    readings = []
    for choice in text.split():
        found = re.fullmatch(r"(?:_|([a-z]+)([1-5])?)(?:~(1(?:\.0*)?|0?\.\d{0,5}[1-9]0*))?", choice)
        if not found or (found[1] and found[1] not in BASE_NUMBERS):
            return None
        readings.append(
            Reading(0, 1, BASE_NUMBERS.get(found[1]), int(found[2] or 0), float(found[3] or 1))
        )
    spoken = [reading for reading in readings if reading.base is not None]
    return Piece(readings, _shown(spoken[:1])) if spoken else None


def of_number(number: str) -> Piece:
    """Such as 2024, 1,500, 3.5 or 3.5%: as a quantity, and digit by digit."""
    import cn2an

    whole, _, fraction = number.rstrip("%").replace(",", "").partition(".")
    digits = str.maketrans("0123456789", "零一二三四五六七八九")
    forms = []
    if len(whole) <= LONGEST_CARDINAL and (whole == "0" or whole[0] != "0"):
        forms.append(cardinal := cn2an.an2cn(whole))
        if re.search("[百千万][一-九][十百千]$", cardinal):
            forms.append(cardinal[:-1])  # 一千五
    if not forms or (number.isdigit() and len(whole) > 1):
        forms.append(whole.translate(digits))
    prefix = "百分之" if number.endswith("%") else ""
    suffix = "点" + fraction.translate(digits) if fraction else ""
    return either([_numeral(prefix + form + suffix) for form in forms])


def _numeral(text: str) -> Piece:
    usual = [
        Reading(place, place + 1, character_readings(character)[0] // TONES, ANY_TONE)
        for place, character in enumerate(text)
    ]
    others = {"一": BASE_NUMBERS["yao"], "二": BASE_NUMBERS["liang"]}
    extra = [
        r._replace(base=others[c], weight=0.9)
        for r, c in zip(usual, text, strict=True)
        if c in others
    ]
    return Piece(usual + extra, _shown(usual))


def of_letters(letters: str) -> Piece:
    """Read out one by one, with the syllables that come nearest."""
    sounds = [sound for letter in letters.lower() for sound in LETTERS[letter].split(",")]
    readings = [
        Reading(place, place + 1, BASE_NUMBERS[name], ANY_TONE)
        for place, sound in enumerate(sounds)
        for name in sound.rstrip("?").split("/")
    ]
    faint = [Reading(n, n + 1, None, ANY_TONE, 0.5) for n, s in enumerate(sounds) if "?" in s]
    return Piece(readings + faint, " ".join(letters.upper()))


@cache
def _by_initial() -> dict[str, list[int]]:
    bases = defaultdict(list)
    for number, base in enumerate(BASES):
        for initial in {base[0], re.sub("^([zcs]h|.).*", r"\1", base)}:
            bases[initial].append(number)
    return dict(bases)


def of_initials(letters: str) -> Piece | None:
    """As on a Chinese keyboard: `xwlb` is xin wen lian bo, and `zh` one initial or two."""
    spans = [(a, b) for a in range(len(letters)) for b in (a + 1, a + 2) if b <= len(letters)]
    known = _by_initial()
    if len(letters) < 2 or not all(letter in known for letter in letters):
        return None
    readings = [
        Reading(a, b, base, ANY_TONE, 0.9) for a, b in spans for base in known.get(letters[a:b], ())
    ]
    return Piece(readings, " ".join(f"{letter}…" for letter in letters))


def of_latin(word: str) -> Piece | None:
    """Pinyin, an acronym or initials; None for anything else, such as an English word."""
    pinyin = of_pinyin(word)
    plain = word.isascii() and word.isalpha()
    consonants = plain and not re.search("[aeiouv]", word.lower())
    choices = [pinyin]
    # Capitals that are also pinyin are letters only if they would make a strange word, like CEO.
    strange = not pinyin or word in ("AI", "A", "E", "O") or re.search(" [aeo]( |$)", pinyin.shown)
    spelled = word.isupper() or consonants or (len(word) == 1 and not pinyin)
    if plain and len(word) <= LONGEST_ACRONYM and strange and spelled:
        choices.append(of_letters(word))
    if consonants and word.islower() and len(word) <= 2 * LONGEST_ACRONYM:
        choices.insert(0, of_initials(word))
    found = [choice for choice in choices if choice]
    return either(found) if found else None


def suggestion(word: str) -> str | None:
    """Pinyin that is one slip of the fingers away."""
    letters = letters_and_tones(unicodedata.normalize("NFKC", word))[0]
    if not 2 < len(letters) <= 24:
        return None
    cuts = [(letters[:i], letters[i:]) for i in range(len(letters) + 1)]
    slips = [a + b[1] + b[0] + b[2:] for a, b in cuts if len(b) > 1]
    slips += [a + letter + b for a, b in cuts for letter in "nhaiuoeg"]
    slips += [a + b[1:] for a, b in cuts if b]
    slips += [a + letter + b[1:] for a, b in cuts if b for letter in "naiuoeghzj"]
    valid = [(len(shortest_split(found)), slip) for slip in slips if (found := split_pinyin(slip))]
    fewest, best = min(valid, key=lambda pair: pair[0], default=(0, ""))
    return best if best and fewest <= (len(best) + 1) // 3 + (len(best) < 2) else None
