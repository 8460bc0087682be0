import json
from dataclasses import replace

import pysubs2
import pytest
from praatio import textgrid

from sdr import SdrError
from sdr.lattice.network import Network, Source
from sdr.mandarin.syllables import unspell
from sdr.text.formats import FORMATS, render
from sdr.text.readers import read_script
from sdr.text.tokens import Token
from sdr.text.transcription import Track, Transcription
from tests.sdr.text.planting import heard_track

SPOKEN = [
    Token(25, 30, "你", unspell("ni3"), 0.9),
    Token(30, 38, "好", unspell("hao3"), 1),
    Token(93125, 93126, "啊", unspell("a1"), 0.5),
]
MARKUP = '<b>&amp;"{\\an8}-->'


def transcription(*tracks):
    return Transcription([Track(Network.join([]), tokens, 1, 1) for tokens in tracks], 4000)


def test_each_format_has_its_usual_form():
    heard = transcription(SPOKEN)
    assert render(heard, "text") == "你好\n啊\n"
    assert render(heard, "pinyin") == "ni3 hao3\na1\n"
    assert render(heard, "srt").endswith("你好\n\n2\n01:02:05,000 --> 01:02:05,040\n啊\n\n")
    assert render(heard, "vtt").startswith("WEBVTT\n\n1\n00:00:01.000 --> 00:00:01.520\n你好\n")
    assert render(heard, "ctm", "a b").startswith("a_b 1 1.00 0.20 你 0.900\n")
    assert json.loads(render(heard, "json"))["lines"][0]["tokens"][1]["pinyin"] == "hao3"
    with pytest.raises(SdrError, match="textgrid"):
        render(heard, "docx")


@pytest.mark.parametrize("name", FORMATS)
def test_silence_can_be_written_in_every_format(name):
    assert "你" not in render(transcription([]), name, "quiet")


@pytest.mark.parametrize("name", ["text", "srt", "vtt", "json"])
def test_speakers_are_shown_and_read_back(name):
    named = [t._replace(speaker=s) for t, s in zip(SPOKEN, ["王芳", "李明", "李明"], strict=True)]
    script = read_script(render(transcription(named), name).encode(), "a" + FORMATS[name].suffix)
    assert [p.text for p in script.paragraphs] == ["你", "好", "啊"]
    assert [p.speaker for p in script.paragraphs[:2]] == ["王芳", "李明"]


def test_users_text_is_never_markup():
    heard = transcription([SPOKEN[0]._replace(closing=MARKUP, speaker="a>b", source=Source.PERSON)])
    (cue,) = pysubs2.SSAFile.from_string(render(heard, "srt"))
    assert cue.plaintext == 'a＞b：你＜b＞&amp;"｛＼an8｝--＞'
    assert render(heard, "vtt").endswith('<v a&gt;b>你&lt;b&gt;&amp;amp;"{\\an8}--&gt;\n\n')
    assert render(heard, "ctm", ";;a").startswith("_;a 1 ")


def test_praat_gets_tiers_with_no_overlaps_for_each_track(tmp_path):
    crowded = [
        SPOKEN[0]._replace(end_frame=34, speaker="王芳"),
        SPOKEN[1]._replace(end_frame=31, speaker="王芳"),
        SPOKEN[1]._replace(closing=MARKUP, speaker="王芳"),
    ]
    (tmp_path / "a").write_text(render(transcription(crowded, SPOKEN), "textgrid"), "utf-8")
    grid = textgrid.openTextgrid(tmp_path / "a", False, reportingMode="error")
    assert [tuple(each) for each in grid.getTier("token 1").entries] == [
        (1.0, 1.2, "你"),
        (1.2, 1.201, "好"),
        (1.201, 1.52, "好"),
    ]
    assert grid.getTier("line 1").entries[0].label == f"你好好{MARKUP}"
    assert grid.getTier("speaker 1").entries[0].label == "王芳"
    assert [each.label for each in grid.getTier("pinyin 2").entries] == ["ni3", "hao3", "a1"]
    assert grid.maxTimestamp == 4000


def test_characters_are_converted_as_words():
    simplified = Transcription([heard_track("发现头发")], 1)
    assert render(simplified, characters="traditional") == "發現頭髮\n"
    track = simplified.tracks[0]
    tokens = [t._replace(text=c) for t, c in zip(track.tokens, "發現頭髮", strict=True)]
    traditional = Transcription([replace(track, tokens=tokens)], 1)
    assert render(traditional) == "發現頭髮\n"
    assert render(traditional, characters="simplified") == "发现头发\n"
