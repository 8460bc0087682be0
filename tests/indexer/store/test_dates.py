import pytest

from indexer.store.catalogue import FieldError, checked


@pytest.mark.parametrize(
    "text",
    """2024-05-01|2024/5/1|2024.5.1.|20240501|２０２４年５月１日|2024年5月1日 星期三|2024/5/1(三)|
    民國113年5月1日|113/05/01|1 May 2024|01-May-2024|Wednesday, May 1st, 2024|
    2024-05-01 00:00:00""".split("|"),
)
def test_a_day_however_it_is_written(text):
    assert checked({"date": text}) == {"date": "2024-05-01"}


@pytest.mark.parametrize(
    "text",
    """19:30|1930|19.30|7:30 PM|7:30p.m.|19:30 PM|下午7:30|7:30:00 下午|晚上7点半|19时30分|
    19:30:00.000|19:30-20:00|19：30～20：00|19h30""".split("|"),
)
def test_a_time_however_it_is_written(text):
    assert checked({"time": text}) == {"time": "19:30:00"}


@pytest.mark.parametrize("field", ["date", "time"])
@pytest.mark.parametrize(
    "text",
    ["2024-05-01T19:30:00", "2024/5/1 下午 7:30", "2024年5月1日19:30", "2024-05-01 19:30+08:00"],
)
def test_either_field_may_hold_both(field, text):
    assert checked({field: text}) == {"date": "2024-05-01", "time": "19:30:00"}


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("time", "0.25", "fraction of a day"),
        ("time", "0.3125", "fraction of a day"),
        ("time", "13:00 AM", "not a time"),
        ("time", "上午13:00", "not a time"),
        ("time", "晚上12点", "not a time"),
        ("time", "2024-05-01", "not a time"),
        ("date", "45413", "count of days"),
        ("date", "01/02/2024", "year first"),
        ("date", "2024-02-30", "not a date"),
        ("title", "\ud800", "not valid Unicode"),
    ],
    ids=ascii,
)
def test_what_is_ambiguous_or_impossible_is_refused(field, text, cause):
    with pytest.raises(FieldError, match=cause) as refusal:
        checked({field: text})
    assert refusal.value.field == field


def test_a_date_of_zeros_is_no_date():
    assert checked({"date": "0000"}) == checked({"date": "0000-00-00 00:00:00"}) == {"date": ""}
