"""`sdr mentions` and `sdr lists`."""

import json
import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option, warn
from indexer.commands.searching import context_option
from indexer.mentions.counts import GROUPINGS
from sdr.commands import encoding_option, json_option
from sdr.common.errors import SdrError, plain
from sdr.common.output import output_option, write_output
from sdr.common.time import clock

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.mentions.results import Mentions, TermCount

SHOWN = 5  # hits of each term, as text


@click.command()
@click.argument("source", metavar="TABLE|LIST")
@archive_option
@click.option("--by", type=click.Choice(GROUPINGS), help="Count by this. With --csv, only count.")
@click.option("--new", is_flag=True, help="Only what was indexed since the last --new.")
@click.option("--save", metavar="LIST", help="Keep the table in the archive under this name.")
@click.option("--all", "every", is_flag=True, help="Show every hit, as --new, --json and --csv do.")
@context_option
@encoding_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table that Excel opens.")
@output_option
def mentions(
    source: str,
    archive: "Archive",
    by: str | None,
    new: bool,
    save: str | None,
    every: bool,
    context: int,
    encoding: str,
    as_json: bool,
    as_csv: bool,
    output: Path | None,
) -> None:
    """Count how often each term of a table, or of a saved list, was said.

    A table has the columns `term` and `aliases`.
    """
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")
    archive.check_output(output, [Path(source)])
    found = _counted(archive, source, save, encoding, by or GROUPINGS[0], new)
    for warning in found.warnings:
        warn(warning)
    parts: Iterable[str | bytes]
    if as_json:
        parts = found.json(context)
    elif as_csv:
        parts = found.counts_csv() if by else found.csv(context)
    else:
        lines = _lines(found, bool(by), None if every or new else SHOWN, context)
        parts = (plain(line) + "\n" for line in lines)
    write_output(parts, output)
    if new:  # only now, so that a run that fails loses nothing
        archive.acknowledge(found)


def _counted(
    archive: "Archive", source: str, save: str | None, encoding: str, by: str, new: bool
) -> "Mentions":
    from tqdm import tqdm

    from indexer.mentions.terms import read_terms
    from indexer.store.recordings import printable
    from sdr.common.tables import read_table

    saved, is_file = archive.lists(), os.path.exists(source) and not os.path.isdir(source)
    if not is_file and source not in saved:
        held = ", ".join(saved) or "none"
        raise SdrError(f"{source} is neither a file nor a saved list. The archive's lists: {held}.")
    if is_file and source in saved and save is None:
        raise SdrError(f"{source} is both a file and a saved list; write ./{source} for the file.")
    terms = read_terms(read_table(Path(source), encoding), source, warn) if is_file else None
    name = source if save is None else archive.save_list(save, terms or saved[source])
    with tqdm(unit=" terms", delay=2, leave=False, disable=None) as bar:

        def progress(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        if terms and save is None:  # a table keeps its place by its path, so it can be edited
            return archive.mentions(terms, by, new, printable(os.path.abspath(source)), progress)
        return archive.mentions(name, by, new, progress=progress)


def _lines(found: "Mentions", grouped: bool, most: int | None, context: int) -> Iterator[str]:
    poorly = f", {found.unclear_hours:,.1f} of them heard poorly" * (found.unclear_hours >= 0.05)
    since = " indexed since last time" * found.new
    yield f"Likely mentions: {found.total:,} in {found.hours:,.2f} hours{since}{poorly}."
    for each in filter(lambda each: each.total, found.terms):
        yield from ("", f"{_named(each)}: {each.total:,}")
        if grouped:
            yield from (f"  {n:>6,}  {key or f'no {found.by}'}" for key, n in each.counts.items())
        shown = 0
        for hit in islice(found.hits(each.term, context=context), most):
            words, shown = f"{hit.before}[{hit.match}]{hit.after}", shown + 1
            yield f"  {hit.confidence:6.0%}  {hit.recording}  {clock(hit.start)}  {words}"
        if more := (each.total or 0) - shown:
            yield f"  and {more:,} more; --all shows them"
    for heading, total in (("No likely mention", 0), ("Cannot be searched", None)):
        if names := [_named(each) for each in found.terms if each.total == total]:
            yield from ("", f"{heading}: {', '.join(names)}")


def _named(count: "TermCount") -> str:
    return f"{count.term} ({' | '.join(count.aliases)})" if count.aliases else count.term


@click.command()
@click.argument("name", required=False)
@archive_option
@click.option("--delete", is_flag=True, help="Forget the list NAME.")
@json_option
@output_option
def lists(
    name: str | None, archive: "Archive", delete: bool, as_json: bool, output: Path | None
) -> None:
    """Name the saved lists of terms, or print one. `mentions --save` makes them."""
    from indexer.mentions.terms import terms_text
    from indexer.store import term_lists

    if delete and name is None:
        raise click.UsageError("--delete needs a list's NAME.")
    archive.check_output(output)
    with archive.database.reading() as db:
        chosen = term_lists.every(db) if name is None else {name: term_lists.get(db, name)}
    if delete and name is not None:
        archive.delete_list(name)
    if as_json:
        listed = {key: [term._asdict() for term in terms] for key, terms in chosen.items()}
        text = json.dumps(listed, ensure_ascii=False) + "\n"
    elif name is None or delete:
        done = "Deleted " * delete
        text = plain("".join(f"{done}{key}: {len(own):,} terms\n" for key, own in chosen.items()))
    else:
        text = terms_text(chosen[name])
    write_output(text, output)
