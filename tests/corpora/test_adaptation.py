import json

import numpy as np
import pytest

from sdr import Recognizer
from sdr.lm.interpolation import interpolate, log_probabilities
from sdr.lm.kneser_ney import estimate
from sdr.model import Model
from tests.support import run, write_lattice


def test_interpolation_mixes_listed_ngrams_and_stays_a_distribution():
    rng, words = np.random.default_rng(0), list("abcde")
    base, topic = (estimate(rng.integers(n, size=40), np.array([0]), words, (1, 1)) for n in (5, 3))
    mixed = interpolate(base, topic, 0.3)
    for history in ([0, 1], [4, 4], [2, 0]):
        grams = np.array([[*history, word] for word in range(7)])
        assert np.exp(log_probabilities(mixed, grams)).sum() == pytest.approx(1, abs=1e-3)
    first, second, both = (
        np.exp(log_probabilities(m, np.array([[0, 1]])))[0] for m in (base, topic, mixed)
    )
    assert both == pytest.approx(0.7 * first + 0.3 * second)


def test_a_topics_names_are_then_spelled_right(tmp_path, small_model):
    (tmp_path / "a.txt").write_text(
        "".join(f"{c}天主持人郗琲琭播报新闻。\n" for c in "今明后昨前每那这当白"), "utf-8"
    )
    (tmp_path / "names.txt").write_text("郗琲琭\n", "utf-8")
    done = run(
        "adapt",
        "--text",
        "a.txt",
        "--names",
        "names.txt",
        "--model",
        small_model,
        "--json",
        cwd=tmp_path,
    )
    assert json.loads(done.stdout)["written"]
    assert Model.named(tmp_path / "sdr-model").names == ["郗琲琭"]
    lattice = write_lattice(tmp_path / "a.slf", "xi1 bei4 lu4")
    assert [
        Recognizer(m).transcribe(lattice).text == "郗琲琭"
        for m in (small_model, tmp_path / "sdr-model")
    ] == [False, True]


def test_text_that_does_not_help_writes_nothing(tmp_path):
    (tmp_path / "a.txt").write_text("我们今天去学校上课。\n鲲鹏蜿蜒觊觎饕餮。\n", "utf-8")
    done = run("adapt", "--text", "a.txt", cwd=tmp_path)
    assert (done.returncode, "does not help" in done.stdout, (tmp_path / "sdr-model").exists()) == (
        1,
        True,
        False,
    )
