"""Whisper's weights: downloaded once, checked, and converted once into the user's cache."""

import hashlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from sdr.acoustic.spec import WEIGHTS, Whisper
from sdr.common.errors import SdrError
from sdr.common.files import written_whole
from sdr.common.runtime import cache_dir

CONVERTED = "whisper"  # in the cache
CONNECT_TIMEOUT = 8  # seconds
RETRY_WAITS = (1, 4, 15)  # seconds, after a busy server's refusal
BUSY = {408, 429, 500, 502, 503, 504}  # HTTP statuses


def converted(name: str, folder: Path | None, build: Callable[[], bytes]) -> Path:
    """The file of that name in the user's `folder`, or else in the cache, built if need be."""
    folder = _chosen(folder)
    if folder and (folder / name).is_file():
        return folder / name
    target = cache_dir() / CONVERTED / name
    if not target.is_file():
        from filelock import FileLock

        target.parent.mkdir(exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.is_file():
                with written_whole(target) as partial:
                    partial.write_bytes(build())
                print(f"Converted Whisper's weights into {target}.", file=sys.stderr)
    return target


def weights_file(whisper: Whisper, folder: Path | None = None) -> Path:
    """Whisper's own weights. Nothing is downloaded if the user has named a folder."""
    folder = _chosen(folder)
    if not folder:
        return _download(whisper)
    if not (folder / WEIGHTS).is_file():
        raise SdrError(
            f"{folder} holds neither all that this model needs nor the {WEIGHTS} of "
            f"{whisper.repository}; fill it with this version's `sdr model fetch`."
        )
    return folder / WEIGHTS


def _chosen(folder: Path | None) -> Path | None:
    named = folder or os.environ.get("SDR_ENCODER")
    return Path(named) if named else None


def _is_intact(path: Path, digest: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == digest


def _download(whisper: Whisper) -> Path:
    import huggingface_hub as hub
    from huggingface_hub import constants

    # Set here and not in the environment, since the program may have imported the client already.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    constants.HF_HUB_DISABLE_XET = True  # its transfers would go around a mirror
    cached = hub.try_to_load_from_cache(whisper.repository, WEIGHTS, revision=whisper.revision)
    if isinstance(cached, str):
        if _is_intact(Path(cached), whisper.digest):
            return Path(cached)
        _forget(Path(cached))
    advice = (
        "set HF_ENDPOINT to a mirror, or run `sdr model fetch DIR` on a connected PC and set "
        "SDR_ENCODER to a copy of DIR."
    )
    source = f"{whisper.repository} from {constants.ENDPOINT}"
    try:
        path = _transfer(whisper)
    except Exception as error:  # each release of the client raises its own HTTP library's errors
        raise SdrError(f"Cannot download {source} ({type(error).__name__}): {advice}") from error
    if not _is_intact(path, whisper.digest):
        _forget(path)
        raise SdrError(f"The {WEIGHTS} of {source} is not the published one: {advice}")
    return path


def _transfer(whisper: Whisper, waits: tuple[int, ...] = RETRY_WAITS) -> Path:
    """The models are public, so the user's token is never sent."""
    import huggingface_hub as hub

    repository, revision = whisper.repository, whisper.revision
    try:
        # The download itself waits long for a server that is not there, so ask briefly first.
        address = hub.hf_hub_url(repository, WEIGHTS, revision=revision)
        hub.get_hf_file_metadata(address, token=False, timeout=CONNECT_TIMEOUT)
        return Path(hub.hf_hub_download(repository, WEIGHTS, revision=revision, token=False))
    except Exception as error:
        responses = (getattr(each, "response", None) for each in (error, error.__cause__))
        if not waits or not BUSY & {getattr(each, "status_code", None) for each in responses}:
            raise
    print(f"The server is busy; trying again in {waits[0]} s.", file=sys.stderr)
    time.sleep(waits[0])
    return _transfer(whisper, waits[1:])


def _forget(cached: Path) -> None:
    """The client's cache holds a link to the bytes."""
    cached.resolve().unlink()
    cached.unlink(missing_ok=True)
