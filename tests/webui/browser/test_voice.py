"""These hear real speech, so they need the model."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect

from corpora import demo
from indexer import Archive
from sdr.audio.stream import read_stretch
from tests.support import write_media
from tests.webui.browser.support import wait_until
from tests.webui.support import served
from webui.app import create_app

HEARING = {"timeout": 60_000}
NOTE_STREAMS = """
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.streams = [];
  navigator.mediaDevices.getUserMedia = (wish) => open(wish).then((s) => (streams.push(s), s));
"""


@pytest.fixture(scope="module")
def site(demo_folder, tmp_path_factory, microphone):
    """The demo's archive, and a microphone that says the one word 人工智能."""
    archive = Archive(shutil.copytree(demo_folder, tmp_path_factory.mktemp("site") / "archive"))
    hit = archive.search("人工智能")[0]
    speech = read_stretch(demo.AUDIO / f"{hit.recording}.opus", hit.start, hit.end + 0.05)
    write_media(microphone, [np.pad(speech, 12000)], rate=48000)
    with served(create_app(archive)) as address:
        yield address


def speak(page, button):
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(2500)
    button.click()


def test_search_by_one_word_through_the_microphone(page):
    page.goto("/")
    speak(page, page.locator("#search").get_by_label("Search by voice"))
    expect(page.locator("#likely mark").first).to_have_text("人工智能", **HEARING)


def test_fill_a_form_through_the_microphone_and_save_only_when_told(page):
    page.goto("/recordings/2")
    expect(page.locator("#dictate")).to_be_hidden()
    page.get_by_text("Fill in by voice").click()
    page.locator("[data-part=field]").select_option("notes")
    speak(page, page.locator("#dictate"))
    expect(page.locator("[name=notes]")).to_have_value(re.compile("工智能"), **HEARING)
    assert "工智能" not in page.request.get("/api/recordings/2").json()["notes"]
    page.locator("#catalogue").get_by_role("button", name="Save").click()
    expect(page.locator("#saved")).to_be_visible()
    assert "工智能" in page.request.get("/api/recordings/2").json()["notes"]


def test_a_double_click_is_one_press_and_the_next_closes_the_microphone(page):
    page.add_init_script(NOTE_STREAMS)
    page.route("**/api/voice", lambda route: route.abort())
    page.goto("/")
    page.locator("#speak").dblclick()
    expect(page.locator("#speak")).to_have_attribute("aria-pressed", "true")
    page.locator("#speak").click()
    expect(page.locator("#speak")).to_have_attribute("aria-pressed", "false")
    wait_until(page.evaluate, "streams.length === 1 && !streams[0].active")


def test_without_a_microphone_the_page_says_why_and_takes_a_file(page):
    page.add_init_script("delete Navigator.prototype.mediaDevices")
    page.goto("/")
    page.locator("#speak").click()
    expect(page.locator("#voice").get_by_role("alert")).to_contain_text("HTTPS")
    page.locator("#voice [type=file]").set_input_files(demo.AUDIO / "morning_20240506_0700.opus")
    expect(page.locator("#likely h2").first).to_contain_text("morning_20240506_0700", **HEARING)
