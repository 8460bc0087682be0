"""A model folder. Whatever it lacks comes from the bundled model."""

import hashlib
import json
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from sdr.encoder import ENCODERS, EncoderSpec
from sdr.errors import SdrError
from sdr.head import Head
from sdr.language import Language
from sdr.runtime import BUNDLED
from sdr.units import Floats

DEFAULT = "default"
FORMAT = 1
MANIFEST, HEAD = "model.json", "head.safetensors"
UNITS, SYLLABLES, WORDS = "units", "syllables", "words"  # the language models


def write_manifest(folder: Path, **entries: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, **entries}) + "\n", "utf-8")


def _manifest(folder: Path) -> dict[str, str]:
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_text("utf-8")))
        newer = manifest["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SdrError(
            f"{folder} is neither `{DEFAULT}` nor a model folder with a valid {MANIFEST}."
        ) from error
    if newer:
        raise SdrError(f"The model {folder} was written by a newer sdr; upgrade to use it.")
    return manifest


@dataclass(frozen=True)
class Model:
    folder: Path

    @classmethod
    def named(cls, name: str | Path | None = None) -> "Model":
        model = cls(BUNDLED if name in (None, DEFAULT) else Path(str(name)).absolute())
        _manifest(model.folder)
        return model

    def _file(self, *names: str) -> Path:
        choices = (folder / name for folder in (self.folder, BUNDLED) for name in names)
        return next(path for path in choices if path.is_file())

    def _language_file(self, name: str) -> Path:
        return self._file(*([] if name == WORDS else [f"{name}.arpa"]), f"{name}.npz")

    @cached_property
    def identity(self) -> str:
        """Its name and a digest of its files, which an archive records."""
        digest = hashlib.sha256()
        for path in (self._file(HEAD), *map(self._language_file, (UNITS, SYLLABLES, WORDS))):
            digest.update(path.read_bytes())
        name = DEFAULT if self.folder == BUNDLED else self.folder.name
        return f"{name}@{digest.hexdigest()[:10]}"

    @cached_property
    def weights(self) -> dict[str, Floats]:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            return load_file(self._file(HEAD))
        except SafetensorError as error:
            raise SdrError(f"{self._file(HEAD)} is damaged: {error}.") from error

    @cached_property
    def head(self) -> Head:
        return Head(self.weights)

    @cached_property
    def encoder_name(self) -> str:
        name = _manifest(self._file(HEAD).parent).get("encoder", "")
        if name not in ENCODERS:
            raise SdrError(f"The model {self.folder} needs an unknown encoder, {name}.")
        return name

    @cached_property
    def encoder(self) -> EncoderSpec:
        return replace(ENCODERS[self.encoder_name], resting=self.weights.get("resting"))

    def language(self, name: str) -> Language:
        path = self._language_file(name)
        if path.suffix == ".arpa":
            from sdr.arpa import read_arpa

            language = Language.of_pinyin(read_arpa(path))
            if not language.keys.any():
                raise SdrError(f"{path} has no words in tonal pinyin, such as bei3jing1.")
            return language
        try:
            return Language.load(path)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise SdrError(f"{path} is damaged: {error}.") from error
