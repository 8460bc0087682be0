"""What every grammar format is parsed into."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from sdr.common.errors import SdrError


class GrammarError(SdrError):
    """A grammar that breaks the rules of its format."""


class UnsupportedError(GrammarError):
    """A grammar that uses a feature which we leave out."""

    def __init__(self, feature: str) -> None:
        super().__init__(f"{feature} is not supported")


@dataclass(frozen=True)
class Sequence:
    items: tuple["Expansion", ...]


@dataclass(frozen=True)
class Choice:
    options: tuple[tuple[float, "Expansion"], ...]  # with weights

    @classmethod
    def of(cls, *options: "Expansion") -> "Choice":
        return cls(tuple((1.0, option) for option in options))


@dataclass(frozen=True)
class Repeat:
    item: "Expansion"
    least: int
    most: int | None


@dataclass(frozen=True)
class Reference:
    rule: str | None  # None for the root of `file`
    file: str | None = None
    media_type: str | None = None


Expansion: TypeAlias = str | Sequence | Choice | Repeat | Reference
NOTHING, NEVER = Sequence(()), Choice(())


def sequence(items: list[Expansion]) -> Expansion:
    """A sequence of the items that are not empty. Those would hide that a reference comes last."""
    return Sequence(tuple(item for item in items if item != NOTHING))


def words(text: str) -> Expansion:
    return sequence(list(text.split()))


def special(name: str) -> Expansion:
    if name == "GARBAGE":
        raise UnsupportedError("the special rule GARBAGE")
    if name not in ("NULL", "VOID"):
        raise GrammarError(f"there is no special rule {name}")
    return NOTHING if name == "NULL" else NEVER


@dataclass
class Document:
    """One grammar file's rules."""

    path: Path
    media_type: str
    root: str | None = None
    rules: dict[str, Expansion] = field(default_factory=dict)
    public: list[str] = field(default_factory=list)
    imports: list[Reference] = field(default_factory=list)  # JSGF; the rule `*` means all

    def define(self, name: str, public: bool, expansion: Expansion) -> None:
        if name in self.rules or name in ("NULL", "VOID", "GARBAGE"):
            raise GrammarError(f"the rule {name} is defined twice, or has a reserved name")
        self.rules[name] = expansion
        self.public += [name] * public
