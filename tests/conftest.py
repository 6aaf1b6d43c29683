import os

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a data folder of its own, so none sees or touches the user's logbook."""
    monkeypatch.setenv("WQDESK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"
