import http.client
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import sys
import time
import urllib.error
import urllib.request
from base64 import b64encode
from contextlib import ExitStack, closing, contextmanager
from urllib.parse import quote, urlsplit

import pytest

from benchmarks.processes import SDR, serving
from sdr.common.errors import SdrError
from sdr.common.runtime import cache_dir
from tests.support import ROOT
from tests.webui.support import NEWS, broadcast
from webui.server import LARGEST_DRAINED, listening_sockets

NAME = "search.radio.example"


def connect(site):
    return closing(http.client.HTTPConnection("127.0.0.1", urlsplit(site).port, timeout=20))


@pytest.mark.parametrize("size", ["12 MB", "12 MB in chunks", "too large to read"])
def test_an_oversized_upload_gets_our_own_answer(site, size):
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    body = [bytes(1 << 20)] * 12 if "chunks" in size else bytes(12 << 20)
    if size == "too large to read":
        body, headers["Content-Length"] = None, LARGEST_DRAINED
    with connect(site) as connection:
        connection.request("POST", "/api/evaluation", body, headers)
        response = connection.getresponse()
        assert response.status == 413
        assert json.load(response) == {"error": "An upload may be at most 5 MB."}


def test_a_busy_port_is_refused(site):
    with pytest.raises(SdrError, match="Cannot listen"):
        listening_sockets("127.0.0.1", urlsplit(site).port)


def test_where_ports_can_be_shared_ours_is_exclusive(monkeypatch, request):
    """Another option that this system has stands in for Windows's."""
    monkeypatch.setattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_KEEPALIVE, raising=False)
    options, set_option = [], socket.socket.setsockopt

    def noted(self, level, option, value):
        options.append(option)
        set_option(self, level, option, value)

    monkeypatch.setattr(socket.socket, "setsockopt", noted)
    request.getfixturevalue("site")
    assert options == [socket.SO_EXCLUSIVEADDRUSE]


@contextmanager
def started(*command, **options):
    """A server's process, and the address that it prints."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), **pipes, **options) as server:
        try:
            printed = server.stdout.readline() or server.stderr.read()
            assert "http://" in printed
            yield server, re.search(r"http://\S+", printed)[0]
        finally:
            server.kill()


@pytest.mark.skipif(not shutil.which("sh"), reason="needs a POSIX shell")
def test_idle_connections_past_the_file_limit_neither_flood_the_log_nor_shut_others_out(archive):
    broadcast(archive, "a", NEWS)
    limited = "sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"
    with started(*limited, *SDR, "serve", "--archive", archive.folder, "--port", 0) as running:
        server, site = running
        with ExitStack() as idle:
            for _ in range(260):
                idle.enter_context(socket.create_connection(("127.0.0.1", urlsplit(site).port)))
            with urllib.request.urlopen(f"{site}api/recordings/1/clip", timeout=20) as clip:
                assert clip.read(4) == b"RIFF"
        server.kill()
        assert server.stderr.read() == ""


def test_a_server_that_others_can_reach_prints_a_password_and_demands_it(archive):
    with serving(archive.folder, "--trusted-host", "radio.example") as (address, _, printed):
        password = re.search(r"Password: (\S+)", printed)[1]
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(address)
        request = urllib.request.Request(address, headers={"Authorization": f"Bearer {password}"})
        assert urllib.request.urlopen(request).status == 200


@pytest.fixture
def installation(tmp_path):
    """A copy of the program, and the words that run a command as one who cannot write it."""
    # Root obeys permissions once it has given up its capabilities.
    user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    if not shutil.which("caddy") or (user and not shutil.which("setpriv")):
        pytest.skip("needs caddy on PATH, and for root setpriv")
    folder = tmp_path / "installation"
    for package in ("sdr", "indexer", "corpora", "webui"):
        shutil.copytree(ROOT / package, folder / package)
    shutil.copy(ROOT / "manage.py", folder)
    # What was compiled beside the source goes where such a user keeps it, to save compiling again.
    (compiled := cache_dir() / "compiled").mkdir(exist_ok=True)
    for file in folder.rglob("*.nb[ci]"):
        shutil.move(file, compiled / file.name)
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    assert subprocess.run([*user, "touch", folder / "sdr/new"], capture_output=True).returncode
    yield folder, user
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)


@contextmanager
def documented_proxy(site, folder):
    """Caddy as docs/web.md sets it up, but on loopback. Gives a function that connects to it."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    manual = (ROOT / "docs/web.md").read_text("utf-8")
    block = re.search(rf"^{NAME} {{.*?^}}", manual, re.M | re.S)[0]
    options = "admin off", "skip_install_trust", "auto_https disable_redirects"
    options += "default_bind 127.0.0.1", f"https_port {port}"
    (folder / "Caddyfile").write_text(
        "\n".join(["{", *options, "}", block.replace("127.0.0.1:8000", urlsplit(site).netloc)])
    )
    homes = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(folder))

    def secure_connection():
        trust = ssl.create_default_context(cafile=next(folder.rglob("root.crt"), folder / "none"))
        connection = http.client.HTTPConnection(NAME, port)
        plain = socket.create_connection(("127.0.0.1", port), 20)
        connection.sock = trust.wrap_socket(plain, server_hostname=NAME)
        return closing(connection)

    with subprocess.Popen(["caddy", "run"], cwd=folder, env=os.environ | homes) as caddy:
        try:
            for _ in range(200):  # until it has made its certificate
                try:
                    with secure_connection():
                        break
                except OSError:
                    time.sleep(0.1)
            yield secure_connection, f"https://{NAME}:{port}"
        finally:
            caddy.kill()


def test_the_documented_https_proxy_serves_a_user_who_cannot_write_the_installation(
    archive, installation, tmp_path
):
    broadcast(archive, "a", NEWS)
    folder, user = installation
    command = *user, sys.executable, folder / "manage.py", "serve", "--archive", archive.folder
    settings = os.environ | {"SDR_PASSWORD": "密码"}
    with (
        started(*command, "--port", 0, "--trusted-host", NAME, env=settings) as (_, site),
        documented_proxy(site, tmp_path) as (secure_connection, origin),
    ):

        def ask(path, method="GET", body=None, **headers):
            with secure_connection() as connection:
                connection.request(method, quote(path, "/?=&"), body, headers)
                response = connection.getresponse()
                return response.status, response.read()

        signed = {"Authorization": f"Basic {b64encode('any:密码'.encode()).decode()}"}
        assert ask("/")[0] == 401
        assert "<mark>台北</mark>".encode() in ask("/?q=台北 name:a", **signed)[1]
        assert ask("/static/page.js", **signed)[0] == 200
        assert ask("/api/recordings/1/clip?end=1", Authorization="Bearer 密码".encode())[0] == 200
        edit = "/api/recordings/1", "PATCH", '{"title": "saved"}'
        signed["Content-Type"] = "application/json"
        assert ask(*edit, Origin="https://other.example", **signed)[0] == 403
        assert ask(*edit, Origin=origin, **signed)[0] == 200
    assert archive.recordings()[0].title == "saved"
