"""`sdr search`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option, ranking_option, warn
from sdr.commands import json_option, model_option, print_json
from sdr.common.errors import plain
from sdr.common.time import clock

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.search.hits import Hit, Results


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1)
@archive_option
@click.option("--audio", type=Path, help="A spoken query. QUERY may add words and filters.")
@click.option("--hint", default="", help="With --audio: each syllable's first letter, or more.")
@model_option
@click.option("--grammar", type=Path, help="Find whatever a JSGF or SRGS grammar accepts.")
@click.option(
    "--like",
    type=(str, float, float),
    metavar="NAME START END",
    help="Find this stretch elsewhere.",
)
@click.option("--limit", type=click.IntRange(1, 10_000), default=10, help="How many hits.")
@ranking_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print a table that Excel opens.")
def search(
    words: tuple[str, ...],
    archive: "Archive",
    audio: Path | None,
    hint: str,
    model: str,
    grammar: Path | None,
    like: tuple[str, float, float] | None,
    limit: int,
    ranking: str,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Find where QUERY, in pinyin or Chinese characters, was said."""
    for word in words:
        if word.startswith("--"):  # one dash excludes a word
            raise click.NoSuchOption(word)
    if sum(map(bool, (words or audio, grammar, like))) != 1 or (hint and not audio):
        raise click.UsageError(
            "Give a QUERY or --audio (which may have --hint), --grammar or --like."
        )
    if like:
        results = archive.search_like(*like, limit)
    elif grammar:
        from indexer.query.acceptor import Acceptor
        from sdr.grammar.graph import load_grammar

        results = archive.search(
            Acceptor(load_grammar(grammar)).as_query(grammar.name), limit, ranking
        )
    else:
        spoken = [_spoken(audio, hint, model)] if audio else []
        results = archive.search(" ".join([*spoken, *words]), limit, ranking)
    if results.ignored:
        tip = f" Did you mean {results.suggestion}?" if results.suggestion else ""
        warn(f"Not searched, being neither pinyin nor Chinese: {', '.join(results.ignored)}.{tip}")
    if as_json:
        print_json(results.as_json())
    elif as_csv:
        from indexer.search.spreadsheet import hits_csv

        click.echo(hits_csv(archive.database, results.hits), nl=False)
    else:
        click.echo(plain("\n".join(_lines(results))))


def _spoken(audio: Path, hint: str, model: str) -> str:
    from indexer.voice.spoken_query import as_query
    from sdr.listening import listen
    from sdr.recognizer import Recognizer

    return as_query(listen(Recognizer(model), audio, hint))


def _lines(results: "Results") -> list[str]:
    def line(hit: "Hit") -> str:
        words = f"{hit.before}[{hit.match}]{hit.after}"
        return f"{hit.confidence:4.0%}  {hit.recording}  {clock(hit.start)}  {words}"

    likely = [line(hit) for hit in results if hit.likely] or ["No likely match."]
    weak = [line(hit) for hit in results if not hit.likely]
    heading = ["Weak matches, which only sound similar:"] if weak else []
    return [f"Read as: {results.reading}", *likely, *heading, *weak]


COMMANDS = (search,)
