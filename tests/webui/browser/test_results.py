import io
import zipfile

import pytest
from playwright.sync_api import expect

from tests.webui.browser.support import PHONE, downloaded, text_file, wait_for_sound
from tests.webui.support import NEWS, broadcast, filler, read_wav


def relevant(place, verdict=True):
    return place.get_by_label("Relevant" if verdict else "Not relevant", exact=True).first


def expect_total(page, count):
    expect(page.locator("#total")).to_have_text(f"Likely hits: {count}")


def test_search_play_and_download(archive, page):
    broadcast(archive, "a", NEWS)
    page.goto("/")
    page.locator("[name=q]").press_sequentially("mingnian de yusuan\n")
    expect(page.locator("#likely mark")).to_have_text("明年的预算")
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    hit = archive.search("明年的预算")[0]
    assert 0 < hit.start - wait_for_sound(page) < 0.3
    samples, rate = read_wav(downloaded(page, page.locator("#likely .clip")))
    assert samples.shape[1] / rate > hit.end - hit.start + 3


def test_bars_and_chips_narrow_to_the_counts_they_show_and_can_be_removed(archive, page):
    aired = [("2023-09-01", "新闻"), ("2023-09-02", "早间新闻"), ("2023-12-01", "新闻")]
    for seed, (date, programme) in enumerate([*aired, ("2015-01-01", "晚间新闻")]):
        broadcast(archive, f"r{seed}", f"中国{filler(seed)}", date=date, programme=programme)
    page.goto("/?q=中国")
    for period, count in (("2023", 3), ("2023-09", 2)):
        page.get_by_label(f"{period}: {count}").click()
        expect_total(page, count)
    page.locator("#filters a").click()
    expect_total(page, 4)
    page.get_by_role("link", name="新闻 2", exact=True).click()
    expect_total(page, 2)
    page.goto("/?q=中国，节目：早间")
    expect_total(page, 1)
    page.locator("#filters a", has_text="早间").click()
    expect_total(page, 4)


def test_judge_and_read_map(archive, page):
    broadcast(archive, "twice", f"人工智能{filler(1)}人工智能")
    broadcast(archive, "once", f"人工智能{filler(2)}")
    page.goto("/?q=人工智能")
    hits = page.locator("#likely .hit")
    relevant(hits.nth(0), False).click()
    expect_total(page, 2)
    relevant(hits.last).click()
    expect(page.locator("#precision")).to_have_text("0.500")
    page.reload()
    expect(relevant(page.locator("[data-name=once]"))).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#precision")).to_have_text("0.500")
    page.locator("#rejected summary").click()
    relevant(page.locator("#rejected"), False).click()
    expect_total(page, 3)
    page.get_by_role("link", name="Evaluation").click()
    expect(page.locator("#map")).to_have_text("0.500")
    expect(page.locator("#curve polyline")).to_have_count(2)
    expect(page.locator("[data-measure=recall]")).to_have_text("1.000")


def test_each_airing_is_opened_clipped_and_judged_and_the_rows_mark_counts_for_all(archive, page):
    for name in "abc":
        broadcast(archive, name, NEWS)
    page.goto("/?q=明年的预算")
    page.get_by_text("Aired 3 times").click()
    airings = page.locator(".airing")
    assert downloaded(page, airings.nth(2).locator(".clip")).startswith(b"RIFF")
    relevant(airings.nth(1), False).click()
    expect_total(page, 2)
    relevant(page.locator(".hit")).click()
    expect_total(page, 3)
    assert list(archive.judgements()[1].values()) == [{"a": 1, "b": 1, "c": 1}]
    name = airings.nth(2).locator("b").inner_text()
    airings.nth(2).get_by_role("link", name="Open").click()
    expect(page.locator("h1")).to_have_text(name)


def test_keys_marks_and_choices_keep_their_place_across_pages(archive, page):
    for day in range(1, 23):
        broadcast(archive, f"r{day}", f"北京{filler(day)}", date=f"2024-05-{day:02}")
    focused = page.locator("article:focus-within h2 a")
    page.goto("/?q=北京&sort=oldest")
    page.locator(".choose").last.check()
    page.keyboard.press("x")
    expect_total(page, 21)
    page.keyboard.press("j")
    expect(focused).to_have_text("r21")
    page.locator(".choose").first.check()
    with zipfile.ZipFile(io.BytesIO(downloaded(page, page.locator("#bundle")))) as bundle:
        assert [name.split()[1] for name in bundle.namelist()[:2]] == ["r20", "r21"]
    relevant(page.locator(".hit").nth(1)).click()
    expect(relevant(page.locator(".hit").nth(1))).to_have_attribute("aria-pressed", "true")
    page.locator(".open").nth(1).click()
    page.go_back()
    expect(focused).to_have_text("r22")
    expect(relevant(page.locator(".hit").nth(1))).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("k")
    page.keyboard.press("k")
    expect(focused).to_have_text("r21")  # r20 has left the list, so the first page now ends here
    expect(page.locator("#likely .hit")).to_have_count(20)


def test_editing_a_query_keeps_the_sort_and_back_restores_the_query(archive, page):
    broadcast(archive, "a", NEWS)
    page.goto("/?q=台北&sort=newest")
    box = page.locator("[name=q]")
    box.fill("预算")
    box.press("Enter")
    expect(page.locator("#likely mark")).to_have_text("预算")
    expect(page.locator("#orders [aria-current]")).to_have_text("Newest")
    page.go_back()
    expect(page.locator("#likely mark")).to_have_text("台北")
    expect(box).to_have_value("台北")


def test_with_the_network_cut_each_action_says_so_and_works_again_afterwards(archive, open_page):
    broadcast(archive, "a", NEWS)
    page = open_page(locale="zh-CN")
    page.goto("/?q=台北")
    page.context.set_offline(True)
    page.locator(".hit .play").click()
    page.locator("[data-relevant=true]").click()
    page.locator("#voice [type=file]").set_input_files(text_file("speech.wav", "..."))
    for place in ("#player", ".hit", "#voice"):
        expect(page.locator(f"{place} .problem")).to_contain_text("连不上服务器")
    expect(page.locator("[data-relevant=true]")).to_have_attribute("aria-pressed", "false")
    page.context.set_offline(False)
    page.locator("#toggle").click()
    assert wait_for_sound(page) == pytest.approx(archive.search("台北")[0].start - 0.2)
    page.locator("[data-relevant=true]").click()
    expect(page.locator("#precision")).to_have_text("1.000")
    expect(page.locator("main .problem, #player .problem")).to_have_count(0)


def test_uploads_fail_beside_their_form_and_can_be_deleted(archive, page):
    broadcast(archive, "a", NEWS)
    page.goto("/evaluation")
    form, button = page.locator("#upload"), page.get_by_role("button", name="Upload")
    form.locator("[name=qrels]").set_input_files(text_file("qrels", "q1 0 a 1\nq1 0 lost 1"))
    for text, cause in (("x" * (6 << 20), "at most 5 MB"), ("q1\t台北", "Encoding menu")):
        form.locator("[name=queries]").set_input_files(text_file("mine.tsv", text, "gb18030"))
        button.click()
        expect(form.get_by_role("alert")).to_contain_text(cause)
    form.get_by_label("Encoding").select_option("gb18030")
    button.click()
    expect(page.locator("#map")).to_have_text("0.500")
    expect(form.locator(".warnings")).to_contain_text("lost")
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("#uploads").get_by_role("button", name="Delete").click()
    expect(page.locator("#report")).to_contain_text("Nothing is judged yet")


def test_a_list_is_read_from_a_table_saved_charted_and_marked_as_read(archive, page):
    broadcast(archive, "a", NEWS, date="2024-05-06")
    broadcast(archive, "b", "台北今天有雨", date="2024-05-08")
    page.goto("/mentions")
    page.locator("#terms [type=file]").set_input_files(text_file("城市.csv", "term\n台北\n预算"))
    expect(page.locator("#list-name")).to_have_value("城市")
    page.get_by_role("button", name="Save the list").click()
    expect(page.locator("#total")).to_contain_text("Mentions: 3.")
    page.get_by_label("2024-05-06: 2").click()
    expect(page.locator("#likely mark")).to_have_text(["台北", "预算"])
    page.wait_for_load_state()
    relevant(page.locator(".hit").first, False).click()
    expect(page.locator("#total")).to_contain_text("Mentions: 2.")
    page.goto("/")
    page.get_by_role("link", name="2 new").click()
    page.get_by_role("button", name="Mark all as read").click()
    expect(page.locator("#total")).to_contain_text("New mentions: 0.")


@pytest.mark.parametrize("locale", ["en", "zh-CN"])
def test_no_page_overflows_a_phone_even_with_large_text(archive, open_page, locale):
    broadcast(archive, "a_long_name_" * 5, NEWS, date="2024-05-06", programme="早间新闻")
    archive.mark("台北", [(1, archive.search("台北")[0].start, 0)], True)
    page = open_page(locale=locale, **PHONE)
    pages = "/", "/?q=台北", "/recordings/1?q=台北", "/archive", "/evaluation", "/mentions"
    for address in (*pages, "/mentions?terms=台北"):
        page.goto(address)
        for size in ("100%", "200%"):
            page.evaluate("size => document.documentElement.style.fontSize = size", size)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, (address, size)
            button = page.locator("#search .primary").bounding_box()
            assert button["x"] + button["width"] <= 360
