import gc
import os
import threading

import pytest
from hypothesis import settings
from PySide6.QtCore import QCoreApplication, QEvent

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("WQDESK_LANGUAGE", "en")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test has a data folder of its own, so none sees or touches the user's logbook."""
    monkeypatch.setenv("WQDESK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def launch(qtbot, monkeypatch, caplog):
    """Starts the program, as often as a test likes. An unexpected error or a leaked thread fails the test."""
    from driving import Driver

    from wqdesk.ui.app.application import application
    from wqdesk.ui.app.main_window import MainWindow

    windows, threads = [], set(threading.enumerate())

    def start(*files):
        application()
        windows.append(MainWindow())
        windows[-1].show()
        windows[-1].begin(files)
        driver = Driver(windows[-1], qtbot, monkeypatch)
        driver.settle()
        return driver

    # As in the program itself, cycles are collected on the GUI thread only.
    gc.disable()
    yield start
    for window in windows:
        window.close()
        assert window.workspace.jobs.idle
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()  # Or a later test's worker might, and destroy what is left of a window there.
    gc.enable()
    assert not [thread for thread in set(threading.enumerate()) - threads if thread.name.startswith("wqdesk")]
    assert not [record.exc_info[1] for record in caplog.get_records("call") if record.name == "wqdesk"]


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def trained(app, tmp_path):
    """The window, with a line trained on three simulated sites."""
    from simulated import records, saved

    table = records(days=88, sites=("Inlet", "North", "=South"), awaiting=15)
    table["Flow (m3/h)"] = [10, 500, 20] * 88
    app.open(saved(table, tmp_path / "lab.csv"))
    app.train("linear")
    return app
