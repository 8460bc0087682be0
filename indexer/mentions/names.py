"""The query for a name in a list.

A search guesses generously, since someone reads its hits. A count must not: it takes no Latin word
for initials or for chance pinyin, and drops no part of a name.
"""

import re

from indexer.query.filter_syntax import QUOTES, typed_filters
from indexer.query.parsing import parse
from indexer.query.query import LatinTerm, Query, QueryError
from indexer.store import latin_words
from indexer.store.snapshot import Snapshot
from sdr.mandarin.english import is_english
from sdr.mandarin.pinyin import split_pinyin

OPERATORS = re.compile(r'"|\s-\S|\s(?:OR|AND|NOT)\s')
# As one phrase, 蔚来（NIO） would never be found; and in 苹果（公司） the second part is no alias.
SEVERAL_NAMES = re.compile(r"[(（、;；]|[\u3400-\u9fff] ?[/／]|[/／] ?[\u3400-\u9fff]")
BETWEEN_LETTERS = re.compile("(?<=[A-Za-z])[&＆/](?=[A-Za-z])")  # H&M, AC/DC


def _is_pinyin_by_chance(name: str) -> bool:
    """Such as Nike, which is not 你可, and LV, which is not 绿."""
    foreign = re.fullmatch("[A-Z]{2,3}", name) or (is_english(name) and not name.islower())
    return bool(foreign and split_pinyin(name))


def query_for(db: Snapshot, name: str) -> Query:
    """A name is a phrase, to be said whole. One with operators or filters is a query already."""

    def may_be_written(key: str) -> bool:
        return not split_pinyin(key) or latin_words.is_written(db, key)

    if OPERATORS.search(name.translate(QUOTES)) or typed_filters(name):
        query = parse(name, may_be_written)
    elif SEVERAL_NAMES.search(name):
        raise QueryError("It may be several names: list them as aliases, or put it in quotes.")
    elif _is_pinyin_by_chance(name := BETWEEN_LETTERS.sub("", name)):
        query = Query(f'"{name}"', condition=LatinTerm(name), latin=[LatinTerm(name)], shown=[name])
    else:
        query = parse(f'"{name}"', may_be_written)
        if any(span.initials for span in query.spans):
            raise QueryError("It reads as initials, which fit many words; write it as it is said.")
    if query.only_filters:
        raise QueryError("It has no words to look for.")
    if query.ignored:
        raise QueryError("Cannot search for {words}.", words=", ".join(query.ignored))
    return query
