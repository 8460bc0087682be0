"""What a run of indexing did."""

from dataclasses import dataclass, field, fields
from typing import Any

from indexer.texts.beside import ScriptReport
from sdr.common.time import Seconds, clock


@dataclass
class Report:
    """Recordings are given by name, and files by path."""

    indexed: list[str] = field(default_factory=list)
    reused: list[str] = field(default_factory=list)  # moved, copied or only touched
    unchanged: int = 0
    seconds: Seconds = 0.0  # of audio decoded
    failed: dict[str, str] = field(default_factory=dict)  # files and reasons
    damaged: dict[str, list[Seconds]] = field(default_factory=dict)  # recordings and times
    omissions: dict[str, list[str]] = field(default_factory=dict)  # what could not be decoded
    cut_short: list[str] = field(default_factory=list)  # those failed files that are too short
    displaced: list[str] = field(default_factory=list)  # recordings whose paths were reused
    gone: int = 0  # recordings of these folders whose files are no longer there
    skipped: dict[str, str] = field(default_factory=dict)  # files that might be recordings
    others: int = 0  # files that cannot be
    texts: ScriptReport = field(default_factory=ScriptReport)

    @property
    def has_news(self) -> bool:
        return any((self.indexed, self.reused, self.failed, self.skipped, self.texts))

    def as_json(self) -> dict[str, Any]:
        plain = {each.name: getattr(self, each.name) for each in fields(self)}
        return plain | {"texts": self.texts.as_json()}

    def summary(self, elapsed: Seconds | None = None) -> str:
        parts = [f"Indexed {len(self.indexed)} recordings ({clock(self.seconds)})"]
        if elapsed and self.seconds:
            parts[0] += f" in {clock(elapsed)}, {self.seconds / elapsed:.0f} times real time"
        counts = {
            "unchanged": self.unchanged,
            "moved or copied": len(self.reused),
            "matched with a text": len(self.texts.applied),
            "kept whose file is gone": self.gone + len(self.displaced),
            "failed": len(self.failed),
            "skipped": len(self.skipped),
            "skipped as not audio or video": self.others,
        }
        return "; ".join(parts + [f"{n} {what}" for what, n in counts.items() if n]) + "."
