"""Files as answers."""

import hashlib
import io
import re
import tempfile
from collections.abc import Callable, Iterable
from typing import IO

from flask import Response, request, send_file


def _safe(name: str) -> str:
    return re.sub(r'[\x00-\x1f\x7f/\\:*?"<>|]', "_", name)[-150:]


def small_file(data: bytes, media_type: str, name: str, attachment: bool = True) -> Response:
    tag = hashlib.sha1(data).hexdigest()
    return send_file(io.BytesIO(data), media_type, attachment, _safe(name), etag=tag)


def streamed_file(blocks: Iterable[bytes], media_type: str, name: str) -> Response:
    response = send_file(io.BytesIO(), media_type, True, _safe(name), conditional=False)
    response.response = blocks
    del response.headers["Content-Length"]
    return response


def large_file(write: Callable[[IO[bytes]], object], media_type: str, name: str) -> Response:
    """Written whole to disk first, so that a failure is an error and never a file cut short."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    try:
        write(file)
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        response = send_file(file, media_type, True, _safe(name), conditional=False)
        response.content_length = size
        response.make_conditional(request, accept_ranges=True, complete_length=size)
    except BaseException:
        file.close()
        raise
    return response
