import re
from string import Formatter

import pytest

from tests.support import ROOT
from tests.webui.support import CHINESE, NEWS, broadcast
from webui.language import chinese


def test_every_phrase_of_the_pages_has_its_chinese():
    pages = "".join(path.read_text("utf-8") for path in (ROOT / "webui/templates").iterdir())
    phrases = {phrase for _, phrase in re.findall(r"""\bt\((["'])(.+?)\1[,)]""", pages)}
    phrases = {phrase for phrase in phrases if '" ~' not in phrase}
    assert len(phrases) > 150
    assert phrases <= chinese("pages").keys()


@pytest.mark.parametrize("table", ["pages", "errors"])
def test_the_chinese_asks_only_for_values_that_the_english_has(table):
    def names(text):
        return {name for _, name, _, _ in Formatter().parse(text) if name}

    assert [key for key, wording in chinese(table).items() if names(wording) - names(key)] == []


@pytest.mark.parametrize(
    ("request_line", "body"),
    [
        ("GET /search?q=?", None),
        ("GET /search?q=北京 OR (上海 date:2024)", None),
        ("GET /search?q=北京 date:1234567", None),
        ("GET /recordings/2", None),
        ("GET /nowhere", None),
        ("GET /recordings/1/clip?start=99", None),
        ("GET /recordings/1/like?end=99", None),
        ("GET /mentions?terms=", None),
        ("GET /mentions?list=没有", None),
        ("PUT /lists?terms=北京", None),
        ("DELETE /uploads?name=没有", None),
        ("DELETE /recordings/1/script", None),
        ("DELETE /recordings/1/corrections/7", None),
        ("PATCH /recordings/1", {"date": "明天"}),
        ("PATCH /recordings/1", {"time": "25:00"}),
        ("PATCH /recordings/1", {"notes": "长" * 2001}),
        ("POST /recordings/1/corrections", {"start": 0, "end": 1, "text": "甲", "was": "乙"}),
        ("POST /clips.zip", {"clips": []}),
    ],
)
def test_what_a_user_can_get_wrong_is_explained_in_chinese(archive, client, request_line, body):
    """Errors are known by their English, so this fails when one is reworded."""
    broadcast(archive, "新闻", NEWS)
    method, path = request_line.split(maxsplit=1)
    error = client.open(f"/api{path}", method=method, json=body, headers=CHINESE).json["error"]
    assert not re.search("[A-Za-z]{3}", error)
