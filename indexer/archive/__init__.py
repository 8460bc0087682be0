"""The archive: the one door to indexing, search, evaluation and export. A file holds a subject."""

from importlib import import_module
from pkgutil import iter_modules

from indexer.archive.base import ArchiveBase
from indexer.archive.checking import Checking
from indexer.archive.clipping import Clipping
from indexer.archive.evaluating import Evaluating
from indexer.archive.exchanging import Exchanging
from indexer.archive.indexing import Indexing
from indexer.archive.keeping import Keeping
from indexer.archive.mentioning import Mentioning
from indexer.archive.searching import Searching
from indexer.archive.texts import Texts

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
_LISTED = (
    Indexing,
    Searching,
    Evaluating,
    Keeping,
    Exchanging,
    Texts,
    Clipping,
    Checking,
    Mentioning,
)
_OTHERS = [s for s in ArchiveBase.__subclasses__() if not any(issubclass(x, s) for x in _LISTED)]


class Archive(
    Indexing,
    Searching,
    Evaluating,
    Keeping,
    Exchanging,
    Texts,
    Clipping,
    Checking,
    Mentioning,
    *_OTHERS,
):  # type: ignore[misc]
    """Only `add` and `merge` create one. Threads may share it, and it sees what others write."""
