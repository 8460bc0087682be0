from dataclasses import replace

import pytest

from indexer import Archive
from sdr import Settings
from sdr.recognizer import Recognizer
from sdr.text.transcription import Transcription
from tests.indexer.support import written_track
from tests.support import write_lattice

HOST = replace(written_track("今天北京天气很好"), channels=(0,))


@pytest.fixture
def decoded_as(tmp_path, recipe, monkeypatch):
    """Indexes one file again and again, with these tracks as what is heard in it."""
    archive, beams = Archive(tmp_path / "archive"), iter((8, 9))
    file = write_lattice(tmp_path / "call.slf", "北京")

    def decode(*tracks):
        heard = Transcription(list(tracks), 60.0, [])
        monkeypatch.setattr(Recognizer, "transcribe", lambda *_: heard)
        other = replace(recipe, settings=Settings(beam=next(beams)))
        assert archive.add(file, other, redo=True).indexed == ["call"]
        return archive

    return decode


def test_peoples_work_stays_with_its_channel_when_another_becomes_the_main_one(decoded_as):
    guest = replace(written_track("明天上海台风登陆"), channels=(1,))
    archive = decoded_as(HOST, guest)
    (hit,) = archive.all_hits("上海")
    archive.mark("上海", [("call", hit.start, hit.track)], False)
    archive.correct("call", 0, 0.46, "后天", "明天", track=1)
    archive.save_list("weather", ["台风"])
    archive.acknowledge(archive.mentions("weather", new=True))
    decoded_as(guest, HOST)
    assert [hit.track for hit in archive.search("上海").rejected] == [0]
    texts = ["".join(t.text for t in track.tokens) for track in archive.transcript("call").tracks]
    assert texts == ["后天上海台风登陆", "今天北京天气很好"]
    assert [archive.mentions("weather", new=new).total for new in (False, True)] == [1, 0]


def test_a_mark_follows_its_speech_when_a_mix_is_split_into_channels(decoded_as):
    guest = replace(written_track("明天上午八点钟以后台风登陆"), channels=(1,))
    archive = decoded_as(replace(guest, channels=()))
    (hit,) = archive.all_hits("登陆")
    archive.mark("登陆", [("call", hit.start, 0)], False)
    decoded_as(HOST, guest)
    assert [hit.track for hit in archive.search("登陆").rejected] == [1]


def test_imported_work_goes_to_the_track_with_the_same_speech(decoded_as, tmp_path):
    guest = replace(written_track("明天上海台风登陆"), channels=(1,))
    archive = decoded_as(HOST, guest)
    archive.export(tmp_path / "bare.h5")
    decoded_as(guest, HOST)
    (hit,) = archive.all_hits("上海")
    archive.mark("上海", [("call", hit.start, hit.track)], False)
    archive.correct("call", 0, 0.46, "后天", "明天", track=0)
    archive.export(tmp_path / "edited.h5")
    other = Archive(tmp_path / "other")
    other.merge(tmp_path / "bare.h5"), other.merge(tmp_path / "edited.h5")
    assert [hit.track for hit in other.search("上海").rejected] == [1]
    texts = ["".join(t.text for t in track.tokens) for track in other.transcript("call").tracks]
    assert texts == ["今天北京天气很好", "后天上海台风登陆"]
