"""Whisper's log-mel spectrogram, without the padding to 30 seconds."""

from functools import cache

import numpy as np

from sdr.common.arrays import Floats
from sdr.common.time import SAMPLE_RATE

FFT_SIZE, HOP = 400, 160  # samples
TARGET_LEVEL = 0.08  # RMS; every window is brought here, so a recording's level cannot matter
DYNAMIC_RANGE = 8  # powers of ten


@cache
def mel_filters(bins: int) -> Floats:
    """Slaney's triangles: linear to 1 kHz (mel 15), logarithmic above, each of equal area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, bins + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, edges[i : i + 3], [0, 1, 0]) for i in range(bins)]
    return (np.array(triangles).T * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def log_mel(samples: Floats, bins: int) -> Floats:
    """One row each 10 ms."""
    levelled = (samples - samples.mean()) * np.float32(TARGET_LEVEL / (samples.std() + 1e-9))
    padded = np.pad(levelled, FFT_SIZE // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, FFT_SIZE)[::HOP][:-1]
    spectrum = np.fft.rfft(frames * np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32))
    mel = np.log10(np.maximum((spectrum.real**2 + spectrum.imag**2) @ mel_filters(bins), 1e-10))
    return ((np.maximum(mel, mel.max() - DYNAMIC_RANGE) + 4) / 4).astype(np.float32)
