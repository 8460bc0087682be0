import json

import av
import numpy as np
import pytest

from corpora import demo
from indexer import Archive
from indexer.evaluation import trec
from sdr.audio.stream import mono_frame, read_audio
from sdr.common.tables import read_file
from tests.support import found, run


def test_awkward_files_give_the_same_hits_and_the_rest_are_named(data, tmp_path):
    done = run(
        "index", data / "awkward", data / "archive/clean/d150.opus", "--archive", tmp_path, "--json"
    )
    report, archive = json.loads(done.stdout), Archive(tmp_path)
    assert (done.returncode, list(report["damaged"])) == (1, ["speech/damaged-in-the-middle"])
    assert sorted(report["failed"].values()) == [
        "it has no audio track",
        "it is not audio or video, or its header is destroyed",
        "the file is empty",
    ]
    assert archive.status()["no_speech"] == ["other/silence"]
    for query in ("tong xue", "kai fa jian she", "li shi shang"):
        best = archive.search(query, 9).hits
        assert sum(hit.likely for hit in best) == 9
        hits = {hit.recording: (hit.start, hit.end) for hit in best}
        assert len(hits) == 9
        assert all(times == pytest.approx(hits["d150"], abs=0.3) for times in hits.values())


@pytest.mark.parametrize(("condition", "floor"), [("clean", 0.97), ("radio", 0.85)])
def test_retrieval_on_a_sample_of_the_test_archive(data, tmp_path, condition, floor):
    archive = Archive(tmp_path)
    names = set(archive.add(sorted((data / "archive" / condition).iterdir())[::20]).indexed)
    qrels = trec.read_qrels(read_file(data / "archive/qrels.txt"), "")
    qrels = {
        key: dict.fromkeys(names & judged.keys(), 1)
        for key, judged in qrels.items()
        if names & judged.keys()
    }
    assert (
        archive.evaluate(trec.read_queries(read_file(data / "archive/queries.tsv"), ""), qrels).map
        > floor
    )


def test_a_phrase_in_the_tenth_hour_is_found_at_its_time(demo_folder, tmp_path):
    name, offset = "morning_20240506_0700", 9 * 3600 + 600
    with av.open(str(tmp_path / "long.flac"), "w") as container:
        stream = container.add_stream("flac", 11025, layout="mono")
        blocks = [np.zeros(16000 * 600, "f4")] * (offset // 600) + [
            read_audio(demo.AUDIO / f"{name}.opus")
        ]
        for block in blocks:
            container.mux(stream.encode(mono_frame(block)))
        container.mux(stream.encode())
    archive = Archive(tmp_path / "archive")
    archive.add(tmp_path / "long.flac")
    expected = Archive(demo_folder).search("东南沿海")[0].start + offset
    assert archive.search("东南沿海")[0].start == pytest.approx(expected, abs=0.1)


def test_text_copied_from_our_transcript_finds_its_place(demo_folder):
    from sdr.text.lines import lines
    from sdr.text.tokens import tokens

    archive = Archive(demo_folder)
    for recording in archive.recordings():
        line = max(
            lines(tokens(archive.network(recording.name).sets)), key=lambda line: len(line.text)
        )
        hits = [hit for hit in archive.search(line.text, 2) if hit.recording == recording.name]
        assert (hits[0].start, hits[0].end) == pytest.approx((line.start, line.end), abs=0.3)
    assert found(archive, "莎士比亚") == []
