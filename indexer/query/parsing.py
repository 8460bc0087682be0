"""Turns what the user typed into a `Query`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from indexer.query.filter_syntax import typed_filters
from indexer.query.latin import of_letters, suggestion
from indexer.query.query import (
    AllOf,
    AnyOf,
    Condition,
    Edge,
    LatinTerm,
    Not,
    Query,
    QueryError,
    Role,
    Span,
)
from indexer.query.readings import in_turn, joined_spellings
from indexer.query.runs import Run, read_runs
from indexer.query.syntax import Alternative, Group, read_operators
from indexer.query.topics import STOP_WORDS, topic_words
from indexer.store.latin_words import latin_key
from sdr.mandarin.english import is_english
from sdr.mandarin.pinyin import Reading

LONGEST_QUERY = 1000  # characters
MOST_EDGES = 400  # syllable positions, over all the readings of a query
SHORTEST_TOPIC = 6  # characters; fewer are a name or a set phrase, which must be said unbroken
MOST_SUGGESTED = 3  # words

IsWritten = Callable[[str], bool]


def parse(text: str, is_written: IsWritten | None = None) -> Query:
    """`is_written` tells whether any transcript holds the Latin words with a given `latin_key`.

    Those that none holds are ignored if there is anything else to search for. Without
    `is_written`, the query is by sound alone.
    """
    if len(text) > LONGEST_QUERY:
        raise QueryError("The query is over the limit of {most:,} characters.", most=LONGEST_QUERY)
    text = re.sub("[\ud800-\udfff]", "\ufffd", text)  # such as bytes that a shell could not decode
    filters = typed_filters(text)
    group = read_operators(text, filters)
    query = _Builder(text, is_written).build(group)
    if is_written and not _wants_anything(query) and not _looks_mistyped(query):
        unanswered = _Builder(text, lambda key: True).build(group)  # fair to ask, but has no hits
        query = replace(unanswered, suggestion=query.suggestion)
    query.filters = [each.filter for each in filters]
    if not _wants_anything(query) and not (filters and query.only_filters and not query.ignored):
        raise _nothing_to_find(query)
    return query


def _wants_anything(query: Query) -> bool:
    return bool(query.wanted) or not all(term.excluded for term in query.latin)


def _looks_mistyped(query: Query) -> bool:
    return bool(query.suggestion) and all(word.islower() for word in query.ignored)


def _nothing_to_find(query: Query) -> QueryError:
    if not query.ignored:
        return QueryError("The query has nothing to look for; type pinyin or Chinese characters.")
    template = "Cannot search for {words}: it is not pinyin or Chinese."
    hint = " Did you mean {suggestion}?" if query.suggestion else ""
    return QueryError(template + hint, words=", ".join(query.ignored), suggestion=query.suggestion)


def _joined(kind: type[AllOf] | type[AnyOf], parts: Iterable[Condition | None]) -> Condition | None:
    nested = (part.parts if isinstance(part, kind) else [part] for part in parts if part)
    given = tuple(dict.fromkeys(part for each in nested for part in each))
    return kind(given) if len(given) > 1 else next(iter(given), None)


class _Word(NamedTuple):
    """Runs that are searched as one, and the nodes before and after each."""

    runs: list[Run]
    nodes: list[int]
    syllables: int
    latin: LatinTerm | None  # which may stand in for its sound

    @property
    def optional(self) -> bool:
        return all(
            run.doubtful or (len(run.text) == 1 and run.text in STOP_WORDS) for run in self.runs
        )


class _Builder:
    """Each method adds a part of the query, and returns its condition: None if it holds nothing."""

    def __init__(self, text: str, is_written: IsWritten | None) -> None:
        self.query, self.is_written = Query(text), is_written or (lambda key: False)
        self.edges: dict[Edge, list[Reading]] = defaultdict(list)
        self.last_node = 0

    def build(self, group: Group) -> Query:
        query = self.query
        condition, shown = self._group(group, excluded=False)
        query.condition = condition or AllOf(())
        query.shown = [shown] if shown else []
        query.edges = dict(sorted(self.edges.items()))
        corrected = query.text
        for word in query.ignored[:MOST_SUGGESTED]:
            corrected = corrected.replace(word, suggestion(word) or word)
        query.suggestion = None if corrected == query.text else corrected
        return query

    def _group(self, group: Group, excluded: bool) -> tuple[Condition | None, str]:
        choices = [self._alternative(each, excluded) for each in group.alternatives]
        unwanted = [self._group(each, excluded=True) for each in group.excluded]
        wanted = _joined(AnyOf, (condition for condition, _ in choices))
        shown = [" OR ".join(text for _, text in choices if text)]
        shown += [
            f"-{text}" if text.count('"') == 2 else f"-({text})" for _, text in unwanted if text
        ]
        condition = _joined(AllOf, [wanted, *(Not(each) for each, _ in unwanted if each)])
        return condition, " ".join(filter(None, shown))

    def _alternative(self, typed: Alternative, excluded: bool) -> tuple[Condition | None, str]:
        loose = self._phrase(" ".join(typed.loose), Role.PHRASE, excluded)
        quoted = [self._phrase(text, Role.QUOTED, excluded) for text in typed.quoted]
        groups = [self._group(group, excluded) for group in typed.groups]
        shown = [loose[1], *(f'"{text}"' for _, text in quoted if text)]
        shown += [f"({text})" for _, text in groups if text]
        condition = _joined(AllOf, (each for each, _ in [loose, *quoted, *groups]))
        return condition, " ".join(filter(None, shown))

    def _phrase(self, text: str, role: Role, excluded: bool) -> tuple[Condition | None, str]:
        words, terms, shown = list[_Word](), list[Condition](), list[str]()
        for runs, latin in self._cut(read_runs(text), excluded):
            self.query.latin += [latin] if latin and latin not in self.query.latin else []
            if runs:
                words.append(self._append(runs, latin))
                sound = " ".join(run.sound.shown for run in runs if run.sound)
                shown.append(f"[{latin.text} | {sound}]" if latin else sound)
            elif latin:
                terms.append(latin)
                shown.append(latin.text)
        if words:
            terms.append(self._spoken(words, role, excluded, alone=not terms))
        return _joined(AllOf, terms), " ".join(shown)

    def _cut(self, runs: list[Run], excluded: bool) -> Iterator[tuple[list[Run], LatinTerm | None]]:
        """Words with a sound, a Latin spelling or both. What has neither is listed as ignored."""
        word: list[Run] = []
        for run in self._with_foreign_phrases(runs):
            written = run.is_latin and self._may_be_written(run)
            apart = written or run.doubtful or not run.sound
            if word and (run.opens_word or apart):
                yield word, None
                word = []
            if not apart:
                word.append(run)
            elif written:
                yield _also_heard(run), LatinTerm(run.text, excluded)
            elif run.sound:
                yield [run], None
            else:
                self.query.ignored.append(run.text)
        if word:
            yield word, None

    def _with_foreign_phrases(self, runs: list[Run]) -> Iterator[Run]:
        """Foreign words in a row are one term, if any transcript has them so."""
        for foreign, group in groupby(runs, lambda r: r.is_latin and (r.doubtful or not r.sound)):
            words = list(group)
            phrase = " ".join(word.text for word in words)
            if not foreign or len(words) == 1:
                yield from words
            elif self.is_written(latin_key(phrase)):
                yield words[0]._replace(text=phrase, sound=None)
            else:  # `new` alone must not be demanded of `happy new year 新年快乐`
                yield from (w.by_sound_alone() if is_english(w.text) else w for w in words)

    def _may_be_written(self, run: Run) -> bool:
        key = latin_key(run.text)
        lone_syllable = run.is_pinyin and run.sound and run.sound.syllables == 1
        if len(key) < 2 or (lone_syllable and not run.text.isupper()):
            return False
        return self.is_written(key)

    def _append(self, runs: list[Run], latin: LatinTerm | None) -> _Word:
        sounds = [run.sound for run in runs if run.sound]
        nodes = [self.last_node]
        for reading in in_turn(sounds).readings:
            self.edges[nodes[0] + reading.start, nodes[0] + reading.end].append(reading)
        if len(self.edges) > MOST_EDGES:
            raise QueryError(
                "The query is over the limit of {most} syllable readings.", most=MOST_EDGES
            )
        for sound in sounds:
            nodes.append(nodes[-1] + sound.end)
        self.last_node = nodes[-1]
        return _Word(runs, nodes, sum(sound.syllables for sound in sounds), latin)

    def _span(self, words: list[_Word], role: Role, weight: float = 1.0) -> Span:
        sounds = [run.sound for word in words for run in word.runs if run.sound]
        spellings = joined_spellings([sound.spellings for sound in sounds])
        initials = any(sound.initials for sound in sounds)
        span = Span(words[0].nodes[0], words[-1].nodes[-1], role, spellings, weight, initials)
        self.query.spans.append(span)
        return span

    def _spoken(self, words: list[_Word], role: Role, excluded: bool, alone: bool) -> Condition:
        """The whole phrase, or else each of its parts that is needed."""
        phrase = self._span(words, Role.EXCLUDED if excluded else role)
        parts = _parts(words, unbroken=role is Role.QUOTED)
        total = sum(word.syllables for word in words)
        needed, spare = list[Condition | None](), list[Condition | None]()
        for part in parts:
            share = sum(word.syllables for word in part) / total
            own_role = Role.EXCLUDED if excluded else Role.WORD
            span = self._span(part, own_role, share) if len(parts) > 1 else phrase
            may_be_topic = role is Role.PHRASE and not excluded and len(part) == 1
            topic = self._topic(part[0], share) if may_be_topic else None
            optional = all(word.optional for word in part) and not part[0].latin
            (spare if optional else needed).append(_joined(AnyOf, [span, part[0].latin, topic]))
        if not needed and not alone:
            return AllOf(())
        return _joined(AnyOf, [phrase, _joined(AllOf, needed or spare)]) or phrase

    def _topic(self, word: _Word, share: float) -> Condition | None:
        """Adds the words of characters typed with no spaces. A long topic needs only those."""
        words = topic_words(word.runs, word.nodes, share)
        self.query.topic_words += [span for span, _ in words]
        content = [span for span, is_stop_word in words if not is_stop_word]
        long = word.syllables >= SHORTEST_TOPIC
        return _joined(AllOf, content) if long and len(content) > 1 else None


def _also_heard(run: Run) -> list[Run]:
    """How a word that transcripts have in Latin letters is searched by sound, if it is."""
    if run.sound and run.sound.initials and run.text.isupper() and run.text.isalpha():
        return [run._replace(sound=of_letters(run.text))]  # an acronym, then, and not initials
    return [run] if run.sound and (run.is_pinyin or not run.doubtful) else []


def _parts(words: list[_Word], unbroken: bool) -> list[list[_Word]]:
    """Words that may be found apart. Lone syllables stay together, as in `bei jing`."""

    def stays_with_its_like(word: _Word) -> bool:
        apart = word.latin or word.runs[0].doubtful
        return not apart and (unbroken or word.syllables == 1)

    parts = []
    for together, group in groupby(words, stays_with_its_like):
        members = list(group)
        parts += [members] if together else [[word] for word in members]
    return parts
