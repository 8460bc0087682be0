"""Whisper's decoder writes a window's text, held to what the first pass heard.

Where the decoder strays from the sound, as when it repeats itself or stops early, the text is cut
back to where it still fitted, and the decoder starts afresh on the rest of the audio.
"""

from collections.abc import Sequence

import numpy as np

from sdr.acoustic.decoder_state import DecoderState, Prefix
from sdr.common.arrays import Ints
from sdr.common.batching import Task
from sdr.decoding.guess import Guess
from sdr.decoding.hypothesis import Guide, Hypothesis
from sdr.decoding.prefix_scores import PrefixScorer
from sdr.decoding.text_search import Step, TextSearch, Written
from sdr.decoding.token_sounds import sounds_of
from sdr.lattice.network import Network

PROMPT = "大家好，以下是普通话的节目。"  # steers it to simplified characters and punctuation
BRIDGE = 4  # characters that the first pass supplies where the decoder cannot start


def search(
    decoder: DecoderState, network: Network, frames: Ints, names: Sequence[str] = ()
) -> Task[list[Step]]:
    """The steps of the text. `frames` places the decoder's audio in the recording.

    `names` go into the prompt, so that the decoder spells them.
    """
    vocabulary, guess = decoder.vocabulary, Guess.of(network)
    hint = vocabulary.encode("".join([*(f"{name}、" for name in names), PROMPT]).encode())
    start = map(vocabulary.number, ("startoftranscript", "zh", "transcribe", "notimestamps"))
    prompt = (vocabulary.number("startofprev"), *hint, *start)
    starts = np.searchsorted(frames, network.sets["start"]).tolist()
    guide = Guide(vocabulary, PrefixScorer(network), guess, [*starts, len(frames)])
    steps, first = list[Step](), 0
    while first < len(network):
        since = starts[first] if first else 0
        empty = Hypothesis(guide, Prefix(prompt, since), first)
        written = yield from TextSearch(empty, decoder).run()
        more, first = written if written.reached > first else _bridge(guide, first)
        steps += more
    return steps


def _bridge(guide: Guide, first: int) -> Written:
    """The first pass's next few characters."""
    guess = guide.guess
    start = guess.place_of(first)
    stop = start + BRIDGE
    sounds = (sounds_of(character.encode()) for character in guess.characters[start:stop])
    pairs = zip(sounds, guess.confidence[start:stop], strict=True)
    steps = [Step([each], np.array([sure]), [0.0]) for each, sure in pairs if each]
    return Written(steps, guess.sets[stop] if stop < len(guess.sets) else len(guide.frames) - 1)
