import csv
import io
import json
import shutil
import zipfile
from xml.etree import ElementTree

import numpy as np
import pytest

from corpora import demo
from sdr.audio.stream import read_audio
from tests.webui.support import CHINESE, NEWS, broadcast, filler, read_wav, tone


def table(response):
    assert response.data.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


def total(client, query):
    return client.get("/api/search", query_string={"q": query}).json["total"]


@pytest.mark.parametrize(
    ("address", "status", "cause"),
    [
        ("/api/search?q=" + "a" * 1001, 400, "1,000 characters"),
        ("/api/search?q=a&limit=1001", 400, "1,000"),
        ("/api/search?q=a&limit=nan", 400, "limit"),
        ("/api/search?q=a&ranking=x", 400, "no ranking"),
        ("/api/search?q=a&sort=x", 400, "newest"),
        ("/api/search?q=a date:soon", 400, "not a date"),
        ("/api/search.csv?q=a date:soon", 400, "not a date"),
        ("/api/recordings/1/clip?start=0&end=301", 400, "300 seconds"),
        ("/api/recordings/1/clip?track=1", 400, "no track 1"),
        ("/api/recordings/99999999999999999999999", 404, "no such recording"),
        ("/api/recordings/..%2F..%2Farchive.sqlite/clip", 404, "not found"),
        ("/api/mentions?list=none", 400, "none"),
    ],
)
def test_refusals_name_their_cause(archive, client, address, status, cause):
    broadcast(archive, "a", "北京")
    response = client.get(address)
    assert (response.status_code, cause in response.json["error"]) == (status, True)


@pytest.mark.parametrize(
    ("request_line", "body"),
    [
        ("PATCH /recordings/1", '{"title": "\\ud800"}'),
        ("PATCH /recordings/1", '{"\\udfff": "a"}'),
        ("PATCH /recordings/1", '{"title": "a", "was": {"title": 1}}'),
        ("PATCH /recordings/1", "[" * 100_000),
        ("POST /judgements", '{"query": "\\ud800", "recording_id": 1, "start": 0}'),
        ("POST /judgements", '{"query": "a", "recording_id": 1, "start": NaN, "relevant": true}'),
        ("POST /judgements", '{"query": "a", "recording_id": 1, "start": 0}'),
        ("POST /recordings/1/corrections", '{"start": 0, "end": 1, "text": "\\ud800", "was": ""}'),
        ("POST /recordings/1/corrections", '{"start": 0, "end": 1, "text": "a"}'),
        ("POST /clips.zip", '{"clips": [1]}'),
        ("POST /clips.zip", '{"clips": []}'),
    ],
    ids=range(11),
)
def test_bad_bodies_are_refused(archive, client, request_line, body):
    broadcast(archive, "a", "北京")
    method, path = request_line.split()
    response = client.open(f"/api{path}", method=method, data=body, content_type="application/json")
    assert (response.status_code, "error" in response.json) == (400, True)


def test_a_search_gives_its_total_and_csv_gives_every_hit_in_order(archive, client):
    for day in range(1, 13):
        broadcast(archive, f"r{day}", f"{filler(day)}北京", date=f"2024-05-{day:02}")
    found = client.get("/api/search?q=北京&sort=newest&offset=1").json
    assert (found["total"], found["cut"], found["hits"][0]["recording"]) == (12, True, "r11")
    rows = table(client.get("/api/search.csv?q=北京&sort=oldest"))
    assert [row["recording"] for row in rows] == [f"r{day}" for day in range(1, 13)]
    assert len(table(client.get("/api/search.csv?q=北京&limit=3"))) == 3
    assert table(client.get("/api/search.csv?q=上海")) == []


def test_a_hit_marked_wrong_leaves_the_count_and_the_csv(archive, client):
    for seed in (1, 2):
        broadcast(archive, f"r{seed}", f"北京{filler(seed)}")
    mark = {"query": "北京", "recording_id": 1, "start": 0}
    client.post("/api/judgements", json=mark | {"relevant": False})
    assert total(client, "北京") == 1
    assert [row["recording"] for row in table(client.get("/api/search.csv?q=北京"))] == ["r2"]
    client.post("/api/judgements", json=mark | {"relevant": None})
    assert total(client, "北京") == 2


def test_a_save_that_would_erase_anothers_is_refused(archive, client):
    broadcast(archive, "a", "北京")
    assert client.patch("/api/recordings/1", json={"title": "甲"}).json["title"] == "甲"
    clash = client.patch("/api/recordings/1", json={"title": "乙", "was": {"title": ""}})
    assert (clash.status_code, clash.json["current"]) == (409, {"title": "甲"})


def upload(client, queries, qrels, encoding="utf-8", **options):
    files = {"queries": (io.BytesIO(queries), "may.tsv"), "qrels": (io.BytesIO(qrels), "qrels")}
    return client.post("/api/evaluation", data=files | {"encoding": encoding}, **options)


def test_uploaded_judgements_give_map_and_can_be_replaced_and_deleted(archive, client):
    broadcast(archive, "b", "上海")
    queries = "q1\t上海\n".encode("gb18030")
    assert upload(client, bytes(6 << 20), b"").status_code == 413
    report = upload(client, queries, b"q1 0 b 1\nq1 0 lost 1", "gb18030").json
    assert (report["map"], report["compare"]["one-best"]["map"]) == (0.5, 0.5)
    assert "lost" in report["warnings"][0]
    assert upload(client, queries, b"q1 0 b 1", "gb18030").json["map"] == 1
    assert client.get("/api/judgements?query=上海").json == {"average_precision": 1}
    assert client.get("/api/qrels.txt").text.split() == ["q1", "0", "b", "1"]
    assert [each["name"] for each in client.get("/api/uploads").json["uploads"]] == ["may.tsv"]
    assert client.delete("/api/uploads?name=may.tsv").json == {"uploads": []}
    assert client.get("/api/evaluation").json["map"] is None


def test_an_upload_in_another_encoding_names_the_pages_menu(client):
    files = "q1\t上海\n".encode("gb18030"), b"q1 0 b 1"
    assert upload(client, *files).json["error"] == (
        "The queries file is not utf-8 text; choose another in the Encoding menu."
    )
    assert (
        "查询文件 不是 utf-8 文本，请在“编码”菜单" in upload(client, *files, headers=CHINESE).text
    )


def test_clips_are_cut_at_the_right_place_with_ranges_until_the_audio_moves(
    archive, client, tmp_path, recipe
):
    path = shutil.copy(demo.AUDIO / "morning_20240506_0700.opus", tmp_path / "a.opus")
    archive.add(path, recipe)
    address = "/api/recordings/1/clip?start=2&end=4"
    whole, part = client.get(address), client.get(address, headers={"Range": "bytes=100-199"})
    assert (part.status_code, part.data) == (206, whole.data[100:200])
    assert whole.cache_control.max_age and whole.cache_control.private
    assert not whole.cache_control.no_cache
    samples = read_wav(whole.data)[0][0]
    assert np.corrcoef(samples[::3], read_audio(path)[32000:64000:2])[0, 1] > 0.95
    assert "东南沿海" in client.get("/api/recordings/1/transcript.srt").text
    path.unlink()
    assert client.get(address).status_code == 404
    for place in ("/?q=台风", "/recordings/1", address, f"{address}&download"):
        for headers in ({}, CHINESE):
            text = client.get(place, headers=headers).text
            assert str(path) in text and "sdr relocate" in text


def test_a_hit_names_its_channel_and_plays_that_alone(archive, client):
    broadcast(archive, "call", "你好请问哪位", "我在北京开会")
    assert client.get("/api/search?q=北京").json["hits"][0]["track"] == 1
    assert '<span class="flag">声道 2</span>' in client.get("/?q=北京", headers=CHINESE).text
    for track in (0, 1):
        samples, _ = read_wav(client.get(f"/api/recordings/1/clip?end=1&track={track}").data)
        assert abs(np.fft.rfft(samples[0])).argmax() == tone(track)
    samples, rate = read_wav(client.get("/api/recordings/1/clip?end=1&download").data)
    assert (samples.shape, rate) == ((2, 8000), 8000)


def test_several_clips_come_as_a_zip_with_markers(archive, client):
    broadcast(archive, "a", NEWS)
    clips = [{"recording_id": 1, "start": start, "end": start + 0.96} for start in (0, 3.88)]
    with zipfile.ZipFile(
        io.BytesIO(client.post("/api/clips.zip", json={"clips": clips}).data)
    ) as z:
        assert sum(name.endswith(".wav") for name in z.namelist()) == 2
        assert "今天上午" in z.read("markers.txt").decode()


def test_corrections_clash_and_are_undone(archive, client):
    broadcast(archive, "a", NEWS)
    broadcast(archive, "b", "昨天冥想党发表声明。")
    address = "/api/recordings/1/corrections"
    stretch = {"start": 0.96, "end": 1.68, "was": "冥想党"}
    made = client.post(address, json=stretch | {"text": "民进党"}).json
    assert total(client, "民进党") == 1
    clash = client.post(address, json=stretch | {"text": "国民党"})
    assert (clash.status_code, clash.json["current"]) == (409, "民进党")
    (place,) = client.get(f"{address}/{made['id']}/elsewhere").json["places"]
    client.post(f"/api/recordings/{place['recording_id']}/corrections", json=place)
    assert total(client, "民进党") == 2
    assert client.delete(f"{address}/{made['id']}").json == {"corrections": []}
    assert total(client, "民进党") == 1
    client.post(address, json={"start": 0, "end": 2.88, "speaker": "主播"})
    assert list(client.get("/api/speakers").json["speakers"]) == ["主播"]


def test_a_transcript_comes_in_every_format_and_either_script(archive, client):
    broadcast(archive, "a", NEWS)
    address = "/api/recordings/1/transcript"
    line = client.get(f"{address}.json").json["lines"][0]
    assert (line["text"], line["tokens"][0]["confidence"]) == ("今天上午冥想党在台北开会", 1)
    assert json.loads(client.get(f"{address}.json?download").data)["lines"][0] == line
    for kind in ("text", "srt", "vtt", "textgrid"):
        assert "開會" in client.get(f"{address}.{kind}?characters=traditional").text


def test_lists_are_counted_saved_read_and_fed(archive, client):
    broadcast(archive, "a<\x01", "世卫组织在北京开会", date="2024-05-06", programme="新闻")
    terms = "term,aliases\n世界卫生组织,世卫组织\n上海,\n".encode("gb18030")

    def form():
        return {"table": (io.BytesIO(terms), "names.csv"), "encoding": "gb18030"}

    found = client.post("/api/mentions?by=programme", data=form()).json
    assert [term["counts"] for term in found["terms"]] == [{"新闻": 1}, {}]
    assert found["hits"][0]["term"] == "世界卫生组织"
    assert list(client.put("/api/lists?list=卫生/A", data=form()).json["lists"]) == ["卫生/A"]
    assert client.post("/api/lists/read?list=卫生/A&seen=0").status_code == 409
    assert client.post("/api/lists/read?list=卫生/A").json["total"] == 1
    broadcast(archive, "b", "上海今天有雨", date="2024-05-07")
    assert [row["term"] for row in table(client.get("/api/mentions.csv?list=卫生/A&new"))] == [
        "上海"
    ]
    feed = ElementTree.fromstring(client.get("/api/lists/feed.atom?list=卫生/A").data)
    titles = [entry.findtext("{*}title") for entry in feed.findall("{*}entry")]
    assert titles == ["上海 · b", "世界卫生组织 · a<"]
    assert client.delete("/api/lists?list=卫生/A").json == {"lists": {}}
