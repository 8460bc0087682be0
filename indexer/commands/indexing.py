"""`sdr index`."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.commands import archive_option, warn
from sdr.commands import encoding_option, json_option, print_json, recognizer_options
from sdr.common.errors import SdrError

if TYPE_CHECKING:
    from indexer.archive import Archive
    from indexer.ingest.batch import Report


def load_catalogue(table: Path, encoding: str) -> Path:
    return table


def apply_catalogue(archive: "Archive", table: Path) -> None:
    archive.apply_catalogue(table)


@click.command()
@click.argument("paths", nargs=-1, type=Path)
@archive_option
@click.option("--exclude", multiple=True, help="Pass over names that match this pattern.")
@click.option("--catalogue", type=Path, help="A table of titles, programmes, dates and so on.")
@encoding_option
@click.option("--keep-lattices", is_flag=True, help="Store lattices, for `evaluate --compare`.")
@click.option("--redo", is_flag=True, help="Also redo what another model or other settings made.")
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
    from indexer.ingest.batch import Batch
    from indexer.ingest.watch import follow
    from indexer.ingest.workers import Recipe

    if not paths and not catalogue:
        raise click.UsageError("Name the files or folders to index.")
    began = time.monotonic()
    if paths and not any(path.exists() for path in paths):
        raise SdrError(f"There is no file or folder {paths[0]}.")
    batch = Batch(archive.database, Recipe(**options), exclude, redo, scheduler, progress=True)
    if dry_run:
        return _print_estimate(batch, paths, as_json)
    reports = follow(batch, paths, settle) if watch else [batch.run(paths) if paths else None]
    failed = False
    for report in reports:
        unknown = archive.apply_catalogue(catalogue, encoding).unknown if catalogue else []
        if as_json:
            print_json((asdict(report) if report else {}) | {"unknown_catalogue_rows": unknown})
        elif report:
            click.echo(_summary(report, None if watch else time.monotonic() - began))
        if report and report.indexed:
            archive.search("ni hao")  # compiles the search now, if need be, so that no user waits
        failed = bool(report and report.failed)
    return int(failed)


def _summary(report: "Report", elapsed: float | None) -> str:
    from sdr.common.time import clock

    parts = [f"Indexed {len(report.indexed)} recordings ({clock(report.seconds)})"]
    if elapsed and report.seconds:
        parts[0] += f" in {clock(elapsed)}, {report.seconds / elapsed:.0f} times real time"
    counts = {
        "unchanged": report.unchanged,
        "moved or copied": len(report.reused),
        "failed": len(report.failed),
    }
    return "; ".join(parts + [f"{count} {what}" for what, count in counts.items() if count]) + "."


def _print_estimate(batch: Any, paths: tuple[Path, ...], as_json: bool) -> int:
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


COMMANDS = (index,)
