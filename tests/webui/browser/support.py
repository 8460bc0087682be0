"""What a listener would notice, and what a reader's hand would do."""

import re
import time
from pathlib import Path

import pytest

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True}
SOUNDING = (
    "() => { const a = document.querySelector('audio'); return !a.paused && a.currentTime > 0 }"
)


def wait_until(condition, *arguments):
    """The pages' policy forbids the `eval` that Playwright's own waiting needs."""
    deadline = time.monotonic() + 20
    while not (result := condition(*arguments)):
        if time.monotonic() > deadline:
            pytest.fail(f"It never held: {arguments or condition}")
        time.sleep(0.03)
    return result


def wait_for_sound(page):
    """Where in its recording the clip that is heard began."""
    wait_until(page.evaluate, SOUNDING)
    return float(re.search(r"start=([\d.]+)", page.locator("audio").get_attribute("src"))[1])


def downloaded(page, control):
    with page.expect_download() as download:
        control.click()
    return Path(download.value.path()).read_bytes()


def text_file(name, text, encoding="utf-8"):
    return {"name": name, "mimeType": "text/plain", "buffer": text.encode(encoding)}


def drag_over(page, words):
    """Selects words of the transcript with the mouse."""
    left, right, middle = page.locator("#transcript .text", has_text=words).first.evaluate(
        """(text, words) => {
          const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT), range = new Range();
          while (walker.nextNode() && !walker.currentNode.data.includes(words));
          const node = walker.currentNode, place = node.data.indexOf(words);
          range.setStart(node, place);
          range.setEnd(node, place + words.length);
          const box = range.getBoundingClientRect();
          return [box.left, box.right, box.top + box.height / 2];
        }""",
        words,
    )
    page.mouse.move(left + 2, middle)
    page.mouse.down()
    page.mouse.move(right - 2, middle, steps=3)
    page.mouse.up()
