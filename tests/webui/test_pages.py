import csv
import html
import io
import mimetypes
import re
import threading
from dataclasses import replace

import pytest

from indexer import Archive
from tests.webui.support import CHINESE, NEWS, broadcast, filler
from webui.app import create_app
from webui.pages import mentions

NASTY = '=<script>alert("x")<'


def links(page, pattern):
    """The addresses of the links whose tags match."""
    tags = (tag for tag in re.findall(r"<a [^>]*>", page) if re.search(pattern, tag))
    return [html.unescape(re.search(r'href="([^"]*)"', tag)[1]) for tag in tags]


def test_results_show_every_reading(archive, client):
    broadcast(archive, "a", "北京")
    assert "bei3 jing1" in client.get("/?q=北京").text
    assert "wei2" in re.search('id="reading">([^<]*)', client.get("/?q=华为").text)[1]


def test_with_nothing_likely_the_page_says_what_is_known(archive, client):
    broadcast(archive, "a", "北京", seconds=72, programme="新闻")
    page = client.get("/?q=shanghai").text
    assert "Hours searched: 0.02. Of those, heard poorly: 0.00." in page
    assert "been said" not in page
    assert "不能据此断定" in client.get("/?q=shanghai", headers=CHINESE).text
    assert "the filters removed: 1." in client.get("/?q=北京 programme:体育").text


def test_a_homophone_is_listed_apart_and_not_counted(archive, client):
    for name, text in {"car": "今天蔚来发布新车", "later": "我们的未来会更好"}.items():
        archive.set_script(broadcast(archive, name, text), text.encode(), "sure.txt")
    page = client.get("/?q=未来").text
    assert "Likely hits: 1" in page
    same = client.get(links(page, "same-link")[0]).text
    assert re.findall("<mark>(.*?)</mark>", same) == ["蔚来"]


def test_names_tags_and_queries_stay_text(archive, client):
    broadcast(archive, NASTY, "北京", title=NASTY, programme="@" + NASTY)
    archive.name_speaker(1, 0, 0.48, NASTY)
    client.put("/api/lists", data={"list": NASTY, "terms": "北京"})
    for address in (
        *("/", f"/?q=北京 {NASTY}", "/?q=北京", "/?q=<script>", "/archive", "/recordings/1?q=北京"),
        *("/mentions", f"/mentions?list={NASTY}&by=programme", f"/mentions?terms={NASTY}"),
    ):
        response = client.get(address)
        assert response.status_code < 500 and "<script>" not in response.text
    assert "X-Evil" not in client.get("/api/search.csv?q=北京%0D%0AX-Evil: 1").headers
    text = client.get("/api/search.csv?q=北京").data.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["recording"], row["programme"]) == ("'" + NASTY, "'@" + NASTY)


def test_pages_sort_by_date_and_lose_nothing(archive, client):
    for day in range(1, 26):
        broadcast(archive, f"may{day}", f"北京{filler(day)}", date=f"2024-05-{day:02}")
    first = client.get("/?q=beijing&sort=newest").text
    second = client.get(links(first, "rel=.next")[0]).text
    days = [int(day) for day in re.findall(r'data-name="may(\d+)"', first + second)]
    assert days == list(range(25, 0, -1))
    assert "1–20 of 25" in first and not links(second, "rel=.next")


def test_an_estimated_count_says_so_wherever_it_is_shown(archive, client, monkeypatch):
    broadcast(archive, "a", "北京。" * 21, date="2024-05-01", programme="新闻")
    search = Archive.search

    def estimating(*arguments, **options):
        return replace(search(*arguments, **options), total_is_estimate=not options["exact"])

    monkeypatch.setattr(Archive, "search", estimating)
    page = client.get("/?q=北京").text
    for count in ("About 21 likely hits", "2024-05-01: ≈21", '"quiet">≈21', "1–20 of ≈21"):
        assert count in page
    exact = client.get(links(page, "exact=1")[0]).text
    assert "≈" not in exact and "All 21 in this recording" in exact


def test_a_hit_after_midnight_is_on_the_next_day(archive, client):
    broadcast(archive, "a", "。。。。。。北京", date="2024-05-31", time="23:59:58")
    page = client.get("/?q=北京").text
    assert "<time>2024-06-01 00:00:04</time>" in page
    (bar,) = links(page, 'data-period="2024-06-01"')
    assert "Likely hits: 1" in client.get(bar).text


def test_a_guessed_time_on_air_is_shown_as_a_guess(archive, client):
    broadcast(archive, "a", "北京", date="2024-05-01", time="07:00:00", guessed=["time"])
    assert "On air 07:00:00 (guessed)" in client.get("/?q=北京").text
    client.patch("/api/recordings/1", json={"time": "07:00"})
    assert "(guessed)" not in client.get("/?q=北京").text


def test_uploaded_judgements_show_on_hits(archive, client):
    broadcast(archive, "a", "上海")
    archive.upload_judgements("mine", "q1\t上海", "q1 0 a 1")
    assert "uploaded: relevant" in client.get("/?q=上海").text


def test_a_search_by_example_has_no_other_querys_precision(archive, client):
    for seed in (1, 2):
        broadcast(archive, f"r{seed}", f"人工智能{filler(seed)}")
    query = client.get("/api/recordings/1/like?end=0.96").json["query"]
    archive.mark(query, [(2, 0, 0)], True)
    page = client.get("/recordings/1/like?end=0.96").text
    assert "<mark>人工智能</mark>" in page
    assert "Average precision" not in page and "data-relevant" not in page


def test_the_home_page_leads_into_the_archive(archive, client):
    assert "sdr index FOLDER" in client.get("/").text
    broadcast(archive, "april", NEWS, date="2024-04-30", programme="新闻")
    broadcast(archive, "may", "图书馆延长开放时间", date="2024-05-06", programme="早间新闻")
    client.put("/api/lists", data={"list": "mine", "terms": "图书馆"})
    page = client.get("/").text
    examples = links(re.search('id="examples".*?</p>', page, re.S)[0], "chip")
    assert len(examples) == 4 and all('class="hit"' in client.get(each).text for each in examples)
    assert page.index(">may</a>") < page.index(">april</a>") and ">mine</a>" in page
    earlier = client.get(links(page, "Earlier month")[0]).text
    for address in (*links(earlier, "2024-04-30"), *links(page, 'programme:%3D%E6%96%B0[^"]*">')):
        listed = client.get(address).text
        assert ">april</a>" in listed and ">may</a>" not in listed


def test_catalogue_text_that_matches_is_offered(archive, client):
    broadcast(archive, "a", "北京", title="马拉松报名")
    assert "catalogue entry matches: 1" in client.get("/?q=马拉松").text


def test_a_refused_query_keeps_its_page_and_its_chips(archive, client):
    broadcast(archive, "a", "北京")
    response = client.get("/?q=北京 date:soon", headers=CHINESE)
    assert response.status_code == 400 and "soon 不是日期" in response.text
    assert 'class="hit"' in client.get(links(response.text, "chip active")[0]).text
    page = client.get("/recordings/1?q=北京 date:soon").text
    assert "soon is not a date" in page and 'class="line"' in page


def test_a_long_evaluation_shows_its_progress(client, monkeypatch):
    monkeypatch.setattr(Archive, "evaluation_report", lambda *_: {"progress": 0.37})
    assert '<progress value="0.37">' in client.get("/evaluation").text


def test_a_long_count_of_mentions_shows_its_progress_and_is_done_once(archive, client, monkeypatch):
    broadcast(archive, "a", "北京")
    count, calls, go_on = Archive.mentions, [], threading.Event()

    def slowly(*arguments):
        calls.append(arguments)
        arguments[-1](1, 4)
        go_on.wait()
        return count(*arguments)

    monkeypatch.setattr(Archive, "mentions", slowly)
    monkeypatch.setattr(mentions, "WAIT_SECONDS", 0.3)
    assert '<progress value="0.25">' in client.get("/mentions?terms=北京").text
    go_on.set()
    monkeypatch.setattr(mentions, "WAIT_SECONDS", 60)
    assert "Mentions: 1." in client.get("/mentions?terms=北京").text
    assert len(calls) == 1


@pytest.mark.parametrize(("name", "kind"), [("page.js", "javascript"), ("style.css", "css")])
def test_static_files_keep_their_types_whatever_the_registry_says(archive, name, kind):
    mimetypes.add_type("text/plain", name[name.index(".") :])
    with create_app(archive).test_client().get(f"/static/{name}") as response:
        assert response.mimetype == f"text/{kind}"
