"""Where models live, and how ONNX Runtime runs them."""

import os
from pathlib import Path
from typing import Any

from sdr.common.errors import SdrError

BUNDLED = Path(__file__).parent.with_name("bundled")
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


def provider_of(device: str) -> str:
    import onnxruntime

    if PROVIDERS.get(device) not in onnxruntime.get_available_providers():
        raise SdrError(f"This ONNX Runtime has no {device} support; use --device cpu.")
    return PROVIDERS[device]


def open_session(model: Path | bytes, provider: str = PROVIDERS["cpu"]) -> Any:
    """A single-threaded session. On a CPU many threads may call it at once, sharing its weights."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # every window has its own length
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=[provider])
