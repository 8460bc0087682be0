"""The work on one recording, which runs the same on a local thread or on a cluster's worker."""

import hashlib
import json
import os
import sys
import threading
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sdr.common.errors import MediaError
from sdr.common.runtime import usable_cores  # its import turns a worker's telemetry off
from sdr.common.time import Seconds
from sdr.decoding.settings import Settings

if TYPE_CHECKING:
    from sdr.recognizer import Recognizer
    from sdr.text.transcription import Transcription

BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Recipe:
    """The model, settings and hardware with which recordings are recognised."""

    model: str | Path | None = None
    settings: Settings = Settings()  # noqa: RUF009
    jobs: int | None = None
    encoder: Path | None = None
    device: str = "cpu"
    feature_cache: Path | None = None
    keep_lattices: bool = False

    @property
    def cores(self) -> int:
        return self.jobs or usable_cores()

    @property
    def stored_settings(self) -> str:
        """The settings as a recording's row holds them."""
        return json.dumps({**asdict(self.settings), "keep_lattices": self.keep_lattices})


@dataclass(frozen=True)
class Outcome:
    """What a worker sends back for one file."""

    digest: str
    model: str
    transcription: "Transcription"


_loaded: dict[tuple[Recipe, str, int], "Recognizer"] = {}
_loading = threading.Lock()


def recognizer_for(recipe: Recipe, identity: str) -> "Recognizer":
    """This process's one recognizer, made afresh if the recipe or the model's files change."""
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


def digest_of(path: Path, size: int = sys.maxsize) -> str:
    """The SHA-256 of a file, or of its first `size` bytes, since it may still be growing."""
    digest = hashlib.sha256()
    try:
        if not path.is_file():
            raise MediaError("there is no such file")
        with path.open("rb") as file:
            while block := file.read(min(BLOCK_BYTES, size - file.tell())):
                digest.update(block)
    except OSError as error:
        raise MediaError(f"it cannot be read: {error.strerror}") from error
    return digest.hexdigest()


def recognise(
    recipe: Recipe,
    identity: str,
    path: Path,
    size: int,
    progress: Callable[[Seconds], None] | None = None,
) -> Outcome:
    recognizer, digest = recognizer_for(recipe, identity), digest_of(path, size)
    transcription = recognizer.transcribe(path, recipe.keep_lattices, progress)
    return Outcome(digest, recognizer.model.identity, transcription)
