"""The page of measures, and of the judgements behind them."""

from flask import Blueprint, render_template

from webui.context import archive

WAIT_SECONDS = 0.7  # for the measures, before the page shows their progress instead

blueprint = Blueprint("evaluation", __name__)


@blueprint.get("/evaluation")
def show() -> str:
    report = archive().evaluation_report(WAIT_SECONDS)
    return render_template("evaluation.html", report=report, uploads=archive().uploads())
