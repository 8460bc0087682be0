"""The page of all recordings, and of the files that could not be indexed."""

from flask import Blueprint, render_template

from webui.context import archive, offset

A_PAGE, MOST_FAILURES = 100, 500

blueprint = Blueprint("holdings", __name__)


@blueprint.get("/archive")
def show() -> str:
    return render_template(
        "holdings.html",
        status=archive().status(),
        listed=archive().recordings(A_PAGE, offset()),
        size=A_PAGE,
        most_failures=MOST_FAILURES,
    )
