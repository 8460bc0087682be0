"""A transcript's lines, as subtitles show them."""

from collections.abc import Iterator
from itertools import accumulate, pairwise, zip_longest
from typing import Any, NamedTuple

from sdr.common.time import FRAME_RATE, Frames, Seconds, seconds
from sdr.lattice.network import Source
from sdr.text.tokens import Token

LINE_PAUSE: Frames = FRAME_RATE * 2 // 5  # ends a line at a mark, or in text that has no marks
LONG_PAUSE: Frames = FRAME_RATE  # ends any line
LONGEST_LINE = 22  # characters; a Latin letter or a digit counts a half
LONGEST_SHOWING: Frames = 8 * FRAME_RATE
SENTENCE_ENDS = frozenset("。！？!?；;…")

# The merit of a place to break a long line, in frames of pause.
AT_MARK, AT_SPACE, IN_WORD, BEFORE_PARTICLE, AT_LINE_END = 16, 12, -40, -6, -20
PARTICLES = frozenset("的地得了着著过過们們吗嗎呢吧啊呀")


class Line(NamedTuple):
    """A sentence or a part of one, by one speaker."""

    start: Seconds
    end: Seconds
    text: str
    tokens: list[Token]
    track: int = 0  # among the recording's tracks

    @property
    def speaker(self) -> str:
        return self.tokens[0].speaker

    @property
    def source(self) -> str:
        """`person` if one corrected any of it; else `script` or `machine`, whichever wrote more."""
        labels = [token.source.label for token in self.tokens]
        if Source.PERSON.label in labels:
            return Source.PERSON.label
        return max(sorted(set(labels)), key=labels.count)

    def as_json(self) -> dict[str, Any]:
        names = ("start", "end", "text", "speaker", "source", "track")
        tokens = [token.as_json() for token in self.tokens]
        return {name: getattr(self, name) for name in names} | {"tokens": tokens}


def written(tokens: list[Token]) -> str:
    return "".join(token.written for token in tokens).strip()


def lines(tokens: list[Token], track: int = 0, shorten: bool = True) -> Iterator[Line]:
    """Breaks after sentences, at pauses and between speakers, and again where a line is long."""
    cuts = [place for place, pair in enumerate(pairwise(tokens), 1) if _must_break(*pair)]
    bounds = pairwise([0, *cuts, len(tokens)] if tokens else [])
    parts = [tokens[first:end] for first, end in bounds]
    if shorten:
        parts = [line for part in parts for line in _shortened(part)]
    # Tokens may overlap, but lines do not: each holds the middles of its own tokens and no others.
    middles = [(line[0].start_frame + line[0].end_frame) // 2 for line in parts[1:]]
    end = 0
    for line, following in zip_longest(parts, middles):
        start = max(line[0].start_frame, end)
        end = max(min(line[-1].end_frame, following or line[-1].end_frame), start + 1)
        yield Line(seconds(start), seconds(end), written(line), line, track)


def _must_break(before: Token, after: Token) -> bool:
    free = before.closing or before.source == Source.FIRST_PASS
    pause = LINE_PAUSE if free else LONG_PAUSE * (3 if after.text in PARTICLES else 1)
    return (
        before.speaker != after.speaker
        or not SENTENCE_ENDS.isdisjoint(before.closing)
        or after.start_frame - before.end_frame >= pause
    )


def _width(token: Token) -> float:
    """Its width without the marks after it, which may hang over the end of a line."""
    return sum(0.5 if character.isascii() else 1 for character in token.text)


def _shortened(tokens: list[Token]) -> Iterator[list[Token]]:
    """Halves a stretch at its best break, again and again until each part fits a line."""
    widths, merits = [0, *accumulate(map(_width, tokens))], None
    pending = [(0, len(tokens))]
    while pending:
        first, end = pending.pop()
        width = widths[end] - widths[first]
        shown = tokens[end - 1].end_frame - tokens[first].start_frame
        if end - first == 1 or (width <= LONGEST_LINE and shown <= LONGEST_SHOWING):
            yield tokens[first:end]
            continue
        merits = merits or _merits(tokens)
        cut = (
            first
            + max(
                (merits[first + n] + AT_LINE_END * (2 * n / (end - first) - 1) ** 2, n)
                for n in range(1, end - first)
            )[1]
        )
        pending += [(cut, end), (first, cut)]


def _merits(tokens: list[Token]) -> list[float]:
    """The merit of breaking the line before each token."""
    from sdr.mandarin.words import cut_words

    word_ends = set(accumulate(map(len, cut_words("".join(token.written for token in tokens)))))
    offsets = accumulate(len(token.written) for token in tokens)
    merits = [0.0]
    for (before, after), offset in zip(pairwise(tokens), offsets, strict=False):
        merit = min(max(after.start_frame - before.end_frame, 0), LINE_PAUSE)
        marks = before.closing + after.opening
        if marks.strip("·•-"):  # those join the parts of a name
            merit += AT_MARK if before.closing.strip(" 、") else AT_SPACE
        elif marks or offset not in word_ends:
            merit += IN_WORD
        elif after.text in PARTICLES:
            merit += BEFORE_PARTICLE
        merits.append(merit)
    return merits
