"""Dates and times of day as people and spreadsheets write them, read into ISO form."""

import re
import unicodedata
from datetime import UTC, date, datetime, time

from sdr.common.errors import SdrError

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
MINGUO = 1911  # Taiwan's offices count years from the one after this
YEAR_FIRST = re.compile(
    r"(\d{4})(\d\d)(\d\d)|(\d{4})(?:[-./年] ?(\d\d?)(?:[-./月] ?(\d\d?))?)?[.年月日号號]?"
    r"|(?:民[国國] ?)?(1\d\d|(?<=[国國])\d\d)[-./年](\d\d?)[-./月](\d\d?)日?"
)
NAMED_MONTH = re.compile(
    rf"(?:(\d\d?)(?:st|nd|rd|th)?\W*)?({'|'.join(MONTHS)})[a-z]*\W*"
    r"(?:(\d\d?)(?:st|nd|rd|th)?\W+)?(\d{4})"
)
WEEKDAY = re.compile(
    r"[ ,]*\(?(?:(?:星期|周|週|礼拜|禮拜|(?<=\())[一二三四五六日天]|"
    r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b\.?)\)?,?"
)
MORNING, NOON, LATER = "凌晨|清晨|早上|早晨|上午", "中午", "下午|傍晚|晚上|晚间|晚間|夜里|夜間"
PART_OF_DAY = f"{MORNING}|{NOON}|{LATER}"
CLOCK = re.compile(
    rf"({PART_OF_DAY})? ?(\d\d?)(?:[-:.h时時点點]?(\d\d)分?(?:[-:.]?(\d\d)(?:\.\d+)?秒?)?"
    rf"|[时時点點](半|整?)|(?= ?[ap])) ?(?:([ap])\.?m\.?|({PART_OF_DAY}))?"
)
ZONE = re.compile(r"(?<=\d) ?(?:(z|utc|gmt|\+00:?00)|\+\d\d:?\d\d)$|(?<=:\d\d:\d\d)-\d\d:?00$")
BEFORE_CLOCK = re.compile(rf"(?:[ ,t]+|(?<=[日号號)]))(?=\d\d?[:时時点點]|{PART_OF_DAY})")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def read_date(text: str) -> str:
    """A year, a month or a day, written year first or with the month's name."""
    plain, parts = WEEKDAY.sub("", _plain(text)).strip(), [0]
    if found := YEAR_FIRST.fullmatch(plain):
        parts = [int(part) for part in found.groups() if part]
        parts[0] += MINGUO * bool(found[7])
    elif found := NAMED_MONTH.fullmatch(plain):
        days = [int(day) for day in (found[1], found[3]) if day]
        parts = [int(found[4]), MONTHS.index(found[2]) + 1, *days] if len(days) < 2 else parts
    try:
        return date(*[*parts, 1, 1][:3]).isoformat()[: 1 + 3 * len(parts)]
    except ValueError as error:
        advice = "write the year first, as in 2024-05-01"
        if re.fullmatch(r"\d{5}(\.\d+)?", plain):
            advice = "if it is a spreadsheet's count of days, format the column as dates"
        raise SdrError(f"{text} is not a date; {advice}") from error


def read_time(text: str) -> str:
    """A time of day, or the start of a span such as 19:00-19:30."""
    plain = re.sub(
        r"^([^-]*[:时時点點][^-]*?) ?[-–—~至到] ?\D*\d\d?[:时時点點].*", r"\1", _plain(text)
    )
    if re.fullmatch(r"0\.\d+", plain):
        raise SdrError(
            f"{text} is not a time of day; if it is a spreadsheet's fraction of a day, "
            "format the column as times, such as 07:00"
        )
    try:
        if not (found := CLOCK.fullmatch(plain)):
            raise ValueError(plain)
        before, hour, minute, second, half_past, letter, after = found.groups("")
        minutes = 30 if half_past == "半" else int(minute or 0)
        return time(
            _hour(int(hour), letter or before or after), minutes, int(second or 0)
        ).isoformat()
    except ValueError as error:
        raise SdrError(f"{text} is not a time of day, such as 07:00") from error


def _hour(hour: int, part_of_day: str) -> int:
    """The hour on the 24-hour clock. Raises ValueError if it cannot be in that part of the day."""
    if not part_of_day or (part_of_day == NOON and hour >= 11):
        return hour
    if part_of_day in ("a", *MORNING.split("|")):
        if hour > 12:
            raise ValueError(hour)
        return hour % 12
    if hour == 12 and part_of_day[0] in "晚夜":  # midnight, but of which day?
        raise ValueError(hour)
    return hour if hour >= 12 else hour + 12


def local_from_utc(day: str, clock: str) -> dict[str, str]:
    """The `date` and `time` that this PC's clock shows at a moment given in UTC."""
    moment = datetime.fromisoformat(f"{day}T{clock}").replace(tzinfo=UTC).astimezone()
    return {"date": moment.date().isoformat(), "time": moment.time().isoformat()}


def read_moment(text: str, field: str) -> dict[str, str]:
    """The text of the field `date` or `time`, which may hold the other one as well."""
    plain = _plain(text)
    zone = ZONE.search(plain) if ":" in plain else None
    day, *clock = BEFORE_CLOCK.split(plain[: zone.start()] if zone else plain, maxsplit=1)
    if field == "time" and not (clock and re.search(r"\d{4}|/|年", day)):
        return {"time": read_time(day if zone and not clock else text)}
    if re.fullmatch(r"0000[-/.0]*", day):  # how taggers and databases write "unknown"
        return {field: ""}
    parts = {"date": read_date(day if clock else text)}
    if clock:
        parts["time"] = read_time(clock[0])
        if field == "date" and parts["time"] == "00:00:00":  # a spreadsheet's plain date
            del parts["time"]
        elif zone and zone[1] and re.fullmatch(r"(19[7-9]|2\d\d)\d-..-..", parts["date"]):
            return local_from_utc(parts["date"], parts["time"])
    return parts
