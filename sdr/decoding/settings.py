"""What a researcher may set about decoding."""

from dataclasses import dataclass

from sdr.common.errors import SdrError

LIMITS = {"beam": (1, 30), "lm_weight": (0, 5), "prune": (0, 0.5)}


@dataclass(frozen=True)
class Settings:
    beam: float = 10.0  # natural-log width of the search and of the lattice
    lm_weight: float = 0.5  # exponent on the language model's probabilities
    prune: float = 0.001  # arcs with a lower posterior leave the network
    fragments: bool = True

    def __post_init__(self) -> None:
        for name, (low, high) in LIMITS.items():
            if not low <= getattr(self, name) <= high:
                raise SdrError(f"{name} must be from {low} to {high}, not {getattr(self, name)}.")
