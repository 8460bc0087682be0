"""Playwright cannot drive an installed Firefox, so this speaks WebDriver BiDi to it."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest
from websockets.sync.client import connect

from tests.webui.browser.support import SOUNDING, wait_until
from tests.webui.support import NEWS, broadcast

PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}  # so it stays on this PC


class Firefox:
    def __init__(self, connection):
        self.connection, self.numbers = connection, count()
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.getTree")["contexts"][0]["context"]

    def call(self, method, **params):
        number = next(self.numbers)
        self.connection.send(json.dumps({"id": number, "method": method, "params": params}))
        while (answer := json.loads(self.connection.recv(60))).get("id") != number:
            pass
        assert answer["type"] == "success", answer
        return answer["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def evaluate(self, expression):
        target = {"context": self.tab}
        found = self.call(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        return found["result"].get("value")

    def element(self, selector):
        locator = {"type": "css", "value": selector}
        nodes = self.call("browsingContext.locateNodes", context=self.tab, locator=locator)["nodes"]
        return {"sharedId": nodes[0]["sharedId"]}

    def click(self, selector, dragging_to=None):
        def move(selector):
            origin = {"type": "element", "element": self.element(selector)}
            return {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}

        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        steps = [move(selector), down, move(dragging_to or selector), up]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.call("input.performActions", context=self.tab, actions=[mouse])

    def choose_file(self, selector, path):
        element = self.element(selector)
        self.call("input.setFiles", context=self.tab, element=element, files=[str(path)])

    def wait_for_text(self, selector, text):
        wait_until(self.evaluate, f"document.querySelector('{selector}')?.textContent === '{text}'")


@pytest.fixture
def with_sound_card():
    """An environment with a home and a silent sound card, without which Firefox plays nothing."""
    if not shutil.which("pulseaudio"):
        pytest.skip("needs pulseaudio on PATH")
    with tempfile.TemporaryDirectory() as home:  # short enough for a socket's name
        socket = Path(home, "socket")
        own = {"HOME": home, "XDG_RUNTIME_DIR": home, "PULSE_SERVER": f"unix:{socket}"}
        command = ["pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
        command += ["-L", "module-null-sink", "-L", f"module-native-protocol-unix socket={socket}"]
        with subprocess.Popen(command, env=os.environ | own) as server:
            try:
                wait_until(socket.exists)
                yield os.environ | own
            finally:
                server.terminate()


@pytest.fixture
def firefox(tmp_path, with_sound_card):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr on PATH")
    (profile := tmp_path / "profile").mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, env=with_sound_card
    ) as process:
        try:
            address = next(m[0] for line in process.stderr if (m := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


def test_playing_marking_and_uploading_work_in_firefox(archive, site, firefox, tmp_path):
    broadcast(archive, "a", NEWS, seconds=45)
    firefox.goto(f"{site}/?q=台北")
    firefox.click(".hit .play")
    wait_until(firefox.evaluate, f"({SOUNDING})()")
    firefox.evaluate("document.querySelector('audio').currentTime = 28.5")
    firefox.wait_for_text("#position", "0:32")  # past the join of two clips
    firefox.click("[data-relevant=true]")
    firefox.wait_for_text("#precision", "1.000")
    firefox.goto(f"{site}/recordings/1")
    firefox.click(".line:nth-child(2) .text")
    wait_until(firefox.evaluate, f"({SOUNDING})()")
    firefox.wait_for_text(".line[aria-current] .text", "会议讨论了明年的预算")
    firefox.goto(f"{site}/recordings/1?q=台北 OR 预算")
    firefox.click(".line:nth-child(1) mark", dragging_to=".line:nth-child(2) mark")
    firefox.wait_for_text("#selection q", "北开会会议讨论了明年的预")
    firefox.goto(f"{site}/evaluation")
    for name, text in (("queries", "u1\t预算"), ("qrels", "u1 0 a 1\nu1 0 lost 1")):
        (tmp_path / name).write_text(text, "utf-8")
        firefox.choose_file(f"[name={name}]", tmp_path / name)
    firefox.click("#upload button")
    firefox.wait_for_text("#map", "0.750")
