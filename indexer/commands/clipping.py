"""`sdr clip`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from indexer.commands import archive_option, warn
from sdr.commands import json_option, print_json
from sdr.common.errors import SdrError, plain
from sdr.common.time import Seconds

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.search.hits import Hit


def _seconds(_: click.Context, parameter: click.Parameter, text: str | None) -> Seconds | None:
    if text is None:
        return None
    if not re.fullmatch(r"\d{1,9}(:[0-5]?\d){0,2}(\.\d*)?", text := text.replace("：", ":")):
        raise click.BadParameter(f"{text} is not a time, such as 75.5, 1:15.5 or 1:02:03.")
    return sum(float(part) * 60**power for power, part in enumerate(text.split(":")[::-1]))


def _places(_: click.Context, parameter: click.Parameter, text: str | None) -> list[int]:
    """`1,3-5` as 1, 3, 4 and 5."""
    from indexer.clips.bundles import MOST_CLIPS

    places: list[int] = []
    for part in re.split("[,，]", text) if text is not None else ():
        found = re.fullmatch(r" *(\d{1,4})(?:-(\d{1,4}))? *", part)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last <= MOST_CLIPS:
            raise click.BadParameter(f"give places from 1 to {MOST_CLIPS}, such as 1,3-5.")
        places += range(first, last + 1)
    return list(dict.fromkeys(places))


@click.command()
@click.argument("name", required=False)
@click.argument("start", required=False, callback=_seconds)
@click.argument("end", required=False, callback=_seconds)
@archive_option
@click.option("--query", help="Cut this query's likely hits, in place of a stretch.")
@click.option(
    "--hits", "places", callback=_places, help="Only these, as `search` lists them: 1,3-5."
)
@click.option("--track", type=click.IntRange(0), default=0, help="Of NAME, as a hit's `track`.")
@click.option("--margin", type=float, help="Seconds before and after.  [default: 2 for hits]")
@click.option("--output", type=Path, help="A .wav for one clip, or a .zip or a new folder.")
@json_option
def clip(
    name: str | None,
    start: Seconds | None,
    end: Seconds | None,
    archive: "Archive",
    query: str | None,
    places: list[int],
    track: int,
    margin: Seconds | None,
    output: Path | None,
    as_json: bool,
) -> int:
    """Cut the recording NAME from START to END, or a query's hits, into WAV files."""
    left_out: dict[str, str] = {}
    if query and name is None:
        hits, output = _chosen_hits(archive, query, places), output or Path("clips")
        left_out = archive.clip_hits(hits, output, margin)
        count = len(hits) - len(left_out)
    elif name is not None and start is not None and end is not None and not (query or places):
        output, count = archive.clip(name, start, end, output, track, margin or 0), 1
    else:
        raise click.UsageError("Give NAME START END, or --query (which may have --hits).")
    for file_name, reason in left_out.items():
        warn(f"Left out {file_name}: {reason}")
    if as_json:
        print_json({"output": str(output), "clips": count, "left_out": left_out})
    else:
        click.echo(plain(f"Cut {count} clip{'s' * (count != 1)} to {output}."))
    return int(bool(left_out))


def _chosen_hits(archive: "Archive", query: str, places: list[int]) -> list["Hit"]:
    from indexer.clips.bundles import MOST_CLIPS

    results = archive.search(query, max(10, *places) if places else MOST_CLIPS + 1)
    if results.ignored:
        warn(f"Not searched: {', '.join(results.ignored)}.")
    if places:
        if max(places) > len(results):
            raise SdrError(f"There is no hit {max(places)}; the query has {len(results)}.")
        return [results[place - 1] for place in places]
    if not (counted := [hit for hit in results if hit.counted]):
        raise SdrError("The query has no likely hit; choose among the weak ones with --hits.")
    return counted
