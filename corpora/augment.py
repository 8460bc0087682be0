"""Makes studio speech sound like a broadcast: pace, rooms, noise, channels and codecs."""

import io
from dataclasses import dataclass
from typing import Any

import av
import numpy as np
from numpy.random import Generator
from scipy import signal

from sdr.audio.stream import mono_frame
from sdr.common.arrays import Floats
from sdr.common.time import SAMPLE_RATE

SPURT = SAMPLE_RATE * 2 // 5
CODECS = (("libmp3lame", "mp3", (16, 24, 32)), ("mp2", "mp2", (32,)), ("libopus", "ogg", (8, 12)))


@dataclass(frozen=True)
class Sounds:
    voices: list[Floats]
    noises: list[Floats]
    rooms: list[Floats]


def unit(samples: Floats) -> Floats:
    return (samples / (samples.std() + 1e-9)).astype(np.float32)


def change_speed(samples: Floats, factor: float) -> Floats:
    """Pitch and pace together, which sounds like another speaker."""
    return signal.resample_poly(samples, 40, round(40 * factor)).astype(np.float32)


def change_tempo(samples: Floats, *factors: float) -> Floats:
    """Pace without pitch. With several factors, each holds for an equal part."""
    part = len(samples) / len(factors) / SAMPLE_RATE
    changes = "".join(f"{n * part:.3f} atempo tempo {f:.3f};" for n, f in enumerate(factors))
    graph = av.filter.Graph()
    source = graph.add("abuffer", f"sample_rate={SAMPLE_RATE}:sample_fmt=flt:channel_layout=mono")
    filters = [
        graph.add("asetnsamples", n="160", p="0"),
        graph.add("asendcmd", commands=changes),
        graph.add("atempo", f"{factors[0]}"),
    ]
    graph.link_nodes(source, *filters, graph.add("abuffersink")).configure()
    whole = mono_frame(samples)
    whole.pts = 0
    graph.push(whole)
    graph.push(None)
    blocks: list[Floats] = []
    while True:
        try:
            frame: Any = graph.pull()
        except av.EOFError:
            return np.concatenate(blocks)
        blocks.append(frame.to_ndarray()[0])


def hurry(samples: Floats, tempo: float, rng: Generator) -> Floats:
    """Reading made more like talk, which rushes through some words and says them softly."""
    rush = rng.normal(size=len(samples) // SPURT + 2)
    softer = np.interp(np.arange(len(samples)), SPURT * (np.arange(len(rush)) + 0.5), rush)
    softened = samples * np.exp(-0.35 * softer).astype(np.float32)
    return change_tempo(softened, *(tempo * np.exp(0.2 * rush)).clip(0.9, 2.4))


def band_pass(samples: Floats, low: float, high: float, order: int = 4) -> Floats:
    sections = signal.butter(order, [low, high], "bandpass", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(sections, samples).astype(np.float32)


def soft_clip(samples: Floats, drive: float) -> Floats:
    return np.tanh(unit(samples) * np.float32(drive))


def mix(speech: Floats, noise: Floats, decibels: float) -> Floats:
    """`decibels` is how far the noise lies below the speech."""
    return unit(speech) + unit(noise) * np.float32(10 ** (-decibels / 20))


def colour(samples: Floats, rng: Generator, decibels: float) -> Floats:
    """A random smooth equaliser: another microphone, or another noise."""
    edges = np.array([0, 150, 300, 600, 1200, 2200, 3600, 5500, 8000])
    taps = signal.firwin2(129, edges, 10 ** (rng.normal(0, decibels, 9) / 20), fs=SAMPLE_RATE)
    return signal.oaconvolve(samples, taps.astype(np.float32), "same")


def reverberate(samples: Floats, rooms: list[Floats], rng: Generator) -> Floats:
    if rooms and rng.random() < 0.5:
        response = rooms[rng.integers(len(rooms))]
        response = response[np.abs(response).argmax() :]
    else:
        time = np.linspace(0, 7, int(rng.uniform(0.2, 0.9) * SAMPLE_RATE))
        response = rng.normal(size=len(time)) * np.exp(-time)
    response = (response * rng.uniform(0.2, 1) / np.linalg.norm(response)).astype(np.float32)
    return samples + signal.oaconvolve(samples, response)[: len(samples)]


def babble(length: int, voices: list[Floats], rng: Generator) -> Floats:
    crowd = np.zeros(length, np.float32)
    for _ in range(rng.choice([2, 3, 4, 5, 6, 8, 12])):
        chosen = rng.integers(len(voices), size=8)
        crowd += looped(np.concatenate([unit(voices[i]) for i in chosen]), length, rng)
    return crowd


def tune(length: int, rng: Generator) -> Floats:
    """A few voices of synthetic notes, with vibrato and now and then a drum."""
    music = np.zeros(length, np.float32)
    beat = int(rng.uniform(0.15, 0.5) * SAMPLE_RATE)
    for _ in range(rng.integers(2, 5)):
        base, span = rng.uniform(60, 400), beat * int(rng.choice([1, 1, 2, 4]))
        steps = rng.choice([0, 2, 4, 7, 9, 12, 14], length // span + 1)
        time = np.arange(length) / SAMPLE_RATE
        pitch = np.repeat(base * 2 ** (steps / 12), span)[:length]
        phase = np.cumsum(pitch * (1 + rng.uniform(0, 0.02) * np.sin(35 * time))) / SAMPLE_RATE
        cycle = np.fft.irfft(np.r_[0, rng.random(9) / np.arange(1, 10) ** rng.random()], 1024)
        wave = cycle[(phase * 1024).astype(int) % 1024]
        decay = rng.uniform(0, 8)
        if rng.random() < 0.2:
            wave, decay = rng.normal(size=length), 30
        music += unit(wave * np.exp(-decay * (np.arange(length) % span) / SAMPLE_RATE))
    return music


def wordless(length: int, noises: list[Floats], rng: Generator) -> Floats:
    kind = rng.random()
    if noises and kind < 0.65:
        source = looped(noises[rng.integers(len(noises))], 2 * length, rng)
        sound = change_speed(source, rng.uniform(0.6, 1.6))[:length]
    elif kind < 0.82:
        sound = tune(length, rng)
    else:
        swell = np.interp(np.arange(length), np.linspace(0, length, 12), rng.uniform(0.4, 1, 12))
        sound = signal.lfilter([1], [1, -rng.uniform(0.5, 0.99)], rng.normal(size=length)) * swell
    return unit(colour(unit(sound), rng, 5))


def background(length: int, sounds: Sounds, rng: Generator) -> Floats:
    kind = rng.random()
    if kind < 0.3:
        return babble(length, sounds.voices, rng)
    noise = wordless(length, sounds.noises, rng)
    if kind < 0.5:  # a cafe or a street
        crowd = reverberate(babble(length, sounds.voices, rng), sounds.rooms, rng)
        return mix(crowd, noise, rng.uniform(-3, 10))
    if kind < 0.65:  # a song: one high, drawn-out voice over the rest
        voice = np.concatenate([sounds.voices[i] for i in rng.integers(len(sounds.voices), size=4)])
        sung = change_tempo(change_tempo(change_speed(voice, rng.uniform(1, 1.4)), 0.5), 0.6)
        voice = reverberate(looped(sung, length, rng), sounds.rooms, rng)
        return mix(voice, noise, rng.uniform(-4, 4))
    return noise


def recode(samples: Floats, rng: Generator) -> Floats:
    codec, container_format, rates = CODECS[rng.integers(len(CODECS))]
    buffer = io.BytesIO()
    with av.open(buffer, "w", container_format) as container:
        stream: Any = container.add_stream(codec, SAMPLE_RATE, layout="mono")
        stream.bit_rate = 1000 * int(rng.choice(rates))
        container.mux(stream.encode(mono_frame(unit(samples) * np.float32(0.08))) + stream.encode())
    buffer.seek(0)
    resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(buffer, "r") as coded:
        frames = [block for frame in coded.decode(audio=0) for block in resampler.resample(frame)]
    decoded = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    return np.pad(decoded, (0, len(samples)))[: len(samples)].astype(np.float32)


def degrade(speech: Floats, sounds: Sounds, rng: Generator, harsh: bool) -> Floats:
    """A random channel: a studio with perhaps a music bed or, if `harsh`, the field."""
    if rng.random() < 0.5:
        speech = colour(speech, rng, 3)
    if rng.random() < 0.2:
        speech = reverberate(speech, sounds.rooms, rng)
    if harsh or rng.random() < 0.4:
        decibels = rng.uniform(2, 11) if harsh else rng.uniform(10, 25)
        speech = mix(speech, background(len(speech), sounds, rng), decibels)
    if rng.random() < (0.7 if harsh else 0.1):
        low, high = rng.uniform(150, 400), rng.uniform(3000, 4200)
        speech = band_pass(speech, low, high, int(rng.integers(2, 7)))
    if rng.random() < (0.6 if harsh else 0.1):
        speech = soft_clip(speech, rng.uniform(0.1, 0.7))
    return recode(speech, rng) if rng.random() < (0.5 if harsh else 0.2) else speech


def looped(sound: Floats, length: int, rng: Generator) -> Floats:
    return np.resize(np.roll(sound, -rng.integers(len(sound))), length)
