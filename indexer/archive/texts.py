"""What an archive's recordings say."""

from indexer.archive.base import ArchiveBase
from indexer.store import passages, recordings, tracks
from sdr.lattice.network import Network


class Texts(ArchiveBase):
    def network(self, name: str, track: int = 0) -> Network:
        """The confusion network of one of a recording's tracks; 0 is the main one."""
        with self.database.reading() as db:
            recording = recordings.get(db, name).id
            return passages.network(db, recording, tracks.get(db, recording, track).number)
