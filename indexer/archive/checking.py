"""Finding an archive's damage, and repairing it."""

import json
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from indexer.archive.base import ArchiveBase, update_postings
from indexer.store import checking, recordings
from indexer.store.checking import INCOMPLETE, Fault
from indexer.store.recordings import Recording, printable
from indexer.store.snapshot import DamageError


@dataclass
class CheckReport:
    """`damage` is what was found. `incomplete` and `missing_audio` hold after any repair."""

    damage: list[dict[str, str | None]] = field(default_factory=list)  # `part` and `recording`
    repaired: bool = False
    kept: str | None = None  # the database as it was before the repair
    decoded_again: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)  # recordings that lost speech in a repair
    missing_audio: dict[str, str] = field(default_factory=dict)  # a recording's name, and path

    @property
    def sound(self) -> bool:
        """Whether searches can be trusted. Missing audio only stops playing."""
        return (self.repaired or not self.damage) and not self.incomplete

    def as_json(self) -> dict[str, Any]:
        return {"sound": self.sound, **asdict(self)}


class Checking(ArchiveBase):
    def check(self, repair: bool = False, model: str | Path | None = None) -> CheckReport:
        """Reads the whole archive, and lists its damage and its missing audio.

        A repair keeps all that is sound. It decodes a recording that lost speech again, if its file
        is there and the model that made it is a bundled one or `model`.
        """
        report = CheckReport()
        faults = self._faults(report)
        if faults and repair:
            self._repair(faults, report)
        if repair or not faults:
            self._check_postings(report, repair)
        report.repaired = repair and bool(report.damage)
        if repair:
            self._decode_again(report, model)
        with suppress(DamageError):  # which is in the report
            self._list_losses(report)
        return report

    def _faults(self, report: CheckReport) -> set[Fault]:
        with self.database.examining() as db:
            faults = checking.faults(db)
            parts = {(f.table or "structure", db.name_of(f.recording)) for f in faults}
        report.damage += [{"part": p, "recording": name} for p, name in sorted(parts, key=str)]
        return faults

    def _repair(self, faults: set[Fault], report: CheckReport) -> None:
        from indexer.store.repairing import repair
        from indexer.texts.layers import reapply

        kept = self.folder / time.strftime("damaged-%Y%m%d-%H%M%S.sqlite")
        with self.database.examining(writing=True) as db:
            to_mix = repair(db, faults, kept)
        report.kept = printable(kept)
        with self.database.writing() as db:
            for recording in to_mix:
                reapply(db, recording)

    def _check_postings(self, report: CheckReport, repair: bool) -> None:
        from indexer.index import merging

        with self.database.reading() as db:
            if damaged := merging.damaged_files(db):
                report.damage.append({"part": "postings", "recording": None})
            if repair:
                merging.mend(db, damaged)
        if repair and not self.database.frozen:
            with self.database.sole_writer():
                update_postings(self.database)

    def _incomplete(self) -> list[Recording]:
        with self.database.reading() as db:
            return [each for each in recordings.every(db) if each.model.endswith(INCOMPLETE)]

    def _decode_again(self, report: CheckReport, model: str | Path | None) -> None:
        if not (incomplete := [each for each in self._incomplete() if _is_in_place(each)]):
            return
        from indexer.ingest.batch import Batch
        from indexer.ingest.workers import Recipe
        from sdr.decoding.settings import Settings
        from sdr.model import NAMED, Model

        models = {Model.named(name).identity + INCOMPLETE: name for name in (*NAMED, model)}
        for recording in (each for each in incomplete if each.model in models):
            settings = json.loads(recording.settings)
            lattices = settings.pop("keep_lattices", False)
            recipe = Recipe(models[recording.model], Settings(**settings), keep_lattices=lattices)
            batch = Batch(self.database, recipe, redo=True)
            report.decoded_again += batch.run([recording.file]).indexed

    def _list_losses(self, report: CheckReport) -> None:
        from indexer.clips.source import audio_problem

        report.incomplete = [recording.name for recording in self._incomplete()]
        with self.database.reading() as db:
            everything = list(recordings.every(db))
        for each in everything:
            if each.displaced or audio_problem(each, quick=True) in ("missing", "changed"):
                report.missing_audio[each.name] = printable(each.audio or each.path)


def _is_in_place(recording: Recording) -> bool:
    """Whether its file is still the one that was indexed."""
    from indexer.ingest.predecessors import begins_with

    return not recording.displaced and begins_with(recording.file, recording)
