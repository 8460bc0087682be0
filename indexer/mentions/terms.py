"""Lists of terms with their aliases, as people type them or keep them in a spreadsheet."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from indexer.store.term_lists import Term
from sdr.common.errors import SdrError
from sdr.common.tables import NoHeaderError, Records, read_records, read_rows, tab_line

MOST_TERMS, MOST_ALIASES = 2000, 50
LONGEST_NAME = 200  # characters, of a term, an alias or a list
LONGEST_TEXT = 2_000_000  # characters
ALIAS_HEADINGS = ("alias", "synonyms", "aka", "别名", "別名", "别称", "別稱", "同义词", "同義詞")
TERM_HEADINGS = ("terms", "keyword", "keywords", "name", "关键词", "關鍵詞", "关键字", "關鍵字")
COLUMNS = {
    "term": (*TERM_HEADINGS, "词条", "詞條", "名称", "名稱"),
    "aliases": ALIAS_HEADINGS,
    **{f"aliases{n}": [f"{heading}{n}" for heading in ALIAS_HEADINGS] for n in range(1, 10)},
}
_TWO_HANZI = "[\u3400-\u9fff]{2}"
# 1,000, AC/DC, `wei lai` and 王 伟 stay whole.
BETWEEN_ALIASES = re.compile(
    r"[|｜;；、，\n]|,(?!\d{3})|(?<!\d),|(?<![A-Za-z0-9])[/／]|[/／](?![A-Za-z0-9])"
    rf"|(?<={_TWO_HANZI})\s+(?={_TWO_HANZI})"
)
AFTER_A_TERM = re.compile("[|｜\n]")
NO_ALIAS = {"-", "--", "—", "–", "无", "無", "n/a", "#n/a", "na", "nan", "none", "null"}


def read_terms(text: str, name: str, warn: Callable[[str], None] = lambda _: None) -> list[Term]:
    """A table with the columns `term` and `aliases`, or lines such as `蔚来 | NIO | 蔚来汽车`."""
    if len(text) > LONGEST_TEXT:
        raise SdrError(f"{name} is over the limit of {LONGEST_TEXT:,} characters.")
    if not (table := _table(text, name)):
        return checked(_from_lines(text, name), name)
    if table.ignored:
        warn(f"{name}: not read: {', '.join(table.ignored)}.")
    terms = []
    for _, record in table:
        term, *others = AFTER_A_TERM.split(record.pop("term"))
        aliases = "\n".join(cell for cell in record.values() if cell.lower() not in NO_ALIAS)
        terms.append(Term(term, (*others, *BETWEEN_ALIASES.split(aliases))))
    return checked(terms, name)


def _table(text: str, name: str) -> Records | None:
    """None if no row names the column `term`."""
    try:
        return read_records(text, name, COLUMNS, ("term",))
    except NoHeaderError:
        return None


def _from_lines(text: str, name: str) -> Iterable[Term]:
    for line, (first, *rest) in read_rows(text, name):
        if first.startswith("#"):
            continue
        if any(rest) or first.lower() in ("aliases", *ALIAS_HEADINGS):
            raise SdrError(
                f"{name}, line {line}: a table needs a header row with the columns term and "
                "aliases. With no header, write a term a line, with a | before each alias."
            )
        term, *aliases = AFTER_A_TERM.split(first)
        yield Term(term, tuple(aliases))


def tidy_name(text: str) -> str:
    """With single spaces and only printable characters. Raises if it is too long."""
    tidy = " ".join("".join(c for c in text if c.isprintable() or c.isspace()).split())
    if len(tidy) > LONGEST_NAME:
        raise SdrError(f"{tidy[:20]}… is over the limit of {LONGEST_NAME} characters.")
    return tidy


def checked(terms: Iterable[Term | str], name: str = "The list") -> list[Term]:
    """Tidied, and with each term once: one that is listed twice has the aliases of both."""
    names: dict[str, dict[str, None]] = {}
    for each in terms:
        term, aliases = (each, ()) if isinstance(each, str) else each
        given = [term, aliases] if isinstance(aliases, str) else [term, *aliases]
        if not (spelled := list(filter(None, map(tidy_name, given)))):
            continue
        names.setdefault(spelled[0], {}).update(dict.fromkeys(spelled))
        if len(names) > MOST_TERMS:
            raise SdrError(f"{name} is over the limit of {MOST_TERMS:,} terms.")
        if len(names[spelled[0]]) > 1 + MOST_ALIASES:
            raise SdrError(f"{name}: {spelled[0]} is over the limit of {MOST_ALIASES} aliases.")
    if not names:
        raise SdrError(f"{name} holds no terms.")
    return [Term(term, tuple(spelled)[1:]) for term, spelled in names.items()]


def terms_text(terms: Iterable[Term]) -> str:
    """Text that `read_terms` reads back as these terms: plain lines, if those will do."""
    terms = list(terms)
    lines = "".join(" | ".join([term, *aliases]) + "\n" for term, aliases in terms)
    with suppress(SdrError):
        if read_terms(lines, "") == terms:
            return lines
    rows = [("term", "aliases"), *((term, " | ".join(aliases)) for term, aliases in terms)]
    return "".join(map(tab_line, rows))
