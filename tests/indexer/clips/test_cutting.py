import json
import wave
import zipfile

import av
import numpy as np
import pytest

from sdr import SdrError
from sdr.audio.containers import read_tags
from tests.indexer.support import spoken_track
from tests.support import hiss, run, write_media

BEIJING = "ba1 " * 12 + "bei3 jing1"  # from 2.88 to 3.32 seconds


def frames_of(path):
    with av.open(str(path)) as container:
        stream = container.streams.audio[0]
        samples = np.hstack([frame.to_ndarray() for frame in container.decode(stream)])
        return stream.codec_context.name, stream.rate, samples.reshape(-1, stream.channels)


@pytest.mark.parametrize(
    ("codec", "layout", "channels"), [("pcm_s16le", "stereo", 2), ("pcm_s24le", "5.1", 6)]
)
def test_a_clip_has_the_sources_own_samples(tmp_path, archive, add, codec, layout, channels):
    sound = hiss(10 * channels).reshape(channels, -1) / 2
    path = write_media(tmp_path / "a.wav", [sound], codec, 44100, layout)
    add(path, spoken_track(BEIJING, channels=(1,)))
    name, rate, samples = frames_of(archive.clip("a", 2, 7.5, tmp_path / "clip.wav"))
    assert (name, rate) == (codec, 44100)
    assert np.array_equal(samples, frames_of(path)[2][88200:330750])


def test_tags_say_where_it_came_from(tmp_path, archive, add):
    path = write_media(tmp_path / "晚间.mp3", [hiss(10)], "libmp3lame")
    add(path, spoken_track(BEIJING), programme="新闻", station="中国之声", date="2024-05-01")
    tags = read_tags(archive.clip("晚间", 2.8, 3.4, tmp_path / "clip.wav", margin=1))
    assert (
        tags.items()
        >= {
            "title": "晚间 0:01-0:04",
            "album": "新闻",
            "artist": "中国之声",
            "date": "2024-05-01",
            "comment": "From 晚间 (晚间.mp3), 1.80-4.40 s. Transcript: 字字",
            "time_reference": "28800",
        }.items()
    )


@pytest.fixture
def three(tmp_path, add):
    """Recordings that say 北京, with names that no file may have."""
    for number, name in enumerate(["../a", "b:\tc", "gone"]):
        path = write_media(tmp_path / f"{number}.wav", [hiss(10) / (number + 1)])
        add(path, spoken_track(f"{BEIJING} {'ma1 ' * number}"), name=name)
    path.unlink()


def test_hits_come_as_a_zip_with_markers_and_what_is_gone_is_named(tmp_path, archive, three):
    hits = sorted(archive.search("bei jing"), key=lambda hit: hit.recording)
    left_out = archive.clip_hits(hits, tmp_path / "clips.zip")
    assert list(left_out) == ["03 gone 0.9-5.3.wav"]
    with zipfile.ZipFile(tmp_path / "clips.zip") as bundle:
        assert bundle.namelist() == [
            *("01 _a 0.9-5.3.wav", "02 b__c 0.9-5.3.wav", "markers.txt"),
            *("markers in _a.txt", "markers in b__c.txt", "left-out.txt"),
        ]
        with wave.open(bundle.open("01 _a 0.9-5.3.wav")) as first:
            assert first.getnframes() == round(4.44 * 16000)
        rows = [line.split("\t") for line in bundle.read("markers.txt").decode().splitlines()]
        assert [(float(start), float(end)) for start, end, _ in rows] == [(2, 2.44), (6.44, 6.88)]
        assert rows[1][2].startswith("b: c 0:02 字")
        assert bundle.read("markers in _a.txt").startswith(b"2.880000\t3.320000\t")


def test_no_clip_replaces_a_recording_or_fills_a_used_folder(tmp_path, archive, three):
    before = (tmp_path / "0.wav").read_bytes()
    for output, cause in [("0.wav", "a recording"), (".", "not an empty"), ("x.mp3", r"\.wav")]:
        with pytest.raises(SdrError, match=cause):
            archive.clip("../a", 1, 2, tmp_path / output)
    assert (tmp_path / "0.wav").read_bytes() == before


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [(3, 2, "end after"), (11, 12, "ends at"), (float("nan"), 2, "end after")],
)
def test_impossible_times_are_refused(tmp_path, archive, three, start, end, cause):
    with pytest.raises(SdrError, match=cause):
        archive.clip("../a", start, end, tmp_path / "clip.wav")
    assert not (tmp_path / "clip.wav").exists()


def test_the_command_cuts_a_stretch_chosen_hits_or_all(tmp_path, archive, three):
    def clip(*arguments):
        return run("clip", *arguments, "--archive", archive.folder, cwd=tmp_path)

    assert clip("../a", "0:01.5", "99").returncode == 0
    assert len(frames_of(tmp_path / "_a 1.5-10.0.wav")[2]) == 8.5 * 16000
    assert clip("--query", "bei jing", "--hits", "1", "--output", "one.wav").returncode == 0
    assert "../a" in read_tags(tmp_path / "one.wav")["comment"]
    done = clip("--query", "bei jing", "--json")
    assert (done.returncode, json.loads(done.stdout)["clips"]) == (1, 2)
    assert len(list((tmp_path / "clips").glob("*.wav"))) == 2


def test_the_command_takes_hits_as_search_lists_them_after_a_mark(tmp_path, planted, recipe):
    archive = planted({"sure": "bei3 jing1", "weak": "bei3=0.03|ma1=0.97 jing1=0.3|ba1=0.7"})
    for name in ("sure", "weak"):
        write_media(tmp_path / f"archive-files/{name}.wav", [hiss(1)])
    archive.add(tmp_path / "archive-files", recipe)
    _, weak = archive.search("bei jing")
    assert (weak.recording, weak.likely) == ("weak", False)
    archive.mark("bei jing", [("weak", weak.start, 0)], True)
    done = run("clip", "--query", "bei jing", "--json", "--archive", archive.folder, cwd=tmp_path)
    assert json.loads(done.stdout)["clips"] == archive.search("bei jing").total == 2
