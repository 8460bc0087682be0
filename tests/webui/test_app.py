import csv
import io
import re
import shutil
import wave

import numpy as np
import pytest

from corpora import demo
from indexer import Archive
from sdr.audio.stream import read_audio
from tests.support import ROOT, write_lattice
from webui.app import create_app
from webui.security import Access
from webui.strings import CHINESE

NASTY = '=<script>alert("x")<'
MARK = {"query": "北京", "recording_id": 1, "start": 0, "relevant": True}


@pytest.fixture
def archive(planted):
    return planted({NASTY: "北京"})


@pytest.fixture
def client(archive):
    return create_app(archive).test_client()


def test_search_reports_how_it_read_the_query_and_when_nothing_was_said(client):
    assert client.get("/api/search?q=北京").json["hits"][0]["recording"] == NASTY
    assert "bei3 jing1" in client.get("/?q=北京").text
    assert "does not seem to have been said" in client.get("/?q=shanghai").text
    assert (
        "似乎没有说过"
        in client.get("/?q=shanghai", headers={"Accept-Language": "zh-TW,en;q=0.5"}).text
    )


def test_names_tags_and_queries_stay_text(client):
    assert (
        client.patch(
            "/api/recordings/1", json={"title": NASTY, "programme": "@" + NASTY}
        ).status_code
        == 200
    )
    for address in (
        f"/?q=北京 {NASTY}",
        "/?q=北京",
        "/archive",
        "/recordings/1?q=北京",
        "/?q=<script>",
    ):
        assert "<script>" not in client.get(address).text
    table = client.get("/api/search.csv?q=北京%0D%0AX-Evil: 1")
    assert table.data.startswith(b"\xef\xbb\xbf")
    assert "X-Evil" not in table.headers
    rows = list(
        csv.DictReader(io.StringIO(client.get("/api/search.csv?q=北京").data.decode("utf-8-sig")))
    )
    assert (rows[0]["recording"], rows[0]["programme"]) == ("'" + NASTY, "'@" + NASTY)


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/search?q=" + "a" * 1001, 400, "1,000 characters"),
        ("/api/search?q=a&limit=1001", 400, "1,000"),
        ("/api/search?q=a&limit=nan", 400, "limit"),
        ("/api/search?q=a&ranking=x", 400, "no ranking"),
        ("/api/search?q=a date:soon", 400, "not a date"),
        ("/api/recordings/1/clip?start=0&end=301", 400, "300 seconds"),
        ("/api/recordings/99999999999999999999999", 404, "no such recording"),
        ("/api/recordings/..%2F..%2Farchive.sqlite/clip", 404, "not found"),
    ],
)
def test_refusals_name_their_cause(client, address, status, cause):
    response = client.get(address)
    assert (response.status_code, cause in response.json["error"]) == (status, True)


def test_only_trusted_hosts_are_answered(client):
    hosts = ["localhost:8000", "[::1]:80", "127.0.0.1", "evil.example", "localhost.evil.example"]
    assert [client.get("/", headers={"Host": host}).status_code for host in hosts] == [200] * 3 + [
        400
    ] * 2


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost"}, 200),
        ({}, 200),
    ],
)
def test_other_sites_cannot_write(client, headers, status):
    assert client.post("/api/judgements", json=MARK, headers=headers).status_code == status
    assert bool(client.get("/api/qrels.txt").data) == (status == 200)


def test_a_password_guards_pages_audio_and_the_api(archive):
    client = create_app(archive, Access("密码", ("radio.example",))).test_client()
    for address in ("/", "/api/search?q=a", "/api/recordings/1/clip", "/static/style.css"):
        assert (
            client.get(address).status_code
            == client.get(address, auth=("x", "no")).status_code
            == 401
        )
    assert client.get("/", auth=("x", "密码"), headers={"Host": "radio.example"}).status_code == 200


def test_uploaded_judgements_give_map_and_report_unknown_recordings(
    client, archive, tmp_path, recipe
):
    archive.add(write_lattice(tmp_path / "b.slf", "上海"), recipe)

    def upload(encoding, queries=None):
        files = {
            "queries": queries or "q1\t上海\n".encode("gb18030"),
            "qrels": b"q1 0 b 1\nq1 0 lost 1",
        }
        form = {name: (io.BytesIO(content), name) for name, content in files.items()}
        return client.post("/api/evaluation", data=form | {"encoding": encoding})

    assert "not utf-8" in upload("utf-8").json["error"]
    assert upload("utf-8", bytes(6 << 20)).status_code == 413
    report = upload("gb18030").json
    assert (
        report["map"],
        report["compare"]["one-best"]["map"],
        "lost" in report["warnings"][0],
    ) == (1, 1, True)
    assert re.search(r'id="precision">1.000', client.get("/?q=上海").text)


def test_pages_sort_by_date_and_lose_nothing(planted):
    archive = planted({f"202405{day:02}": "北京" for day in range(1, 26)})
    client = create_app(archive).test_client()
    pages = [client.get(f"/?q=beijing&sort=newest&page={page}").text for page in (1, 2)]
    days = [int(day) for page in pages for day in re.findall(r'data-name="202405(\d\d)"', page)]
    assert days == list(range(25, 0, -1))


def test_clips_are_cut_at_the_right_place_with_ranges_until_the_audio_moves(tmp_path):
    path = shutil.copy(demo.AUDIO / "morning_20240506_0700.opus", tmp_path / "a.opus")
    (archive := Archive(tmp_path / "archive")).add(path)
    client, address = create_app(archive).test_client(), "/api/recordings/1/clip?start=2&end=4"
    whole, part = client.get(address), client.get(address, headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.data) == (206, whole.data[100:200])
    with wave.open(io.BytesIO(whole.data)) as clip:
        samples = np.frombuffer(clip.readframes(10**6), "<i2")
    assert np.corrcoef(samples[::3], read_audio(path)[32000:64000:2])[0, 1] > 0.95
    assert "东南沿海" in client.get("/api/recordings/1/transcript.srt").text
    path.unlink()
    assert str(path) in client.get("/?q=台风").text
    assert (client.get(address).status_code, str(path) in client.get(address).json["error"]) == (
        404,
        True,
    )


def test_every_phrase_of_the_pages_has_its_chinese():
    pages = "".join(path.read_text("utf-8") for path in (ROOT / "webui/templates").iterdir())
    phrases = {phrase for _, phrase in re.findall(r"""\bt\((["'])(.+?)\1[,)]""", pages)}
    assert len(phrases) > 50
    assert phrases <= CHINESE.keys()
