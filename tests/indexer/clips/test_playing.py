import os

import numpy as np
import pytest

from indexer import clips
from indexer.store import tracks
from sdr.common.errors import MediaError
from tests.indexer.support import spoken_track
from tests.support import hiss, write_media


def test_each_track_is_named_and_plays_its_own_channels(tmp_path, archive, add):
    sounds = hiss(40).reshape(2, 2, -1)
    places = [(0, (0,)), (0, (1,)), (1, (1,))]
    recording = add(
        write_media(tmp_path / "a.mkv", sounds, layout="stereo"),
        *(spoken_track("ni3", stream=stream, channels=channels) for stream, channels in places),
    )
    for track, (stream, [channel]) in enumerate(places):
        played = clips.read_clip(archive.database, recording, 1, 2, 16000, track)
        assert played == pytest.approx(sounds[stream, channel, 16000:32000], abs=1e-4)
    with archive.database.reading() as db:
        rows = tracks.of_recording(db, recording.id)
    names = [clips.track_name(rows, track) for track in range(3)]
    assert names == ["track 1, channel 1", "track 1, channel 2", "track 2"]
    assert (clips.track_name(rows[:2], 1), clips.track_name(rows[:1], 0)) == ("channel 2", "")


@pytest.mark.parametrize("small", [0, 1 << 30])
def test_another_file_of_the_same_size_is_not_played(tmp_path, archive, add, monkeypatch, small):
    monkeypatch.setattr("indexer.clips.source.SMALL_FILE", small)
    recording = add(path := write_media(tmp_path / "a.wav", [hiss(10)]))
    os.utime(path, (1, 1))
    assert clips.audio_problem(recording) is None
    write_media(path, [np.flip(hiss(10))])
    assert (path.stat().st_size, clips.audio_problem(recording)) == (recording.size, "changed")
    with pytest.raises(MediaError, match="has changed"):
        clips.read_clip(archive.database, recording, 1, 2, 16000)
    path.unlink()
    assert clips.audio_problem(recording) == "missing"


def test_a_file_that_grew_is_played_and_another_longer_one_is_not(tmp_path, add):
    recording = add(path := write_media(tmp_path / "a.wav", [hiss(12)[:160_000]]))
    path.write_bytes(path.read_bytes() + bytes(100))
    assert clips.audio_problem(recording) is None
    write_media(path, [hiss(12)])
    assert clips.audio_problem(recording) is None
    write_media(path, [np.flip(hiss(12))])
    assert clips.audio_problem(recording) == "changed"


def test_a_recording_whose_path_another_has_taken_is_not_played(tmp_path, archive, add):
    recording = add(write_media(tmp_path / "a.wav", [hiss(1)]), displaced=1)
    assert clips.audio_problem(recording, quick=True) == "changed"
    with pytest.raises(MediaError, match="Another recording"):
        clips.read_clip(archive.database, recording, 0, 1, 16000)
