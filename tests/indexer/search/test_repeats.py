from indexer.search.repeats import fold
from tests.indexer.support import chatter


def test_airings_of_one_advert_fold_and_other_mentions_do_not(planted):
    advert = [*chatter(1, 12), "bei3 jing1", *chatter(2, 12)]
    misheard = ["ta1", *advert[1:5], "ta1", *advert[6:]]
    other = [*chatter(3, 12), "bei3 jing1", *chatter(4, 12)]
    archive = planted({"a": " ".join(advert), "b": " ".join(misheard), "c": " ".join(other)})
    rows = fold(hit for hit in archive.search("beijing") if hit.likely)
    assert sorted(sorted(hit.recording for hit in row) for row in rows) == [["a", "b"], ["c"]]
