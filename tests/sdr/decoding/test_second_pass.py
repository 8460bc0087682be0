"""The search, with a decoder that says what it is told to, and networks planted from text."""

import numpy as np
import pytest

from sdr.acoustic.spec import SMALL
from sdr.acoustic.vocabulary import Vocabulary
from sdr.decoding.names import plausible_names
from sdr.decoding.second_pass import search
from sdr.lattice.network import ARC, CROSSING, SET, Network
from sdr.mandarin.hanzi import read_text
from sdr.text.decoded import decoded_text
from sdr.text.mixing import Trust, mix

VOCABULARY = Vocabulary(SMALL)
PACE = 5  # frames a syllable


def heard(text):
    """A first pass that is sure of these sounds, and not of their characters."""
    syllables = read_text(text)
    sets, arcs = np.zeros(len(text), SET), np.ones(len(text), ARC)
    sets["start"] = PACE * np.arange(len(text))
    sets["end"], sets["size"], sets["confidence"] = sets["start"] + PACE, 1, 0.3
    sets["said"] = arcs["syllable"] = syllables
    sets["character"] = list(map(ord, text))
    return Network(sets, arcs, np.zeros(0, CROSSING))


class Reciter:
    """Recites one text after each fresh start, whatever it is given, and then falls silent."""

    vocabulary = VOCABULARY

    def __init__(self, *texts):
        self.texts, self.tokens, self.runs = list(texts), [], 0

    def forget_audio(self, frames):
        self.texts = self.texts[1:] or [""]

    def read(self, tokens, after):
        self.tokens, self.runs = self.tokens[:after] + tokens, self.runs + 1
        last = self.tokens.index(VOCABULARY.number("notimestamps"))
        logits = np.full((len(tokens), len(VOCABULARY.published)), -12.0)
        for row, place in zip(logits, range(after, len(self.tokens)), strict=True):
            written = b"".join(VOCABULARY.texts[t] for t in self.tokens[last + 1 : place + 1])
            following = VOCABULARY.encode(self.texts[0].encode()[len(written) :], 1)
            row[following or VOCABULARY.number("endoftext")] = 0
        return logits


def transcript(sounds, decoder):
    network = heard(sounds)
    steps = search(decoder, network, np.arange(PACE * len(sounds)))
    return mix(network, decoded_text(steps, network), Trust(0.5, 0.3))[1]


def written(sounds, *recited):
    return "".join(token.written for token in transcript(sounds, Reciter(*recited)))


def test_the_decoder_spells_and_punctuates_what_was_heard():
    assert written("明进党的蚂已很多", "民進黨的蚂蚁,很多。") == "民进党的蚂蚁，很多。"


def test_digits_and_latin_words_take_the_times_of_their_sounds():
    tokens = transcript("涨了百分之十五的爱疯手机", Reciter("涨了15%的iPhone手机"))
    times = {token.text: (token.start_frame, token.end_frame) for token in tokens}
    assert times["15%"] == (2 * PACE, 7 * PACE)
    assert times["iPhone"] == (8 * PACE, 10 * PACE)


@pytest.mark.parametrize(
    "recited",
    [
        ["今天北京" + "北京" * 60, "下了一场很大的雨"],  # it repeats itself
        ["今天北京", "下了一场很大的雨"],  # it stops early
        ["今天北京下了一场很大的雨请不吝点赞订阅转发"],  # it goes on into the silence
        ["字幕由志愿者提供" * 3],  # it makes everything up
        [""],
    ],
)
def test_the_decoder_can_neither_repeat_nor_skip_nor_invent(recited):
    assert written("今天北京下了一场很大的雨", *recited) == "今天北京下了一场很大的雨"


def test_a_right_draft_takes_few_runs_of_the_decoder():
    text = "今天北京下了一场很大的雨我们都没有出门"
    transcript(text, decoder := Reciter(text))
    assert decoder.runs <= 3


def test_only_names_that_may_have_been_said_are_passed_on():
    assert plausible_names(["王小明", "郗琲琭", "BBC"], heard("主持人西备路播报")) == ["郗琲琭"]
