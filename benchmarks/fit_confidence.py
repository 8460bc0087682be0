"""Fits the weights of the confidence model, and writes indexer/search/confidence.json.

Words and phrases of the true texts are searched for, beside words and names that are not in them.
Every occurrence is labelled by the true text at its place. Only the weights are kept.
"""

import json
import random
from pathlib import Path

import click
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.confidence import NAMES
from benchmarks.truth import USUAL_FORMS, AlignedArchive, fitting_half, read_utterances
from indexer import Archive
from indexer.query.parsing import parse
from indexer.query.terms import plan
from indexer.search import confidence
from indexer.search.confidence import CHARACTERS, FIRST_PASS, MIXED, SOUND, WORD
from indexer.search.evidence import gather
from indexer.search.scoring import spoken_occurrences
from sdr.mandarin.hanzi import HANZI_RUN, read_hanzi
from sdr.mandarin.words import NAME_TAGS, dictionary_file

# How many queries of each kind are drawn.
WORDS, PAIRS, PHRASES, CLAUSES, SYLLABLES = 2400, 200, 800, 240, 24
LISTED_WORDS, LISTED_NAMES, NEAR_MISSES = 1200, 1200, 1000
RARE_NAMES = 1500
HOPELESS, KEPT = 0.003, 0.05  # of occurrences with so low a count a pair, this share is used
# The weights of queries that the texts lack. One that they hold often weighs less than 1 too.
ABSENT_WEIGHT, RARE_NAME_WEIGHT = 0.15, 0.6
RIDGE, FREE_SLOPES = 0.3, 3


def dictionary():
    """Each word, with its count and its tag."""
    return [line.split() for line in dictionary_file().read_text("utf-8").splitlines()]


def rare_names(rng):
    """Names of two characters, however rare: the kind that raises false alarms."""
    names = [word for word, _, tag in dictionary() if len(word) == 2 and tag.startswith(NAME_TAGS)]
    return rng.sample(names, RARE_NAMES)


def listed_words(rng):
    """Words and names of the dictionary, the commoner ones more often."""
    rows = [row for row in dictionary() if 1 < len(row[0]) <= 4 and int(row[1]) >= 10]
    for are_names, count in ((False, LISTED_WORDS), (True, LISTED_NAMES)):
        some = [row for row in rows if row[2].startswith(NAME_TAGS) == are_names]
        drawn = rng.choices(some, [int(row[1]) ** 0.5 for row in some], k=count)
        yield from (row[0] for row in drawn)


def draw_queries(texts, rng):
    """Each query, and its weight if the texts lack it. The benchmark's names are left out."""
    clauses = [clause for text in texts for clause in text.clauses]

    def some(strings, count):
        distinct = sorted(set(strings))
        return rng.sample(distinct, min(count, len(distinct)))

    def runs(size):
        return [clause[n : n + size] for clause in clauses for n in range(len(clause) - size + 1)]

    words = some((word for (word,) in runs(1) if len(word) > 1), WORDS)
    queries = [*words, *listed_words(rng)]
    queries += some((word for (word,) in runs(1) if len(word) == 1), SYLLABLES)
    # A name that the dictionary lacks is cut into single characters.
    queries += some((a + b for a, b in runs(2) if len(a + b) == 2), PAIRS)
    queries += some((a + b for a, b in runs(2) if len(a + b) > 2), PHRASES)
    queries += some(("".join(run) for size in (3, 4, 6, 8) for run in runs(size)), CLAUSES)
    queries += ["".join(rng.sample(words, 2)) for _ in range(NEAR_MISSES // 2)]
    changed = [rng.sample(run[:-1], 1)[0] for run in runs(3)]
    queries += some(
        (
            "".join(run).replace(old, rng.choice(words), 1)
            for run, old in zip(runs(3), changed, strict=True)
        ),
        NEAR_MISSES // 2,
    )
    drawn = dict.fromkeys(rare_names(rng), RARE_NAME_WEIGHT) | dict.fromkeys(queries, ABSENT_WEIGHT)
    held_out = set(NAMES.read_text("utf-8").split())
    return {
        query: weight
        for query, weight in drawn.items()
        if query not in held_out and HANZI_RUN.fullmatch(query) and None not in read_hanzi(query)
    }


def sampled(archive, planned, query, rng):
    """A query's occurrences less most of the hopeless ones, and how many each stands for."""
    found = spoken_occurrences(planned, archive.arrays)
    # By name, since ids follow the order in which recordings happened to be indexed.
    found = found[np.argsort(archive.names[found["row"]], kind="stable")]
    # A right one must not be left to chance: it would weigh as much as many.
    holding = [number for number, text in archive.texts.items() if query in text.characters]
    hopeless = found["count"] ** (2 / max(len(query), 2)) < HOPELESS
    hopeless &= ~np.isin(archive.arrays.recordings[found["row"]], holding)
    kept = ~hopeless | (rng.random(len(found)) < KEPT)
    return found[kept], np.where(hopeless[kept], 1 / KEPT, 1)


def examples(archives, seed=0):
    """The evidence of occurrences, their weights, and their labels by model."""
    texts = {text.characters: text for each in archives for text in each.texts.values()}
    rng, evidence, weights, labels = np.random.default_rng(seed), [], [], []
    everything = " ".join(texts).translate(USUAL_FORMS)
    for query, if_absent in draw_queries(texts.values(), random.Random(seed)).items():
        planned = plan(parse(f'"{query}"'))
        times = everything.count(query.translate(USUAL_FORMS))
        weight = times**-0.5 if times else if_absent
        for archive in archives:
            found, standing_for = sampled(archive, planned, query, rng)
            evidence.append(gather(planned, archive.arrays, found))
            weights.append(weight * standing_for)
            owners, places = archive.arrays.recordings[found["row"]], archive.places[found["first"]]
            bases = list(planned.terms[0].bases)
            for owner, place in zip(owners.tolist(), places.tolist(), strict=True):
                labels.append(archive.texts[owner].holds(place, query, bases))
    by_model = dict(zip((SOUND, WORD, CHARACTERS), np.array(labels).T, strict=True))
    return np.concatenate(evidence), np.concatenate(weights), by_model


def logistic_regression(inputs, labels, weights):
    """With a ridge penalty. Slopes after the first few may not be negative, so that a model does
    nothing absurd where it had no examples."""

    def loss(slopes):
        odds = inputs @ slopes
        total = weights @ (np.logaddexp(0, odds) - labels * odds) + RIDGE * slopes @ slopes / 2
        return total, (weights * (expit(odds) - labels)) @ inputs + RIDGE * slopes

    bounds = [(None if place < FREE_SLOPES else 0, None) for place in range(inputs.shape[1])]
    start, options = np.zeros(len(bounds)), {"maxcor": 40, "ftol": 1e-10}
    return minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options=options).x


def fit(evidence, weights, labels):
    """As `confidence.weights`. A kind of network that has no examples keeps what it had."""
    fitted = confidence.weights()
    for model in labels:
        for kind, own in ((FIRST_PASS, evidence["first_pass"]), (MIXED, ~evidence["first_pass"])):
            if own.any():
                inputs = confidence.features(evidence[own], model)
                table = np.array(list(inputs.values()), float).T
                slopes = logistic_regression(table, labels[model][own], weights[own]).round(3)
                fitted[model][kind] = dict(zip(inputs, slopes.tolist(), strict=True))
    return fitted


def aligned(folder, table, half):
    texts, speakers = read_utterances(table)
    chosen = fitting_half(speakers) if half else texts
    return AlignedArchive(Archive(folder), {name: texts[name] for name in chosen})


@click.command()
@click.option("--whole", type=(Path, Path), multiple=True, metavar="ARCHIVE UTTERANCES")
@click.option("--half", type=(Path, Path), multiple=True, metavar="ARCHIVE UTTERANCES")
def main(whole, half):
    """Each ARCHIVE comes with a table of its true text. Of a --half, every other speaker is used.

    Give archives of the fast model and of the default one, clean and noisy.
    """
    archives = [aligned(*each, False) for each in whole] + [aligned(*each, True) for each in half]
    if not archives:
        raise click.UsageError("Give at least one archive.")
    evidence, weights, labels = examples(archives)
    text = json.dumps(fit(evidence, weights, labels), indent=1)
    confidence.WEIGHTS_FILE.write_text(text + "\n", "utf-8")
    print(
        f"Fitted on {len(evidence):,} occurrences, of which {labels[CHARACTERS].sum():,} are right."
    )


if __name__ == "__main__":
    main()
