import time
from pathlib import Path

import pytest

from indexer.ingest.guessing import guess
from sdr.audio.containers import read_tags


@pytest.fixture(autouse=True)
def in_china(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CST-8")
        time.tzset()
        yield
    time.tzset()


def moment(path, **tags):
    entry = guess(Path(path), tags)
    return f"{entry['date']} {entry['time']}".strip()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20240501_0700", "2024-05-01 07:00:00"),
        ("news 2024-05-01 07.15.30", "2024-05-01 07:15:30"),
        ("Audio 2024-05-01 at 07.15.30", "2024-05-01 07:15:30"),
        ("2024年5月1日19时30分", "2024-05-01 19:30:00"),
        ("PXL_20240501_071530123", "2024-05-01 07:15:30"),
        ("20240501_0000", "2024-05-01 00:00:00"),
        ("2024/05/01/news", "2024-05-01"),
        ("2024/05/01/0700", "2024-05-01 07:00:00"),
        ("backup 2025-01-01/2024年5月1日", "2024-05-01"),
        ("track 20241399 123456789012", ""),
        # Years of two digits
        ("240501_1102", "2024-05-01 11:02:00"),
        ("10000000000-2405011149", "2024-05-01 11:49:00"),
        ("+8610000000000_240501_225406577", "2024-05-01 22:54:06"),
        ("R_240501114907", "2024-05-01 11:49:07"),
        ("backup 2025-01-01/190501_003", "2019-05-01"),
        ("24-05-01 07-00", "2024-05-01 07:00:00"),
        ("新闻240501", "2024-05-01"),
        ("24年5月1日", "2024-05-01"),
        ("2024-05-01/120501", "2024-05-01 12:05:01"),
        ("rec_120501", ""),
        ("0912251234", ""),
        ("13805011149", ""),
        ("990501_1102", ""),
        ("v10.2.3", ""),
        # Zones
        ("talk_20240430_230000_Z", "2024-05-01 07:00:00"),
        ("2024-04-30T23-00-00Z", "2024-05-01 07:00:00"),
        ("240430_2300UTC", "2024-05-01 07:00:00"),
        ("GMT20240430-230000_Recording", "2024-05-01 07:00:00"),
        ("20240430T230000+0000", "2024-05-01 07:00:00"),
        ("20240501T070000+0800", "2024-05-01 07:00:00"),
        ("20240501_0700 UTC+8", "2024-05-01 07:00:00"),
        ("20240501_0700_Zhang", "2024-05-01 07:00:00"),
        # Serial numbers
        ("20240501_0001", "2024-05-01"),
        ("20240501-000123", "2024-05-01"),
        ("240501_0012", "2024-05-01"),
        ("20240501 1234期", "2024-05-01"),
        ("backup 2025-01-01/0007", "2025-01-01"),
    ],
)
def test_dates_in_paths(name, expected):
    assert moment(f"/x/{name}.mp3") == expected


def test_numbers_in_a_run_are_not_times(tmp_path):
    for number in (1233, 1234, 1235, 1900):
        (tmp_path / f"20240501_{number}.wav").touch()
    found = [moment(path) for path in sorted(tmp_path.iterdir())]
    assert found == ["2024-05-01"] * 3 + ["2024-05-01 19:00:00"]


@pytest.mark.parametrize(
    ("path", "tag", "expected"),
    [
        ("/backup 2025-01-01/a.mp3", "2019-03-04", "2019-03-04"),
        ("/backup 2025-01-01 0300/a.mp3", "2019", "2019"),
        ("/backup 2025-01-01/0107.mp3", "2019-03-04", "2019-03-04"),
        ("/2024/05/01/a.mp3", "2024", "2024-05-01"),
        ("/x/20240501.mp3", "2019-03-04", "2024-05-01"),
        ("/x/20240501.mp3", "2024-05-01T07:00", "2024-05-01 07:00:00"),
        ("/x/a.mp3", "2024-04-30T23:00:00.000000Z", "2024-05-01 07:00:00"),
        ("/x/a.mp3", "0000", ""),
        ("/2024/05/01/a.mp3", "0000-00-00", "2024-05-01"),
        ("/2024/05/01/a.mp3", "1970-01-01", "2024-05-01"),
    ],
)
def test_a_tag_counts_for_less_than_the_name_and_more_than_a_folder(path, tag, expected):
    assert moment(path, date=tag) == expected


def test_a_broadcast_wav_states_its_start(data):
    assert (
        moment("a.wav", **read_tags(data / "formats/media/bwf_A101_3.WAV")) == "2018-12-31 12:40:06"
    )
