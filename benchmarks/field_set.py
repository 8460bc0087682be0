"""The collection of real speech, and figures of all of it beside those of its unseen half."""

from statistics import fmean

from benchmarks.common import judged
from benchmarks.truth import fitting_half, read_utterances
from indexer.evaluation.measures import measure


class Field:
    """The field set. Constants were chosen on every other speaker, by name, from the first."""

    def __init__(self, folder):
        self.folder = folder
        self.texts, self.speakers = read_utterances(folder / "utterances.tsv")
        self.held_out = self.texts.keys() - fitting_half(self.speakers)

    def both(self, figure):
        """A figure of all the documents, and of the held-out ones."""
        return [figure(self.texts.keys()), figure(self.held_out)]

    def maps(self, archive, queries="queries-hanzi.tsv"):
        result = archive.evaluate(*judged(self.folder / queries, self.folder / "qrels.txt"))

        def among(names):
            return fmean(
                measure([name for name, _ in ranking if name in names], relevant).ap
                for key, ranking in result.run.items()
                if (relevant := result.relevant(key) & names)
            )

        return self.both(among)

    def shares(self, outcomes):
        """Of pairs of a document and whether something happened."""

        def among(names):
            own = [happened for name, happened in outcomes if name in names]
            return f"{sum(own)} of {len(own)}"

        return self.both(among)

    def strangers(self, name):
        return [other for other in self.texts if self.speakers[other] != self.speakers[name]]
