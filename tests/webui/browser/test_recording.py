import re

import pytest
from playwright.sync_api import expect

from benchmarks.processes import serving
from tests.webui.browser.support import (
    PHONE,
    downloaded,
    drag_over,
    text_file,
    wait_for_sound,
    wait_until,
)
from tests.webui.support import NEWS, broadcast, filler, read_wav

LONG = "".join(f"{filler(seed, 8)}北京。" for seed in range(30))  # a line every 3.4 seconds
CURRENT = ".line[aria-current]"


def save(form):
    form.get_by_role("button", name="Save").click()


def test_next_hit_goes_on_from_the_tick_that_was_clicked_and_keeps_unsaved_text(archive, page):
    broadcast(archive, "a", LONG)
    page.goto("/recordings/1?q=北京")
    page.locator("[name=notes]").fill("未保存")
    page.locator(".tick").nth(11).click()
    page.get_by_role("button", name="Next hit").click()
    assert wait_for_sound(page) == pytest.approx(12 * 3.4 + 1.92 - 0.2)
    page.keyboard.press("p")
    expect(page.locator("#hit-number")).to_have_text("13 / 30")
    expect(page.locator(CURRENT)).to_be_in_viewport()
    expect(page.locator("[name=notes]")).to_have_value("未保存")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#hit-number")).to_have_text("13 / 30")


def test_the_transcript_follows_the_audio_but_never_pulls_a_reader_back(archive, page):
    broadcast(archive, "a", LONG)
    page.goto("/recordings/1")
    lines = page.locator(".line")
    page.locator("#speed").select_option("2")
    lines.first.locator(".text").click()
    expect(lines.nth(1)).to_have_attribute("aria-current", "true")
    page.mouse.wheel(0, 900)
    expect(page.locator("#follow")).to_be_visible()
    playing = page.locator(CURRENT).get_attribute("data-start")
    expect(page.locator(CURRENT)).not_to_have_attribute("data-start", playing)
    expect(page.locator(CURRENT)).not_to_be_in_viewport()
    expect(page.locator("#toggle")).to_be_in_viewport()
    page.locator("#follow").click()
    expect(page.locator(CURRENT)).to_be_in_viewport()


def test_playing_crosses_a_join_without_asking_the_server(archive, page):
    broadcast(archive, "a", LONG)
    page.goto("/recordings/1")
    page.locator("#toggle").click()
    wait_for_sound(page)
    with page.expect_request_finished(lambda request: "start=30.00" in request.url):
        page.evaluate("document.querySelector('audio').currentTime = 28.5")
    page.context.set_offline(True)
    expect(page.locator("#position")).to_have_text(re.compile("0:3[1-9]"))


def test_two_people_edit_one_entry_and_saving_keeps_the_query_and_the_sound(archive, open_page):
    broadcast(archive, "a", LONG)
    first, second = open_page(), open_page()
    for page in (first, second):
        page.goto("/recordings/1?q=北京")
    first.locator("[name=title]").fill("甲的标题")
    save(first.locator("#catalogue"))
    expect(first.locator("h1")).to_have_text("甲的标题")
    second.locator(".tick").nth(4).click()
    began, form = wait_for_sound(second), second.locator("#catalogue")
    second.locator("[name=notes]").fill("乙的备注")
    save(form)
    expect(second.locator("[name=title]")).to_have_value("甲的标题")
    assert wait_for_sound(second) == began
    expect(second.locator("[name=q]")).to_have_value("北京")
    first.locator("[name=notes]").fill("甲的备注")
    save(first.locator("#catalogue"))
    expect(first.locator("#catalogue .problem")).to_contain_text("Notes “乙的备注”")
    assert archive.recordings()[0].notes == "乙的备注"
    save(first.locator("#catalogue"))
    expect(first.locator("#saved")).to_be_visible()
    assert archive.recordings()[0].notes == "甲的备注"
    second.locator("[name=date]").fill("soon")
    save(form)
    expect(form.locator(".problem")).to_contain_text("soon is not a date")


def test_selected_words_are_played_clipped_drawn_and_found_elsewhere(archive, page):
    broadcast(archive, "a", NEWS)
    broadcast(archive, "b", "市政府公布明年的预算方案")
    page.goto("/recordings/1")
    expect(page.locator("#waveform path")).to_have_attribute("d", re.compile("M599"))
    drag_over(page, "明年的预算")
    expect(page.locator("#selection q")).to_have_text("明年的预算")
    expect(page.locator("#waveform .selected rect")).to_be_visible()
    page.locator("#play-selection").click()
    assert wait_for_sound(page) == 5.08
    samples, rate = read_wav(downloaded(page, page.locator("#clip-selection")))
    assert samples.shape[1] / rate == pytest.approx(1.2)
    expect(page.locator("#network")).to_have_count(0)
    page.get_by_role("button", name="Confusion network").click()
    expect(page.locator("#network")).to_contain_text("suan4")
    page.get_by_role("button", name="Find this sound").click()
    expect(page.locator("#likely h2 a")).to_have_text(["b"])
    page.go_back()
    drag_over(page, "预算")
    page.get_by_role("button", name="Find these words").click()
    expect(page.locator("#likely mark")).to_have_text(["预算"] * 2)


@pytest.mark.parametrize("hand", ["mouse", "touch"])
def test_a_tap_plays_a_word_and_a_drag_selects_what_the_waveforms_scale_shows(
    archive, open_page, hand
):
    broadcast(archive, "a", NEWS, seconds=12)
    page = open_page(**PHONE)
    page.goto("/recordings/1")
    expect(page.locator("#waveform text")).to_contain_text(["0:00", "0:05"])
    page.locator(".line .text").nth(2).tap(position={"x": 45, "y": 15})
    assert wait_for_sound(page) == pytest.approx(7.28 + 2 * 0.24 - 0.2)  # from its third word
    box = page.locator("#waveform").bounding_box()
    left, right = ({"x": box["x"] + box["width"] * s / 12, "y": box["y"] + 9} for s in (5.08, 6.28))
    if hand == "mouse":
        page.mouse.move(**left)
        page.mouse.down()
        page.mouse.move(**right)
        page.mouse.up()
    else:
        screen = page.context.new_cdp_session(page)
        for kind, points in (("Start", [left]), ("Move", [right]), ("End", [])):
            screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(page.locator("#selection q")).to_have_text("明年的预算")
    band = page.locator("#waveform .selected rect").bounding_box()
    assert (band["x"], band["x"] + band["width"]) == pytest.approx((left["x"], right["x"]), abs=3)


def test_a_corrected_name_is_found_and_found_again_after_a_restart(archive, open_page):
    broadcast(archive, "a", NEWS)
    for first_run in (True, False):
        with serving(archive.folder) as server:
            page = open_page(server.site)
            if first_run:
                page.goto("/recordings/1")
                page.locator("#toggle").click()
                wait_for_sound(page)
                drag_over(page, "冥想党")
                page.locator("#correct").click()
                page.locator("#editor [name=text]").fill("民进党")
                page.keyboard.press("Enter")
                expect(page.locator("#transcript .person")).to_have_text("民进党")
                assert wait_for_sound(page) == 0
            page.goto("/?q=民进党")
            expect(page.locator("#likely mark")).to_have_text("民进党")


def test_a_correction_clashes_is_offered_elsewhere_and_is_undone(archive, page):
    broadcast(archive, "a", NEWS)
    broadcast(archive, "b", "昨天冥想党发表声明。")
    page.goto("/recordings/1")
    page.get_by_label("Correct this line").first.click()
    editor, line = page.locator("#editor"), page.locator(".line .text").first
    editor.locator("[name=text]").fill("今天上午民进党在台北开会。")
    editor.get_by_label("Speaker").fill("主播")
    archive.correct(1, 0, 0.48, "昨天", "今天")
    save(editor)
    expect(editor.get_by_role("alert")).to_contain_text("is now “昨天上午冥想党在台北开会”")
    editor.locator("[name=text]").fill("昨天上午民进党在台北开会。")
    save(editor)
    expect(line).to_have_text("昨天上午民进党在台北开会。")
    expect(page.locator(".voice-name").first).to_have_text("主播")
    page.locator("#elsewhere").get_by_role("button", name="Correct").click()
    wait_until(lambda: archive.search("民进党").total == 2)
    page.locator("#undo").click()
    expect(line).to_have_text("昨天上午冥想党在台北开会")
    page.locator("#corrections-panel summary").click()
    page.locator("#corrections li", has_text="主播").get_by_role("button", name="Undo").click()
    expect(page.locator(".voice-name")).to_have_count(0)


def test_a_script_is_uploaded_downloaded_and_removed(archive, page):
    broadcast(archive, "a", NEWS)
    page.goto("/recordings/1")
    page.locator("#script-panel summary").click()
    form, line = page.locator("#script-upload"), page.locator(".line .text").first
    form.locator("[type=file]").set_input_files(text_file("other.txt", "春眠不觉晓，处处闻啼鸟。"))
    form.get_by_role("button", name="Upload", exact=True).click()
    expect(form.get_by_role("alert")).to_contain_text("other.txt matches nothing")
    form.locator("[type=file]").set_input_files(text_file("a.txt", NEWS.replace("午", "午，")))
    form.get_by_role("button", name="Upload", exact=True).click()
    expect(page.locator("#script")).to_contain_text("100% of it was heard")
    expect(line).to_have_text("今天上午，冥想党在台北开会。")
    page.get_by_text("Download the transcript").click()
    page.get_by_label("Format").select_option("srt")
    assert "上午，" in downloaded(page, page.locator("#downloads button")).decode()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Remove").click()
    expect(line).to_have_text("今天上午冥想党在台北开会")
