"""Where models live, and how ONNX Runtime runs them."""

import os
import sys
from pathlib import Path
from typing import Any

from sdr.common.errors import SdrError

# ONNX Runtime reads this when it is imported; its `disable_telemetry_events` comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

BUNDLED = Path(__file__).parent.with_name("bundled")
M_ARENA_MAX = -8  # glibc's number for the option
PROVIDERS = {
    "cpu": "CPUExecutionProvider",
    "cuda": "CUDAExecutionProvider",
    "directml": "DmlExecutionProvider",
}


def cache_dir() -> Path:
    import platformdirs

    folder = Path(os.environ.get("SDR_CACHE") or platformdirs.user_cache_dir("sdr", False))
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def share_heaps() -> None:
    """glibc gives each thread a heap of its own, whose freed memory no other thread can use."""
    if sys.platform == "linux":
        import ctypes

        if set_option := getattr(ctypes.CDLL(None), "mallopt", None):  # musl has none
            set_option(M_ARENA_MAX, max(usable_cores() // 2, 1))


def provider_of(device: str) -> str:
    import onnxruntime

    if PROVIDERS.get(device) not in onnxruntime.get_available_providers():
        raise SdrError(
            f"This ONNX Runtime has no {device} support; use --device cpu, or uninstall "
            "onnxruntime before installing its GPU build, since each overwrites the other."
        )
    return PROVIDERS[device]


def open_session(model: Path | bytes, provider: str = PROVIDERS["cpu"]) -> Any:
    """A single-threaded session. On a CPU many threads may call it at once, sharing its weights."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # every window has its own length
    options.log_severity_level = 3
    # Left to itself, it prints a provider's failure on standard output and goes on with the CPU.
    try:
        session = onnxruntime.InferenceSession(model, options, [provider], enable_fallback=0)
    except Exception as error:  # it has a class for each status, and no common one
        raise SdrError(f"ONNX Runtime cannot load a model on {provider}: {error}") from error
    if session.get_providers()[0] != provider:
        raise SdrError(f"{provider} did not start; check its drivers, or use --device cpu.")
    return session
