import numpy as np
import pytest

from tests.indexer.support import chatter
from tests.support import (
    found,
)


def test_a_long_programme_competes_fairly_with_a_clip(planted):
    long = " ".join([*chatter(1, 2000), "bei3 jing1", *chatter(2, 2000)])
    assert found(planted({"long": long, "clip": "bei3=0.5|fei1=0.5 jing1"}), "beijing") == [
        "long",
        "clip",
    ]


def test_the_papers_ranking_is_a_plain_cosine(planted, any_size):
    archive = planted({"a": "ma1 ma1 ba1", "b": "ma3=0.5|ba1=0.5 shi4", "c": "shi4"})
    counts = np.array([[2, 0, 1, 0], [0, 0.5, 0.5, 1], [0, 0, 0, 1]])  # ma1 ma3 ba1 shi4
    idf = np.log(4 / (counts.clip(max=1).sum(0) + 0.5))
    vectors, query = counts * idf, np.array([1, 0, 1, 0]) * idf
    cosines = vectors @ query / np.linalg.norm(vectors, axis=1) / np.linalg.norm(query)
    hits = archive.search("ma1 ba1", ranking="paper")
    assert [hit.score for hit in hits] == pytest.approx(cosines[:2], abs=1e-4)
    assert {hit.recording for hit in archive.search("ma", ranking="paper")} == {"a", "b"}
