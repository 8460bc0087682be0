"""Whisper's decoder writes a window's text, held to what the first pass heard.

The search is greedy. The first pass's characters serve as a draft (Leviathan et al., 2023): one run
of the decoder reads several tokens, and those that the search would have chosen anyway are kept.
Where the decoder strays from the sound, as when it repeats itself or stops early, the text is cut
back to where it still fitted, and the decoder starts afresh on the rest of the audio.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sdr.acoustic.decoder import MOST_TOKENS, DecoderState
from sdr.common.arrays import Floats, Ints
from sdr.decoding.hypothesis import END, Hypothesis
from sdr.decoding.token_sounds import Sounds, sounds_of
from sdr.lattice.network import Network

PROMPT = "大家好，以下是普通话的节目。"  # steers it to simplified characters and punctuation
DRAFT_TOKENS = 7
# Prefix score, in natural log, that was lost over the last few tokens.
FITTING, LOST = 4.0, 20.0
UNSAID = 12.0  # the prefix score that ending here would cost, from which the rest is decoded too
BRIDGE = 4  # characters that the first pass supplies where the decoder cannot start


class Step(NamedTuple):
    """A token of the text with its rivals, best first."""

    sounds: list[Sounds]
    posteriors: Floats


def search(
    decoder: DecoderState, network: Network, frames: Ints, names: Sequence[str] = ()
) -> list[Step]:
    """The steps of the text. `frames` places the decoder's audio in the recording.

    `names` go into the prompt, so that the decoder spells them.
    """
    vocabulary = decoder.vocabulary
    hint = vocabulary.encode("".join([*(f"{name}、" for name in names), PROMPT]).encode())
    start = map(vocabulary.number, ("startoftranscript", "zh", "transcribe", "notimestamps"))
    prompt = [vocabulary.number("startofprev"), *hint, *start]
    steps: list[Step] = []
    while True:
        text = Hypothesis(vocabulary, network)
        more, reached = _attempt(decoder, text, prompt)
        if not reached:
            more, reached = _bridge(text)
        steps += more
        if reached >= len(network):
            return steps
        (network,) = network.split([reached, len(network)])
        passed = int(np.searchsorted(frames, network.sets["start"][0]))
        decoder.forget_audio(passed)
        frames = frames[passed:]


def _attempt(decoder: DecoderState, text: Hypothesis, prompt: list[int]) -> tuple[list[Step], int]:
    """The steps that fit the sound, and how many sets they account for."""
    tokens, known, steps, fitted = [*prompt], 0, list[Step](), (0, 0)
    while len(tokens) < MOST_TOKENS - DRAFT_TOKENS:
        draft = text.draft(DRAFT_TOKENS)
        rows = decoder.read(tokens[known:] + draft, known)[-len(draft) - 1 :]
        for logits, drafted in zip(rows, [*draft, None], strict=True):
            rivals = text.rivals(logits)
            if rivals and rivals[0].sounds is END:
                done = text.last.fit - rivals[0].fit < UNSAID
                return steps, text.sets if done else text.reached
            if not rivals or text.strayed > LOST:
                return steps[: fitted[0]], fitted[1]
            weights = np.exp([rival.score - rivals[0].score for rival in rivals])
            steps.append(Step([rival.sounds for rival in rivals], weights / weights.sum()))
            text.extend(rivals[0])
            if text.strayed < FITTING and not rivals[0].sounds.rest:
                fitted = len(steps), text.reached
            known = len(tokens)
            tokens.append(rivals[0].token)
            if tokens[-1] != drafted:
                break
    return steps[: fitted[0]], fitted[1]


def _bridge(text: Hypothesis) -> tuple[list[Step], int]:
    """The first pass's first few characters as steps, and how many sets they account for."""
    guess = text.guess
    sounds = (sounds_of(character.encode()) for character in guess.characters[:BRIDGE])
    pairs = zip(sounds, guess.confidence, strict=False)
    steps = [Step([each], np.array([sure])) for each, sure in pairs if each]
    return steps, int(guess.sets[BRIDGE]) if len(guess.sets) > BRIDGE else text.sets
