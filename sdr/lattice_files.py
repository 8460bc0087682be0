"""Another recognizer's lattice, taken in place of a recording."""

from pathlib import Path

from sdr.decoding.first_pass import FirstPass
from sdr.lattice.chain import pack_lattice, split_lattice
from sdr.lattice.network import Network
from sdr.lattice.slf import read_slf, spoken_share
from sdr.text.tokens import tokens
from sdr.text.transcription import Track, Transcription


def import_lattice(path: Path, first_pass: FirstPass, keep_lattices: bool) -> Transcription:
    """An SLF file as a transcription with one track."""
    whole = read_slf(path)
    parts = split_lattice(whole)
    network = Network.join([first_pass.of_lattice(part) for part in parts])
    duration = float(whole.times[-1])
    speech = duration - float(whole.times[0])
    kept = list(map(pack_lattice, parts)) if keep_lattices else []
    track = Track(network, tokens(network.sets), speech, spoken_share(whole), lattices=kept)
    return Transcription([track], duration)
