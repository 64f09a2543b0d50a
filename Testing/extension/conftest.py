import os
from pathlib import Path

import pytest


@pytest.fixture
def slicer_source():
    if not os.environ.get("RADSEG_SLICER_SOURCE"):
        pytest.skip("RADSEG_SLICER_SOURCE does not name a checkout of Slicer's source.")
    return Path(os.environ["RADSEG_SLICER_SOURCE"])
