import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from indexer.mentions.terms import MOST_TERMS, checked, read_terms, terms_text
from sdr.common.errors import SdrError

TERMS = [("蔚来", ("NIO", "蔚来汽车")), ("tai feng", ())]


@pytest.mark.parametrize(
    "text",
    [
        "term\taliases\n蔚来\tNIO|蔚来汽车\ntai feng\t\n",
        'term,aliases\n蔚来,"NIO, 蔚来汽车"\n,\ntai feng',
        "监测名单\n\n序号;别名（可选）;关键词\n1;NIO、蔚来汽车;蔚来\n2;无;tai  feng\n",
        "Term,Alias 1,Alias 2\n蔚来,NIO,蔚来汽车\ntai feng,N/A,-\n",
        "term,alias\n蔚来,NIO\ntai feng,\n蔚来,蔚来汽车\n蔚来,NIO\n",
        'term,aliases\n蔚来,"NIO\n蔚来汽车"\ntai feng,\n',
        "term,aliases\n蔚来,NIO/蔚来汽车；\ntai feng,\n",
        'term\n"蔚来\nNIO | 蔚来汽车"\ntai feng\n',
        "# cars\n蔚来 | NIO｜蔚来汽车\n\ntai feng\n",
    ],
)
def test_a_list_as_people_write_it(text):
    assert read_terms(text, "list") == TERMS


@pytest.mark.parametrize(
    ("cell", "aliases"),
    [
        ("北京大学 燕园", ("北京大学", "燕园")),
        ("王 伟; wei lai", ("王 伟", "wei lai")),
        ("AC/DC, 1,000元", ("AC/DC", "1,000元")),
    ],
)
def test_aliases_are_parted_only_between_names(cell, aliases):
    assert read_terms(f"term\taliases\nx\t{cell}", "list")[0].aliases == aliases


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("company,sector\n蔚来,汽车", "header row"),
        ("term,aliases\n蔚来,NIO,蔚来汽车", "line 2: there are more cells"),
        ("term,aliases\n蔚来,\n,NIO", "line 3: its term is missing"),
        ("aliases\nNIO", "header row"),
        ("term,aliases\n", "holds no terms"),
        ("", "holds no terms"),
        ("蔚" * 201, "limit of 200"),
        ("\n".join(map(str, range(MOST_TERMS + 1))), "limit of 2,000 terms"),
    ],
    ids=lambda value: value[:20],
)
def test_a_doubtful_list_is_refused_with_the_reason(text, message):
    with pytest.raises(SdrError, match=message):
        read_terms(text, "list")


def test_columns_that_are_not_read_are_named():
    read_terms("term,nickname\n蔚来,NIO", "list", (warnings := []).append)
    assert warnings == ["list: not read: nickname."]


NAMES = st.lists(st.sampled_from(["北京", "a", " ", '"', "#", "term", "="]), min_size=1, max_size=4)


@settings(max_examples=200)
@given(st.lists(st.tuples(NAMES.map("".join), st.lists(st.sampled_from(["NIO", '"上海" -a'])))))
def test_a_printed_list_is_read_back_as_it_was(given_terms):
    terms = checked(["first", *given_terms])
    assert read_terms(terms_text(terms), "list") == terms
