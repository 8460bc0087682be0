"""The registry of rankings. They are named and not imported, so that commands start quickly."""

from pkgutil import resolve_name
from typing import Any

from sdr.common.errors import SdrError

RANKINGS = {
    "default": "phrases:PhraseRanking",
    "paper": "paper:PaperRanking",
}


def ranking_named(name: str) -> Any:
    """Its subclass of `base.Ranking`."""
    if name not in RANKINGS:
        raise SdrError(f"There is no ranking {name}; choose {' or '.join(RANKINGS)}.")
    return resolve_name(f"{__name__}.{RANKINGS[name]}")
