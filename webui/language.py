"""The pages' language. English is written in place, and chinese/ has the Chinese for it."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from flask import g, request

LONGEST_MATCHED = 2000  # characters of an error's message


@cache
def chinese(table: str) -> dict[str, str]:
    """The wordings of `pages` or `errors`, by their English."""
    return tomllib.loads((files("webui") / "chinese" / f"{table}.toml").read_text("utf-8"))


def language() -> str:
    """`zh` or `en`, whichever the browser prefers."""
    if "language" not in g:
        wanted = (tag[:2].lower() for tag, quality in request.accept_languages if quality)
        g.language = next((tag for tag in wanted if tag in ("zh", "en")), "en")
    return g.language


def translate(english: str, **values: object) -> str:
    """A phrase of the pages, with its `{placeholders}` filled."""
    text = chinese("pages").get(english, english) if language() == "zh" else english
    return text.format(**values) if values else text


@cache
def _error_patterns() -> list[tuple[re.Pattern[str], str]]:
    """The patterns of errors and their translations, with the most specific first."""
    patterns = []
    for english, wording in chinese("errors").items():
        parts = re.split(r"\{(\w+)\}", english)
        fixed = sum(map(len, parts[::2]))
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = (f"(?P<{name}>.*?)" for name in parts[1::2])
        patterns.append((fixed, re.compile("".join(parts), re.S), wording))
    return [each[1:] for each in sorted(patterns, key=lambda each: -each[0])]


def _error_in_chinese(message: str) -> str | None:
    for pattern, wording in _error_patterns() if len(message) <= LONGEST_MATCHED else []:
        if found := pattern.fullmatch(message):
            values = found.groupdict()
            # Users' own text fills the other placeholders, and stays as it is.
            for name in values.keys() & {"cause", "what"}:
                values[name] = _error_in_chinese(values[name]) or values[name]
            return wording.format(**values)
    return None


def translate_error(message: str) -> str:
    """The rest of the program words its errors in English, so they are known by their wording."""
    return (language() == "zh" and _error_in_chinese(message)) or message
