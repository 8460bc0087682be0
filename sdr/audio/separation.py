"""Finds, in one span of a recording, the channels that hold speech of their own.

1. Channels of a stream whose levels rise and fall together are mixed. Ordinary stereo ends here.
2. The detector hears each mix. One without speech is left out, so it cannot harm the others.
3. Where two mixes hold the same speech, as a copy or as bleed between microphones, only the better
   keeps it. Where each has a voice that the other lacks, both stay.
"""

import numpy as np

from sdr.audio.band import without_out_of_band
from sdr.audio.bleed import silence_copies
from sdr.audio.channels import Mixer
from sdr.audio.speech import CLEAR_SPEECH, SPEECH_THRESHOLD, Span, SpeechDetector
from sdr.audio.voice import NEAR, Channels, Decibels, Voice, decibels, mean_near
from sdr.common.arrays import Floats
from sdr.common.time import Frames

ONE_SIDED: Decibels = 8  # a frame so much louder on one channel belongs to it
AUDIBLE: Decibels = 25  # below a span's loud frames
MOST_ONE_SIDED = 0.2  # of the frames near any moment, for channels that are mixed
CENTRED = 0.75  # of the channels' power that stays in their mix; for unrelated ones it is half
STEADY: Decibels = 4  # hiss, hum and tones vary less than this in every band
SHORTEST_WORD: Frames = 4


def find_voices(span: Span, detector: SpeechDetector, spoke_before: Channels) -> list[Voice]:
    """The mixes with speech of their own, best first."""
    channels = [
        _of_channel(stream, number, frames)
        for stream, rows in span.streams.items()
        for number, frames in enumerate(rows)
        if frames.any()
    ]
    voices = _mix_alike(channels, True)
    if len(voices) > 1 and (whole := _centred(voices, detector)):
        voices = [whole]
    if len(voices) > 1:
        voices = [voice for voice in voices if not _is_steady(voice)] or voices
    voices = _with_speech(voices, detector)
    if len(voices) > 1:
        # Wide music may have kept apart channels that agree wherever someone speaks.
        clear = np.max([voice.chances for voice in voices], 0) > CLEAR_SPEECH
        voices = _with_speech(_mix_alike(voices, clear), detector)
    if len(voices) > 1:
        voices = silence_copies(voices, detector, spoke_before)
        # Beside a clear voice, a few doubtful frames are music or the edge of a copy.
        voices = [v for v in voices if (v.chances > CLEAR_SPEECH).sum() >= SHORTEST_WORD] or voices
    return voices


def _of_channel(stream: int, number: int, frames: Floats) -> Voice:
    frames, power = without_out_of_band(frames)
    voice = Voice(stream, [number], frames)
    voice.power = power
    return voice


def _centred(voices: list[Voice], detector: SpeechDetector) -> Voice | None:
    """The mix of a pair with speech in the middle of wide music, at one run of the detector."""
    if len(voices) != 2 or voices[0].stream != voices[1].stream:
        return None
    whole = _mix(voices)
    if whole.frames.var() < CENTRED * np.mean([voice.frames.var() for voice in voices]):
        return None
    whole.chances = detector.probabilities(whole.frames)
    return whole if _agree(voices[0], voices[1], whole.chances > CLEAR_SPEECH) else None


def _with_speech(voices: list[Voice], detector: SpeechDetector) -> list[Voice]:
    for voice in voices:
        if not len(voice.chances):
            voice.chances = detector.probabilities(voice.frames)
    return [voice for voice in voices if voice.chances.max() > SPEECH_THRESHOLD]


def _is_steady(voice: Voice) -> bool:
    """Whether it is too even to hold speech, which spares the detector."""
    bands = np.add.reduceat(voice.power, np.arange(0, voice.power.shape[1] - 10, 20), axis=1)
    smooth = decibels(mean_near(bands, 2))[3:-3]
    return len(smooth) > NEAR and bool((smooth.max(0) - np.median(smooth, 0)).max() < STEADY)


def _mix_alike(voices: list[Voice], counted: np.ndarray | bool) -> list[Voice]:
    """Mixes those of one stream whose levels agree in the `counted` frames."""
    groups: list[list[Voice]] = []
    for voice in voices:
        alike = (g for g in groups if g[0].stream == voice.stream and _agree(g[0], voice, counted))
        if group := next(alike, None):
            group.append(voice)
        else:
            groups.append([voice])
    return [group[0] if len(group) == 1 else _mix(group) for group in groups]


def _agree(first: Voice, second: Voice, counted: np.ndarray | bool) -> bool:
    audible = np.maximum(first.level, second.level) > max(first.loud, second.loud) - AUDIBLE
    one_sided = counted & audible & (np.abs(first.level - second.level) > ONE_SIDED)
    # A word in an otherwise silent span is one-sided in few frames, but in most audible ones.
    shares = mean_near(one_sided, NEAR).max(), one_sided.sum() / audible.sum()
    return bool(max(shares) <= MOST_ONE_SIDED)


def _mix(group: list[Voice]) -> Voice:
    shape, numbers = group[0].frames.shape, sorted(n for voice in group for n in voice.numbers)
    frames = Mixer()(np.array([voice.frames.ravel() for voice in group])).reshape(shape)
    return Voice(group[0].stream, numbers, frames)
