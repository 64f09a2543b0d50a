import pytest

from made_up import wrist_png


@pytest.fixture
def wrists(tmp_path):
    def make(count):
        for n in range(count):
            wrist_png(tmp_path / f"in/w{n:02d}.png", 1 + n % 3, (10.0, 14.0, 7.0)[n % 3])
        return tmp_path / "in"

    return make
