"""The archive: indexing, search, evaluation and export. Each subject's methods have a file."""

from indexer.archive.checking import Checking
from indexer.archive.clipping import Clipping
from indexer.archive.evaluating import Evaluating
from indexer.archive.exchanging import Exchanging
from indexer.archive.indexing import Indexing
from indexer.archive.keeping import Keeping
from indexer.archive.mentioning import Mentioning
from indexer.archive.searching import Searching
from indexer.archive.texts import Texts


class Archive(
    Indexing,
    Searching,
    Mentioning,
    Texts,
    Clipping,
    Evaluating,
    Keeping,
    Checking,
    Exchanging,
):
    """An archive's folder, which only `add` and `merge` create.

    Threads may share it, and it sees what other processes write.
    """
