import pytest

from tests.support import write_lattice


@pytest.fixture
def files(tmp_path):
    for number in range(12):
        write_lattice(
            tmp_path / "files" / f"r{number}.slf", "ma1=0.6|ba1=0.4 " * (40 + number) + "北京"
        )
    return tmp_path / "files"
