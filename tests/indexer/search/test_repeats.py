import numpy as np
import pytest

from indexer import Archive
from indexer.search.repeats import fold_airings
from tests.indexer.support import chatter, spoken_track, store_tracks

ADVERT = [*chatter(1, 12), "bei3", "jing1", *chatter(2, 12)]


@pytest.fixture
def rows(tmp_path):
    def folded(**recordings):
        archive = Archive(tmp_path / "archive")
        for name, (said, pace) in recordings.items():
            store_tracks(archive, name, spoken_track(" ".join(said), pace))
        hits = [hit for hit in archive.search("beijing", 100) if hit.likely]
        with archive.database.reading() as db:
            return sorted(sorted(hit.recording for hit in row) for row in fold_airings(db, hits))

    return folded


def test_airings_of_one_advert_fold_and_other_mentions_do_not(rows):
    misheard = ["ta1", *ADVERT[1:5], "ta1", *ADVERT[6:]]
    other = [*chatter(3, 12), "bei3", "jing1", *chatter(4, 12)]
    assert rows(a=(ADVERT, 6), b=(misheard, 6), c=(other, 6)) == [["a", "b"], ["c"]]


def test_another_reading_of_the_same_words_does_not_fold(rows):
    assert rows(a=(ADVERT, 6), slower=(ADVERT, 7)) == [["a"], ["slower"]]


def test_an_advert_that_begins_with_the_match_folds_whatever_came_before(rows):
    advert = ["bei3", "jing1", *chatter(2, 30)]
    twice = [*chatter(5, 40), *advert, *chatter(6, 140), *advert, *chatter(7, 9)]
    assert rows(a=([*chatter(8, 31), *advert], 6), b=(twice, 6)) == [["a", "b", "b"]]


def test_a_reading_that_drifts_by_a_tenth_of_a_second_does_not_fold(tmp_path):
    archive, drifting = Archive(tmp_path / "archive"), spoken_track(" ".join(ADVERT))
    for column in ("start", "end"):
        drifting.network.sets[column] += (np.arange(len(ADVERT)) // 5).astype(np.int32)
    store_tracks(archive, "a", spoken_track(" ".join(ADVERT)))
    store_tracks(archive, "b", drifting)
    with archive.database.reading() as db:
        assert len(fold_airings(db, archive.search("beijing", 2))) == 2


def test_a_few_words_in_common_are_not_an_airing(rows):
    shared = ADVERT[9:17]
    assert len(rows(a=(ADVERT, 6), b=([*chatter(3, 9), *shared, *chatter(4, 9)], 6))) == 2
