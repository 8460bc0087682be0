"""Text search engines over transcripts, as peers. A document is a list of tokens."""

import sqlite3

from whoosh import analysis, fields, index, query


class Whoosh:
    def __init__(self, folder, documents):
        if not index.exists_in(str(folder)):
            folder.mkdir(parents=True, exist_ok=True)
            schema = fields.Schema(
                name=fields.STORED, text=fields.TEXT(analysis.SpaceSeparatedTokenizer())
            )
            with index.create_in(str(folder), schema).writer(limitmb=1024) as writer:
                for name, tokens in documents:
                    writer.add_document(name=name, text=" ".join(tokens))
        self.searcher = index.open_dir(str(folder)).searcher()

    def search(self, tokens, limit, tolerant=False):
        """The phrase by BM25F. If `tolerant`, its pairs and tokens count too, for less."""
        wanted = query.Phrase("text", tokens) if len(tokens) > 1 else query.Term("text", tokens[0])
        if tolerant:
            pairs = [
                query.Phrase("text", tokens[n : n + 2], boost=0.3) for n in range(len(tokens) - 1)
            ]
            wanted = query.Or(
                [wanted, *pairs, *(query.Term("text", t, boost=0.03) for t in tokens)]
            )
        return {hit["name"]: hit.score for hit in self.searcher.search(wanted, limit=limit)}


class Fts5:
    def __init__(self, path, documents):
        new, self.db = not path.exists(), sqlite3.connect(path)
        if new:
            with self.db:
                self.db.execute("CREATE VIRTUAL TABLE passages USING fts5(name UNINDEXED, text)")
                self.db.executemany(
                    "INSERT INTO passages VALUES (?, ?)", ((n, " ".join(t)) for n, t in documents)
                )
                self.db.execute("INSERT INTO passages (passages) VALUES ('optimize')")
        self.db.execute("PRAGMA mmap_size = 2000000000")

    def search(self, tokens, limit):
        rows = "SELECT name, rank FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        return dict(self.db.execute(rows, (f'"{" ".join(tokens)}"', limit)))
