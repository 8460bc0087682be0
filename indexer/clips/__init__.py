"""Stretches of recordings' audio: played, or cut into files. Importing this loads no FFmpeg."""

from indexer.clips.bundles import write_folder, write_zip
from indexer.clips.cutting import Clip, of_hit, of_stretch, write_clip
from indexer.clips.playing import as_wav, peaks, read_clip, track_name
from indexer.clips.source import audio_problem

__all__ = [
    "Clip", "as_wav", "audio_problem", "of_hit", "of_stretch", "peaks", "read_clip", "track_name",
    "write_clip", "write_folder", "write_zip",
]  # fmt: skip
