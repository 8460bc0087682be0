from sdr.text.subtitles import render
from sdr.text.transcript import Token

SPOKEN = [
    Token(1.0, 1.2, "你", "ni3", 0.9),
    Token(1.2, 1.5, "好", "hao3", 1),
    Token(3725, 3725.04, "啊", "a1", 0.5),
]


def test_formats():
    assert render(SPOKEN, "text", "") == "你好\n啊\n"
    assert render(SPOKEN, "pinyin", "") == "ni3 hao3\na1\n"
    assert render(SPOKEN, "srt", "").endswith("你好\n\n2\n01:02:05,000 --> 01:02:05,040\n啊\n\n")
    assert render(SPOKEN, "vtt", "").startswith(
        "WEBVTT\n\n1\n00:00:01.000 --> 00:00:01.500\n你好\n"
    )
    assert render(SPOKEN, "ctm", "a b").startswith("a_b 1 1.00 0.20 你 0.900\n")
