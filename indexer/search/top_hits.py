"""The best hits among scored passages."""

from bisect import insort
from collections import defaultdict
from functools import cache, partial

from indexer.search.hits import Hit, make_hit, matches
from indexer.search.scored import Scored
from indexer.search.scoring import LIKELY
from indexer.store import recordings
from indexer.store.snapshot import Snapshot


def top_hits(db: Snapshot, scored: Scored, limit: int, weak: int) -> list[Hit]:
    """Best first. Matches that overlap, even across two passages, are one hit."""
    order = scored.best(2 * limit)
    scores, coverage = (column[order].tolist() for column in scored.scores)
    last_likely = max((place for place, sure in enumerate(coverage) if sure >= LIKELY), default=0)
    recording = cache(partial(recordings.get, db))
    waiting: list[Hit] = []
    hits: list[Hit] = []
    taken: dict[str, list[Hit]] = defaultdict(list)
    for place, (found, passage) in enumerate(scored.read(db, order)):
        if weak > 0 or coverage[place] >= LIKELY:
            owner = recording(int(found.recordings[passage]))
            for match in matches(scored.plan, scored.vector, found, passage):
                score, sure = scores[place] * match.share, min(match.confidence, coverage[place])
                hit = make_hit(owner, found, passage, match, score, sure)
                insort(waiting, hit, key=lambda hit: hit.score)
        rival = scores[place + 1] if place + 1 < len(order) else 0
        while waiting and waiting[-1].score > rival and len(hits) < limit:
            hit = waiting.pop()
            others = taken[hit.recording]
            overlaps = any(
                other.overlaps(hit.recording_id, hit.track, hit.start, hit.end) for other in others
            )
            if (hit.likely or weak > 0) and not overlaps:
                others.append(hit)
                hits.append(hit)
                weak -= not hit.likely
        if len(hits) == limit or (weak <= 0 and place >= last_likely and not waiting):
            break
    return sorted(hits, key=lambda hit: (-hit.score, hit.recording, hit.start))
