import numpy as np
import pytest

from sdr.lattice.network import Source
from sdr.mandarin.hanzi import read_text
from sdr.text.lines import lines, written
from sdr.text.overlay import overlay
from sdr.text.readers import read_script
from tests.sdr.text.planting import PACE, PAUSE, heard_track

METRO = "地铁五号线今天正式开通。"
RIDE = "市民可以免费试乘三天。"
RAIN = "明天南部山区将有大雨。"
FOREIGN = "股票价格连续两周下跌。"


def laid(heard, text, name="a.txt"):
    result = overlay([heard_track(heard)], read_script(text.encode(), name))
    return result, result.tracks[0]


def posterior(track, word):
    """Of the word's syllables in sets that follow each other, at its best place."""
    table, syllables = track.network.dense(), read_text(word)
    places = range(len(table) - len(syllables) + 1)
    return max(table[n + np.arange(len(syllables)), syllables].prod() for n in places)


def test_a_script_mends_what_was_misheard_and_every_character_gets_its_time():
    result, track = laid("地铁五好先今天正式开东。" + RIDE, f"地鐵5號線，今天正式開通。\n“{RIDE}”")
    assert written(track.tokens) == f"地鐵5號線，今天正式開通。“{RIDE}”"
    assert {token.source for token in track.tokens} == {Source.SCRIPT}
    assert [token.start_frame for token in track.tokens[9:12]] == [54, 60, 11 * PACE + PAUSE]
    assert posterior(track, "五号线") > 0.9 and posterior(track, "开通") > 0.9
    assert (result.matched, result.covered) == (1, 1)


def test_what_was_not_said_stays_out_and_what_was_not_written_stays_in():
    result, track = laid(METRO + RIDE + RAIN, f"晚间新闻 第三稿\n{METRO}{FOREIGN}{RAIN}\n（完）")
    assert [(line.text, line.source) for line in lines(track.tokens)] == [
        (METRO, "script"),
        (RIDE[:-1], "machine"),
        (RAIN, "script"),
    ]
    assert posterior(track, "股票") == 0 and posterior(track, "免费") == 1
    assert result.matched == pytest.approx(21 / 38) and result.covered == pytest.approx(21 / 31)


@pytest.mark.parametrize(
    ("heard", "edited", "unsaid", "said"),
    [
        ("市民可以免费试乘三天", "市民可以半价试乘三天", "半价", "免费"),
        ("市民可以试乘三天", "市民可以免费试乘三天", "免费", "试乘"),
        ("市民可以免费试乘三天", "市民可以试乘三天", "以试", "免费"),
    ],
)
def test_a_word_that_an_editor_changed_is_found_as_it_was_said(heard, edited, unsaid, said):
    _, track = laid(f"{METRO}{heard}。{RAIN}", f"{METRO}{edited}。{RAIN}")
    assert written(track.tokens) == f"{METRO}{heard}。{RAIN}"
    assert posterior(track, unsaid) == 0 and posterior(track, said) > 0.9


def test_another_recordings_text_changes_nothing():
    result, track = laid(METRO + RIDE + RAIN, FOREIGN + "专家建议今天不要买入。")
    assert (result.matched, result.covered) == (0, 0)
    assert track.tokens == heard_track(METRO + RIDE + RAIN).tokens


def test_a_stock_phrase_does_not_make_a_text_this_recordings():
    result, _ = laid(f"谢谢大家收听。{METRO}", f"谢谢大家收听。{FOREIGN}")
    assert (result.matched, result.covered) == (0, 0)


def test_the_machines_own_subtitles_do_not_make_its_doubts_certain():
    unsure = heard_track("地铁五好先今天正式开东。" + RIDE, sure=0.5)
    for text, source in (("地铁五好先今天正式开东。", "machine"), (METRO, "script")):
        (track,) = overlay([unsure], read_script(f"{text}{RIDE}".encode(), "a.txt")).tracks
        assert {(t.source.label, t.confidence == 1) for t in track.tokens} == {
            (source, source == "script")
        }


def test_speakers_go_on_until_another_is_named_and_directions_are_left_out():
    text = f"主持人：{METRO}\n市民可以（笑）免费试乘三天（掌声）。\n注意：{RAIN}\n王芳：\n{FOREIGN}"
    _, track = laid(f"{METRO}{RIDE}注意{RAIN}{FOREIGN}", text)
    assert [(line.speaker, line.text) for line in lines(track.tokens)] == [
        ("主持人", METRO),
        ("主持人", RIDE),
        ("主持人", f"注意：{RAIN}"),
        ("王芳", FOREIGN),
    ]


def test_brackets_that_were_read_aloud_and_latin_words_stay_but_a_translation_does_not():
    text = "新款iPhone（苹果手机）今天上市。\nThe new phone is out today.\n" + RAIN
    _, track = laid("新款爱疯苹果手机今天上市。" + RAIN, text)
    assert written(track.tokens) == "新款iPhone（苹果手机）今天上市。" + RAIN


def test_items_may_be_read_in_another_order_or_twice():
    result, track = laid(RAIN + METRO + RIDE + RAIN, "\n".join([METRO, RIDE, RAIN]))
    assert written(track.tokens) == RAIN + METRO + RIDE + RAIN
    assert result.matched == 1


def test_each_track_takes_its_own_part_of_a_script():
    tracks = [heard_track(METRO + RAIN), heard_track("。。。" + RIDE), heard_track("")]
    result = overlay(tracks, read_script(f"甲：{METRO}\n乙：{RIDE}\n甲：{RAIN}".encode(), "a.txt"))
    assert [written(track.tokens) for track in result.tracks] == [METRO + RAIN, RIDE, ""]
    assert result.tracks[1].tokens[0].speaker == "乙" and result.matched == 1


def test_another_recognizer_leaves_room_for_what_ours_heard():
    _, track = laid("地铁五号线今天正式开东", f'{{"text": "{METRO}"}}', "a.json")
    assert written(track.tokens) == METRO and track.tokens[-1].source.label == "machine"
    assert 0.3 < posterior(track, "通") < 0.7 and 0.3 < posterior(track, "东") < 0.7
    assert track.tokens[-1].confidence < 0.7 < track.tokens[0].confidence


def test_a_long_script_is_followed_through_cuts_additions_and_errors():
    random, characters = np.random.default_rng(0), sorted(set(METRO + RIDE + RAIN + FOREIGN))[1:]
    sentences = ["".join(random.choice(characters, 14)) + "。" for _ in range(500)]
    spoken, script = sentences[:400], sentences[200:350] + sentences[400:] + sentences[:150]
    heard = "".join(c if c == "。" or random.random() > 0.1 else "啊" for c in "".join(spoken))
    result, track = laid(heard, "".join(script))
    found = {line.text: line.tokens[0].start_frame for line in lines(track.tokens)}
    right = [found.get(s) == n * (14 * PACE + PAUSE) for n, s in enumerate(spoken) if s in script]
    assert np.mean(right) > 0.8 and not found.keys() & set(sentences[400:])
    assert result.matched == pytest.approx(0.75, abs=0.03)


def test_a_script_that_repeats_itself_is_used_to_its_end():
    result, track = laid((METRO + RIDE) * 100, (METRO + RIDE) * 100)
    assert written(track.tokens) == (METRO + RIDE) * 100 and result.matched == 1
