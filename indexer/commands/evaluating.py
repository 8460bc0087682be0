"""`sdr evaluate` and `sdr qrels`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from indexer.commands import archive_option, ranking_option, warn
from sdr.commands import encoding_option, json_option, print_json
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
@click.option("--save", is_flag=True, help="Keep the queries and judgements in the archive.")
@encoding_option
@json_option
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
) -> None:
    """Measure how well queries find the recordings judged relevant."""
    from indexer.evaluation import comparison, recognition_error, trec
    from indexer.store import judgements
    from sdr.common.tables import read_file

    if bool(queries) != bool(qrels):
        raise click.UsageError("--queries and --qrels go together.")
    archive.check_output(run, (queries, qrels, transcripts))
    asked = trec.read_queries(read_file(queries, encoding), str(queries)) if queries else None
    judged = trec.read_qrels(read_file(qrels, encoding), str(qrels)) if qrels else None
    report: dict[str, Any] = {}
    if transcripts:
        truth = recognition_error.read_transcripts(
            read_file(transcripts, encoding), str(transcripts)
        )
        with archive.database.reading() as db:
            report["syllable_error"] = recognition_error.error_rates(db, truth)
        if unknown := report["syllable_error"]["unknown_recordings"]:
            warn(f"{len(unknown)} transcripts name no recording: {', '.join(unknown[:5])}")
    if queries or not transcripts:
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
        if save:
            with archive.database.writing() as db:
                judgements.save(db, result.queries, result.qrels)
    if as_json:
        print_json(report)
    else:
        click.echo(plain("\n".join(_lines(report, per_query))))


def _lines(report: dict[str, Any], per_query: bool) -> list[str]:
    def row(name: str, each: dict[str, Any], tail: object = "") -> str:
        first = each.get("map", each.get("ap"))
        return f"{name:<12}{first:8.4f}{each['p10']:8.4f}{each['recall']:8.4f}  {tail}".rstrip()

    lines, heading = [], f"\n{'':<12}{'MAP':>8}{'P@10':>8}{'recall':>8}  "
    if "map" in report:
        lines += [f"MAP {report['map']:.4f} over {report['queries']} queries", f"{heading}queries"]
        groups = {**report["kinds"], "all": report}
        lines += [row(kind, each, each["queries"]) for kind, each in groups.items()]
    if per_query and "map" in report:
        lines += ["", *(row(key, each, each["text"]) for key, each in report["per_query"].items())]
    if "compare" in report:
        lines.append(f"{heading}p against the network")
        for form, each in report["compare"].items():
            lines.append(row(form, each, f"{each['p_value']:.4f}" if each["p_value"] else ""))
    if errors := report.get("syllable_error"):
        lines.append(
            f"Syllable error: {errors['tonal']:.1%} tonal, {errors['toneless']:.1%} toneless, "
            f"of {errors['syllables']:,}. Character error: {errors['hanzi']:.1%}."
        )
    return lines


@click.command()
@archive_option
@click.option("--queries", is_flag=True, help="Print their queries instead.")
@output_option
def qrels(archive: "Archive", queries: bool, output: Path | None) -> None:
    """Print the archive's own judgements in TREC form."""
    from indexer.evaluation import trec
    from indexer.store import judgements

    archive.check_output(output)
    with archive.database.reading() as db:
        asked, judged = judgements.load(db)
    write_output("".join(trec.query_lines(asked) if queries else trec.qrels_lines(judged)), output)


COMMANDS = (evaluate, qrels)
