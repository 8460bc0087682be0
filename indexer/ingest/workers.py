"""The work on one recording, which runs the same on a local thread or on a cluster's worker."""

import hashlib
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sdr.common.errors import MediaError
from sdr.common.time import Seconds
from sdr.decoding.settings import Settings
from sdr.text.transcription import Transcription

if TYPE_CHECKING:
    from sdr.recognizer import Recognizer


@dataclass(frozen=True)
class Recipe:
    """How to recognise."""

    model: str | Path | None = None
    settings: Settings = Settings()  # noqa: RUF009
    jobs: int | None = None
    encoder: Path | None = None
    device: str = "cpu"
    feature_cache: Path | None = None
    keep_lattices: bool = False


@dataclass(frozen=True)
class Outcome:
    digest: str
    model: str
    transcription: Transcription


_loaded: dict[tuple[Recipe, str, int], "Recognizer"] = {}
_loading = threading.Lock()


def recognizer_for(recipe: Recipe, identity: str) -> "Recognizer":
    """One a process. The model's identity is in the key, so a long-lived worker is never stale."""
    from sdr.recognizer import Recognizer

    with _loading:
        known = _loaded.get(key := (recipe, identity, os.getpid()))  # threads do not survive a fork
        if known is None or known.stopped:
            _loaded.clear()
            known = _loaded[key] = Recognizer(
                recipe.model,
                recipe.settings,
                recipe.jobs,
                recipe.encoder,
                recipe.device,
                recipe.feature_cache,
            )
        return known


def digest_of(path: Path) -> str:
    try:
        if not path.is_file():
            raise MediaError("there is no such file")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise MediaError(f"it cannot be read: {error.strerror}") from error


def recognise(
    recipe: Recipe, identity: str, path: Path, progress: Callable[[Seconds], None] | None = None
) -> Outcome:
    recognizer, digest = recognizer_for(recipe, identity), digest_of(path)
    transcription = recognizer.transcribe(path, recipe.keep_lattices, progress)
    return Outcome(digest, recognizer.model.identity, transcription)
