from itertools import accumulate

from sdr.lattice.network import Source
from sdr.mandarin.words import cut_words
from sdr.text.edits import tokens_within
from sdr.text.lines import LONGEST_LINE, lines
from tests.sdr.text.planting import heard_track

LONG = "国务院新闻办公室今天上午举行发布会介绍前三季度国民经济运行情况并回答中外记者提出的问题"


def punctuated(text):
    tokens = []
    heard = iter(heard_track(text.replace("。", "")).tokens)
    for character in text:
        if character.isalpha():
            tokens.append(next(heard)._replace(source=Source.SCRIPT))
        else:
            tokens[-1] = tokens[-1]._replace(closing=tokens[-1].closing + character)
    return tokens


def texts(tokens):
    return [line.text for line in lines(tokens)]


def test_lines_end_with_sentences_and_long_ones_break_at_commas():
    parts = ["下雨了。", "你带伞了吗？", "气象台说明天还有一场大雨，", "请大家出门的时候注意安全。"]
    assert texts(punctuated("".join(parts))) == parts


def test_a_long_stretch_with_no_marks_breaks_between_words():
    found = texts(heard_track(LONG * 3).tokens)
    assert "".join(found) == LONG * 3
    assert all(6 <= len(line) <= LONGEST_LINE for line in found)
    assert set(accumulate(map(len, found))) <= set(accumulate(map(len, cut_words(LONG * 3))))


def test_a_short_pause_ends_a_line_only_where_there_are_no_marks_to_go_by():
    tokens = heard_track("今天天气").tokens
    tokens[2:] = [t._replace(start_frame=t.start_frame + 12, end_frame=40) for t in tokens[2:]]
    assert texts(tokens) == ["今天", "天气"]
    assert texts([token._replace(source=Source.SCRIPT) for token in tokens]) == ["今天天气"]


def test_a_line_has_one_speaker_and_says_who_wrote_it():
    tokens = punctuated("你好你好")
    tokens[2:] = [token._replace(speaker="王芳") for token in tokens[2:]]
    tokens[3] = tokens[3]._replace(source=Source.PERSON)
    assert [(line.speaker, line.source) for line in lines(tokens)] == [
        ("", "script"),
        ("王芳", "person"),
    ]


def test_lines_do_not_overlap_where_a_syllable_was_squeezed_in():
    tokens = punctuated("好的。因为")
    tokens[1] = tokens[1]._replace(start_frame=12, end_frame=13)
    first, second = lines(tokens)
    assert (first.end, second.start) == (13 / 25, 13 / 25)
    assert tokens[tokens_within(tokens, 13, 24)] == second.tokens
