"""The search, with a decoder that says what it is told to, and networks planted from text."""

from dataclasses import replace

import numpy as np
import pytest

from sdr.acoustic.decoder_state import Prefix
from sdr.acoustic.spec import SMALL
from sdr.acoustic.vocabulary import Vocabulary
from sdr.common.batching import finish
from sdr.decoding.names import plausible_names
from sdr.decoding.second_pass import search
from sdr.lattice.network import ARC, CROSSING, EMPTY, SET, Network
from sdr.mandarin.hanzi import read_text
from sdr.model import WORDS, Model
from sdr.text.decoded import decoded_text
from sdr.text.mixing import Trust, mix
from sdr.text.respelling import respelled

VOCABULARY = Vocabulary(SMALL)
END = VOCABULARY.number("endoftext")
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
        self.texts, self.starts, self.logits, self.runs = texts, [], {}, 0

    def following(self, written, text):
        """The logit of each token that may come next."""
        return dict.fromkeys(VOCABULARY.encode(text.encode()[len(written) :], 1) or [END], 0)

    def read(self, prefixes, frame):
        self.runs += 1
        for tokens, since in prefixes:
            self.starts += [] if since in self.starts else [since]
            text = "".join(self.texts[self.starts.index(since) :][:1])
            first = tokens.index(VOCABULARY.number("notimestamps")) + 1
            for end in range(first, len(tokens) + 1):
                written = b"".join(VOCABULARY.texts[token] for token in tokens[first:end])
                row = self.logits[Prefix(tokens[:end], since)] = np.full(END + 1, -12.0)
                for token, logit in self.following(written, text).items():
                    row[token] = logit
        yield from ()


def decoded(network, decoder):
    frames = np.arange(PACE * len(network))
    steps = finish(search(decoder, network, frames), None)
    return decoded_text(steps, network, network.dense()[:, :EMPTY], np.full(EMPTY, -np.log(EMPTY)))


def transcript(sounds, decoder):
    return mix(heard(sounds), decoded(heard(sounds), decoder), Trust(0.5, 0.3))[1]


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


class Waverer(Reciter):
    """At first it slightly prefers 他, after which nothing that was heard makes sense to it."""

    def following(self, written, text):
        wrong, right, other = (VOCABULARY.encode(each.encode())[0] for each in "他她走")
        if not written:
            return {wrong: 0, right: -1}
        return {other: 0} if written == "他".encode() else super().following(written, text)


def test_what_follows_can_overturn_the_decoders_first_choice():
    tokens = transcript("它很美丽", Waverer("她很美丽"))
    assert "".join(token.text for token in tokens) == "她很美丽"


def test_a_syllable_that_the_head_and_the_decoder_both_doubt_stays_findable():
    network, (said, other, unheard) = heard("我买书"), read_text("买卖海")
    network = Network(network.sets, np.insert(network.arcs, 2, (other, 0.3)), network.crossings)
    network.sets["size"][1], network.arcs["posterior"][1] = 2, 0.7
    _, syllables, posteriors = decoded(network, Reciter("我买书")).alternatives
    shares = dict(zip(syllables.tolist(), posteriors.tolist(), strict=True))
    assert shares[said] > shares[other] > 0.1
    assert unheard not in shares


def mended(sounds, recited, confidence=0.7, names=()):
    text = decoded(heard(sounds), Reciter(recited))
    text = replace(text, confidence=np.full(len(text.pieces), confidence))
    pieces = respelled(text, Model.named().language(WORDS), names).pieces
    return "".join(piece.written for piece in pieces)


@pytest.mark.parametrize(
    ("sounds", "recited", "expected"),
    [
        ("他挑着一根扁担", "他挑着一根扁单。", "他挑着一根扁担。"),
        ("心里沉甸甸的", "心里沉垫垫的", "心里沉甸甸的"),
        ("石头很扁担任", "石头很扁,单任", "石头很扁，担任"),
        ("一共十五个爱疯", "一共15个iPhone", "一共15个iPhone"),
    ],
)
def test_the_word_model_mends_spelling_and_leaves_the_rest(sounds, recited, expected):
    assert mended(sounds, recited) == expected


def test_a_rare_name_keeps_its_spelling_if_the_decoder_is_sure_or_was_given_it():
    said = "她是王晓茗"
    assert mended(said, said, confidence=1) == mended(said, said, names=["王晓茗"]) == said
    assert mended(said, said) != said


def test_only_names_that_may_have_been_said_are_passed_on():
    assert plausible_names(["王小明", "郗琲琭", "BBC"], heard("主持人西备路播报")) == ["郗琲琭"]
