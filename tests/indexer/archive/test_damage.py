"""Damage anywhere gives the same answers, or an error that says so. A repair then mends it."""

import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from indexer import Archive
from indexer.index import merging
from indexer.index.postings import merge
from indexer.store import failures, schema, tracks
from sdr import SdrError
from tests.indexer.support import chatter, spoken_track, store_tracks

PLACES = 200
PAGE = 4096
RECORDINGS = 24  # enough for the tables and their indexes to have several pages
PHRASES = ["tai2 feng1", "bei3 jing1", "shang4 hai3"]


def name(number):
    return f"{'a long name ' * 16}{number}"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(merging, "SMALL_ARCHIVE", 0)
        archive = Archive(tmp_path_factory.mktemp("original"))
        for n in range(RECORDINGS):
            words = [*chatter(n, 300 if n < 3 else 20), PHRASES[n % 3], *chatter(-n % 99, 9)]
            store_tracks(archive, name(n), spoken_track(" ".join(words), lattices=[b"%d" % n] * 2))
            archive.describe(name(n), title=f"Title {n}", date="2024-05-06")
        archive.mark("tai feng", [(name(0), 72.0, 0)], True)
        archive.save_judgements("upload", {"q1": "bei jing"}, {"q1": {name(1): 1}})
        archive.name_speaker(name(1), 0, 5, "甲")
        with archive.database.writing() as db:
            failures.record(db, b"/broken.wav", "unreadable")
        archive.save_list("list", ["bei jing"])
        archive.acknowledge(archive.mentions("list", new=True))
        merging.update(archive.database)
        archive.close()
        yield archive.folder


def answers(folder):
    """Each is a value, or the error that was raised in its place."""
    archive = Archive(folder)

    def lattices():
        with archive.database.reading() as db:
            return tracks.lattices(db, 3)

    def postings():  # three queries read few of them
        with archive.database.reading() as db:
            index = archive.searcher.index(db)
            terms = [term for shard in index.shards_for(np.zeros(0)) for term in shard.terms]
            shards = index.shards_for(np.array(terms))
            return shards and [array.tobytes() for array in merge(shards)[1:]]

    questions = [
        *(lambda phrase=phrase: archive.search(phrase, 8).hits for phrase in PHRASES),
        *(lambda n=n: archive.transcript(name(n)).tokens for n in (0, 1, RECORDINGS - 1)),
        archive.recordings,
        archive.speakers,
        archive.lists,
        lambda: archive.mentions("list", new=True).as_json(),
        lambda: archive.corrections(name(1)),
        lambda: archive.evaluate().map,
        lambda: archive.status() | {"bytes": 0},
        lattices,
        postings,
    ]
    found = []
    for question in questions:
        try:
            found.append(question())
        except SdrError as error:
            found.append(error)
    archive.close()
    return found


def flip_a_bit(data, rng):
    while not data[place := rng.randrange(len(data))]:  # most zeros are unused space
        pass
    data[place] ^= 1 << rng.randrange(8)


def flip_a_bit_of_a_pages_header(data, rng):
    data[rng.randrange(0, len(data) - 20, PAGE) + rng.randrange(20)] ^= 1 << rng.randrange(8)


def zero_a_page(data, rng):
    place = rng.randrange(0, len(data), PAGE)
    data[place : place + PAGE] = bytes(len(data[place : place + PAGE]))


def misplace_a_page(data, rng):
    source, target = (rng.randrange(0, len(data), PAGE) for _ in range(2))
    data[target : target + PAGE] = data[source : source + PAGE]


def cut_short(data, rng):
    del data[rng.randrange(len(data) * 3 // 4, len(data)) :]


def delete_a_row(folder, rng):
    with closing(sqlite3.connect(folder / "archive.sqlite")) as db, db:
        rows = {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in schema.tables()}
        table = rng.choice([table for table in rows if rows[table]])
        columns = ", ".join(row[1] for row in db.execute(f"PRAGMA table_info({table})"))
        row = rng.choice(rows[table])
        db.execute(f"DELETE FROM {table} WHERE ({columns}) = ({', '.join('?' * len(row))})", row)


def damage(folder, seed):
    rng = random.Random(seed)
    kinds = [flip_a_bit, flip_a_bit_of_a_pages_header, zero_a_page] * 2
    kind = rng.choice([*kinds, misplace_a_page, cut_short, delete_a_row])
    if kind is delete_a_row:
        return delete_a_row(folder, rng)
    file = folder / "archive.sqlite" if seed % 4 else rng.choice(sorted(folder.glob("postings/*")))
    kind(data := bytearray(file.read_bytes()), rng)
    file.write_bytes(data)


def test_damage_at_seeded_places_never_changes_an_answer_silently(original, tmp_path):
    expected, noticed, repaired = answers(original), 0, 0
    assert not any(isinstance(answer, SdrError) for answer in expected)
    for seed in range(PLACES):
        damage(folder := shutil.copytree(original, tmp_path / "copy"), seed)
        different = [a for a, wanted in zip(answers(folder), expected, strict=True) if a != wanted]
        for answer in different:
            assert isinstance(answer, SdrError) and "damaged" in str(answer), (seed, answer)
        noticed += bool(different)
        if different and seed % 5 == 0:
            repaired += is_repaired(folder, seed)
        shutil.rmtree(folder)
    assert noticed > PLACES / 5 and repaired > PLACES / 20


def is_repaired(folder, seed):
    archive = Archive(folder)
    try:
        assert archive.check(repair=True).repaired, seed
    except SdrError as error:
        assert "Restore a copy" in str(error), seed
        return False
    assert not archive.check().damage, seed
    assert not any("damaged" in str(a) for a in answers(folder) if isinstance(a, SdrError)), seed
    archive.close()
    return True
