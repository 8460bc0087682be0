"""The words of a topic that was typed with no spaces, and how much each counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.query.query import Role, Span
from indexer.query.runs import Run
from sdr.mandarin.words import cut_words, look_up, rarity

STOP_WORDS = frozenset(
    """的 地 得 了 着 过 和 与 及 或 跟 在 是 有 把 被 对 从 向 给 于 为 之 而 也 都 就 又 很
    还 吗 呢 吧 啊 我 你 他 她 它 这 那 个 等 时 要 会 能 我们 你们 他们 她们 这个 那个 这些
    那些 一个 一些 以及 或者 还是 关于 有关 相关 对于 什么 怎么 怎样 怎么样 如何 为什么 为何
    哪里 哪些 是否 是不是 有没有 可以 因为 所以 但是 如果 时候 提到 谈到 说到 讲到""".split()
)
# What is asked for, and is not itself said: 房价上涨的新闻.
_REQUEST = re.compile(
    "(?<=的)(新闻|报道|报导|消息|节目|录音|内容|片段|段落|故事|采访|访谈|情况|事情?)$"
)
# A word's weight is its `rarity` above that of the commonest, up to a limit.
COMMONEST, HEAVIEST, STOP_WEIGHT = 5.0, 10.0, 0.1
NUMBER_WEIGHT = 6.0  # also of anything else that is not typed in characters


class TopicWord(NamedTuple):
    span: Span
    is_stop_word: bool


def topic_words(runs: Sequence[Run], nodes: Sequence[int], share: float) -> list[TopicWord]:
    """The words of runs that lie between the given nodes, with weights that sum to `share`.

    There are none unless the runs hold several words, and a listed one among them.
    """
    words, listed = list[TopicWord](), False
    for run, low, high in zip(runs, nodes, nodes[1:], strict=False):
        assert run.sound
        if not run.is_hanzi:
            span = Span(low, high, Role.TOPIC, run.sound.spellings, NUMBER_WEIGHT)
            words.append(TopicWord(span._replace(initials=run.sound.initials), False))
            continue
        for text, stop in _words(run.text, after_number=bool(words)):
            weight = STOP_WEIGHT if stop else min(max(rarity(text) - COMMONEST, 1), HEAVIEST)
            words.append(TopicWord(Span(low, low + len(text), Role.TOPIC, (text,), weight), stop))
            low += len(text)
            listed |= len(text) > 1 and bool(look_up(text))
    if len(words) < 2 or not listed:
        return []
    scale = share / sum(span.weight for span, _ in words)
    return [TopicWord(span._replace(weight=span.weight * scale), stop) for span, stop in words]


def _words(run: str, after_number: bool) -> Iterator[tuple[str, bool]]:
    """Each word, and whether it is a stop word.

    Single characters in a row stay together, since they are mostly a name that is not listed.
    """
    request = _REQUEST.search(run)
    singles, place = "", 0
    for word in (part for whole in cut_words(run) for part in _parts(whole)):
        measure_word = after_number and not place and len(word) == 1
        stop = word in STOP_WORDS or measure_word or bool(request and place >= request.start())
        place += len(word)
        if len(word) == 1 and not stop:
            singles += word
            continue
        if singles:
            yield singles, False
        singles = ""
        yield word, stop
    if singles:
        yield singles, False


def _parts(word: str) -> list[str]:
    """A compound such as 汽车销量 as its two words. Names and idioms stay whole."""
    listed = look_up(word)
    if not listed or listed.is_name or listed.tag == "i":
        return [word]
    halves = [[word[:cut], word[cut:]] for cut in range(2, len(word) - 1)]
    known = [pair for pair in halves if all(map(look_up, pair))]
    return min(known, key=lambda pair: sum(map(rarity, pair)), default=[word])
