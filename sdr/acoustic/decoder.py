"""Whisper's decoder on ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sdr.acoustic.fetching import converted
from sdr.acoustic.spec import HEAD_WIDTH, Whisper
from sdr.acoustic.vocabulary import Vocabulary
from sdr.common.arrays import Floats
from sdr.common.runtime import open_session

MOST_TOKENS = 448  # in a window, with the prompt
LEAST_MANDARIN = 0.1  # the chance that a window is in Mandarin; noisy Mandarin is seldom under 0.6


def decoder_files(whisper: Whisper, folder: Path | None = None) -> list[Path]:
    """The two converted graphs: what reads the audio, once a window, and what reads tokens."""

    def file(part: str) -> Path:
        def build() -> bytes:
            from sdr.acoustic.decoder_graph import PARTS

            return PARTS[part](whisper, folder).SerializeToString()

        return converted(whisper.decoder_file_name(part), folder, build)

    return [file("memory"), file("steps")]


class Decoder:
    """Threads may share one."""

    def __init__(self, whisper: Whisper, folder: Path | None = None) -> None:
        self.whisper = whisper
        self.memory, self.steps = map(open_session, decoder_files(whisper, folder))
        self.vocabulary = Vocabulary(whisper)


class DecoderState:
    """The decoder at work on one window, with the keys and values of the tokens it has read."""

    def __init__(self, decoder: Decoder, features: Floats) -> None:
        """The last columns of `features` are the output of the encoder's last block."""
        self._steps, self.vocabulary, whisper = decoder.steps, decoder.vocabulary, decoder.whisper
        output = np.ascontiguousarray(features[:, -whisper.width :])
        names = [each.name for each in decoder.memory.get_outputs()]
        self._audio = dict(zip(names, decoder.memory.run(None, {"output": output}), strict=True))
        heads, self._past = whisper.width // HEAD_WIDTH, {}
        for block in range(whisper.decoder_blocks):
            self._past[f"keys{block}"] = np.zeros((heads, HEAD_WIDTH, 0), np.float32)
            self._past[f"values{block}"] = np.zeros((heads, 0, HEAD_WIDTH), np.float32)

    def forget_audio(self, frames: int) -> None:
        """From now on the first `frames` are not attended to."""
        self._audio = {
            name: np.ascontiguousarray(each[:, frames:] if "keys" in name else each[:, :, frames:])
            for name, each in self._audio.items()
        }

    def hears_another_language(self) -> bool:
        """By Whisper's own guess, which must be a sure one, since noise misleads it."""
        logits = self.read([self.vocabulary.number("startoftranscript")], 0)[0]
        chances = np.exp(logits - logits.max())
        total = chances[self.vocabulary.languages].sum()
        return bool(chances[self.vocabulary.number("zh")] < LEAST_MANDARIN * total)

    def read(self, tokens: Sequence[int], after: int) -> Floats:
        """Logits of the token that follows each one. Of earlier tokens, the first `after` stay."""
        positions = after + np.arange(len(tokens))
        mask = np.where(np.arange(after + len(tokens)) > positions[:, None], -1e9, 0)
        feed = {
            "tokens": np.array(tokens, np.int64),
            "positions": positions,
            "count": positions[:1],
            "mask": mask.astype(np.float32),
        }
        logits, *past = self._steps.run(None, feed | self._audio | self._past)
        self._past = dict(zip(self._past, past, strict=True))
        return logits
