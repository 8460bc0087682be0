"""The band in which speech lies, and what to do about loud sound outside it."""

import numpy as np

from sdr.common.arrays import Floats
from sdr.common.time import FRAME_RATE, FRAME_SAMPLES, SAMPLE_RATE

HERTZ = np.fft.rfftfreq(FRAME_SAMPLES, 1 / SAMPLE_RATE)
SPEECH_BAND = slice(*np.searchsorted(HERTZ, [150, 4000]))
TAPER = np.hanning(FRAME_SAMPLES + 1)[:-1].astype(np.float32)
HARMFUL_RATIO = 4  # of the power outside the band to that inside it
HUM_BAND = 100  # Hz; below it, all goes once any sound outside the band is harmful


def power_spectra(frames: Floats) -> Floats:
    """A row a frame, and a column for each of HERTZ."""
    spectra = np.fft.rfft(frames * TAPER)
    return spectra.real**2 + spectra.imag**2


def without_out_of_band(frames: Floats) -> tuple[Floats, Floats]:
    """A channel's frames with rumble, hum and whistles turned down, and their power in the band.

    The detector and the encoder both set their gain by the whole signal, so speech under such sound
    would be too faint for them. Ordinary recordings come back untouched.
    """
    power = power_spectra(frames)
    starts = np.arange(0, max(len(power) - FRAME_RATE // 2, 1), FRAME_RATE)
    seconds = np.add.reduceat(power, starts) / np.diff(starts, append=len(power))[:, None]
    inside = seconds[:, SPEECH_BAND].sum(1)
    if (seconds.sum(1) - inside).max() <= HARMFUL_RATIO * np.quantile(inside, 0.8) + 1e-12:
        return frames, power[:, SPEECH_BAND]
    # No frequency outside stays stronger than an even spread of the band's own power.
    ceiling = np.quantile(inside, 0.8) / (SPEECH_BAND.stop - SPEECH_BAND.start)
    peaks = np.lib.stride_tricks.sliding_window_view(np.pad(seconds.max(0), 2), 5).max(1)
    gains = np.sqrt(np.minimum(ceiling / (peaks + 1e-20), 1))
    gains[SPEECH_BAND], gains[HERTZ < HUM_BAND] = 1, 0
    # Fading the ends keeps the step from the last sample to the first from ringing in the band.
    faded = frames.astype(np.float64)
    faded[0] *= TAPER[: FRAME_SAMPLES // 2].repeat(2)
    faded[-1] *= TAPER[FRAME_SAMPLES // 2 :].repeat(2)
    finer = np.interp(np.fft.rfftfreq(frames.size, 1 / SAMPLE_RATE), HERTZ, gains)
    filtered = np.fft.irfft(np.fft.rfft(faded.ravel()) * finer, frames.size)
    frames = filtered.astype(np.float32).reshape(frames.shape)
    frames[[0, -1]] = 0  # what is left of the fades
    return frames, power_spectra(frames)[:, SPEECH_BAND]


def masked(frames: Floats, kept: np.ndarray) -> Floats:
    """Frames with only the `kept` frequencies of the speech band in each."""
    gains, half = np.zeros((len(frames), len(HERTZ)), np.float32), FRAME_SAMPLES // 2
    gains[:, SPEECH_BAND] = kept
    # The tapers of frames that overlap by half add up to one.
    on, between = (
        np.fft.irfft(np.fft.rfft(np.roll(frames, -n) * TAPER) * gains) for n in (0, half)
    )
    return on + np.roll(between, half)
