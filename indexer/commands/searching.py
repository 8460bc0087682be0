"""`sdr search`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from indexer.commands import archive_option, ranking_option, warn
from indexer.search.options import CONTEXT, MOST_CONTEXT, MOST_HITS, ORDERS
from sdr.commands import encoder_option, json_option, model_option
from sdr.common.errors import plain
from sdr.common.output import json_in_parts, output_option, write_output
from sdr.common.time import clock

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.query.query import Query
    from indexer.search.hits import Hit
    from indexer.search.results import Results, Searched

SOUNDS_SAME = "Sounds the same, but is written otherwise:"
UNCERTAIN = "Weak matches, which only sound similar:"
context_option = click.option(
    "--context",
    type=click.IntRange(0, MOST_CONTEXT),
    default=CONTEXT,
    help="Characters on each side of a match.",
)


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("words", metavar="QUERY", nargs=-1)
@archive_option
@click.option("--audio", type=Path, help="A spoken query. QUERY may add words and filters.")
@click.option("--hint", default="", help="With --audio: each syllable's first letter, or more.")
@model_option
@encoder_option
@click.option("--grammar", type=Path, help="Find whatever a JSGF or SRGS grammar accepts.")
@click.option(
    "--like",
    type=(str, float, float),
    metavar="NAME START END",
    help="Find this stretch elsewhere.",
)
@click.option("--limit", type=click.IntRange(1, MOST_HITS), default=10, help="How many hits.")
@click.option("--all", "every", is_flag=True, help="Every likely hit, and no others.")
@click.option("--order", type=click.Choice(ORDERS), default="score", help="Of the likely hits.")
@click.option("--exact", is_flag=True, help="Count every hit, even above 1,000.")
@click.option("--sounds-same", is_flag=True, help="List homophones in place of likely hits.")
@context_option
@ranking_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Every likely hit, as a table for Excel.")
@output_option
def search(
    words: tuple[str, ...],
    archive: "Archive",
    audio: Path | None,
    hint: str,
    model: str,
    encoder: Path | None,
    grammar: Path | None,
    like: tuple[str, float, float] | None,
    every: bool,
    as_json: bool,
    as_csv: bool,
    output: Path | None,
    **options: Any,
) -> None:
    """Find where QUERY, in pinyin or Chinese characters, was said."""
    for word in words:
        if word.startswith("--"):  # one dash excludes a word
            raise click.NoSuchOption(word)
    if sum(map(bool, (words or audio, grammar, like))) != 1 or (hint and not audio):
        raise click.UsageError(
            "Give a QUERY or --audio (which may have --hint), --grammar or --like."
        )
    limited = click.get_current_context().get_parameter_source("limit") != ParameterSource.DEFAULT
    if every and limited:
        raise click.UsageError("Give --all or --limit, not both.")
    archive.check_output(output, (audio, grammar))
    as_csv = as_csv and not as_json
    every = every or (as_csv and not limited)
    options |= {"weak": 0} if as_csv else {}
    if like:
        results = (archive.all_like if every else archive.search_like)(*like, **options)
    else:
        spoken = [_spoken(audio, hint, model, encoder)] if audio else []
        query = _of_grammar(grammar) if grammar else " ".join([*spoken, *words])
        results = (archive.all_hits if every else archive.search)(query, **options)
    if results.ignored:
        tip = f" Did you mean {results.suggestion}?" if results.suggestion else ""
        warn(f"Not searched, being neither pinyin nor Chinese: {', '.join(results.ignored)}.{tip}")
    if as_json:
        write_output(_json(results), output)
    elif as_csv:
        write_output(_csv(archive, results), output)
    else:
        lines = _lines(archive, results, options["sounds_same"])
        write_output((plain(line) + "\n" for line in lines), output)


def _spoken(audio: Path, hint: str, model: str, encoder: Path | None) -> str:
    from indexer.voice.spoken_query import as_query
    from sdr.listening import listen
    from sdr.recognizer import Recognizer

    return as_query(listen(Recognizer(model, encoder=encoder), audio, hint))


def _of_grammar(path: Path) -> "Query":
    from indexer.query.acceptor import Acceptor
    from sdr.grammar.graph import load_grammar

    return Acceptor(load_grammar(path)).as_query(path.name)


def _json(results: "Results") -> Iterator[str]:
    """`Results.as_json`, written a hit at a time."""
    hits = (hit.as_json() for hit in results)
    return json_in_parts(replace(results, hits=[]).as_json(), "hits", hits)


def _csv(archive: "Archive", results: "Results") -> Iterable[bytes]:
    from indexer.search.spreadsheet import FROM_CATALOGUE, hits_as_csv, table_csv

    if results.cut:
        warn(f"The table is cut at --limit; there are {_total(results)} in all.")
    if not results.lists_recordings:
        return hits_as_csv(archive.database, results)
    rows = ([r.name, *(r.catalogue[name] for name in FROM_CATALOGUE)] for r in results.recordings)
    return table_csv(["recording", *FROM_CATALOGUE], rows)


def _total(results: "Results") -> str:
    total = results.recordings_total if results.lists_recordings else results.total
    return f"{'about ' * results.total_is_estimate}{total:,}"


def _lines(archive: "Archive", results: "Results", sounds_same: bool) -> Iterator[str]:
    more = " Not all are shown; --all lists them." * results.cut
    if results.lists_recordings:
        yield f"Recordings: {_total(results)}.{more}"
        yield from _recording_lines(results)
        return
    yield f"Read as: {results.reading}"
    if results.searched and not sounds_same:
        yield _nothing_likely(results.searched)
    else:
        exact = " --exact counts them." * results.total_is_estimate
        kind = "Sounds the same" if sounds_same else "Likely matches"
        yield f"{kind}: {_total(results)}.{more}{exact}"
    yield from _hit_lines(archive, results, "" if sounds_same else SOUNDS_SAME)
    if results.sounds_same_total and not sounds_same:
        yield f"Other words of the same sound: {results.sounds_same_total:,}; see --sounds-same."
    if results.rejected:
        yield f"Marked wrong, and left out: {len(results.rejected):,}."
    if results.recordings:
        yield f"Catalogue entries with these words: {results.recordings_total:,}."
        yield from _recording_lines(results)


def _nothing_likely(searched: "Searched") -> str:
    def length(hours: float) -> str:
        return f"{hours:,.1f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"

    poorly = f", of which {length(searched.unclear_hours)} were heard poorly"
    removed = f" Without the filters there are {searched.filtered_out:,}."
    return (
        f"No likely match. Searched {length(searched.hours)}"
        f"{poorly * bool(searched.unclear_hours)}.{removed * bool(searched.filtered_out)}"
    )


def _recording_lines(results: "Results") -> Iterator[str]:
    for each in results.recordings:
        yield "  ".join(filter(None, (each.name, each.date, each.programme, each.title)))


def _hit_lines(archive: "Archive", hits: Iterable["Hit"], sounds_same: str) -> Iterator[str]:
    """A line for each hit, with a heading wherever their kind changes."""
    from indexer.clips import track_name
    from indexer.store import tracks

    @cache
    def track_of(recording: int, track: int) -> str:
        with archive.database.reading() as db:
            return track_name(tracks.of_recording(db, recording), track)

    heading = ""
    for hit in hits:
        kind = "" if hit.counted else sounds_same if hit.sounds_same else UNCERTAIN
        if kind != heading:
            yield (heading := kind) or "Likely matches:"
        aired = hit.on_air and f"({'~' * hit.on_air_guessed}{hit.on_air})"
        speaker = hit.speaker and f"{hit.speaker}:"
        cells = hit.recording, track_of(hit.recording_id, hit.track), clock(hit.start), speaker
        words = f"{hit.before}[{hit.match}]{hit.after}"
        yield "  ".join(filter(None, (f"{hit.confidence:4.0%}", *cells, words, aired)))
