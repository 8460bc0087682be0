"""`sdr index`."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.commands import archive_option, warn
from sdr.commands import encoding_option, json_option, print_json, recognizer_options
from sdr.common.errors import SdrError, plain

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.ingest.batch import Batch
    from indexer.ingest.catalogue_table import TableReport


@click.command()
@click.argument("paths", nargs=-1, type=Path)
@archive_option
@click.option("--exclude", multiple=True, help="Pass over names that match this pattern.")
@click.option("--catalogue", type=Path, help="A table of titles, programmes, dates and so on.")
@encoding_option
@click.option("--keep-lattices", is_flag=True, help="Store lattices, for `evaluate --compare`.")
@click.option(
    "--redo", is_flag=True, help="Also redo what is damaged, or another model or settings made."
)
@click.option("--dry-run", is_flag=True, help="Only estimate the hours, the time and the disk.")
@click.option("--watch", is_flag=True, help="Keep indexing files as they appear.")
@click.option(
    "--settle",
    type=click.FloatRange(0.1),
    default=30.0,
    help="With --watch: seconds for which a file must stay unchanged.",
)
@click.option("--scheduler", help="The address of a Dask scheduler to decode on.")
@json_option
@recognizer_options
def index(
    paths: tuple[Path, ...],
    archive: "Archive",
    exclude: tuple[str, ...],
    catalogue: Path | None,
    encoding: str,
    redo: bool,
    dry_run: bool,
    watch: bool,
    settle: float,
    scheduler: str | None,
    as_json: bool,
    **options: Any,
) -> int:
    """Index files and folders. Run it again to index only what changed."""
    from indexer.ingest.catalogue_table import TableFile, TableReport

    if not paths and not catalogue:
        raise click.UsageError("Name the files or folders to index.")
    table, began = TableFile(catalogue, encoding) if catalogue else None, time.monotonic()
    if table and not paths and not dry_run:
        rows = table.apply(archive.database, overrule=True)
        _print(rows.as_json(), rows.summary(), rows, as_json)
        return 0

    from indexer.ingest.batch import Batch
    from indexer.ingest.scan import expanded
    from indexer.ingest.watch import follow
    from indexer.ingest.workers import Recipe

    places = expanded(paths)
    if places and not any(path.exists() for path in places):
        raise SdrError(f"There is no file or folder {places[0]}.")
    batch = Batch(archive.database, Recipe(**options), exclude, redo, scheduler, True, encoding)
    if dry_run:
        return _print_estimate(batch, places, as_json)
    failed = False
    for report in follow(batch, places, settle) if watch else [batch.run(places)]:
        reread = bool(table and watch and table.reread(warn))
        if watch and not (report.has_news or reread):
            continue
        rows = table.apply(archive.database, overrule=False) if table else TableReport()
        lines = [report.summary(None if watch else time.monotonic() - began)]
        lines += [rows.summary()] if table else []
        _print(report.as_json() | rows.as_json(), "\n".join(lines), rows, as_json)
        if report.indexed:
            archive.search("ni hao")  # compiles the search now, if need be, so that no user waits
        failed = bool(report.failed)
    return int(failed)


def _print(facts: dict[str, Any], summary: str, rows: "TableReport", as_json: bool) -> None:
    for warning in rows.warnings():
        warn(warning)
    if as_json:
        print_json(facts)
    else:
        click.echo(plain(summary))


def _print_estimate(batch: "Batch", paths: list[Path], as_json: bool) -> int:
    from indexer.ingest.estimate import estimate
    from sdr.common.time import clock

    found = estimate(batch, paths)
    for path, reason in found.failed.items():
        warn(f"Would fail: {path}: {reason}.")
    if as_json:
        print_json(asdict(found))
    else:
        click.echo(
            f"Would decode {found.recordings} recordings, {found.hours:.2f} hours, in about "
            f"{clock(found.seconds)}, into about {found.bytes / 1e6:.1f} MB; "
            f"{found.unchanged} need no decoding."
        )
    return int(bool(found.failed))
