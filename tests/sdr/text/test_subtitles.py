from sdr.mandarin.syllables import unspell
from sdr.text.subtitles import render
from sdr.text.tokens import Token

SPOKEN = [
    Token(25, 30, "你", unspell("ni3"), 0.9),
    Token(30, 38, "好", unspell("hao3"), 1),
    Token(93125, 93126, "啊", unspell("a1"), 0.5),
]


def test_formats():
    assert render(SPOKEN, "text", "") == "你好\n啊\n"
    assert render(SPOKEN, "pinyin", "") == "ni3 hao3\na1\n"
    assert render(SPOKEN, "srt", "").endswith("你好\n\n2\n01:02:05,000 --> 01:02:05,040\n啊\n\n")
    assert render(SPOKEN, "vtt", "").startswith(
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:01.520\n你好\n"
    )
    assert render(SPOKEN, "ctm", "a b").startswith("a_b 1 1.00 0.20 你 0.900\n")
