import json

import pytest

from sdr import SdrError
from sdr.lattice.network import Source
from sdr.text.readers import read_script
from sdr.text.script import LONGEST_SCRIPT, read_paragraphs

SRT = """2
00:00:05,000 --> 00:00:07,000
{\\an8}<font color="red">李明：</font>很方便。

1
00:00:01,000 --> 00:00:03,000
- 王芳：<i>地铁通了</i>
"""
VTT = """WEBVTT
Kind: captions

NOTE 这一段没有播出

opening
00:01.000 --> 00:03.000 align:start
<v.loud 王芳>地<00:00:01.500><c>铁</c><00:00:02.000><ruby>通<rt>tōng</rt></ruby>了</v>

NOTE 这一段也没有

第二条
00:05.000 --> 00:07.000
地铁通了
<v 李明>很方便&#12290;
"""
ASS = """[Script Info]
ScriptType: v4.00+

[V4+ Styles]

[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,校对过了
Dialogue: 0,0:00:01.00,0:00:03.00,Default,王芳,0,0,0,,{\\b1}地铁通了
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\\p1}m 0 0 l 100 0{\\p0}
Dialogue: 0,0:00:05.00,0:00:07.00,Default,李明,0,0,0,,很方便。
"""


def said(text, name):
    return [(p.speaker, p.text) for p in read_script(text.encode(), name).paragraphs]


@pytest.mark.parametrize(
    ("text", "name"),
    [(SRT, "a.srt"), (VTT, "a.zh.vtt"), (ASS, "A.ASS"), (VTT, "misnamed.srt")],
    ids=["srt", "vtt", "ass", "misnamed"],
)
def test_subtitles_give_their_words_and_speakers_and_nothing_else(text, name):
    assert said(text, name) == [("王芳", "地铁通了"), ("李明", "很方便。")]


def test_a_cue_is_not_given_to_a_speaker_who_may_have_stopped():
    assert said(f"{VTT}\n00:08.000 --> 00:09.000\n再见", "a.vtt")[-1] == ("", "再见")
    cue = f"{SRT}\n3\n00:00:08,000 --> 00:00:09,000\n"
    assert said(f"{cue}- 再见", "a.srt")[-1] == ("", "再见")
    assert said(f"{cue}再见", "a.srt")[-1] == (None, "再见")


@pytest.mark.parametrize(
    "value",
    [
        {"text": "地铁通了很方便", "segments": [{"text": " 地铁通了"}, {"text": "很方便"}]},
        {"transcription": [{"offsets": {}, "text": "地铁通了"}, {"text": "很方便"}]},
        [{"key": "a", "text": "地 铁 通 了 很 方 便", "timestamp": [[0, 200]]}],
        [{"key": "a", "text": "<|zh|><|NEUTRAL|>地铁通了很方便\ud800"}],
        {"text": "地铁通了很方便"},
    ],
)
def test_recognizers_json_is_a_machines_text(value):
    script = read_script(json.dumps(value).encode(), "a.json")
    assert "".join(p.text for p in script.paragraphs) == "地铁通了很方便"
    assert script.source == Source.RECOGNIZER and script.source.label == "machine"


def test_a_recognizers_speakers_are_kept():
    funasr = [{"text": "", "sentence_info": [{"text": "你好", "spk": 0}, {"text": "好", "spk": 1}]}]
    assert said(json.dumps(funasr), "a.json") == [("Speaker 1", "你好"), ("Speaker 2", "好")]


@pytest.mark.parametrize(
    ("line", "speaker", "text"),
    [
        ("主持人：晚上好", "主持人", "晚上好"),
        ("Anna Li: 晚上好", "Anna Li", "晚上好"),
        ("**王芳**：晚上好", "王芳", "晚上好"),
        ("【王芳】晚上好", "王芳", "晚上好"),
        ("[00:01:02] 王芳（市民）：晚上好", "王芳", "晚上好"),
        ("【同期声】市民 王芳：晚上好", "市民 王芳", "晚上好"),
        ("发言人1  00:12", "发言人1", ""),
        ("【解说】晚上好", "", "晚上好"),
        ("[音乐] 晚上好", None, "晚上好"),
        ("地点：演播室", "", "演播室"),
        ("市长表示：不涨价", None, "市长表示：不涨价"),
        ("晚上8:00开始", None, "晚上8:00开始"),
        ("比分是3:2", None, "比分是3:2"),
        ("主队以3：2获胜", None, "主队以3：2获胜"),
        ("\x1b晚上\u200b好", None, "晚上好"),
    ],
)
def test_names_and_directions_are_told_from_speech(line, speaker, text):
    assert [(p.speaker, p.text) for p in read_paragraphs(line)] == [(speaker, text)]


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("没有时间", "a.srt", "not SRT"),
        ("{", "a.json", "not valid JSON"),
        ("[" * 100_000, "a.json", "not valid JSON"),
        ('{"title": "x"}', "a.json", "not a transcript"),
        (" \n", "a.txt", "no words"),
        ("字", "a.docx", r"\.srt"),
        ("字" * (LONGEST_SCRIPT + 1), "a.txt", "limit"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_cause(text, name, cause):
    with pytest.raises(SdrError, match=f"^{name} .*{cause}"):
        read_script(text.encode(), name)
