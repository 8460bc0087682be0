import csv
import io
from datetime import date, datetime, time

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sdr import SdrError
from sdr.common.tables import decode_table, read_records, read_rows, read_table, tab_line

COLUMNS = {"recording": ("文件名",), "date": ("日期",), "time": (), "notes": ("备注",)}


def records(text):
    return read_records(text, "table", COLUMNS, ("recording",))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_gives_its_cells_as_they_are_shown(tmp_path):
    rows = [
        ["五月节目单"],
        [],
        [None, "文件名", "日期（必填）*", "Time", "备注", "编号"],
        [None, 20240501, date(2024, 5, 1), time(7, 30), '"一",\n二', 1],
        [None, "b", datetime(2024, 5, 2, 19, 0), None, 0.1 + 0.2, 2],
    ]
    workbook(tmp_path / "a.xlsx", May=rows)
    found = records(read_table(tmp_path / "a.xlsx"))
    assert [(line, *record.values()) for line, record in found] == [
        (4, "20240501", "2024-05-01", "07:30:00", '"一",\n二'),
        (5, "b", "2024-05-02 19:00:00", "", "0.3"),
    ]
    assert found.ignored == ["编号"]


def test_every_visible_sheet_is_read_or_named_and_merged_cells_count_for_each_row(tmp_path):
    book = workbook(
        tmp_path / "a.xlsx",
        Help=[["每月一页"]],
        May=[["文件名", "备注"], ["a", "直播"], ["b"]],
        June=[["备注", "文件名"], ["重播", "c"]],
        Old=[["文件名"], ["d"]],
    )
    book["May"].merge_cells("B2:B3")
    book["Old"].sheet_state = "hidden"
    book.save(tmp_path / "a.xlsx")
    found = records(read_table(tmp_path / "a.xlsx"))
    assert {r["recording"]: r["notes"] for _, r in found} == {"a": "直播", "b": "直播", "c": "重播"}
    assert found.ignored == ["sheet Help"]
    with pytest.raises(SdrError, match="3 sheets"):
        read_rows(read_table(tmp_path / "a.xlsx"), "a.xlsx")


def test_a_damaged_or_boundless_workbook_is_refused(tmp_path):
    book = workbook(tmp_path / "a.xlsx", May=[["文件名"], ["a"]])
    with pytest.raises(SdrError, match="not a workbook"):
        decode_table((tmp_path / "a.xlsx").read_bytes()[:900], "a.xlsx")
    book["May"]["XFD1048576"] = "stray"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(SdrError, match="XFD1048576"):
        read_table(tmp_path / "a.xlsx")


@pytest.mark.parametrize("later", ["b,two\nc,three", 'b,"two"\nc,three', 'b,"two\nc,three'])
def test_an_unclosed_quote_is_named_and_swallows_nothing(later):
    with pytest.raises(SdrError, match="line 2: a quote"):
        records(f'recording,notes\na,"one\n{later}\n')


def test_stray_quotes_are_text_where_they_hide_no_delimiter():
    tabs = records('recording\tnotes\na\t"one\nb\t5"\nc\t"x" y\n')
    assert [record["notes"] for _, record in tabs] == ['"one', '5"', '"x" y']
    assert records('recording,notes\na,"x" y').rows[0][1]["notes"] == '"x" y'


def test_a_line_break_in_excels_unicode_text_stays_in_its_cell():
    saved = '文件名\t备注\t日期\r\na\t"一,\n二,\n三,\n四,\n五"\t2024\r\nb\t\t2025\r\n'.encode(
        "utf-16"
    )
    assert list(records(decode_table(saved, "a.txt", "utf-16"))) == [
        (2, {"recording": "a", "notes": "一,\n二,\n三,\n四,\n五", "date": "2024"}),
        (7, {"recording": "b", "notes": "", "date": "2025"}),
    ]


def test_unknown_and_repeated_columns_are_listed():
    found = records("文件名,编号,备注,notes,\na,1,x,y,\n")
    assert found.rows == [(2, {"recording": "a", "notes": "x"})]
    assert found.ignored == ["编号", "notes"]


CELLS = st.text('a",;\n 北', max_size=5).map(str.strip)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from("\t,;"))
def test_what_a_spreadsheet_writes_is_read_back(pairs, delimiter):
    rows, saved = [["id", "b", "c"], *(["x", *pair] for pair in pairs)], io.StringIO()
    csv.writer(saved, delimiter=delimiter, lineterminator="\n").writerows(rows)
    for text in (saved.getvalue(), "".join(map(tab_line, rows))):
        assert [row.cells for row in read_rows(text, "")] == rows
