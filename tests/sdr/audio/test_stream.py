import os

import numpy as np
import pytest
from scipy.signal import correlate

from sdr.audio.containers import read_tags
from sdr.audio.packets import resume
from sdr.audio.stream import Audio, read_audio, read_stretch
from tests.support import hiss, write_media

RATE = 16000
FORMATS = {
    "wav": {},
    "flac": {"codec": "flac"},
    "mp3": {"codec": "libmp3lame", "rate": 22050, "abr": "1"},
    "mp2": {"codec": "mp2", "rate": 32000},
    "ts": {"codec": "mp2", "rate": 48000},
    "aac": {"codec": "aac"},
    "m4a": {"codec": "aac"},
    "wma": {"codec": "wmav2", "rate": 44100},
    "opus": {"codec": "libopus"},
    "mkv": {"codec": "libopus"},
}


def lag(first, second):
    """Seconds by which `first` comes later."""
    return (np.abs(correlate(first, second)).argmax() - len(second) + 1) / RATE


@pytest.mark.parametrize("ending", FORMATS)
def test_a_stretch_cut_by_seeking_is_on_the_same_clock(tmp_path, ending):
    original = hiss(50)
    audio = Audio(write_media(tmp_path / f"a.{ending}", [original], **FORMATS[ending]))
    whole = np.concatenate(list(audio))
    assert abs(lag(whole[: 5 * RATE], original[: 5 * RATE])) < 0.1
    points = audio.timelines[0].seek_points
    assert (len(points), audio.damage, audio.omissions) == (2, [], [])
    assert resume(audio.path, 0, points[1]).position / RATE == pytest.approx(40, abs=1)
    stretch = read_stretch(audio.path, 44, 46, seek_points=points)
    assert len(stretch) == 2 * RATE
    assert abs(lag(stretch, whole[44 * RATE : 46 * RATE])) < 0.001


@pytest.mark.parametrize(
    ("layout", "gains"),
    [("stereo", [1, -1]), ("stereo", [0, 1]), ("5.1", [0, 0, 0, 1, 0, 0]), ("7.1", [1, -1] * 4)],
)
def test_no_channel_is_lost_or_cancelled(tmp_path, layout, gains):
    original = hiss(5)
    mixed = read_audio(write_media(tmp_path / "a.wav", [np.outer(gains, original)], layout=layout))
    assert abs(np.corrcoef(mixed, original)[0, 1]) > 0.99


@pytest.mark.parametrize("ending", ["mp3", "mp2", "ts", "opus", "flac", "aac"])
@pytest.mark.parametrize("filler", ["zeros", "noise"])
def test_damage_neither_ends_a_file_nor_shifts_what_follows(tmp_path, ending, filler):
    path = write_media(tmp_path / f"a.{ending}", [hiss(20)], **FORMATS[ending])
    whole, content = read_audio(path), bytearray(path.read_bytes())
    size = len(content) // 20
    content[size * 8 : size * 9] = (
        np.random.default_rng(1).bytes(size) if filler == "noise" else bytes(size)
    )
    path.write_bytes(content)
    audio = Audio(path)
    damaged = np.concatenate(list(audio))
    assert abs(lag(damaged[14 * RATE : 19 * RATE], whole[14 * RATE : 19 * RATE])) < 0.2
    assert 6 < audio.damage[0] < 10


def test_tags_between_joined_mp3_files_take_no_time(tmp_path):
    tags = {"comment": "x" * 40_000}
    part = write_media(tmp_path / "a.mp3", [hiss(5)], tags=tags, **FORMATS["mp3"]).read_bytes()
    (tmp_path / "joined.mp3").write_bytes(part * 2)
    assert len(read_audio(tmp_path / "joined.mp3")) / RATE == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("stated", [0, 0xFFFFFFFF, 32000])
def test_a_wav_whose_recorder_never_finished_its_header_is_read_whole(tmp_path, stated):
    path = write_media(tmp_path / "a.wav", [hiss(3)])
    content = bytearray(path.read_bytes())
    place = content.index(b"data") + 4
    content[place : place + 4] = stated.to_bytes(4, "little")
    content[4:8] = min(stated + place - 4, 0xFFFFFFFF).to_bytes(4, "little")
    path.write_bytes(content)
    assert len(read_audio(path)) == 3 * RATE


def test_names_and_tags_that_are_not_utf8_and_a_wrong_extension(tmp_path):
    path = write_media(tmp_path / "a.wav", [hiss(1)], tags={"title": "ABCD"})
    odd = tmp_path / os.fsdecode("concat:新闻 %d.mp3".encode("gbk"))
    odd.write_bytes(path.read_bytes().replace(b"ABCD", "新闻".encode("gbk")))
    assert len(read_audio(odd)) == RATE
    assert "title" not in read_tags(odd)
    assert read_tags(odd, "gbk")["title"] == "新闻"


def test_other_tools_containers_decode(data):
    sounds = {path.name: read_audio(path) for path in (data / "formats/media").iterdir()}
    assert len(sounds) == 11
    assert all(len(samples) > 1000 for samples in sounds.values())
    big_endian, a_law = (
        sounds["RIFX-16bit-mono.wav"],
        sounds["8bit-alaw-8kHz-noBext-mono-encoded.wav"],
    )
    assert np.corrcoef(big_endian, a_law)[0, 1] > 0.9
