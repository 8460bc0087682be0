import contextlib
import json

import ir_measures
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora import demo
from indexer.evaluation import trec
from indexer.evaluation.measures import paired_p_value
from indexer.evaluation.runs import Evaluation
from indexer.ingest.catalogue_table import read_catalogue
from sdr.common.errors import SdrError
from sdr.common.tables import read_file
from tests.support import run

QUERIES = {"q1": "bei jing", "q2": "上海"}


def test_map_agrees_with_ir_measures_through_the_run_file(planted, tmp_path):
    archive = planted(
        {"a b": "bei3 jing1", "100%": "bei3 jing1", "c": "bei3 jing1", "d": "shang4 hai3"}
    )
    (tmp_path / "q").write_text(
        "word1\tbeijing\nword2\t上海\nname1\t???\nname2\ttai wan\n", "utf-8"
    )
    qrels = (
        "word1 0 a%20b 1\nword1 0 100%25 1\nword2 0 d 1\nword2 0 lost 1\nname1 0 c 1\nname2 0 c 0\n"
    )
    (tmp_path / "r").write_text(qrels)
    done = run(
        "evaluate",
        "--archive",
        archive.folder,
        "--queries",
        "q",
        "--qrels",
        "r",
        "--run",
        "out",
        "--compare",
        "--json",
        cwd=tmp_path,
    )
    report, measures = (
        json.loads(done.stdout),
        [ir_measures.AP, ir_measures.P @ 10, ir_measures.R @ 1000],
    )
    ranking = list(ir_measures.read_trec_run(str(tmp_path / "out")))
    theirs = ir_measures.calc_aggregate(measures, ir_measures.read_trec_qrels(qrels), ranking)
    assert [report[name] for name in ("map", "p10", "recall")] == pytest.approx(
        [theirs[m] for m in measures]
    )
    assert (report["unknown_recordings"], list(report["unsearchable"])) == (["lost"], ["name1"])
    assert (list(report["kinds"]), list(report["compare"])) == (
        ["word", "name"],
        ["one-best", "network"],
    )
    assert "lost" in done.stderr
    assert "--keep-lattices" in done.stderr


@pytest.mark.parametrize("qrels", ["qrels.test", "qrels.test.with-comments"])
@pytest.mark.parametrize(
    ("results", "output"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")]
)
def test_measures_agree_with_trec_eval(data, qrels, results, output):
    folder = data / "formats/trec"
    judged, scores = trec.read_qrels(read_file(folder / qrels), qrels), {}
    for query, _, name, _, score, *_ in map(str.split, read_file(folder / results).splitlines()):
        scores.setdefault(query, {})[name] = float(score)
    ranking = {query: trec.ranked(scores.get(query, {}), 1000) for query in judged}
    report = Evaluation(dict.fromkeys(judged, ""), judged, ranking, {}, []).as_json()
    theirs = {
        tuple(row[:2]): row[2] for row in map(str.split, read_file(folder / output).splitlines())
    }
    assert (f"{report['map']:.4f}", f"{report['p10']:.4f}") == (
        theirs["map", "all"],
        theirs["P_10", "all"],
    )
    for query in scores:
        assert f"{report['per_query'][query]['ap']:.4f}" == theirs["map", query]


def test_the_randomisation_test_matches_the_exact_chance():
    assert paired_p_value([1] * 5, [0] * 5) == pytest.approx(2 / 32, abs=0.01)
    assert paired_p_value([1, 0], [0, 1]) == 1


@pytest.mark.parametrize("ranking", ["default", "paper"])
def test_all_three_forms_are_compared_on_real_lattices(demo_folder, ranking):
    files = "--queries", demo.QUERIES, "--qrels", demo.QRELS, "--transcripts", demo.ITEMS
    done = run(
        "evaluate", "--archive", demo_folder, *files, "--compare", "--ranking", ranking, "--json"
    )
    report = json.loads(done.stdout)
    assert list(report["compare"]) == ["one-best", "lattice", "network"]
    assert all(0.7 < row["map"] <= 1 for row in report["compare"].values())
    assert 0 < report["syllable_error"]["toneless"] < report["syllable_error"]["tonal"] < 0.3


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffq1\tbei jing\r\n\r\nq2\t上海\r\n",
        "id,text\nq1,bei jing\n,\nq2,上海",
        'My queries;\n\nQuery;ID\n"bei jing";q1\n上海;q2\n',
        "Queries, May 2024\nq1\tbei jing\t\nq2\t 上海 \t\n",
        "sep=,\n,编号,查询\n,q1,bei jing\n,q2,上海\n",
    ],
)
def test_queries_as_people_save_them(tmp_path, text):
    (tmp_path / "q").write_bytes(text.encode())
    assert trec.read_queries(read_file(tmp_path / "q"), "q") == QUERIES


@pytest.mark.parametrize(
    "text",
    [
        "q1 0 a%20b 1\n\nq1  0\tc 0",
        "Judged\nquery,iter,doc,rel\nq1,0,a b,1\nq1,0,c,0",
        "q1;a b;1.0\nq1;c;0",
        "Relevance,Recording,Query,Note\n1,a b,q1,sure\n0,c,q1,",
    ],
)
def test_qrels_as_people_save_them(text):
    assert trec.read_qrels(text, "r") == {"q1": {"a b": 1, "c": 0}}


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-16-le"])
def test_another_encoding_is_named_and_then_read(tmp_path, encoding):
    (tmp_path / "q").write_text("q1\tbei jing\nq2\t上海\n", encoding)
    with pytest.raises(SdrError, match="--encoding"):
        read_file(tmp_path / "q")
    assert trec.read_queries(read_file(tmp_path / "q", encoding), "q") == QUERIES


@pytest.mark.parametrize(
    ("reader", "text"),
    [
        (trec.read_queries, "a\tx\nb\n"),
        (trec.read_queries, "a,x\nb,y,z"),
        (trec.read_queries, "a\tx\na\ty"),
        (trec.read_queries, "id,text\na,\nb,y"),
        (trec.read_qrels, "q 0 a 1\nq 0 b yes"),
        (trec.read_qrels, "Title\nq1 0 a yes\nq2 0 b 1"),
        (trec.read_qrels, "query,recording,relevance\nq1,a,n/a\nq2,b,1"),
    ],
)
def test_a_faulty_line_is_named(reader, text):
    with pytest.raises(SdrError, match="line 2"):
        reader(text, "table")


CELLS = [
    *'\t,;"\n #%0',
    "id",
    "text",
    "name",
    "date",
    "time",
    "1",
    "2024-13-01",
    "25:00",
    "９" * 30,
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(CELLS), max_size=14).map("".join))
def test_fuzzed_tables_give_a_mapping_or_a_named_fault(text):
    for reader in (trec.read_queries, trec.read_qrels, lambda *a: read_catalogue(*a).entries):
        with contextlib.suppress(SdrError):
            assert isinstance(reader(text, "table"), dict)
