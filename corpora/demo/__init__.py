"""The demo corpus: invented news items, in synthetic speech. `speak.py` makes its audio."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
AUDIO = FOLDER / "audio"
ITEMS = FOLDER / "items.tsv"
QUERIES, QRELS = FOLDER / "queries.tsv", FOLDER / "qrels.txt"
