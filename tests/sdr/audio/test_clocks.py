"""Files whose timestamps, headers or links are not what their samples are."""

import numpy as np
import pytest

from sdr.audio.containers import stated_duration
from sdr.audio.stream import Audio, read_audio, read_stretch
from sdr.audio.timeline import SeekPoint
from tests.support import hiss, write_media

RATE = 16000


def decoded(path):
    audio = Audio(path)
    return audio, np.concatenate(list(audio))


def assert_plays_in_place(audio, whole, start, points=None):
    points = points or audio.timelines[0].seek_points
    assert any(start - 21 < point.time < start - 0.5 for point in points)
    stretch = read_stretch(audio.path, start, start + 1, seek_points=points)
    assert np.corrcoef(stretch, whole[start * RATE : (start + 1) * RATE])[0, 1] > 0.9


@pytest.fixture(scope="module")
def flv(tmp_path_factory):
    return write_media(tmp_path_factory.mktemp("flv") / "a.flv", [hiss(25)], "aac").read_bytes()


def restamped(content, path, change):
    content, at = bytearray(content), 13
    while at + 11 <= len(content):
        milliseconds = change(int.from_bytes(content[at + 4 : at + 7]))
        content[at + 4 : at + 7] = milliseconds.to_bytes(3)
        at += 15 + int.from_bytes(content[at + 1 : at + 4])
    path.write_bytes(content)
    return path


BROKEN_CLOCKS = {
    "stands still": lambda t: 0,
    "stops for a while": lambda t: min(t, 5000) if t < 9000 else t,
    "counts seconds": lambda t: t // 1000 * 1000,
    "runs slow": lambda t: t // 2,
    "runs fast": lambda t: t * 2,
    "restarts": lambda t: t % 7000,
    "has one wild stamp": lambda t: 9_000_000 if 8000 <= t < 8064 else t,
    "slips back and returns": lambda t: t - 6000 if 8000 <= t < 14000 else t,
}


@pytest.mark.parametrize("fault", BROKEN_CLOCKS)
def test_samples_are_trusted_over_a_clock_that(tmp_path, flv, fault):
    sound = read_audio(restamped(flv, tmp_path / "sound.flv", int))
    audio, whole = decoded(restamped(flv, tmp_path / "a.flv", BROKEN_CLOCKS[fault]))
    assert np.array_equal(whole[: 24 * RATE], sound[: 24 * RATE])
    assert abs(len(whole) - len(sound)) < RATE / 2
    assert_plays_in_place(audio, whole, 22)


def test_a_true_gap_is_filled_and_reported(tmp_path, flv):
    audio, whole = decoded(restamped(flv, tmp_path / "a.flv", lambda t: t + 5000 * (t > 10_000)))
    assert len(whole) / RATE == pytest.approx(30, abs=0.2)
    assert audio.damage == [pytest.approx(10, abs=0.1)]
    assert not whole[11 * RATE : 14 * RATE].any()
    assert_plays_in_place(audio, whole, 27)


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    folder, sound = tmp_path_factory.mktemp("links"), hiss(66).reshape(3, -1)
    quick = {"compression_level": "0"}
    paths = [
        write_media(folder / "a.ogg", [sound[0]], "libopus", **quick),
        write_media(folder / "b.ogg", [sound[1]], "libopus", **quick),
        write_media(folder / "c.ogg", [sound[[2, 2]]], "flac", 22050, "stereo"),
    ]
    return [path.read_bytes() for path in paths]


def test_a_chained_ogg_is_read_whole_and_plays_in_place(tmp_path, links):
    (tmp_path / "a.ogg").write_bytes(b"".join(links))
    audio, whole = decoded(tmp_path / "a.ogg")
    assert (len(whole), audio.damage, audio.omissions) == (66 * RATE, [], [])
    assert np.corrcoef(whole[50 * RATE :], hiss(66)[50 * RATE :])[0, 1] > 0.99
    assert stated_duration(audio.path) > 44
    for start in (23, 42, 63):
        assert_plays_in_place(audio, whole, start)


def test_a_destroyed_link_is_named_and_the_next_is_read(tmp_path, links):
    ruined = links[1][:28] + bytes(len(links[1]) - 28) + b"OggS\0\0"
    (tmp_path / "a.ogg").write_bytes(links[0] + ruined + links[2])
    audio, whole = decoded(tmp_path / "a.ogg")
    assert len(whole) == 44 * RATE
    assert "a part at 0:22 is left out" in audio.omissions[0]


def test_adpcm_whose_header_states_a_wrong_byte_rate_plays_in_place(tmp_path):
    path = write_media(tmp_path / "a.wav", [hiss(50)], "adpcm_ima_wav")
    content = bytearray(path.read_bytes())
    content[28:32] = (16000).to_bytes(4, "little")  # as FFmpeg 5.1 writes it
    path.write_bytes(content)
    assert_plays_in_place(*decoded(path), 21)


def test_a_seek_point_at_no_packet_costs_only_time(tmp_path, links):
    (tmp_path / "a.ogg").write_bytes(links[0])
    assert_plays_in_place(*decoded(tmp_path / "a.ogg"), 15, [SeekPoint(10, 12345, 3)])


@pytest.mark.parametrize("later", [{"muxer": {"mpegts_start_pid": "300"}}, {"codec": "aac"}])
def test_a_broadcast_goes_on_under_another_identifier_or_codec(tmp_path, later):
    first, second = hiss(24).reshape(2, -1)
    parts = [
        write_media(tmp_path / "a.ts", [first], "mp2"),
        write_media(tmp_path / "b.ts", [second], **{"codec": "mp2"} | later),
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    audio, whole = decoded(tmp_path / "joined.ts")
    assert (len(whole) / RATE, audio.omissions) == (pytest.approx(24, abs=0.3), [])
    assert_plays_in_place(audio, whole, 22)
    assert {block.stream for block in audio.blocks()} == {0}


@pytest.mark.parametrize(
    ("ending", "codec"),
    [("wav", "pcm_s16le"), ("flac", "flac"), ("mkv", "flac"), ("mp3", "libmp3lame")],
)
def test_a_file_cut_short_says_so(tmp_path, ending, codec):
    path = write_media(tmp_path / f"a.{ending}", [hiss(11)[: RATE * 21 // 2]], codec)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 53 // 100])
    audio, _ = decoded(path)
    assert audio.omissions == ["only 0:05 of the 0:10 that its header states can be decoded"]
    assert 5 < audio.damage[-1] < 6


@pytest.mark.parametrize(("ending", "codec"), [("ts", "mp2"), ("mpg", "mp2"), ("ogg", "flac")])
def test_a_long_hole_takes_its_time_and_is_reported(tmp_path, ending, codec):
    path = write_media(tmp_path / f"a.{ending}", [hiss(40)], codec)
    content = bytearray(path.read_bytes())
    third = len(content) // 3
    content[third : 2 * third] = bytes(third)
    path.write_bytes(content)
    audio, whole = decoded(path)
    assert len(whole) / RATE == pytest.approx(40, abs=0.3)
    assert 11 < audio.damage[0] < 14


def test_a_broadcast_clock_that_jumps_far_takes_no_time(tmp_path):
    parts = [
        write_media(tmp_path / f"{at}.ts", [hiss(5)], "mp2", muxer={"output_ts_offset": at})
        for at in ("0", "900")
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    assert len(read_audio(tmp_path / "joined.ts")) / RATE == pytest.approx(10, abs=0.3)


@pytest.mark.parametrize("counts", [(1, 2), (1, 2, 1)])
def test_a_track_that_a_broadcast_gains_is_read_in_place_or_reported(tmp_path, counts):
    with (tmp_path / "joined.ts").open("wb") as joined:
        for number, count in enumerate(counts):
            muxer = {"output_ts_offset": str(1 + 36 * number)}
            part = write_media(tmp_path / "a.ts", [hiss(36)] * count, "mp2", muxer=muxer)
            joined.write(part.read_bytes())
    audio = Audio(tmp_path / "joined.ts")
    starts = [b.start / RATE for b in audio.blocks() if b.stream == 1 and b.samples.any()]
    if len(counts) == 2:  # FFmpeg looks at the end of a file too
        assert (starts[0], audio.omissions) == (pytest.approx(36, abs=0.2), [])
    else:
        assert audio.omissions == ["an audio track that begins after the others is left out"]


def test_sound_past_the_end_of_what_ffmpeg_reads_is_reported(tmp_path):
    path = write_media(tmp_path / "a.m4a", [hiss(5)], "aac")
    path.write_bytes(path.read_bytes() * 2)
    assert "of the file, after 0:05, cannot be decoded" in decoded(path)[0].omissions[0]


def test_a_long_tag_after_the_sound_is_no_omission(tmp_path):
    path = write_media(tmp_path / "a.wav", [hiss(1)])
    picture = np.random.default_rng(0).bytes(200_000)
    content = path.read_bytes()[8:] + b"junk" + len(picture).to_bytes(4, "little") + picture
    path.write_bytes(b"RIFF" + len(content).to_bytes(4, "little") + content)
    assert decoded(path)[0].omissions == []


def test_a_track_in_an_unknown_codec_is_named_and_the_other_is_read(tmp_path):
    path = write_media(tmp_path / "a.mkv", [hiss(1), hiss(1)], "flac")
    path.write_bytes(path.read_bytes().replace(b"A_FLAC", b"A_NONE", 1))
    audio = Audio(path)
    assert {block.stream for block in audio.blocks()} == {1}
    assert audio.omissions == [
        "in audio track 1, its audio is in a format that FFmpeg cannot decode"
    ]
