import json
import socket

import numpy as np
import pytest
from safetensors.numpy import save_file

from corpora import augment, demo
from sdr import Recognizer, SdrError, Settings
from sdr.acoustic.fetching import CONVERTED
from sdr.acoustic.spec import SMALL, WEIGHTS
from sdr.acoustic.weights import Weights
from sdr.audio.speech import SpeechDetector
from sdr.audio.stream import read_audio
from sdr.common.runtime import BUNDLED, cache_dir
from sdr.model import Model
from tests.support import run, write_media

TYPHOON = demo.AUDIO / "morning_20240506_0700.opus"


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def test_speech_becomes_characters_and_every_set_sums_to_one(recognizer):
    heard = recognizer.transcribe(TYPHOON)
    assert "东南沿海" in heard.text
    assert "tai2 feng1" in heard.pinyin
    assert heard.network.dense().sum(1) == pytest.approx(1, abs=1e-4)
    assert len(heard.network.crossings)


def test_results_do_not_depend_on_the_number_of_jobs(recognizer, tmp_path):
    speech = np.concatenate([read_audio(path) for path in sorted(demo.AUDIO.iterdir())[:5]])
    path = write_media(tmp_path / "a.wav", [speech])
    assert (
        Recognizer(jobs=1).transcribe(path).network.arcs == recognizer.transcribe(path).network.arcs
    ).all()


def test_fragments_can_be_turned_off():
    heard = Recognizer(settings=Settings(fragments=False)).transcribe(TYPHOON)
    assert "tai2 feng1" in heard.pinyin
    assert not len(heard.network.crossings)


def test_windows_own_each_frame_of_speech_once():
    speech = np.concatenate([read_audio(path) for path in sorted(demo.AUDIO.iterdir())[:10]])
    detector = SpeechDetector()
    windows = list(detector.windows(np.array_split(speech, 37)))
    kept = np.concatenate([numbers for _, numbers, _ in detector.speech([speech])])
    assert len(windows) >= 3
    assert np.concatenate([w.frames[w.own] for w in windows]).tolist() == kept.tolist()


def test_silence_noise_and_music_give_no_text(recognizer, tmp_path):
    rng, length = np.random.default_rng(5), 16000 * 20
    sound = np.r_[np.zeros(length), rng.normal(size=length), augment.tune(length, rng)] * 0.05
    assert recognizer.transcribe(write_media(tmp_path / "a.wav", [sound])).text == ""


def test_the_track_with_mandarin_is_chosen(recognizer, tmp_path):
    speech = read_audio(TYPHOON)
    heard = recognizer.transcribe(
        write_media(tmp_path / "a.mkv", [speech * 0, speech[::-1], speech])
    )
    assert (heard.tracks[0].stream, "tai2 feng1" in heard.pinyin) == (2, True)


def test_our_own_slf_gives_the_same_words_at_the_same_times(recognizer, tmp_path):
    (tmp_path / "a.slf").write_text(run("transcribe", TYPHOON, "--format", "slf").stdout, "utf-8")
    first, second = (
        recognizer.transcribe(path).network.sets for path in (TYPHOON, tmp_path / "a.slf")
    )
    paths = [
        sets[sets["path"] < 2045][["start", "end", "path"]].tolist() for sets in (first, second)
    ]
    assert paths[0] == paths[1]
    assert len(paths[0]) > 30


def test_transcribe_prints_json():
    printed = json.loads(run("transcribe", TYPHOON, "--format", "json").stdout)
    first = printed["lines"][0]["tokens"][0]
    assert (first["text"], first["pinyin"]) == ("今", "jin1")
    assert first["start"] < first["end"] < 1


def test_with_no_network_one_sentence_says_what_to_do_and_a_fetched_folder_serves(
    tmp_path, monkeypatch
):
    assert run("model", "fetch", tmp_path / "fetched").returncode == 0
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{unheard.getsockname()[1]}")
        for name in ("HF_HOME", "HF_HUB_CACHE", "SDR_CACHE"):
            monkeypatch.setenv(name, str(tmp_path / "empty"))
        refused = run("transcribe", TYPHOON)
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert "sdr model fetch" in refused.stderr
        assert "东南沿海" in run("transcribe", TYPHOON, "--encoder", tmp_path / "fetched").stdout


def test_a_newer_or_pickled_model_is_refused(tmp_path):
    (tmp_path / "model.json").write_text('{"format": 3}')
    with pytest.raises(SdrError, match="newer"):
        Model.named(tmp_path)
    (tmp_path / "model.json").write_text('{"format": 1}')
    np.savez(tmp_path / "units.npz", words=np.array([object()]))
    with pytest.raises(SdrError, match="damaged"):
        Model.named(tmp_path).language("units")


def test_a_missing_gpu_is_named_before_anything_is_converted(tmp_path):
    done = run("transcribe", TYPHOON, "--device", "directml", "--encoder", tmp_path)
    assert (done.returncode, "--device cpu" in done.stderr) == (1, True)


def test_another_whispers_weights_are_refused(tmp_path):
    save_file({"model.encoder.conv1.weight": np.zeros((384, 80, 3))}, tmp_path / WEIGHTS)
    with pytest.raises(SdrError, match="another size"):
        Weights(SMALL, "encoder", tmp_path)


def test_another_language_is_flagged_and_neither_translated_nor_transcribed(data, recognizer):
    (path,) = (data / "broadcast/other").glob("voa-0729003.*")
    heard = recognizer.transcribe(path)
    assert heard.tracks[0].speech > 10
    assert (heard.text, heard.tracks[0].clarity) == ("", 0)


def test_the_second_pass_punctuates_and_the_fast_model_has_none(recognizer):
    assert "，" in recognizer.transcribe(TYPHOON).text
    assert "，" not in Recognizer("fast").transcribe(TYPHOON).text


def test_the_accurate_model_hears_the_same_speech():
    if not (cache_dir() / CONVERTED / Model.named("accurate").encoder.file_name).exists():
        pytest.skip("needs the large encoder, which a first run with `--model accurate` fetches")
    assert "东南沿海" in Recognizer("accurate").transcribe(TYPHOON).text


def test_the_bundle_is_small():
    assert sum(path.stat().st_size for path in BUNDLED.rglob("*")) < 40e6
