"""What a run of Latin letters is: pinyin, another romanisation, initials, an acronym or English."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from indexer.query.initials import of_initials
from indexer.query.readings import (
    Pronunciation,
    either,
    in_turn,
    of_hanzi,
    of_pinyin,
    of_splits,
    of_wordings,
)
from indexer.store.latin_words import latin_key
from sdr.mandarin.english import is_english
from sdr.mandarin.numerals import number_in_context
from sdr.mandarin.pinyin import ANY_TONE, Reading, letters_and_tones, shortest_split, split_pinyin
from sdr.mandarin.romanisation import NAMED, is_distinctive, split_romanised
from sdr.mandarin.syllables import BASE_NUMBERS

LONGEST_ACRONYM, LONGEST_LOWER_CASE_ACRONYM = 6, 3
SHORT_ACRONYM = 3  # capitals; as initials, so few would fit much that is said
LONGEST_WORD = 24  # letters, of one that is tried as a romanisation or a slip of the fingers
UNMARKED_ROMANISATION = 0.15  # enough to be found, too little to be sure
FAINT_SOUND = 0.5  # the weight of leaving out a sound marked ? below
# The syllables nearest to each letter's English name: `,` parts them and `/` gives a choice.
LETTER_NAMES = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyz",
        "ei/ai bi xi/si di yi ai,fu? ji ai,qi/chi ai jie/zhei kei/kai ai,le/ou? ai,mu? en ou pi "
        "qiu/kou a,er? ai,si ti you wei da,bu,liu ai,ke?,si wai zei/zi".split(),
        strict=True,
    )
)


class Interpretation(NamedTuple):
    """What one typed word, or a few that belong together, is taken for."""

    text: str
    sound: Pronunciation | None
    doubtful: bool = False  # its sound is a guess, which must not sink the words beside it
    is_pinyin: bool = False


def of_letters(letters: str) -> Pronunciation:
    """Read out one by one."""
    sounds = [sound for letter in letters.lower() for sound in LETTER_NAMES[letter].split(",")]
    readings = [
        Reading(place, place + 1, BASE_NUMBERS[name], ANY_TONE)
        for place, sound in enumerate(sounds)
        for name in sound.rstrip("?").split("/")
    ]
    faint = [
        Reading(n, n + 1, None, ANY_TONE, FAINT_SOUND) for n, s in enumerate(sounds) if "?" in s
    ]
    return Pronunciation(readings + faint, " ".join(letters.upper()))


def _is_strange(word: str) -> bool:
    """Whether it is pinyin only with a syllable that is a bare vowel, like c-e-o or ye-a-r."""
    letters, tones, ends = letters_and_tones(word)
    path = shortest_split(split_pinyin(word))
    inner = (step for step in path[1:] if step.start not in ends and not any(tones))
    return any(letters[step.start] in "aeo" for step in inner)


def read_latin(words: list[str], beside_characters: bool) -> list[Interpretation]:
    """Words that were typed in a row, since each is evidence of what its neighbours are."""
    english = [is_english(word) and len(word) > 1 and not split_pinyin(word) for word in words]
    for place in [*range(1, len(words)), *reversed(range(len(words) - 1))]:  # happy new *year*
        english[place] |= is_english(words[place]) and any(english[max(place - 1, 0) : place + 2])
    romanised = any(map(_is_romanised, words))
    found, place = [], 0
    while place < len(words):
        count, word = _read_together(words[place:])
        if not word:
            word = _read_word(words[place], english[place], romanised, beside_characters)
        found.append(word)
        place += count
    foreign = any(not word.sound and not word.text.islower() for word in found) or any(english)
    guessed = (foreign and word.doubtful and not word.is_pinyin for word in found)  # *Tim* Cook
    return [
        word._replace(sound=None) if drop else word
        for word, drop in zip(found, guessed, strict=True)
    ]


def _is_romanised(word: str) -> bool:
    if len(word) > LONGEST_WORD or is_english(word) or not is_distinctive(word):
        return False
    given_name = re.fullmatch("[A-Z][a-z]+-[a-z]+", word)  # Teng-hui
    return bool(split_romanised(word) and (given_name or not split_pinyin(word)))


def _read_together(words: list[str]) -> tuple[int, Interpretation | None]:
    """How many of the first words make one, such as `Hong Kong` or `x w l b`, and that one."""
    for count in (3, 2, 1):
        text = " ".join(words[:count])
        if count <= len(words) and (name := NAMED.get(latin_key(text))):
            sounds = [of_hanzi(name), of_pinyin(text) or of_splits(split_romanised(text))]
            return count, Interpretation(text, either([sound for sound in sounds if sound]))
    spaced = re.match(r"(?i)(?:(?:[zcs]h|[a-z]) ){2,}", " ".join(words) + " ", re.A)
    if spaced and re.search("(?i)[^aeo ]", spaced[0]):
        sound = _abbreviation(spaced[0].replace(" ", ""), alone=True)
        return spaced[0].count(" "), Interpretation(spaced[0].strip(), sound)
    return 1, None


def _abbreviation(word: str, alone: bool) -> Pronunciation | None:
    """As initials, and if it looks like an acronym as letters too."""
    sounds = [of_initials(word.lower(), alone, word.isupper() and len(word) <= SHORT_ACRONYM)]
    capitals = word.isupper() or not re.search("(?i)[aeiou]", word)
    if len(word) <= (LONGEST_ACRONYM if capitals else LONGEST_LOWER_CASE_ACRONYM * word.islower()):
        sounds.append(of_letters(word))
    return either([sound for sound in sounds if sound]) if any(sounds) else None


def _read_word(
    word: str, english: bool, romanised: bool, beside_characters: bool
) -> Interpretation:
    letters_only = word.isascii() and word.isalpha()
    acronym = letters_only and word.isupper() and len(word) <= LONGEST_ACRONYM
    if english and not acronym:
        return Interpretation(word, None)
    other = of_splits(split_romanised(word)) if len(word) <= LONGEST_WORD else None
    if pinyin := of_pinyin(word):
        strange = _is_strange(word)
        shorter = strange and other and other.syllables < pinyin.syllables and not is_english(word)
        sounds = [other if other and romanised else pinyin]
        if other and not romanised:
            sounds += [other] if shorter else _as_other_system(word, other, pinyin)
        if acronym and (strange or word in ("AI", "A", "E", "O")):
            sounds.append(of_letters(word))
        elif re.fullmatch("[AEO][0-9]", word):  # A4 is more likely paper than a tone
            sounds.append(in_turn([of_letters(word[0]), _number(word[1])]))
        doubtful = is_english(word) and (strange or (beside_characters and pinyin.syllables > 1))
        return Interpretation(word, either(sounds), doubtful, is_pinyin=True)
    if re.search("[0-9]", word):
        return Interpretation(word, _of_model_name(word))
    return _read_guess(word, other, romanised)


def _as_other_system(word: str, other: Pronunciation, pinyin: Pronunciation) -> list[Pronunciation]:
    """A capitalised word that is pinyin may yet be from a passport: Chang for zhang."""
    usual = {reading.base for reading in pinyin.readings}
    differs = any(reading.base not in usual for reading in other.readings)
    fits = differs and word.istitle() and word.isascii() and word.isalpha() and not is_english(word)
    return [other.weighted(UNMARKED_ROMANISATION)] if fits else []


def _read_guess(word: str, other: Pronunciation | None, romanised: bool) -> Interpretation:
    """A word that is neither pinyin nor common English."""
    sure = bool(other) and (romanised or is_distinctive(word))
    if not sure and next(_valid(_swaps(word.lower())), None) and not word.isupper():
        return Interpretation(word, None)  # a slip, for which there is a suggestion
    sounds = [other] if len(word) > 1 else []
    plain = word.replace(".", "")
    if plain.isascii() and plain.isalpha() and not (sure and (len(plain) > 3 or romanised)):
        consonants = not re.search("(?i)[aeiou]", plain)
        after_syllable = re.fullmatch("(?i).*[aeiou](ng?)?[^aeiou]{2,3}", plain)
        if consonants or after_syllable or plain.islower() or plain.isupper():  # not Tom or iPhone
            sounds.append(_abbreviation(plain, alone=consonants or plain.isupper()))
        sure = sure or consonants or plain.isupper() or bool(after_syllable and plain.islower())
    found = [sound for sound in sounds if sound]
    return Interpretation(word, either(found) if found else None, doubtful=not sure)


def _number(digits: str) -> Pronunciation:
    return of_wordings(number_in_context(digits, "", ""))


def _of_model_name(word: str) -> Pronunciation | None:
    """Letters and numbers in turn, such as MP3, H5N1, 5G or F-35, or pinyin and a number."""
    parts = []
    for part in re.findall(r"[0-9]+(?:\.[0-9]+)?|[^0-9.'-]+", word):
        spelled = re.fullmatch("[A-Z]{1,4}|[a-z]|[b-df-hj-np-tv-z]{2,4}", part)
        sound = _number(part) if part[0] in "0123456789" else None
        parts.append(sound or (of_letters(part) if spelled else of_pinyin(part)))
    return in_turn([part for part in parts if part]) if all(parts) else None


def _swaps(letters: str) -> Iterator[str]:
    for place in range(min(len(letters), LONGEST_WORD) - 1):
        yield letters[:place] + letters[place + 1] + letters[place] + letters[place + 2 :]


def _valid(slips: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Those that are pinyin of no more syllables than their length suggests, with that number."""
    for slip in slips:
        if 2 < len(slip) <= LONGEST_WORD and (found := split_pinyin(slip)):
            count = len(shortest_split(found))
            if count <= (len(slip) + 1) // 3:
                yield count, slip


def suggestion(word: str) -> str | None:
    """Pinyin that is one slip of the fingers away."""
    letters = letters_and_tones(word)[0]
    if not 2 < len(letters) <= LONGEST_WORD or is_english(word):
        return None
    cuts = [(letters[:i], letters[i:]) for i in range(len(letters) + 1)]
    slips = list(_swaps(letters))
    slips += [a + letter + b for a, b in cuts for letter in "nhaiuoeg"]
    slips += [a + b[1:] for a, b in cuts if b]
    slips += [a + letter + b[1:] for a, b in cuts if b for letter in "naiuoeghzj"]
    return min(_valid(iter(slips)), key=lambda pair: pair[0], default=(0, None))[1]
