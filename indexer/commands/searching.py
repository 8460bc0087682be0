"""`sdr search`."""

from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option, ranking_option, warn
from sdr.commands import json_option, print_json
from sdr.errors import plain
from sdr.units import clock

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.hits import Hit, Results


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@archive_option
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, help="How many hits.")
@ranking_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table that Excel opens.")
def search(
    words: tuple[str, ...],
    archive: "Archive",
    limit: int,
    ranking: str,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Find where QUERY, in pinyin or Chinese characters, was said."""
    for word in words:
        if word.startswith("--"):  # one dash excludes a word
            raise click.NoSuchOption(word)
    results = archive.search(" ".join(words), limit, ranking)
    if results.ignored:
        hint = f" Did you mean {results.suggestion}?" if results.suggestion else ""
        warn(f"Not searched, being neither pinyin nor Chinese: {', '.join(results.ignored)}.{hint}")
    if as_json:
        print_json(results.as_json())
    elif as_csv:
        from indexer.spreadsheet import hits_csv

        click.echo(hits_csv(archive, results.hits), nl=False)
    else:
        click.echo(plain("\n".join(_lines(results))))


def _lines(results: "Results") -> list[str]:
    def line(hit: "Hit") -> str:
        words = f"{hit.before}[{hit.match}]{hit.after}"
        return f"{hit.confidence:4.0%}  {hit.recording}  {clock(hit.start)}  {words}"

    likely = [line(hit) for hit in results if hit.likely] or ["No likely match."]
    weak = [line(hit) for hit in results if not hit.likely]
    heading = ["Weak matches, which only sound similar:"] if weak else []
    return [f"Read as: {results.reading}", *likely, *heading, *weak]
