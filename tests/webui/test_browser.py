import re
import shutil
import socket
import urllib.error
import urllib.request
import wave
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.processes import serving
from corpora import demo
from indexer import Archive
from sdr.audio.stream import read_audio
from tests.support import run, write_media

POSITION = "() => { const a = document.querySelector('audio'); return [a.src, a.currentTime] }"


@pytest.fixture(scope="module")
def site(demo_folder, tmp_path_factory):
    folder = shutil.copytree(demo_folder, tmp_path_factory.mktemp("site") / "archive")
    assert run("index", "--archive", folder, "--catalogue", demo.ITEMS).returncode == 0
    with serving(folder) as server:
        yield server.site


@pytest.fixture(scope="module")
def playwright():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield lambda **options: closing(
            playwright.chromium.launch(executable_path=chromium, **options)
        )


@pytest.fixture(scope="module")
def browser(playwright):
    with playwright() as browser:
        yield browser


@pytest.fixture
def page(browser, site):
    page, errors = browser.new_page(base_url=site), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on(
        "request",
        lambda request: request.url.startswith((site, "data:")) or errors.append(request.url),
    )
    yield page
    page.close()
    assert errors == []


def wait_for_sound(page):
    for _ in range(200):
        address, elapsed = page.evaluate(POSITION)
        if elapsed > 0:
            return float(re.search(r"start=([\d.]+)", address)[1])
        page.wait_for_timeout(50)
    pytest.fail("nothing played")


def test_search_play_and_download(page, demo_folder):
    page.goto("/")
    page.keyboard.type("dongnan yanhai")
    page.keyboard.press("Enter")
    expect(page.locator("#likely mark")).to_have_text("东南沿海")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    hit = Archive(demo_folder).search("东南沿海")[0]
    assert 0 < hit.start - wait_for_sound(page) < 0.3
    with page.expect_download() as download:
        page.locator("#likely .clip").click()
    with wave.open(str(download.value.path())) as clip:
        assert clip.getnframes() / clip.getframerate() > hit.end - hit.start + 3


def test_filter_by_a_facet_and_back(page):
    page.goto("/?q=图书馆")
    everything = page.locator("#likely article").count()
    page.locator(".facets a", has_text="晚间新闻").click()
    expect(page.locator("#likely article h2")).to_contain_text(["晚间新闻"])
    assert everything > page.locator("#likely article").count() == 1
    page.locator(".facets a[aria-current]").click()
    expect(page.locator("#likely article")).to_have_count(everything)


def test_judge_and_read_map(page):
    page.goto("/?q=人工智能")
    hits = page.locator("#likely .hit")
    hits.nth(0).get_by_label("Not relevant").click()
    hits.nth(1).get_by_label("Relevant", exact=True).click()
    expect(page.locator("#precision")).to_have_text("0.500")
    page.reload()
    expect(hits.nth(1).get_by_label("Relevant", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
    page.get_by_role("link", name="Evaluation").click()
    expect(page.locator("#map")).to_have_text("0.500")
    expect(page.locator("#curve polyline")).to_have_count(2)


def test_a_recordings_page_follows_the_audio_and_steps_through_hits(page):
    page.goto("/?q=熊猫")
    page.locator("#likely h2 a").click()
    expect(page.locator("#waveform path")).to_have_attribute("d", re.compile("M599"))
    expect(page.locator("#network")).to_contain_text("xiong2")
    page.get_by_role("link", name="Next hit").click()
    page.wait_for_url("**#play")
    assert wait_for_sound(page) > 3
    page.locator("#transcript button").first.click()
    expect(page.locator("#transcript button").first).to_have_attribute("aria-current", "true")
    expect(page.locator("#transcript button").nth(1)).to_have_attribute(
        "aria-current", "true", timeout=15000
    )


@pytest.mark.parametrize(
    "address", ["/", "/?q=图书馆", "/recordings/1?q=的", "/archive", "/evaluation"]
)
def test_no_page_overflows_a_phone(page, address):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_browsers_idle_connections_do_not_shut_others_out(site):
    with ExitStack() as idle:
        for _ in range(150):
            idle.enter_context(socket.create_connection(("127.0.0.1", urlsplit(site).port)))
        with urllib.request.urlopen(site, timeout=20) as page:
            assert page.status == 200


def test_a_server_that_others_can_reach_prints_a_password_and_demands_it(demo_folder):
    with serving(demo_folder, "--trusted-host", "radio.example") as (address, _, printed):
        password = re.search(r"Password: (\S+)", printed)[1]
        with pytest.raises(urllib.error.HTTPError, match="401"):
            urllib.request.urlopen(address)
        request = urllib.request.Request(address, headers={"Authorization": f"Bearer {password}"})
        assert urllib.request.urlopen(request).status == 200


@pytest.fixture
def speaking(playwright, site, tmp_path):
    """A page whose microphone says one whole news item, once."""
    speech = read_audio(demo.AUDIO / "morning_20240506_0700.opus")
    clip = write_media(tmp_path / "microphone.wav", [np.pad(speech, 12000)], rate=48000)
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={clip}%noloop",
    ]
    with playwright(args=flags) as browser:
        yield browser.new_page(base_url=site)


def speak(page):
    button = page.locator(".voice button")
    button.click()
    expect(button).to_have_attribute("aria-pressed", "true")
    page.wait_for_timeout(10_000)
    button.click()


def test_search_through_the_microphone(speaking):
    speaking.goto("/")
    speak(speaking)
    expect(speaking.locator("#likely h2").first).to_contain_text("台风逼近沿海", timeout=60_000)


def test_fill_a_form_through_the_microphone_and_save_only_when_told(speaking, site):
    speaking.goto("/recordings/2")
    speaking.locator("[data-part=field]").select_option("notes")
    speak(speaking)
    expect(speaking.locator("[name=notes]")).to_have_value(re.compile("东南沿海"), timeout=60_000)
    assert "东南沿海" not in speaking.request.get("/api/recordings/2").json()["notes"]
    with speaking.expect_navigation():
        speaking.get_by_role("button", name="Save").click()
    assert "东南沿海" in speaking.request.get("/api/recordings/2").json()["notes"]


def test_without_a_microphone_the_page_says_why_and_takes_a_file(page):
    page.add_init_script("delete Navigator.prototype.mediaDevices")
    page.goto("/")
    expect(page.locator(".voice .notice")).to_be_visible()
    page.locator(".voice [type=file]").set_input_files(demo.AUDIO / "morning_20240506_0700.opus")
    expect(page.locator("#likely h2").first).to_contain_text("台风逼近沿海", timeout=60_000)


def test_a_hit_is_found_elsewhere_by_its_sound(page):
    page.goto("/?q=人工智能")
    titles = page.locator("#likely h2 a").all_inner_texts()
    page.locator("#likely h2 a").first.click()
    page.get_by_role("button", name="Find this sound elsewhere").click()
    expect(page.locator("#likely h2 a")).to_have_text(titles[1:], timeout=60_000)
