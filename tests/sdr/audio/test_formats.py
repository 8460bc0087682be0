import io
import os

import numpy as np
import pysilk
import pytest

from sdr.audio.containers import read_tags
from sdr.audio.formats import Kind, kind_of
from sdr.audio.stream import Audio, read_audio
from sdr.audio.tags import tag_text
from sdr.common.errors import MediaError
from tests.support import hiss, write_media

RATE = 16000
PLAYLISTS = {
    "a.mp3": "ffconcat version 1.0\nfile pipe.wav\n",
    "a.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npipe.wav\n#EXT-X-ENDLIST\n",
    "live.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:900\n#EXTINF:900,\npipe.wav\n",
}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("name", PLAYLISTS)
def test_what_a_playlist_names_is_never_opened(tmp_path, monkeypatch, name):
    monkeypatch.setattr("sdr.audio.isolation.PATIENCE", 5)
    os.mkfifo(tmp_path / "pipe.wav")  # opening it would block
    (tmp_path / name).write_text(PLAYLISTS[name])
    with pytest.raises(MediaError, match="playlist"):
        read_audio(tmp_path / name)


def test_files_that_may_be_recordings_are_told_from_others(tmp_path):
    files = {
        "note.SILK": (b"", Kind.RECORDING),
        "call.vox": (b"", Kind.RECORDING),
        "REC0001": (write_media(tmp_path / "a.wav", [hiss(1)]).read_bytes(), Kind.UNKNOWN),
        "silence.dat": (b"\xd5" * 900 + bytes(range(256)), Kind.UNKNOWN),
        "cover.jpg": (bytes(range(256)), Kind.OTHER),
        "README": ("说明\r\n".encode("gbk"), Kind.OTHER),
        "notes.old": ("说明".encode("utf-16"), Kind.OTHER),
    }
    for name, (content, kind) in files.items():
        (tmp_path / name).write_bytes(content)
        assert kind_of(tmp_path / name) == kind, name


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.vox", b"\x08\x80" * 4000, "no header"),
        ("a.dvf", b"MS_VOICE" + bytes(4000), "recorder's own format"),
        ("a.ncm", b"CTENFDAM" + bytes(4000), "encrypted"),
        ("a.m4a", b"\0\0\0\x10ftypM4A \0\0\0\0\0\0\0\0mdat" + bytes(4000), "index is missing"),
        ("a.slk", b"\x02#!SILK_V3\x28\0" + bytes(40) + b"\xee\xee" * 40, "SILK"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_decoded_is_named_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=cause):
        read_audio(tmp_path / name)


def hum(seconds):
    time = np.arange(seconds * RATE) / RATE
    return sum(np.sin(2 * np.pi * 200 * n * time) for n in (1, 2, 3)).astype("f4") / 10


def pitch(samples):
    return np.fft.rfftfreq(len(samples), 1 / RATE)[np.abs(np.fft.rfft(samples))[:250].argmax()]


@pytest.mark.parametrize(("opening", "closing"), [(b"\x02", b""), (b"", b"\xff\xff")])
def test_silk_voice_notes_are_decoded_with_their_pauses(tmp_path, opening, closing):
    coded = io.BytesIO()
    pysilk.encode(io.BytesIO((hum(1) * 32767).astype("<i2").tobytes()), coded, RATE, 24000)
    packets = coded.getvalue().partition(b"#!SILK_V3")[2]
    content = opening + b"#!SILK_V3" + packets + b"\0\0" * 50 + packets + closing
    (tmp_path / "a.amr").write_bytes(content)  # as QQ names them
    samples = read_audio(tmp_path / "a.amr")
    assert (len(samples), pitch(samples[-RATE:])) == (3 * RATE, 200)


@pytest.mark.parametrize(("ending", "codec"), [("ul", "pcm_mulaw"), ("alaw", "pcm_alaw")])
def test_telephone_files_with_no_header_are_at_8_khz(tmp_path, ending, codec):
    wav = write_media(tmp_path / "a.wav", [hum(1)], codec, 8000).read_bytes()
    (tmp_path / f"a.{ending}").write_bytes(wav[-8000:])
    samples = read_audio(tmp_path / f"a.{ending}")
    assert (len(samples), pitch(samples)) == (RATE, 200)


@pytest.mark.parametrize(
    ("magic", "speech", "noise"),
    [
        (b"#!AMR\n", b"\x3c" + bytes(31), b"\x44" + bytes(5)),
        (b"#!AMR-WB\n", b"\x04" + bytes(17), b"\x4c" + bytes(5)),
    ],
    ids=["narrow", "wide"],
)
def test_amr_frames_of_silence_take_their_time_and_are_no_damage(tmp_path, magic, speech, noise):
    (tmp_path / "a.amr").write_bytes(magic + (speech * 20 + noise + b"\x7c" * 29) * 3)
    audio = Audio(tmp_path / "a.amr")
    assert (len(np.concatenate(list(audio))), audio.damage) == (3 * RATE, [])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("晚间新闻", "gbk"), ("新聞", "big5"), ("CCTV新闻 第1期", "gbk"), ("Part 1 上", "gbk")],
)
def test_a_tag_labelled_latin_1_is_decoded_as_named_or_left_out(tmp_path, text, encoding):
    tags = {"title": text.encode(encoding).decode("latin-1"), "album": "早间"}
    path = write_media(tmp_path / "a.mp3", [hiss(1)], "libmp3lame", tags=tags)
    assert "title" not in read_tags(path)
    assert read_tags(path, encoding).items() >= {"title": text, "album": "早间"}.items()


@pytest.mark.parametrize("text", ["Café", "Coração à noite", "© 2024 Müller", "1° ÉTAGE", "Größe"])
def test_true_latin_1_stays(text):
    assert tag_text(text, "gbk") == tag_text(text, "utf-8") == text


def test_a_transport_streams_service_name_is_read(tmp_path):
    path = write_media(tmp_path / "a.ts", [hiss(1)], "mp2", tags={"service_name": "中国之声"})
    assert read_tags(path)["service_name"] == "中国之声"
    unlabelled = "中央电台".encode("gbk") + b" 1 FM"
    path.write_bytes(path.read_bytes().replace(b"\x15" + "中国之声".encode(), unlabelled))
    assert "service_name" not in read_tags(path)
    assert read_tags(path, "gbk")["service_name"] == "中央电台 1 FM"
    assert "service_name" not in read_tags(write_media(tmp_path / "b.ts", [hiss(1)], "mp2"))
