import anndata
import pytest

from indexer import Archive
from indexer.store import recordings, tracks, turns
from indexer.texts.corrections import Conflict
from indexer.texts.layers import reapply
from indexer.texts.mishearings import mishearings
from sdr import SdrError
from tests.sdr.text.planting import heard_track
from tests.support import found

HEARD = "冥想党今天开会。明天南部山区将有大雨。"
RIGHT = "民进党今天开会。"


def correct(archive, text, line=0, name="news"):
    seen = archive.transcript(name).lines[line]
    return archive.correct(name, seen.start, seen.end, text, seen.text, seen.track)


def shown(archive, name="news"):
    return [(line.text, line.source) for line in archive.transcript(name).lines]


def decode_again(archive, *heard):
    with archive.database.writing() as db:
        reapply(db, tracks.save(db, recordings.get(db, "news"), list(map(heard_track, heard))))


def test_a_correction_is_found_at_once_and_can_be_undone(hearing, any_size):
    archive = hearing(news=HEARD)
    before = archive.transcript("news").tokens
    assert found(archive, "民进党") == []
    made = correct(archive, RIGHT)
    assert shown(archive) == [(RIGHT, "person"), ("明天南部山区将有大雨", "machine")]
    assert (found(archive, "民进党"), found(archive, "冥想")) == (["news"], [])
    assert archive.corrections("news") == [made] and made.was == "冥想党今天开会"
    archive.undo("news", made.id)
    assert archive.transcript("news").tokens == before
    assert (found(archive, "民进党"), found(archive, "冥想")) == ([], ["news"])


def test_two_people_never_erase_each_other(hearing):
    archive = hearing(news=HEARD)
    first, second = archive.transcript("news").lines
    made = correct(archive, RIGHT)
    with pytest.raises(Conflict) as conflict:
        archive.correct("news", first.start, first.end, "冥想党今天散会", first.text)
    assert conflict.value.current == RIGHT
    archive.correct("news", second.start, second.end, "明天北部山区将有大雨。", second.text)
    later = correct(archive, "国民党今天开会。")
    assert found(archive, "民进党") == []
    with pytest.raises(Conflict, match="国民党"):
        archive.undo("news", made.id)
    archive.undo("news", later.id)
    assert [text for text, _ in shown(archive)] == [RIGHT, "明天北部山区将有大雨。"]


def test_words_can_be_deleted_and_added_where_none_were_heard(hearing):
    archive = hearing(news=HEARD)
    first, second = archive.transcript("news").lines
    archive.correct("news", first.end, second.start, "好，OK！", "")
    archive.correct("news", first.start, first.end, "", first.text)
    assert shown(archive)[0] == ("好，OK！", "person") and found(archive, "今天") == []
    assert archive.transcript("news").lines[0][:2] == (first.end, second.start)


def test_corrections_stay_on_top_of_scripts_and_survive_decoding_again(hearing):
    archive = hearing(news=HEARD)
    correct(archive, RIGHT)
    archive.set_script("news", "甲：名相党今天开会。明天南部山区，将有大雨。".encode(), "a.txt")
    expected = [(RIGHT, "person"), ("明天南部山区，将有大雨。", "script")]
    assert shown(archive) == expected
    decode_again(archive, "名香党今天开回。明天南部山区将有大鱼")
    assert shown(archive) == expected and found(archive, "民进党") == ["news"]
    decode_again(archive, "。。。明天南部山区将有大鱼", "名香党今天开回")
    assert shown(archive) == expected and archive.corrections("news")[0].track == 1
    archive.remove_script("news")
    assert shown(archive) == [(RIGHT, "person"), ("明天南部山区将有大鱼", "machine")]


def test_speakers_are_typed_kept_by_corrections_and_undone(hearing):
    archive = hearing(news=HEARD)
    first, second = archive.transcript("news").lines
    made = archive.name_speaker("news", second.start, second.end, " 王芳\n")
    with pytest.raises(Conflict, match="王芳"):
        archive.name_speaker("news", first.start, second.end, "李明")
    correct(archive, "明天北部山区将有大雨。", 1)
    assert [line.speaker for line in archive.transcript("news").lines] == ["", "王芳"]
    with archive.database.reading() as db:
        assert turns.of_speakers(db, ["王芳"]) == [(1, 0, second.start, second.end, "王芳")]
    archive.undo("news", made.id)
    assert archive.speakers() == {}


@pytest.mark.parametrize(
    ("start", "end", "text", "track"),
    [
        (1, 0, "", 0),
        (0, float("nan"), "", 0),
        (0, 999, "", 0),
        (0, 1, "字" * 2001, 0),
        (0, 1, "", 3),
    ],
    ids=range(5),
)
def test_a_bad_correction_is_refused(hearing, start, end, text, track):
    archive = hearing(news=HEARD)
    with pytest.raises(SdrError, match=r"needs|at most|limit|no track"):
        archive.correct("news", start, end, text, "", track)
    assert archive.corrections("news") == []


def test_an_export_carries_texts_and_they_can_still_be_undone(hearing, tmp_path):
    archive, copy = hearing(news=HEARD), Archive(tmp_path / "copy")
    archive.set_script("news", "王芳：明天南部山区，将有大雨。".encode(), "a.txt")
    correct(archive, RIGHT)
    archive.export(tmp_path / "out.h5")
    table = anndata.read_h5ad(tmp_path / "out.h5").uns["transcripts"]
    assert table["text"].tolist() == [f"{RIGHT}\n王芳：明天南部山区，将有大雨。\n"]
    assert [copy.merge(tmp_path / "out.h5", pytest.fail) for _ in range(2)] == [1, 0]
    assert (shown(copy), copy.speakers()) == (shown(archive), archive.speakers())
    assert copy.script("news") == archive.script("news")
    (made,) = copy.corrections("news")
    copy.undo("news", made.id)
    assert [source for _, source in shown(copy)] == ["machine", "script"]


def test_an_import_takes_others_corrections_and_names_those_that_conflict(hearing, tmp_path):
    ours, theirs, told = hearing("ours", news=HEARD), hearing("theirs", news=HEARD), []
    correct(ours, RIGHT)
    correct(theirs, "国民党今天开会。")
    correct(theirs, "明天北部山区将有大雨。", 1)
    theirs.export(tmp_path / "out.h5")
    ours.merge(tmp_path / "out.h5", told.append)
    assert shown(ours) == [(RIGHT, "person"), ("明天北部山区将有大雨。", "person")]
    assert len(told) == 1 and "国民党" in told[0] and "民进党" in told[0]


@pytest.mark.parametrize(
    ("was", "text", "pairs"),
    [
        ("冥想党今天开会", "民进党今天开会。", [("冥想党", "民进党")]),
        ("今天下雨", "今天，下雨。", []),
        ("头发很长", "頭髮很長", []),
        ("新款爱疯上市", "新款iPhone上市", [("爱疯", "iPhone")]),
        ("她在家", "他在家", [("她在", "他在")]),
    ],
)
def test_a_mishearing_is_a_whole_word(was, text, pairs):
    assert mishearings(was, text) == pairs


def test_the_same_mishearing_is_offered_elsewhere(hearing):
    archive = hearing(news=HEARD, talk="他加入冥想党三年了", yoga="每天冥想十分钟", sound="名响党")
    made = correct(archive, RIGHT)
    (offer,) = archive.same_mishearings("news", made.id)
    assert (offer.recording, offer.before, offer.was, offer.text) == (
        "talk",
        "他加入",
        "冥想党",
        "民进党",
    )
    archive.correct(offer.recording, offer.start, offer.end, offer.text, offer.was, offer.track)
    assert shown(archive, "talk") == [("他加入民进党三年了", "person")]
    assert not archive.same_mishearings("news", made.id)
