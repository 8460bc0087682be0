"""Cutting clips from an archive's recordings."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

from indexer.archive.base import ArchiveBase, PathLike
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.common.output import check_output
from sdr.common.time import Seconds

if TYPE_CHECKING:
    from indexer.clips import Clip
    from indexer.search.hits import Hit


class Clipping(ArchiveBase):
    def clip(
        self,
        name: str | int,
        start: Seconds,
        end: Seconds,
        output: PathLike | None = None,
        track: int = 0,
        margin: Seconds = 0,
    ) -> Path:
        """Cuts a stretch into a WAV file, by default named after it, and returns that."""
        from indexer import clips

        clip = clips.of_stretch(self.database, name, start, end, track, margin)
        target = Path(output or clip.file_name)
        self._write_clips([clip], target)
        return target

    def clip_hits(
        self, hits: Iterable["Hit"], output: PathLike, margin: Seconds | None = None
    ) -> dict[str, str]:
        """Cuts hits into a new folder or a `.zip`, or one hit into a `.wav`.

        The margin is two seconds unless given. Returns the clips that were left out, and why.
        """
        from indexer import clips

        chosen = [clips.of_hit(self.database, hit, margin) for hit in hits]
        return self._write_clips(chosen, Path(output))

    def _write_clips(self, chosen: list["Clip"], target: Path) -> dict[str, str]:
        from indexer import clips
        from sdr.audio.formats import ending_of, has_media_ending

        if ending_of(target) == "zip":
            with self._created(target) as file:
                return clips.write_zip(self.database, chosen, file)
        if ending_of(target) == "wav" and len(chosen) == 1:
            with self._created(target) as file:
                clips.write_clip(self.database, chosen[0], file)
            return {}
        if has_media_ending(target) and chosen:
            raise SdrError("One clip goes to a .wav file, and any number to a folder or a .zip.")
        if not target.exists():
            check_output(target)
        return clips.write_folder(self.database, chosen, target)

    @contextmanager
    def _created(self, target: Path) -> Iterator[IO[bytes]]:
        self.check_output(target)
        with written_whole(target.resolve()) as partial, partial.open("wb") as file:
            yield file
