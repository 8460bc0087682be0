"""Short utterances: spoken queries and answers to forms."""

from pathlib import Path

import numpy as np

from sdr.audio.speech import Window
from sdr.audio.stream import read_stretch
from sdr.common.arrays import Floats
from sdr.common.errors import MediaError, SdrError
from sdr.common.time import FRAME_SAMPLES, SAMPLE_RATE, Seconds
from sdr.decoding.hints import constrain, read_hints
from sdr.decoding.segments import Segments
from sdr.lattice.network import Network
from sdr.recognizer import Recognizer

LONGEST_UTTERANCE: Seconds = 28
PRUNE = 1e-5  # nothing is stored, so the unlikely can stay


def read_utterance(path: Path) -> Floats:
    try:
        samples = read_stretch(path, 0, LONGEST_UTTERANCE + 1)
    except MediaError as error:
        raise SdrError(f"The spoken audio cannot be used: {error}.") from error
    if len(samples) > LONGEST_UTTERANCE * SAMPLE_RATE:
        raise SdrError(f"Spoken input may last at most {LONGEST_UTTERANCE} seconds.")
    return samples


def hear(recognizer: Recognizer, samples: Floats) -> Segments:
    """Someone meant to speak, so if the detector finds nothing, all of it is heard."""
    window = next(recognizer.detector.windows([samples]), None)
    if window is None:
        count = len(samples) // FRAME_SAMPLES + 1
        padded = np.pad(samples, (0, count * FRAME_SAMPLES - len(samples)))
        window = Window(padded, np.arange(count), slice(0, count))
    return recognizer.pipeline.segments(window)


def understand(recognizer: Recognizer, segments: Segments, hint: str = "") -> Network:
    if not len(segments.empty) or (segments.empty > 0.9).all():
        raise SdrError("No speech was heard.")
    if hint.strip():
        segments = constrain(segments, read_hints(hint), recognizer.model.head.log_prior)
    return recognizer.pipeline.first_pass(segments, PRUNE)[0]


def listen(recognizer: Recognizer, path: Path, hint: str = "") -> Network:
    return understand(recognizer, hear(recognizer, read_utterance(path)), hint)
