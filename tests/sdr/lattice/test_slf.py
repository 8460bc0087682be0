import contextlib
import gzip
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdr.common.errors import MediaError
from sdr.lattice.confusion import collapse
from sdr.lattice.slf import parse_slf, read_slf, write_slf
from sdr.mandarin.syllables import spell
from tests.support import lattices

ON_NODES = """VERSION=1.0
base={base}
NODES=4 LINKS=4
I=0 t=1.0 W=!NULL
I=1 t=1.5 W={word}
I=2 time=1.5 WORD="上海"
I=3 t=1.6 W=</s>
J=0 S=0 E=1 a={high}
J=1 START=0 END=2 acoustic={low}
J=2 S=1 E=3
J=3 S=2 E=3
"""
PLAIN = ON_NODES.format(base=10, word="北京", high=-1, low=-2)


@pytest.mark.parametrize("word", ["北京", "bei3jing1", "běi_jīng", r"\345\214\227\344\272\254"])
@pytest.mark.parametrize("base", [0, 2, 10, math.e])
def test_words_on_nodes_in_any_base_and_spelling(tmp_path, word, base):
    high, low = (math.log(p, base) if base else p for p in (0.75, 0.25))
    text = ON_NODES.format(base=base, word=word, high=high, low=low).replace("\n", "\r\n")
    (tmp_path / "a.lat.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    network = collapse(read_slf(tmp_path / "a.lat.gz"))
    assert spell(network.arcs["syllable"]) == "bei3 shang4 jing1 hai3"
    assert network.arcs["posterior"] == pytest.approx([0.75, 0.25, 0.75, 0.25])
    assert (network.sets["start"][0], network.sets["end"][1]) == (25, 38)


@given(lattices())
def test_what_we_write_reads_back_the_same(lattice):
    again = parse_slf("".join(write_slf(lattice, "a name")))
    first, second = (collapse(each).dense().sum(0)[:-1] for each in (lattice, again))
    assert first == pytest.approx(second, abs=1e-3)
    assert sorted(again.pieces.times[:, 1]) == pytest.approx(
        sorted(lattice.pieces.times[:, 1]), abs=3e-3
    )


def test_other_tools_lattices_parse(data):
    paths = sorted((data / "formats/slf").iterdir())
    assert len(paths) == 4
    for path in paths:
        lattice = read_slf(path)
        assert lattice.posteriors[lattice.source == 0].sum() == pytest.approx(1)
        assert len(lattice.labels) > 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("J=2 S=1 E=3", "J=2 S=1 E=0", "loop"),
        ("J=2 S=1 E=3", "J=2 S=1 E=9", "lacks the node"),
        ("J=3 S=2 E=3\n", "", "announces 4 links and has 3"),
        ("a=-1", "a=nan", "out of range"),
        ("t=1.6", "t=1e9", "times must be"),
    ],
)
def test_faults_are_named(old, new, cause):
    with pytest.raises(MediaError, match=cause):
        parse_slf(PLAIN.replace(old, new))


FIELDS = "I J S E W t a l d L N base lmscale start end tscale wdpenalty".split()
VALUES = [
    "0",
    "1",
    "2",
    "3",
    "-1",
    "1e11",
    "-1e11",
    "inf",
    "",
    "\\",
    '"',
    "\\377",
    "ma1",
    ":ma1,9:",
]


@settings(max_examples=500)
@given(
    st.lists(
        st.tuples(st.integers(0, 11), st.sampled_from(FIELDS), st.sampled_from(VALUES)), max_size=4
    )
)
def test_fuzzed_lattices_give_a_network_or_a_named_fault(edits):
    lines = PLAIN.split("\n")
    for line, field, value in edits:
        lines[line] += f" {field}={value}"
    with contextlib.suppress(MediaError):
        assert collapse(parse_slf("\n".join(lines))).dense().sum(1) == pytest.approx(1, abs=1e-4)
