"""An evaluation's report as tables for the terminal."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def lines(report: Json, per_query: bool) -> Iterator[str]:
    """`report` is what `evaluate --json` prints."""
    if "map" in report:
        yield f"MAP {report['map']:.4f} over {report['queries']} queries"
        yield from _retrieval(report, per_query)
    if "likely" in report:
        yield from _calibration(report["likely"])
    if "compare" in report:
        yield from ("", _row("", ["MAP", "P@10", "R@1000"], "p against the network"))
        for form, each in report["compare"].items():
            figures = each["map"], each["p10"], each["recall"]
            yield _row(form, figures, _figure(each["p_value"]) if each["p_value"] else "")
    if errors := report.get("syllable_error"):
        yield (
            f"Syllable error: {errors['tonal']:.1%} tonal, {errors['toneless']:.1%} toneless, "
            f"of {errors['syllables']:,}. Character error: {errors['hanzi']:.1%}."
        )


def _figure(value: object) -> str:
    return "-" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)


def _row(name: str, figures: Any, tail: object = "") -> str:
    return f"{name:<12}{''.join(f'{_figure(each):>11}' for each in figures)}  {tail}".rstrip()


def _retrieval(report: Json, per_query: bool) -> Iterator[str]:
    def figures(each: Json) -> list[float | None]:
        likely = map(each.get("likely", {}).get, ("precision", "recall", "twv"))
        return [each.get("map", each.get("ap")), each["p10"], *likely]

    yield from ("", f"{'':<12}{' ranking ':-^22}  {' likely hits ':-^31}")
    yield _row("", ["MAP", "P@10", "precision", "recall", "TWV"], "queries")
    for kind, each in [*report["kinds"].items(), ("all", report)]:
        yield _row(kind, figures(each), each["queries"])
    if per_query:
        yield ""
        for key, each in report["per_query"].items():
            yield _row(key, figures(each), each["text"])


def _calibration(likely: Json) -> Iterator[str]:
    if not likely["calibration"]:
        return
    yield from ("", _row("confidence", ["mean", "right", "hits"]))
    for band in likely["calibration"]:
        figures = band["confidence"], band["right"], band["hits"]
        yield _row(f"{band['low']:.2f} to {band['high']:.1f}", figures)
    yield (
        f"Calibration error {likely['calibration_error']:.4f}. "
        f"TWV at the best threshold {_figure(likely['best_twv'])}."
    )
