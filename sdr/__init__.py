"""Speech into confusion networks. Knows nothing of archives."""

from typing import Any

__version__ = "0.2.0.dev0"
__all__ = ["Recognizer", "SdrError", "Settings"]

from sdr.common.errors import SdrError
from sdr.decoding.settings import Settings


def __getattr__(name: str) -> Any:
    # Lazy, so that searching never loads ONNX Runtime or numba.
    if name == "Recognizer":
        from sdr.recognizer import Recognizer

        return Recognizer
    raise AttributeError(name)
