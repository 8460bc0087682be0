"""Finds where a voice only repeats another: a copy, a mix, an echo, or a microphone's bleed.

Two voices share a sound where their harmonics match at some delay. There the worse of them stays
only if the detector still hears speech once the better one's share is masked out of its spectra.
Where the worse one is much the louder, they change roles.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from sdr.audio.band import masked
from sdr.audio.speech import SpeechDetector, highest_near
from sdr.audio.voice import NEAR, Channels, Decibels, Voice, mean_near
from sdr.common.arrays import Floats, Ints
from sdr.common.time import FRAME_RATE, Frames

LONGEST_DELAY: Frames = FRAME_RATE  # between a sound and its copy
SAME_SOUND = 0.15  # correlation of harmonics; for different voices it stays under 0.1
FAINTEST_COPY = 1e-4  # of its source's power
TURN_REACH: Frames = 10  # a voice is taken to go on for so long around a frame of its own
LEAD: Decibels = 6  # by which a voice outweighs its bleed
PAUSE: Decibels = 15  # below the nearby peak
LOYALTY: Decibels = 3  # for the channels that spoke before, or else the first, to settle ties
MIX_PENALTY: Decibels = (
    4  # for each voice that it shares a sound with, so that parts beat their mix
)
OWN_SHARE = 0.3  # of a frame's power, for it to have a sound of its own
OWN_SPEECH = 0.4  # the detector's chance, with the copy masked out
HEADROOM = 3  # times a copy's estimated power, which its own sound must exceed
REVERBERATION = 0.6 ** np.arange(7)  # a sound's power in its own frame and the next ones


class Sharing(NamedTuple):
    """For each frame of a voice: whether it shares a sound with `source`, and with which frame."""

    source: Voice
    shared: np.ndarray
    frames: Ints


def silence_copies(
    voices: list[Voice], detector: SpeechDetector, spoke_before: Channels
) -> list[Voice]:
    """Zeroes each voice's chances where it only repeats others. Returns the voices, best first."""
    sharings: dict[Voice, list[Sharing]] = {voice: [] for voice in voices}
    for first, second in combinations(voices, 2):
        likeness = np.pad(first.harmonics @ second.harmonics.T, LONGEST_DELAY)
        sharings[first].append(_sharing(first, second, likeness))
        sharings[second].append(_sharing(second, first, likeness.T))

    def rank(voice: Voice) -> Decibels:
        partners = sum(sharing.shared.mean() > 0.1 for sharing in sharings[voice])
        loyal = bool(voice.channels & spoke_before) if spoke_before else voice is voices[0]
        return MIX_PENALTY * partners - LOYALTY * loyal - np.quantile(voice.merit, 0.98)

    ranked = sorted(voices, key=rank)
    for place, voice in enumerate(ranked):
        better = [s for s in sharings[voice] if s.source in ranked[:place]]
        sources = [s._replace(shared=s.shared & (_lead(voice, s) < LEAD)) for s in better]
        voice.chances = voice.chances * ~_repeats(voice, sources, detector)
    for place, voice in enumerate(ranked):
        worse = [s for s in sharings[voice] if s.source in ranked[place:]]
        sources = [
            s._replace(shared=s.shared & _is_kept(s) & (_lead(voice, s) < -LEAD)) for s in worse
        ]
        voice.chances = voice.chances * ~_repeats(voice, sources, detector)
    return ranked


def _sharing(voice: Voice, source: Voice, likeness: Floats) -> Sharing:
    """`likeness` compares each frame of the one with each of the other, and is padded."""
    frames, delays = np.arange(len(voice.level)), np.arange(-LONGEST_DELAY, LONGEST_DELAY + 1)
    rows = frames[:, None] + LONGEST_DELAY
    weights = (voice.chances * (voice.level > highest_near(voice.level, NEAR) - 20))[:, None]
    total = mean_near(likeness[rows, rows + delays] * weights, NEAR)
    agreement = total / (mean_near(weights, NEAR) + 0.1)
    shared = agreement.max(1) > SAME_SOUND
    return Sharing(source, shared, (frames + delays[agreement.argmax(1)]).clip(0, frames[-1]))


def _repeats(voice: Voice, sharings: list[Sharing], detector: SpeechDetector) -> np.ndarray:
    """The frames in which it holds the sources' speech and none of its own."""
    copied = sum((_copied_power(voice, s) for s in sharings if s.shared.any()), voice.spectra * 0)
    if not copied.any():
        return np.zeros(len(copied), bool)
    is_own, total = voice.spectra > copied, mean_near(voice.spectra.sum(1), 2)
    speaks = mean_near((voice.spectra * is_own).sum(1), 2) > OWN_SHARE * total
    speaks &= voice.level > highest_near(voice.level, NEAR) - PAUSE
    if speaks.any():
        speaks &= detector.probabilities(masked(voice.frames, is_own)) > OWN_SPEECH
    return copied.any(1) & ~_turns(speaks)


def _copied_power(voice: Voice, sharing: Sharing) -> Floats:
    """An upper bound on the power that the source puts into each frame and frequency."""
    power = sharing.source.spectra[sharing.frames]
    loudest = sharing.shared[:, None] & (power >= np.quantile(power[sharing.shared], 0.99))
    gain = np.quantile(voice.spectra[loudest] / power[loudest], 0.4)
    if gain < FAINTEST_COPY:
        return power * 0
    spread = sum(
        np.roll(power, lag, 0) * share for lag, share in enumerate([1, *REVERBERATION], -1)
    )
    spread += (np.roll(spread, 1, 1) + np.roll(spread, -1, 1)) / 2
    return HEADROOM * gain * spread * highest_near(sharing.shared, 2)[:, None]


def _lead(voice: Voice, sharing: Sharing) -> Floats:
    """By how many decibels of merit its peak near each frame is above the source's."""
    source = sharing.source.merit[sharing.frames]
    return highest_near(voice.merit, TURN_REACH) - highest_near(source, TURN_REACH)


def _is_kept(sharing: Sharing) -> np.ndarray:
    """The frames whose source is still taken for speech."""
    return highest_near(sharing.source.chances[sharing.frames] > 0, 2)


def _turns(frames: np.ndarray) -> np.ndarray:
    """The frames around those given, but for single ones, which may be an early onset."""
    return highest_near(frames & (mean_near(frames, 3) > 0.2), TURN_REACH)
