"""The API for the microphone: spoken queries and spoken catalogue entries."""

import tempfile
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from flask import Blueprint, current_app, request
from werkzeug.exceptions import BadRequest

from indexer.voice.form_files import default_form
from indexer.voice.forms import Draft, Form
from indexer.voice.spoken_query import as_query
from sdr.lattice.network import Network
from webui.context import archive, json_object

if TYPE_CHECKING:
    from sdr.recognizer import Recognizer

blueprint = Blueprint("voice", __name__)


class Listener:
    """The recognizer is loaded when someone first speaks."""

    def __init__(self, model: str | None = None, form: Form | None = None) -> None:
        self.model, self.form = model, form
        self._recognizer: Recognizer | None = None
        self._turn = threading.Lock()  # one at a time, so that searches keep a core

    def listen(self) -> Network:
        from sdr.listening import listen
        from sdr.recognizer import Recognizer

        if "audio" not in request.files:
            raise BadRequest("Give the speech as the file audio.")
        with self._turn, tempfile.TemporaryDirectory() as folder:
            request.files["audio"].save(path := Path(folder, "speech"))
            self._recognizer = self._recognizer or Recognizer(self.model)
            return listen(self._recognizer, path, request.form.get("hint", ""))


def _listener() -> Listener:
    return current_app.extensions["listener"]


@blueprint.post("/voice")
def spoken_query() -> dict[str, str]:
    return {"query": as_query(_listener().listen())}


def _draft() -> Draft:
    heard = json_object(request.form.get("heard", "{}"), "heard")
    try:
        return Draft(
            {name: {v: float(s) for v, s in each.items()} for name, each in heard.items() if each}
        )
    except (ValueError, TypeError, AttributeError, OverflowError) as error:
        raise BadRequest("heard must be as the last answer gave it.") from error


@blueprint.post("/form")
def spoken_entry() -> dict[str, Any]:
    """Saves nothing."""
    with archive().database.reading() as db:
        form, draft = _listener().form or default_form(db), _draft()
    form.hear(draft, _listener().listen(), request.form.get("field"))
    return {"entry": form.entry(draft), "heard": draft.heard, "command": draft.command}
