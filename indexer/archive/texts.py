"""What an archive's recordings say, and what scripts and people say they do."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from indexer.archive.base import ArchiveBase, update_postings_if_free
from indexer.store import corrections, passages, recordings, scripts, tracks, transcripts, turns
from indexer.store.corrections import SPEAKER, TEXT, Correction
from indexer.store.scripts import ScriptMatch
from sdr.common.time import Seconds

if TYPE_CHECKING:
    from indexer.texts.mishearings import Suggestions
    from sdr.lattice.network import Network
    from sdr.text.transcription import Transcription

Result = TypeVar("Result")


class Texts(ArchiveBase):
    def network(self, name: str, track: int = 0) -> "Network":
        """The confusion network of one of a recording's tracks; 0 is the main one."""
        with self.database.reading() as db:
            recording = recordings.get(db, name).id
            return passages.network(db, recording, tracks.get(db, recording, track).number)

    def transcript(self, name: str | int, lattices: bool = False) -> "Transcription":
        """The stored transcript, with its script and corrections. Nothing is decoded."""
        with self.database.reading() as db:
            return transcripts.transcription(db, recordings.get(db, name), lattices)

    def script(self, name: str | int) -> ScriptMatch | None:
        """The name of the recording's script, and how much of it matches."""
        with self.database.reading() as db:
            row = scripts.find(db, recordings.get(db, name).id)
        return row.match if row and row.content else None

    def set_script(
        self, name: str | int, data: bytes, file_name: str, encoding: str = "utf-8"
    ) -> ScriptMatch:
        """Gives a recording a script, subtitles or another recognizer's transcript."""
        from indexer.texts.uploads import upload

        return self._edit(upload, name, data, file_name, encoding)

    def remove_script(self, name: str | int) -> None:
        """Takes off the script. One beside the recording stays off until its file changes."""
        from indexer.texts.uploads import remove

        self._edit(remove, name)

    def correct(
        self, name: str | int, start: Seconds, end: Seconds, text: str, was: str, track: int = 0
    ) -> Correction:
        """Puts `text` in place of a stretch. Raises Conflict unless that still reads `was`."""
        from indexer.texts.corrections import correct

        return self._edit(correct, name, track, (start, end), TEXT, was, text)

    def name_speaker(
        self,
        name: str | int,
        start: Seconds,
        end: Seconds,
        speaker: str,
        was: str = "",
        track: int = 0,
    ) -> Correction:
        """Says who speaks in a stretch. Raises Conflict unless its first speaker is still `was`."""
        from indexer.texts.corrections import correct

        return self._edit(correct, name, track, (start, end), SPEAKER, was, speaker)

    def corrections(self, name: str | int) -> list[Correction]:
        """The recording's corrections of words and of speakers, oldest first."""
        with self.database.reading() as db:
            return corrections.of_recording(db, recordings.get(db, name).id)

    def undo(self, name: str | int, correction: int) -> None:
        """Takes back a correction, given by its id. Raises Conflict if a later one lies over it."""
        from indexer.texts.corrections import undo

        self._edit(undo, name, correction)

    def same_mishearings(self, name: str | int, correction: int) -> "Suggestions":
        """Other places in the archive that have the words which a correction replaced."""
        from indexer.texts.corrections import find
        from indexer.texts.mishearings import same_mishearings

        with self.database.reading() as db:
            return same_mishearings(self.searcher, find(db, name, correction))

    def speakers(self) -> dict[str, Seconds]:
        """How long each named speaker speaks in the whole archive, the longest first."""
        with self.database.reading() as db:
            return turns.speakers(db)

    def _edit(self, change: Callable[..., Result], *arguments: object) -> Result:
        """Makes a change. It never waits for a running `index`, which then writes its postings."""
        result = change(self.database, *arguments)
        update_postings_if_free(self.database)
        return result
