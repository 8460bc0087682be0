import numpy as np

from corpora import demo
from sdr import Recognizer
from sdr.audio.stream import read_stretch
from sdr.lattice.network import ARC, CROSSING, SET, Network
from sdr.mandarin.syllables import NUMBERS, spell
from sdr.text.tokens import tokens
from sdr.text.transcription import Track
from sdr.tracks import main_first, without_repeats
from tests.support import write_media

NEWS = "tai2 feng1 jin1 tian1 deng1 lu4"


def track(clarity, *utterances, stream=0):
    """Each utterance is its first frame, its pinyin and its confidence."""
    rows = [
        (start + 5 * place, NUMBERS[name], confidence)
        for start, text, confidence in utterances
        for place, name in enumerate(text.split())
    ]
    sets, arcs = np.zeros(len(rows), SET), np.ones(len(rows), ARC)
    sets["start"], sets["said"], sets["confidence"] = zip(*rows, strict=True)
    sets["end"], sets["size"], arcs["syllable"] = sets["start"] + 5, 1, sets["said"]
    pairs = np.array([(n, n + 1, 0, 1) for n in range(len(rows) - 1)], CROSSING)
    return Track(Network(sets, arcs, pairs), tokens(sets), 9.0, clarity, stream)


def said(tracks):
    for each in tracks:
        assert [t.syllables[0] for t in each.tokens] == each.network.arcs["syllable"].tolist()
    return [spell(each.network.sets["said"]) for each in tracks]


def test_a_garbled_repeat_goes_and_the_tracks_own_speech_stays():
    dirty = track(
        0.6,
        (0, "ni3 hao3", 0.9),
        (102, "tai4 feng1 xin1 tian1 deng1 lu4 a1", 0.6),
        (200, "dui4", 1),
    )
    clean, rest = without_repeats([dirty, track(0.9, (100, NEWS, 0.9))])
    assert said([clean, rest]) == [NEWS, "ni3 hao3 dui4"]
    assert rest.network.crossings[["first", "last"]].tolist() == [(0, 1)]


def test_bleed_in_the_better_track_goes_to_the_one_that_heard_it_well():
    host = track(0.9, (0, "ni3 hao3", 1), (100, NEWS, 0.5))
    assert said(without_repeats([host, track(0.8, (100, NEWS, 0.9))])) == ["ni3 hao3", NEWS]


def test_other_words_at_once_and_the_same_words_later_are_no_repeats():
    other = "wo3 men5 jin1 wan3 chu1 fa1"
    tracks = [track(0.9, (0, NEWS, 0.9)), track(0.8, (0, other, 0.5), (100, NEWS, 0.5))]
    assert said(without_repeats(tracks)) == [NEWS, f"{other} {NEWS}"]


def test_the_main_track_holds_the_most_mandarin_and_scraps_are_dropped():
    tracks = [
        track(0.5, (0, "ni3 hao3", 0.9)),
        track(0.5, (0, "a1 la1 la1", 0.3), stream=1),
        track(0.9, (0, NEWS, 0.9), stream=2),
    ]
    assert [each.stream for each in main_first(tracks)] == [2, 0]


def test_each_side_of_a_call_is_transcribed(tmp_path):
    names = "morning_20240506_0700", "business_20240506_1200"
    sides = np.array([read_stretch(demo.AUDIO / f"{name}.opus", 0, 5) for name in names])
    heard = Recognizer("fast").transcribe(write_media(tmp_path / "a.wav", [sides], layout="stereo"))
    spoken = {each.channels: spell(each.network.sets["said"]) for each in heard.tracks}
    assert set(spoken) == {(0,), (1,)}
    assert ["tai2 feng1" in spoken[side] for side in ((0,), (1,))] == [True, False]
