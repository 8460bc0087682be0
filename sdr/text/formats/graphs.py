"""What lies behind the main track's transcript: its lattice, and its confusion network."""

from typing import TYPE_CHECKING

from sdr.common.errors import SdrError

if TYPE_CHECKING:
    from sdr.text.transcription import Transcription


def write_slf(transcription: "Transcription", recording: str) -> str:
    from sdr.lattice import slf
    from sdr.lattice.chain import join_lattices, unpack_lattice

    track = transcription.tracks[0]
    if len(track.network) and not track.lattices:
        raise SdrError(f"The lattices of {recording} were not kept; index it with --keep-lattices.")
    return "".join(
        slf.write_slf(join_lattices(list(map(unpack_lattice, track.lattices))), recording)
    )


def write_graphml(transcription: "Transcription", recording: str) -> str:
    import networkx

    return "\n".join(networkx.generate_graphml(transcription.network.to_graph())) + "\n"
