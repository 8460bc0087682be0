import csv
import io
from itertools import count

import pytest

from indexer import Archive
from indexer.search.spreadsheet import CHUNK, hits_as_csv, table_csv
from tests.indexer.support import chatter, spoken_track, store_tracks


def read(chunks):
    return list(csv.DictReader(io.StringIO(b"".join(chunks).decode("utf-8-sig"), newline="")))


def test_a_hits_row_has_its_context_and_its_recordings_entry(tmp_path):
    archive = Archive(tmp_path / "archive")
    said = [*chatter(1, 3), "bei3", "jing1", *chatter(2, 5)]
    store_tracks(archive, "=news", spoken_track(" ".join(said)))
    archive.describe("=news", title='a, "b"')
    (row,) = read(hits_as_csv(archive.database, archive.search("beijing", 1)))
    assert [len(row[name]) for name in ("left", "match", "right")] == [3, 2, 5]
    assert (row["recording"], row["title"]) == ("'=news", 'a, "b"')


@pytest.mark.parametrize("text", ["=1+1", " +1", "-1", "@A1", "＝1", "\t1", "\r=1"])
def test_text_is_never_a_formula(text):
    assert read(table_csv([text], [[text], [-1]])) == [{f"'{text}": f"'{text}"}, {f"'{text}": "-1"}]


def test_rows_are_written_as_they_come_with_one_byte_order_mark():
    chunks = table_csv(["number"], zip(count()))
    first, second = next(chunks), next(chunks)
    assert len(first) < 2 * CHUNK
    assert (first + second).decode().rfind("\ufeff") == 0
