"""The decoder's state, on whisper-small with features of noise."""

import numpy as np
import pytest

from sdr.acoustic.decoder import Decoder
from sdr.acoustic.decoder_state import DecoderState, Prefix
from sdr.acoustic.spec import SMALL
from sdr.common.batching import finish

TEXT = Prefix((300, 301, 302))


@pytest.fixture(scope="module")
def decoder():
    return Decoder(SMALL)


def noise(frames, seed=0):
    return np.random.default_rng(seed).normal(size=(frames, SMALL.width)).astype(np.float32)


def logits(decoder, features, prefix, *frames):
    """After the prefix, at the last of the frames that it goes to in turn."""
    state = DecoderState(decoder, features)
    for number, frame in enumerate(frames[:-1]):
        finish(state.read([Prefix((number,))], frame), decoder.run)
    finish(state.read([prefix], frames[-1]), decoder.run)
    return state.logits[prefix]


def test_a_windows_logits_do_not_depend_on_the_others_in_its_run(decoder):
    sizes = (3, 40), (1, 700), (9, 251), (5, 1)
    requests = [
        next(DecoderState(decoder, noise(frames, tokens)).read([Prefix((9,) * tokens)], 0))
        for tokens, frames in sizes
    ]
    for request, together in zip(requests, decoder.run(requests), strict=True):
        (alone,) = decoder.run([request])
        assert all(map(np.array_equal, alone, together))


def test_only_the_audio_nearby_and_the_last_piece_are_heard(decoder):
    features = noise(700)

    def matters(first, end, prefix=TEXT):
        changed = features.copy()
        changed[first:end] = noise(end - first, 1)
        difference = logits(decoder, changed, prefix, 310) - logits(decoder, features, prefix, 310)
        return bool(difference.any())

    assert [matters(0, 250), matters(450, 650)] == [False, False]
    assert [matters(250, 260), matters(440, 450), matters(690, 700)] == [True, True, True]
    assert not matters(250, 300, TEXT._replace(since=300))


def test_the_way_to_a_place_in_the_audio_makes_no_difference(decoder):
    direct = logits(decoder, noise(623), TEXT, 310)
    assert np.array_equal(logits(decoder, noise(623), TEXT, 0, 600, 360, 310), direct)
