"""A Whoosh index of the words in the catalogue, held in memory and cached in one file.

Whoosh unpickles its index, so the file lives in the user's own cache and never in an archive. It
is only a head start: if it is damaged, or cannot be written, the index is built without it.
"""

import contextlib
import hashlib
import os
import re
import warnings
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from indexer.store.recordings import Recording
from sdr.common.files import written_whole
from sdr.common.runtime import cache_dir
from sdr.mandarin.hanzi import HANZI, simplify

# Whoosh compiles its modules as it needs them, and new Pythons warn about their style.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=".*whoosh")

TEXT_FIELDS = ("name", "title", "programme", "station", "notes")
_WORD = re.compile(rf"[{HANZI}]|[^\W_{HANZI}]+")  # Chinese has no spaces: a character is a word


def words_in(text: str) -> list[str]:
    return _WORD.findall(simplify(text).casefold())


class CatalogueIndex:
    """Of one state of the catalogue. It is not for several threads at once."""

    def __init__(self, archive: Path, recordings: Sequence[Recording]) -> None:
        wanted = {_key(recording): recording for recording in recordings}
        name = hashlib.sha256(os.fsencode(archive)).hexdigest()[:16] + ".zip"
        try:
            changed = self._open(_read_cache(name), wanted)
        except Exception:  # a damaged ZIP or index fails in many ways, all with one cure
            changed = self._open({}, wanted)
        if changed:
            with contextlib.suppress(OSError):
                _write_cache(name, self._storage.files)

    def holding(self, field: str, text: str) -> frozenset[int]:
        """The recordings in whose field the text's words stand in a row."""
        from whoosh.query import Phrase

        words = words_in(text)
        numbers = self._searcher.docs_for_query(Phrase(field, words)) if words else ()
        return frozenset(self._ids[number] for number in numbers)

    def _open(self, files: dict[str, bytes], wanted: dict[str, Recording]) -> bool:
        """Rewrites only the entries that differ, and tells whether there were any."""
        from whoosh import analysis, fields

        self._storage = _memory_storage(files)
        spaced = {name: fields.TEXT(analysis.SpaceSeparatedTokenizer()) for name in TEXT_FIELDS}
        schema = fields.Schema(key=fields.STORED, **spaced)
        index = self._storage.open_index() if files else self._storage.create_index(schema)
        held = _documents(index)
        changed = held.keys() != wanted.keys()
        if changed:
            with index.writer() as writer:
                for key in held.keys() - wanted.keys():
                    writer.delete_document(held[key])
                for key in wanted.keys() - held.keys():
                    words = (" ".join(words_in(getattr(wanted[key], f))) for f in TEXT_FIELDS)
                    writer.add_document(key=key, **dict(zip(TEXT_FIELDS, words, strict=True)))
            held = _documents(index)
        self._searcher = index.searcher()
        self._ids = {number: wanted[key].id for key, number in held.items()}
        return changed


def _key(recording: Recording) -> str:
    texts = [getattr(recording, field) for field in TEXT_FIELDS]
    return f"{recording.id} {hashlib.sha1(ascii(texts).encode()).hexdigest()}"


def _documents(index: Any) -> dict[str, int]:
    with index.reader() as reader:
        return {stored["key"]: number for number, stored in reader.iter_docs()}


def _memory_storage(files: dict[str, bytes]) -> Any:
    from whoosh.filedb.filestore import RamStorage

    storage = RamStorage()
    storage.files = files
    # By default even this one works in a folder of a fixed name in the shared temporary folder.
    storage.temp_storage = lambda name=None: _memory_storage({})
    return storage


def _read_cache(name: str) -> dict[str, bytes]:
    """Each member is checked against its CRC."""
    with zipfile.ZipFile(cache_dir() / "catalogues" / name) as cache:
        return {member: cache.read(member) for member in cache.namelist()}


def _write_cache(name: str, files: dict[str, bytes]) -> None:
    folder = cache_dir() / "catalogues"
    folder.mkdir(exist_ok=True)
    with written_whole(folder / name) as partial, zipfile.ZipFile(partial, "w") as cache:
        for member, content in files.items():
            cache.writestr(member, content)
