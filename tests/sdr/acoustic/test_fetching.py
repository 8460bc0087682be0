import hashlib
import os
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from sdr.acoustic import fetching
from sdr.acoustic.spec import SMALL
from sdr.common.errors import SdrError
from tests.support import ROOT

PUBLISHED = b"the published weights"
WHISPER = replace(SMALL, digest=hashlib.sha256(PUBLISHED).hexdigest())


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        server = self.server
        server.requests.append((self.path, str(self.headers).lower()))
        server.busy -= 1
        self.send_response(503 if server.busy >= 0 else 200)
        self.send_header("X-Repo-Commit", WHISPER.revision)
        self.send_header("ETag", '"same"')
        self.send_header("X-Xet-Hash", "0" * 64)
        self.send_header("X-Xet-Refresh-Route", f"{server.address}/xet")
        self.send_header("Content-Length", len(server.body))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.address = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.busy, server.body = [], 0, PUBLISHED
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.address)
        settings = {
            "ENDPOINT": server.address,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_DISABLE_XET": False,
            "HF_HUB_DISABLE_TELEMETRY": False,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setenv("HF_TOKEN", "hf_secret")
        monkeypatch.setattr(fetching.time, "sleep", lambda _: None)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_mirror_serves_the_bytes_itself_and_learns_nothing_of_the_user(mirror):
    assert fetching.weights_file(WHISPER).read_bytes() == PUBLISHED
    assert all(path.endswith("model.safetensors") for path, _ in mirror.requests)
    assert not any("hf_secret" in headers for _, headers in mirror.requests)
    assert constants.HF_HUB_DISABLE_TELEMETRY


def test_a_busy_mirror_is_asked_again_but_not_for_ever(mirror):
    mirror.busy = 100
    with pytest.raises(SdrError, match="Cannot download"):
        fetching.weights_file(WHISPER)
    mirror.busy = 2
    assert fetching.weights_file(WHISPER).read_bytes() == PUBLISHED


def test_wrong_bytes_are_refused_and_not_kept(mirror):
    mirror.body = PUBLISHED.upper()
    with pytest.raises(SdrError, match="not the published one"):
        fetching.weights_file(WHISPER)
    mirror.body = PUBLISHED
    fetching.weights_file(WHISPER).write_bytes(b"spoiled in the cache")
    assert fetching.weights_file(WHISPER).read_bytes() == PUBLISHED


@pytest.mark.parametrize(
    "code",
    [
        "from sdr.audio.speech import SpeechDetector; SpeechDetector()",
        "import indexer.ingest.workers, onnxruntime",  # as on a cluster's worker
    ],
)
def test_running_a_network_leaves_no_telemetry_behind(tmp_path, code):
    clean = {k: v for k, v in os.environ.items() if k not in ("CI", "ORT_DISABLE_TELEMETRY")}
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), str(tmp_path))
    subprocess.run([sys.executable, "-c", code], env=clean | homes, cwd=ROOT, check=True)
    assert not [path for path in tmp_path.rglob("*") if "onnxruntime" in str(path).lower()]
