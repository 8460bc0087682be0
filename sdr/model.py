"""A model folder. Whatever it lacks comes from the bundled model."""

import hashlib
import json
import shutil
import zipfile
import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sdr.acoustic.encoder import ENCODERS, EncoderSpec
from sdr.acoustic.head import Head
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.common.runtime import BUNDLED
from sdr.lm.language import Language

NAMED = {"default": BUNDLED, "accurate": BUNDLED / "accurate"}
FORMAT = 1
MANIFEST, HEAD = "model.json", "head.safetensors"
UNITS, SYLLABLES, WORDS = "units", "syllables", "words"  # the language models

OF_ENCODER = "encoder."  # begins the names of the arrays in HEAD that change the encoder


def write_manifest(folder: Path, **entries: Any) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MANIFEST).write_text(json.dumps({"format": FORMAT, **entries}) + "\n", "utf-8")


def write_acoustic(folder: Path, encoder: EncoderSpec, head: dict[str, Floats]) -> None:
    from safetensors.numpy import save

    arrays = head | {OF_ENCODER + name: array for name, array in encoder.changes.items()}
    beside = {"beside": encoder.beside.file_name} if encoder.beside else {}
    write_manifest(folder, encoder=encoder.name, pool_after=encoder.pool_after, **beside)
    # safetensors would write a transposed array's bytes as they lie.
    (folder / HEAD).write_bytes(save({name: each.copy("C") for name, each in arrays.items()}))


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = dict(json.loads((folder / MANIFEST).read_text("utf-8")))
        newer = manifest["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise SdrError(
            f"{folder} is not {', '.join(NAMED)} or a model folder with a valid {MANIFEST}."
        ) from error
    if newer:
        raise SdrError(f"The model {folder} was written by a newer sdr; upgrade to use it.")
    return manifest


@dataclass(frozen=True)
class Model:
    folder: Path

    @classmethod
    def named(cls, name: str | Path | None = None) -> "Model":
        name = name or "default"
        model = cls(
            NAMED[name] if isinstance(name, str) and name in NAMED else Path(name).absolute()
        )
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
        name = "default" if self.folder == BUNDLED else self.folder.name
        return f"{name}@{digest.hexdigest()[:10]}"

    @cached_property
    def _arrays(self) -> dict[str, Floats]:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            return load_file(self._file(HEAD))
        except SafetensorError as error:
            raise SdrError(f"{self._file(HEAD)} is damaged: {error}.") from error

    @cached_property
    def weights(self) -> dict[str, Floats]:
        """The head's, as they are stored."""
        return {k: v for k, v in self._arrays.items() if not k.startswith(OF_ENCODER)}

    @cached_property
    def head(self) -> Head:
        return Head(self.weights)

    @cached_property
    def encoder(self) -> EncoderSpec:
        manifest = _manifest(self._file(HEAD).parent)
        spec = ENCODERS.get(manifest.get("encoder", ""))
        if not spec or manifest.get("pool_after") not in range(min(spec.taps)):
            raise SdrError(f"The {MANIFEST} of {self.folder} names no encoder that sdr knows.")
        names = [name for name in self._arrays if name.startswith(OF_ENCODER)]
        changes = {name.removeprefix(OF_ENCODER): self._arrays[name] for name in names}
        beside = Model(BUNDLED).encoder if "beside" in manifest else None
        if beside and beside.file_name != manifest["beside"]:
            raise SdrError(f"{self.folder} extends another version's default model; make it again.")
        return replace(spec, pool_after=manifest["pool_after"], changes=changes, beside=beside)

    def copy_to(self, folder: Path) -> None:
        """Starts a model that differs from this one in part."""
        if self.folder == BUNDLED:
            write_manifest(folder)
        else:
            folder.mkdir(parents=True, exist_ok=True)
            for file in filter(Path.is_file, self.folder.iterdir()):
                shutil.copyfile(file, folder / file.name)  # not its mode, which may be read-only

    def language(self, name: str) -> Language:
        path = self._language_file(name)
        if path.suffix == ".arpa":
            from sdr.lm.arpa import read_arpa

            language = Language.of_pinyin(read_arpa(path))
            if not language.keys.any():
                raise SdrError(f"{path} has no words in tonal pinyin, such as bei3jing1.")
            return language
        try:
            return Language.load(path)
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise SdrError(f"{path} is damaged: {error}.") from error
