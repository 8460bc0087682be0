"""Counting the mentions of lists of terms, and keeping such lists in the archive."""

import hashlib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from indexer.archive.base import ArchiveBase
from indexer.store import term_lists
from indexer.store.term_lists import Reader, Term
from sdr.common.errors import SdrError

if TYPE_CHECKING:
    from indexer.mentions.counting import Progress
    from indexer.mentions.feed import Feed
    from indexer.mentions.results import Mentions


class Mentioning(ArchiveBase):
    def mentions(
        self,
        terms: str | Iterable[Term | str],
        by: str = "day",
        new: bool = False,
        reader: str = "",
        progress: "Progress | None" = None,
    ) -> "Mentions":
        """Each term's hits, and its counts by day, month or programme.

        `terms` is a saved list's name, or terms that are each a text or `(term, aliases)`.
        With `new`, it gives only what was indexed since that reader last called `acknowledge`.
        """
        from indexer.mentions import counting
        from indexer.mentions.terms import checked, tidy_name

        if isinstance(terms, str):
            follower = Reader(tidy_name(terms), reader)
            with self.database.reading() as db:
                listed = term_lists.get(db, follower.list)
        else:
            listed = checked(terms)
            follower = Reader("", reader or hashlib.sha256(repr(listed).encode()).hexdigest()[:16])
        return counting.count(self.searcher, listed, follower, by, new, progress)

    def acknowledge(self, mentions: "Mentions") -> None:
        """Notes that these mentions have been dealt with, so that they are no longer new."""
        from indexer.mentions import counting

        counting.acknowledge(mentions)

    def latest_mentions(self, name: str, most: int = 50) -> "Feed":
        """A saved list's mentions in the `most` recordings that have any and were indexed last."""
        from indexer.mentions.feed import feed

        return feed(self.mentions(name), most)

    def lists(self) -> dict[str, list[Term]]:
        """The saved lists, by name."""
        with self.database.reading() as db:
            return term_lists.every(db)

    def save_list(self, name: str, terms: Iterable[Term | str]) -> str:
        """Keeps terms in place of any list of that name. Returns the name, with single spaces."""
        from indexer.mentions.keeping import forget_unlisted
        from indexer.mentions.terms import checked, tidy_name

        if not (name := tidy_name(name)):
            raise SdrError("A list needs a name.")
        listed = checked([terms] if isinstance(terms, str) else terms)
        with self.database.writing() as db:
            term_lists.save(db, name, listed)
            forget_unlisted(db)
        return name

    def delete_list(self, name: str) -> None:
        from indexer.mentions.keeping import forget_unlisted
        from indexer.mentions.terms import tidy_name

        with self.database.writing() as db:
            term_lists.delete(db, tidy_name(name))
            forget_unlisted(db)
