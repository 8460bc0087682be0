import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def microphone(tmp_path_factory):
    """The WAV file that the browser's microphone plays, once each time that it is opened."""
    return tmp_path_factory.mktemp("microphone") / "speech.wav"


@pytest.fixture(scope="session")
def browser(microphone):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    flags = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}%noloop",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser, site):
    """Opens a page as another person. Faults of scripts and server fail the test."""
    pages, faults = [], []

    def note_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def note_response(response):
        ours = response.url.removeprefix("blob:").startswith("http://127.0.0.1:")
        if not ours or response.status >= (400 if "/static/" in response.url else 500):
            faults.append(response.url)

    def open_page(base_url=site, **options):
        pages.append(page := browser.new_page(base_url=base_url, **options))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", note_message)
        page.on("response", note_response)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()
