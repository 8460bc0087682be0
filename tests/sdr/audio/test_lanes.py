"""Which channels become lanes. Two demo recordings stand for two speakers."""

import numpy as np
import pytest

from corpora import augment, demo
from sdr.audio.band import without_out_of_band
from sdr.audio.lanes import LaneFinder
from sdr.audio.speech import SpeechDetector
from sdr.audio.stream import read_audio, read_stretch
from tests.support import write_media

RATE, FRAMES = 16000, 150
TIME = np.arange(6 * RATE) / RATE
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}


def levelled(samples):
    return (samples * 0.04 / samples.std()).astype("f4")


@pytest.fixture(scope="module")
def speakers():
    """The second is read at another rate, which makes it a deeper voice."""
    first = read_stretch(demo.AUDIO / "morning_20240506_0700.opus", 0, 6)
    second = read_stretch(demo.AUDIO / "business_20240506_1200.opus", 0, 4.8, rate=20000)
    return levelled(first), levelled(second)


@pytest.fixture(scope="module")
def detector():
    return SpeechDetector()


@pytest.fixture
def lanes(tmp_path, detector):
    """Takes streams, each a list of channels. Gives each lane's frames by stream and channels."""

    def find(*streams):
        rows = [np.array(stream) for stream in streams]
        path = write_media(tmp_path / "a.mkv", rows, "pcm_f32le", layout=LAYOUTS[len(rows[0])])
        found = {}
        for lane, window in LaneFinder(path, detector):
            found.setdefault(lane, []).extend(window.frames[window.own])
        return {(lane.stream, lane.channels): np.array(each) for lane, each in found.items()}

    return find


def music(seed):
    return levelled(augment.tune(len(TIME), np.random.default_rng(seed)))


def noise(seed, gain=0.005):
    return gain * levelled(np.random.default_rng(seed).normal(size=len(TIME)))


def delayed(samples, seconds):
    return np.roll(samples, round(seconds * RATE))


def test_ordinary_stereo_is_one_lane_and_is_detected_once(lanes, speakers, detector, monkeypatch):
    calls, detect, (a, _) = [], detector.probabilities, speakers
    monkeypatch.setattr(detector, "probabilities", lambda f: calls.append(f) or detect(f))
    for stereo in ([a, a], [a, -a], [a + noise(1), 0.6 * delayed(a, 0.002) + noise(2)]):
        assert list(lanes(stereo)) == [(0, ())]
    assert list(lanes([a + 0.3 * music(1), a + 0.3 * music(2)])) == [(0, ())]
    assert len(calls) == 4


def test_channels_that_only_harm_are_left_out(lanes, speakers):
    (a, _), tone = speakers, 0.3 * np.sin(2 * np.pi * 1000 * TIME)
    timecode = 0.3 * np.sign(np.sin(2 * np.pi * 1200 * TIME + 3 * (noise(3) > 0)))
    for other in (tone, timecode, noise(1, 3), 2 * music(1), 0 * a):
        assert list(lanes([other, a])) == [(0, (1,))]
    assert list(lanes([music(1), music(2), 0.7 * a, 0 * a, music(1), music(2)])) == [(0, (2,))]


@pytest.mark.parametrize("bleed", [0, 0.1])
def test_two_who_speak_at_once_are_both_kept_whole(lanes, speakers, bleed):
    a, b = speakers
    alone = [lanes([speaker])[0, ()] for speaker in speakers]
    found = lanes([a + bleed * b, b + bleed * a])
    for channel, frames in enumerate(alone):
        assert np.isin(frames, found[0, (channel,)]).mean() > 0.9


@pytest.mark.parametrize("delay", [0, 0.01, 0.3])
def test_bleed_and_echo_stay_with_who_spoke(lanes, speakers, delay):
    a, b = np.r_[speakers[0], 0 * TIME], np.r_[0 * TIME, speakers[1]]
    floor = np.r_[noise(1), noise(2)]
    found = lanes([a + 0.2 * delayed(b, delay) + floor, b + 0.2 * delayed(a, delay) + floor[::-1]])
    left, right = found[0, (0,)], found[0, (1,)]
    assert (left < FRAMES).sum() > 110 and (right >= FRAMES).sum() > 110
    assert (left > FRAMES + 25).sum() + (right < FRAMES - 25).sum() < 15


@pytest.mark.parametrize("delay", [0, 0.06, 0.5])
def test_a_copy_on_another_track_is_heard_once(lanes, speakers, delay):
    a = np.r_[speakers[0], np.zeros(RATE)]
    assert list(lanes([a], [delayed(a, delay)])) == [(0, ())]


def test_the_parts_of_a_mix_are_heard_in_its_place(lanes, speakers):
    a, b = speakers
    assert set(lanes([a + b], [a], [b])) == {(1, ()), (2, ())}


def test_a_voice_that_begins_late_on_a_longer_track_is_found(lanes, speakers):
    a, b = speakers
    found = lanes([a], [np.r_[np.zeros(70 * RATE), b]])
    assert found[0, ()].max() < FRAMES + 5
    assert 70 * 25 - 10 < found[1, ()].min() < 71 * 25


@pytest.mark.parametrize("hertz", [8, 50, 7000])
def test_loud_sound_outside_the_band_hides_no_speech(lanes, speakers, hertz):
    a = speakers[0]
    clean = lanes([a])[0, ()]
    assert (
        np.isin(clean, lanes([a / 50 + 0.8 * np.sin(2 * np.pi * hertz * TIME)])[0, ()]).mean() > 0.9
    )


def test_ordinary_speech_is_not_filtered():
    samples = read_audio(demo.AUDIO / "evening_20240506_1900.opus")
    frames = samples[: 100 * 640].reshape(100, 640)
    assert without_out_of_band(frames)[0] is frames
