"""A model folder. Whatever it lacks comes from the bundled model."""

import hashlib
import json
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sdr.acoustic.head import Head
from sdr.acoustic.spec import WHISPERS, EncoderSpec
from sdr.common.arrays import Floats
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.common.runtime import BUNDLED
from sdr.common.tables import read_file
from sdr.lm.language import Language

NAMED = {"fast": BUNDLED / "fast", "default": BUNDLED, "accurate": BUNDLED / "accurate"}
# A model may extend the default model of its day, so earlier ones' encoders stay in the bundle.
EXTENDABLE = (BUNDLED, BUNDLED / "format-1")
FORMAT = 2
MANIFEST, HEAD, NAMES = "model.json", "head.safetensors", "names.txt"
UNITS, SYLLABLES, WORDS = "units", "syllables", "words"  # the language models
FILES = (
    *(MANIFEST, HEAD, NAMES, "fragments.txt", f"{WORDS}.npz"),
    *(f"{language}.{form}" for language in (UNITS, SYLLABLES) for form in ("arpa", "npz")),
)

OF_ENCODER = "encoder."  # begins the names of the arrays in HEAD that change the encoder


def write_manifest(folder: Path, **entries: Any) -> None:
    """Keeps the entries that are not given, and drops those given as None."""
    folder.mkdir(parents=True, exist_ok=True)
    merged = (_manifest(folder) if (folder / MANIFEST).exists() else {}) | entries
    kept = {key: value for key, value in merged.items() if value is not None} | {"format": FORMAT}
    with written_whole(folder / MANIFEST) as partial:
        partial.write_text(json.dumps(kept) + "\n", "utf-8")


def write_acoustic(folder: Path, encoder: EncoderSpec, head: dict[str, Floats]) -> None:
    from safetensors.numpy import save

    arrays = head | {OF_ENCODER + name: array for name, array in encoder.changes.items()}
    beside = encoder.beside.file_name if encoder.beside else None
    write_manifest(
        folder, encoder=encoder.whisper.name, pool_after=encoder.pool_after, beside=beside
    )
    with written_whole(folder / HEAD) as partial:
        # safetensors would write a transposed array's bytes as they lie.
        partial.write_bytes(save({name: each.copy("C") for name, each in arrays.items()}))


def write_language(folder: Path, name: str, language: Language) -> None:
    (folder / f"{name}.arpa").unlink(missing_ok=True)  # it would be read first
    language.save(folder / f"{name}.npz")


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
        manifests = [_manifest(folder) for folder in (self.folder, self._file(HEAD).parent)]
        digest = hashlib.sha256(json.dumps([manifests, self.names], sort_keys=True).encode())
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
        whisper = WHISPERS.get(manifest.get("encoder", ""))
        if not whisper or manifest.get("pool_after") not in range(min(whisper.taps)):
            raise SdrError(f"The {MANIFEST} of {self.folder} names no encoder that sdr knows.")
        names = [name for name in self._arrays if name.startswith(OF_ENCODER)]
        changes = {name.removeprefix(OF_ENCODER): self._arrays[name] for name in names}
        beside = self._extended(manifest["beside"]) if "beside" in manifest else None
        return EncoderSpec(whisper, manifest["pool_after"], changes=changes, beside=beside)

    def _extended(self, file_name: str) -> EncoderSpec:
        for folder in EXTENDABLE:
            if (encoder := Model(folder).encoder).file_name == file_name:
                return encoder
        raise SdrError(f"{self.folder} extends a model that this sdr does not have; make it again.")

    @cached_property
    def has_second_pass(self) -> bool:
        wanted = _manifest(self.folder).get("second_pass", True)
        return bool(wanted) and self.encoder.suits_decoder

    @cached_property
    def names(self) -> list[str]:
        """Those that the second pass is told to expect."""
        path = self.folder / NAMES
        return read_file(path).split() if path.is_file() else []

    def copy_to(self, folder: Path) -> None:
        """Starts a model that differs from this one in part, in place of any that is there."""
        folder.mkdir(parents=True, exist_ok=True)
        for name in FILES:
            (folder / name).unlink(missing_ok=True)
            if self.folder != BUNDLED and (self.folder / name).is_file():
                shutil.copyfile(self.folder / name, folder / name)  # not its mode: may be read-only
        write_manifest(folder)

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
