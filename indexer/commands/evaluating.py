"""`sdr evaluate` and `sdr qrels`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.commands import archive_option, ranking_option, warn
from sdr.commands import encoding_option, json_option
from sdr.common.errors import plain
from sdr.common.output import output_option, write_output

if TYPE_CHECKING:
    from indexer.archive import Archive


@click.command()
@archive_option
@click.option("--queries", type=Path, help="Lines of id, tab, text.  [default: the archive's own]")
@click.option("--qrels", type=Path, help="Judgements in TREC form.")
@click.option("--run", type=Path, help="Write the rankings here, in TREC form.")
@ranking_option
@click.option("--compare", is_flag=True, help="Set one-best, lattice and network side by side.")
@click.option("--transcripts", type=Path, help="A table of true text, to report error rates.")
@click.option("--per-query", is_flag=True, help="List every query.")
@click.option("--save", is_flag=True, help="Keep the files in the archive, under --queries' name.")
@encoding_option
@json_option
@output_option
def evaluate(
    archive: "Archive",
    queries: Path | None,
    qrels: Path | None,
    run: Path | None,
    ranking: str,
    compare: bool,
    transcripts: Path | None,
    per_query: bool,
    save: bool,
    encoding: str,
    as_json: bool,
    output: Path | None,
) -> None:
    """Measure how well queries find the recordings judged relevant."""
    from indexer.evaluation import comparison, printing, trec
    from sdr.common.tables import read_table

    if bool(queries) != bool(qrels) or (save and not queries):
        raise click.UsageError("--queries and --qrels go together, and --save needs both.")
    if run and output and run.resolve() == output.resolve():
        raise click.UsageError("--run and --output must be two files.")
    for target in (run, output):
        archive.check_output(target, (queries, qrels, transcripts))
    asked = trec.read_queries(read_table(queries, encoding), str(queries)) if queries else None
    judged = trec.read_qrels(read_table(qrels, encoding), str(qrels)) if qrels else None
    report: dict[str, Any] = {}
    if transcripts:
        report["syllable_error"] = _error_rates(archive, transcripts, encoding)
    if queries or run or compare or not transcripts:
        result = archive.evaluate(asked, judged, ranking)
        report |= {**result.as_json(), "ranking": ranking}
        if compare:
            report["compare"] = archive.compare(result, ranking)
            if comparison.LATTICE not in report["compare"]:
                report["warnings"].append(comparison.NO_LATTICES)
        for warning in report["warnings"]:
            warn(warning)
        if run:
            write_output("".join(trec.run_lines(result.run)), run)
        if save and queries:
            archive.save_judgements(queries.name, result.queries, result.qrels)
    if as_json:
        write_output(json.dumps(report, ensure_ascii=False) + "\n", output)
    else:
        write_output(plain("\n".join(printing.lines(report, per_query))) + "\n", output)


def _error_rates(archive: "Archive", table: Path, encoding: str) -> dict[str, Any]:
    from indexer.evaluation.recognition_error import error_rates, read_transcripts
    from sdr.common.tables import read_table

    truth = read_transcripts(read_table(table, encoding), str(table))
    with archive.database.reading() as db:
        rates = error_rates(db, truth)
    if unknown := rates["unknown_recordings"]:
        warn(f"{len(unknown)} transcripts name no recording: {', '.join(unknown[:5])}")
    return rates


@click.command()
@archive_option
@click.option("--queries", is_flag=True, help="Print their queries instead.")
@click.option("--uploads", is_flag=True, help="List the uploaded and saved sets instead.")
@click.option("--delete", metavar="NAME", help="Forget one such set. Marks on hits stay.")
@output_option
def qrels(
    archive: "Archive", queries: bool, uploads: bool, delete: str | None, output: Path | None
) -> None:
    """Print the archive's own judgements in TREC form."""
    from indexer.evaluation import trec

    if queries + uploads + (delete is not None) > 1:
        raise click.UsageError("Give only one of --queries, --uploads and --delete.")
    archive.check_output(output)
    if delete is not None:
        archive.delete_upload(delete)
        text = plain(f"Deleted {delete}.\n")
    elif uploads:
        line = "{}: {:,} queries, {:,} judgements\n"
        text = plain("".join(line.format(*upload) for upload in archive.uploads()))
    elif queries:
        text = "".join(trec.query_lines(archive.judged_queries()))
    else:
        text = "".join(trec.qrels_lines(archive.judgements()[1]))
    write_output(text, output)
