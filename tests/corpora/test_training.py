import json
from dataclasses import replace

import numpy as np
import pytest

from corpora import augment, demo
from corpora.corpus import hold_out, read_corpus
from corpora.text import read_texts
from sdr import Recognizer, SdrError
from sdr.acoustic.encoder import Encoder
from sdr.acoustic.head import Head
from sdr.acoustic.mel import log_mel
from sdr.acoustic.spec import SMALL, SPANS, EncoderSpec
from sdr.audio.stream import read_audio
from sdr.common.runtime import BUNDLED
from sdr.mandarin.syllables import BASE_NUMBERS, spell
from sdr.model import Model, write_acoustic, write_manifest
from tests.support import run, write_media

TYPHOON = demo.AUDIO / "morning_20240506_0700.opus"


@pytest.fixture
def torch():
    yield (torch := pytest.importorskip("torch", reason="needs the train extra"))
    torch.set_flush_denormal(False)  # training sets it for the whole process


@pytest.fixture
def table(tmp_path):
    items = [line.split("\t") for line in demo.ITEMS.read_text("utf-8").splitlines()[1:5]]
    rows = [f"{demo.AUDIO / item[0]}.opus;{item[4]};{item[-1]}" for item in items]
    (tmp_path / "train.csv").write_text("\n".join(["File;Speaker;Text", *rows]), "utf-8-sig")
    return tmp_path / "train.csv"


def test_held_out_speakers_are_not_trained_on(table):
    training, held = ({u.speaker for u in part} for part in hold_out(read_corpus(table)))
    assert (len(training), len(held), training & held) == (3, 1, set())


def test_text_is_read_as_spoken_without_repeats_or_omitted_sentences(tmp_path):
    (tmp_path / "a.txt").write_text("銀行3%。秘密。\n银行3%。OK好", "utf-8")
    stream, documents = read_texts([tmp_path / "a.txt"], omit=["秘密！"]).syllables()
    assert spell(stream[stream >= 0]) == "yin2 hang2 bai3 fen1 zhi1 san1 hao3"
    assert len(documents) == 2


def test_degraded_speech_keeps_its_length_and_its_words_in_place():
    speech = read_audio(TYPHOON)
    sounds, rng = augment.Sounds([speech[::-1]], [], []), np.random.default_rng(0)
    for _ in range(10):
        heard = augment.degrade(speech, sounds, rng, harsh=True)
        loudness = [x[: len(x) // 3200 * 3200].reshape(-1, 3200).std(1) for x in (speech, heard)]
        assert np.corrcoef(loudness)[0, 1] > 0.2


def test_fragments_writes_a_model_that_decodes(tmp_path):
    (tmp_path / "a.txt").write_text(
        "".join(f"气象台{c}。\n{c}{c}，好\n" for c in "天地人日月水火山"), "utf-8"
    )
    done = run("fragments", tmp_path / "a.txt", "--out", tmp_path / "model", "--json")
    assert json.loads(done.stdout)["fragments"] == ["qi4xiang4tai2"]
    assert len(Recognizer(tmp_path / "model").transcribe(TYPHOON).network.crossings) == 1


def test_the_head_that_runs_is_the_head_that_was_trained(torch):
    from corpora.acoustic import TrainableHead

    head, features = (
        TrainableHead(24).eval(),
        np.random.default_rng(0).normal(size=(9, 24)).astype("f4"),
    )
    extras = {"centre": np.zeros(24), "spread": np.ones(24), "log_prior": np.zeros(1)}
    ours, (bases, tones) = Head(head.arrays() | extras)(features), head(torch.tensor(features))
    assert np.log(np.c_[ours.bases, ours.blank]) == pytest.approx(bases.detach().numpy(), abs=0.01)
    assert np.log(ours.tones) == pytest.approx(tones.detach().numpy(), abs=0.01)


def test_the_short_cut_loss_has_the_full_losss_gradient(torch):
    from corpora.acoustic import BLANK, ctc_loss

    torch.manual_seed(0)
    scores, said = torch.randn(12, BLANK + 6, requires_grad=True), torch.tensor([7, 7, 900])
    bases, tones = scores[:, :-5].log_softmax(1), scores[:, -5:].log_softmax(1)
    joint = torch.cat([bases[:, BLANK:], (bases[:, :BLANK, None] + tones[:, None]).flatten(1)], 1)
    full = torch.nn.functional.ctc_loss(joint, said + 1, (12,), (3,), reduction="sum")
    ours, theirs = (
        torch.autograd.grad(x, scores, retain_graph=True)[0]
        for x in (ctc_loss(bases, tones, said), full)
    )
    assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-4)


def test_train_builds_a_model_that_knows_its_training_speech(torch, table, tmp_path):
    write_manifest(folder := tmp_path / "sdr-model")
    (folder / "units.arpa").write_text("of an earlier model")
    done = run("train", table, "--copies", 2, "--epochs", 60, "--jobs", 1, "--force", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    write_manifest(folder, second_pass=False)  # the head alone must know it
    learned = hold_out(read_corpus(table))[0][0]
    heard = Recognizer(tmp_path / "sdr-model").transcribe(learned.path).pinyin.split()
    assert len(set(heard) & set(spell(learned.syllables).split())) > len(learned.syllables) / 2


def test_the_encoder_that_runs_is_the_encoder_that_was_tuned(torch):
    from corpora.low_rank import TrainableEncoder

    torch.manual_seed(0)
    few_blocks = replace(SMALL, taps=(2, 3))
    spec = replace(Model(BUNDLED / "format-1").encoder, whisper=few_blocks, pool_after=1)
    # The window is cut evenly, unevenly, and not at all.
    spec = replace(spec, int8=False, changes=spec.changes | {SPANS: np.array([100, 40, 500])})
    samples, encoder = read_audio(TYPHOON)[:64000], TrainableEncoder(spec)
    with torch.no_grad():
        before = encoder(mel := torch.from_numpy(log_mel(samples, SMALL.mel_bins))).numpy()
        for parameter in encoder.parameters():
            parameter += torch.randn_like(parameter)
        after = encoder(mel).numpy()
    assert before == pytest.approx(Encoder(spec)(samples), abs=0.01)  # it goes on from its updates
    spec = replace(spec, changes=encoder.changes())
    exact, rounded = (Encoder(replace(spec, int8=int8))(samples) for int8 in (False, True))
    distances = [
        np.linalg.norm(x - after) / np.linalg.norm(after) for x in (exact, rounded, before)
    ]
    assert distances[0] < 0.005 < distances[1] < 0.1 < distances[2]


def test_tune_draws_a_model_towards_its_table(torch, tmp_path):
    write_media(tmp_path / "a.wav", [read_audio(TYPHOON)[:12000]])
    rows = [f"a.wav\t{speaker}\t熊猫" for speaker in "ab" * 6]
    (tmp_path / "a.tsv").write_text("\n".join(["path\tspeaker\ttext", *rows]), "utf-8")
    tune = "tune", "a.tsv", "--passes", 24, "--pool-after", 1, "--nearby", "--jobs", 1
    for options in ((), ("--keep", 0.5, "--out", "half")):  # the second finds the checkpoint
        done = run(*tune, *options, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    before, after = Recognizer(), Recognizer(tmp_path / "sdr-model")
    assert (after.model.encoder.pool_after, after.model.encoder.span(2)) == (1, 240)
    models = before.model, Model.named(tmp_path / "half"), after.model
    old, half, new = (model.head.weights["project.weight"] for model in models)
    assert np.linalg.norm(half - (old + new) / 2) < 0.1 * np.linalg.norm(new - old)
    half, new = (model.encoder.update("layers.0.fc1")[1] for model in models[1:])
    assert np.linalg.norm(half - new / 2) < 0.1 * np.linalg.norm(new)
    samples, said = read_audio(tmp_path / "a.wav")[:11520], BASE_NUMBERS["xiong"]
    chances = [
        r.model.head(r.pipeline.encoder(samples)).bases[:, said].max() for r in (before, after)
    ]
    assert chances[1] > 10 * chances[0]
    assert not after.model.has_second_pass
    assert "xiong2" in after.transcribe(tmp_path / "a.wav").pinyin


def test_tune_resumes_only_a_run_with_the_same_options(torch, table, tmp_path, monkeypatch):
    from corpora import tuning

    class Stopped(Exception):
        pass

    class Small(torch.nn.Module):  # in place of the encoder, which takes seconds to load
        def __init__(self):
            super().__init__()
            self.encoder, self.head = torch.nn.Linear(1, 1), torch.nn.Linear(1, 1)

        def forward(self, window):
            return window

    def stop(checkpoint):
        raise Stopped(checkpoint.path)

    def checkpoint_of(**options):
        usual = {"noise": None, "passes": 1, "pool_after": 2, "nearby": False, "keep": 1}
        places = {"table": table, "model": "fast", "out": tmp_path / "out", "work": tmp_path}
        with pytest.raises(Stopped) as stopped:
            tuning.tune_model(**places, **usual | options, jobs=1, encoding="utf-8")
        return stopped.value.args[0]

    monkeypatch.setattr(tuning.Checkpoint, "resume", stop)
    monkeypatch.setattr(tuning, "Tuned", lambda *_: Small())
    others = [{"passes": 2}, {"pool_after": 1}, {"nearby": True}]
    assert len({checkpoint_of(**options) for options in [{}, {"keep": 0.5}, *others]}) == 4


def test_a_widened_head_hears_as_before_until_it_learns(torch):
    from corpora.acoustic import TrainableHead

    head, features = TrainableHead(24).eval(), torch.randn(9, 40)
    before = head(features[:, :24])[0]
    head.widen(40)
    assert torch.allclose(head(features)[0], before, atol=1e-5)


def test_a_model_that_extends_another_default_is_refused(tmp_path):
    accurate = Model.named("accurate")
    assert [part.whisper.name for part in accurate.encoder.parts] == ["small", "turbo"]
    write_acoustic(
        tmp_path, replace(accurate.encoder, beside=EncoderSpec(SMALL, 1)), accurate.weights
    )
    with pytest.raises(SdrError, match="does not have"):
        _ = Model.named(tmp_path).encoder
