"""What scripts and other recognizers' transcripts gain, what they leak, and what they cost."""

import json
import random
import re
import shutil
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from statistics import fmean

import click
import numpy as np
from scipy.ndimage import median_filter

from benchmarks.common import (
    CONDITIONS,
    collection,
    data_argument,
    table,
    work_option,
)
from benchmarks.field_set import Field
from benchmarks.processes import whole_process
from indexer import Archive
from indexer.store import tracks
from sdr import SdrError
from sdr.audio.stream import read_audio
from sdr.common.tables import read_file, read_records
from sdr.common.time import FRAME_RATE, SAMPLE_RATE
from sdr.lattice.network import Network, Source
from sdr.mandarin.hanzi import HANZI_RUN
from sdr.text.lines import written
from sdr.text.transcription import Track

HOURS = 3
STEP = SAMPLE_RATE // 50  # samples over which loudness is measured
LONGEST_QUERY = 30  # characters of a foreign sentence
UPLOAD = (
    "import sys, indexer; "
    "indexer.Archive(sys.argv[1]).set_script(1, open(sys.argv[2], 'rb').read(), 'long.txt')"
)


def utterances(folder):
    """Each document's rows."""
    columns = dict.fromkeys(("document", "start", "end", "speaker", "hanzi"), ())
    rows = (row for _, row in read_records(read_file(folder / "utterances.tsv"), "", columns, ()))
    return {name: list(own) for name, own in groupby(rows, lambda row: row["document"])}


def sentences(text):
    return [s for s in re.findall(r"[^。！？]+[。！？]*[”」]?", text) if HANZI_RUN.search(s)]


@contextmanager
def with_texts(archive, texts, suffix=".txt"):
    """A copy of the archive with a text for each recording, and the share of each that matched."""
    archive.close()
    with tempfile.TemporaryDirectory() as scratch:
        copy = Archive(shutil.copytree(archive.folder, Path(scratch, "copy")))
        matched = dict.fromkeys(texts, 0.0)
        for name, text in texts.items():
            with suppress(SdrError):  # it matches nothing
                matched[name] = copy.set_script(name, text.encode(), name + suffix).matched
        yield copy, matched
        copy.close()


def has_likely_hit(archive, name, sentence):
    query = "".join(HANZI_RUN.findall(sentence))[:LONGEST_QUERY]
    return any(hit.likely and hit.recording == name for hit in archive.search(f'"{query}"'))


def true_texts(field, archive):
    yield "hanzi MAP, no text", *field.maps(archive)
    with with_texts(archive, field.texts) as (copy, matched):
        yield "hanzi MAP, true texts", *field.maps(copy)
        yield "share that matched", *field.both(lambda names: fmean(matched[n] for n in names))


def inexact_texts(field, archive):
    """A fifth of the sentences, and one at least, give their place to another speaker's."""
    chance, texts, foreign = random.Random(0), {}, []
    for name, text in field.texts.items():
        own = sentences(text)
        for place in chance.sample(range(len(own)), max(round(len(own) / 5), 1)):
            others = (s for other in field.strangers(name) for s in sentences(field.texts[other]))
            own[place] = chance.choice([s for s in others if len(s) > 6 and s[:-1] not in text])
            foreign.append((name, own[place]))
        texts[name] = "".join(own)
    with with_texts(archive, texts) as (copy, _):
        hits = [(name, has_likely_hit(copy, name, sentence)) for name, sentence in foreign]
        yield "foreign sentences with a likely hit", *field.shares(hits)
        taken = {
            name: written([t for t in copy.transcript(name).tokens if t.source == Source.SCRIPT])
            for name in texts
        }
    clauses = [
        (name, clause in taken[name])
        for name, sentence in foreign
        for clause in HANZI_RUN.findall(sentence)
        if clause not in field.texts[name]
    ]
    yield "foreign clauses in the transcript", *field.shares(clauses)


def wrong_texts(field, archive):
    chance = random.Random(0)
    texts = {name: field.texts[chance.choice(field.strangers(name))] for name in field.texts}
    with with_texts(archive, texts) as (_, matched):
        taken = [(name, share > 0) for name, share in matched.items()]
    yield "other recordings' texts that changed anything", *field.shares(taken)


def recognizer_texts(field, archive, folder):
    from benchmarks.accuracy import as_archive

    files = {path.stem: read_file(path) for path in folder.glob("*.json")}
    with with_texts(archive, files, ".json") as (copy, _), tempfile.TemporaryDirectory() as scratch:
        texts = {name: json.loads(text)["text"] for name, text in files.items()}
        archives = {"sdr": archive, "its JSON": as_archive(texts, Path(scratch)), "both": copy}
        for kind, queries in (("pinyin", "queries.tsv"), ("hanzi", "queries-hanzi.tsv")):
            for name, each in archives.items():
                yield f"{kind} MAP, {name}", *field.maps(each, queries)


def spoken_sentences(folder):
    """Each document's sentences, with the second at which the voice begins in the clean audio.

    The table's times are those of whole clips, which open with 0.3 to 0.6 s of silence. The voice
    begins where the sound is within 16 dB of the clip's loudest for most of 0.3 s, as no click is.
    """
    found = {}
    for name, rows in utterances(folder).items():
        samples = read_audio(folder / "clean" / f"{name}.opus")
        frames = samples[: len(samples) // STEP * STEP].reshape(-1, STEP)
        loudness = median_filter(np.sqrt((frames**2).mean(1)), 15)
        for row in rows:
            first, end = (round(float(row[edge]) * SAMPLE_RATE / STEP) for edge in ("start", "end"))
            onset = first + np.argmax(loudness[first:end] > 0.16 * loudness[first:end].max())
            found.setdefault(name, []).append((onset * STEP / SAMPLE_RATE, row["hanzi"]))
    return found


def joined(source, spoken, target):
    """Stores an archive's networks end to end, and round again, as one recording of HOURS.

    Returns the start of each sentence with its text.
    """
    networks, tokens, truth, offset = [], [], [], 0
    with source.database.reading() as db:
        heard = [(each, tracks.as_heard(db, each.id, 0)) for each in source.recordings()]
    while offset < HOURS * 3600 * FRAME_RATE:
        recording, track = heard[len(networks) % len(heard)]
        sets = track.network.sets.copy()
        sets["start"] += offset
        sets["end"] += offset
        networks.append(replace(track.network, sets=sets))
        tokens += [
            t._replace(start_frame=t.start_frame + offset, end_frame=t.end_frame + offset)
            for t in track.tokens
        ]
        truth += [(start + offset / FRAME_RATE, text) for start, text in spoken[recording.name]]
        offset += round(recording.duration * FRAME_RATE)
    whole = replace(heard[0][0], id=0, name="long", duration=offset / FRAME_RATE)
    target.database.create()
    with target.database.writing() as db:
        tracks.save(db, whole, [Track(Network.join(networks), tokens, whole.duration, 1.0)])
    return truth


def long_script(source, spoken):
    with tempfile.TemporaryDirectory() as scratch:
        archive, script = Archive(Path(scratch, "archive")), Path(scratch, "long.txt")
        truth = joined(source, spoken, archive)
        # Each sentence's number stands as its speaker, which tells its tokens apart afterwards.
        script.write_text("".join(f"S{n}：{text}\n" for n, (_, text) in enumerate(truth)), "utf-8")
        cost = whole_process(sys.executable, "-c", UPLOAD, archive.folder, script)
        starts = {}
        for token in archive.transcript(1).tokens:
            if token.source == Source.SCRIPT:
                starts.setdefault(token.speaker, []).append(token.start)
        matched = archive.script(1).matched
        archive.close()
    errors = np.array(
        [
            min(abs(s - start) for s in starts.get(f"S{n}", [np.inf]))
            for n, (start, _) in enumerate(truth)
        ]
    )
    seconds = f"{cost.seconds:.1f} ({cost.seconds / HOURS / 3600:.2%})"
    return seconds, f"{cost.megabytes:.0f}", f"{matched:.1%}", f"{np.mean(errors <= 0.3):.1%}"


@click.command()
@data_argument
@click.option("--peer", type=Path, help="A folder of a recognizer's NAME.json for field/radio.")
@work_option
def main(data, peer, work):
    """DATA holds field/ and archive/."""
    field, heading = Field(data / "field"), ["", "all", "held-out speakers"]
    for condition in CONDITIONS:
        archive = collection(data, "field", condition, work)
        rows = (row for f in (true_texts, inexact_texts, wrong_texts) for row in f(field, archive))
        table(f"Scripts for field/{condition}", heading, rows)
        if peer and condition == "radio":
            table(f"With {peer.name}", heading, recognizer_texts(field, archive, peer))
    spoken = spoken_sentences(data / "archive")
    table(
        f"A plain script for {HOURS} hours of archive/, whole process",
        ["", "seconds", "MB", "matched", "starts within 0.3 s"],
        (
            [name, *long_script(collection(data, "archive", name, work), spoken)]
            for name in CONDITIONS
        ),
    )


if __name__ == "__main__":
    main()
