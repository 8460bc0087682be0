import contextlib
import html
import re

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdr.grammar.graph import END, START, load_grammar
from sdr.grammar.rules import GrammarError, UnsupportedError
from tests.support import ROOT

JSGF = "#JSGF V1.0;\ngrammar g;\npublic <a> = /2/ 飞 [往] <b>+ {tag} | /1/ 停 <a>;\n<b> = 一 | 二;"
ABNF = (
    "#ABNF 1.0 UTF-8;\nlanguage zh; root $a;\n$a = /2/ 飞 [往] $b<1-> {tag} | 停 $a;\n$b = 一 | 二;"
)
XML = """<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="zh" root="a">
<rule id="a"><one-of><item weight="2">飞 <item repeat="0-1">往</item>
<item repeat="1-"><ruleref uri="#b"/>
</item></item><item>停 <ruleref uri="#a"/></item></one-of></rule>
<rule id="b"><one-of><item>一</item><item>二</item></one-of></rule></grammar>"""


def accepts(graph, words):
    silent = networkx.subgraph_view(graph, filter_edge=lambda *edge: not graph.edges[edge]["word"])

    def onwards(nodes):
        return nodes.union(*(networkx.descendants(silent, node) for node in nodes))

    nodes = onwards({START})
    for word in words:
        nodes = onwards({to for _, to, said in graph.out_edges(nodes, "word") if said == word})
    return END in nodes


def load(folder, text):
    (folder / "g.gram").write_text(text, "utf-8")
    return load_grammar(folder / "g.gram")


@pytest.mark.parametrize("text", [JSGF, ABNF, XML])
def test_each_format_gives_the_same_language(tmp_path, text):
    graph = load(tmp_path, text)
    assert [accepts(graph, said) for said in ("飞一", "停停飞往二一二", "飞往", "停", "一")] == [
        True
    ] * 2 + [False] * 3


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("$a = 左 $a 右 | 中;", "centre recursion"),
        ("$a = $<http://127.0.0.1/g.gram>;", "nearby file"),
        ("$a = $</etc/hostname>;", "nearby file"),
        ("$a = ((一 <999>) <999>) <999>;", "200,000 parts"),
        ("$a = " + "(" * 3000 + "一" + ")" * 3000 + ";", "nest too deeply"),
        ("$a = $b;", "b is not defined"),
    ],
)
def test_what_a_finite_local_graph_cannot_hold_is_refused_by_name(tmp_path, rule, cause):
    with pytest.raises(GrammarError, match=cause):
        load(tmp_path, f"#ABNF 1.0;\nlanguage zh; root $a; {rule}")


@pytest.mark.parametrize(
    ("declared", "saved", "word"),
    [
        ("GBK", "gbk", "飞"),
        ("gb2312", "gbk", "镕"),
        ("Big5", "big5", "飛"),
        ("UTF-16", "utf-16", "飞"),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, declared, saved, word):
    text = f'<?xml version="1.0" encoding="{declared}"?>' + XML.replace("飞", word)
    (tmp_path / "g.grxml").write_text(text, saved)
    assert accepts(load_grammar(tmp_path / "g.grxml"), [word, "一"])


def test_xml_entities_are_not_expanded(tmp_path):
    with pytest.raises(UnsupportedError, match="entities"):
        load(tmp_path, '<!DOCTYPE g [<!ENTITY e "x">]>' + XML)


@settings(max_examples=400)
@given(
    st.sampled_from([JSGF, ABNF, XML]),
    st.lists(st.tuples(st.integers(0, 330), st.sampled_from(["", *'<>$*/|([{"0#.%'])), max_size=3),
)
def test_fuzzed_grammars_give_a_graph_or_a_named_fault(tmp_path_factory, text, edits):
    for place, new in edits:
        text = text[: place % len(text)] + new + text[place % len(text) + 1 :]
    with contextlib.suppress(GrammarError):
        assert not accepts(load(tmp_path_factory.getbasetemp(), text), "?")


def test_other_tools_jsgf_files_load(data):
    graphs = {
        f"{p.parent.name}/{p.stem}": load_grammar(p) for p in (data / "formats/jsgf").glob("*/*")
    }
    assert len(graphs) == 9
    assert accepts(graphs["pocketsphinx/test"], "stop and start and stop".split())
    assert accepts(graphs["sphinx4/dialog"], "deposit one two point five".split())
    assert not accepts(graphs["sphinx4/dialog"], "deposit point".split())


# Here the file's own notes ask for two rules at once.
TOGETHER = {"conformance-3": ["main", "parallel"], "conformance-4": ["main", "parallel"]}
STATED = re.compile(r"""(["'])(in|out)\.(\d+)\1\s+(?:is\s+|content\s*=\s*)(["'])(.*?)\4""", re.S)


def test_the_w3c_suite_gets_no_wrong_answer(data):
    paths, refused, answers = sorted((data / "formats/srgs").iterdir()), [], 0
    for path in paths:
        try:
            graph = load_grammar(path, TOGETHER.get(path.stem, ()))
        except UnsupportedError:
            refused.append(path.name)
            continue
        except GrammarError:
            graph = None
        raw = path.read_bytes()
        declared = "utf-16" if b"\0" in raw else "latin-1" if b"8859-1" in raw[:60] else "utf-8"
        cases = {
            (kind, n): html.unescape(text)
            for _, kind, n, _, text in STATED.findall(raw.decode(declared))
        }
        for number in (n for kind, n in cases if kind == "in"):
            accepted = graph is not None and accepts(graph, cases["in", number].split())
            assert accepted == (cases["out", number] != "REJECT"), (path.name, number)
            answers += 1
    docs = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    (stated,) = re.findall(
        r"Of the (\d+) files of the W3C\D+(\d+) are refused\D+(\d+) stated", docs
    )
    assert (len(paths), len(refused), answers) == tuple(map(int, stated)) == (244, 37, 260)
