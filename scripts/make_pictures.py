"""Draws the manual's pictures from the real window, on simulated data.

Run it on a display of at least 1366 x 800, or under `xvfb-run -s "-screen 0 1600x1000x24"`.
With WQDESK_LANGUAGE set to another language, it draws those of the translated guide.
"""

import datetime as dt
import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import time_machine
from PySide6.QtWidgets import QApplication, QWidget

from wqdesk.engine.compliance.presets import presets
from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.languages import ENGLISH, language
from wqdesk.ui.app.application import application
from wqdesk.ui.app.main_window import MainWindow
from wqdesk.ui.pages.setup import SetupPanel
from wqdesk.ui.plots.draw_queue import all_drawn

PICTURES = Path(__file__).resolve().parent.parent / "docs" / "pictures"
SIZE = (1280, 720)
FRIDAY = dt.datetime(2027, 1, 15, 12)
"""The pictures' day, so that they come out the same whenever they are drawn."""
DAYS = 400
BOD_WEEKDAYS = (0, 2, 3, 4)
UPSET = (1.9, 3.8, 4.9, 4.6)
"""How many times its usual strength the effluent has on the last days."""


def simulated_plant(path: Path) -> Path:
    """Writes the sheet of a plant whose effluent has worsened while its last BOD5 bottles are incubating."""
    random = np.random.default_rng(3)
    table = pd.DataFrame({"Date": pd.date_range(end=dt.date.today(), periods=DAYS)})
    raw = random.lognormal(0, 0.15, DAYS)
    final = random.lognormal(0, 0.25, DAYS)
    final[-len(UPSET) :] = UPSET
    levels = {
        "Influent COD (mg/L)": 510 * raw,
        "Influent TSS (mg/L)": 240 * raw,
        "Influent BOD5 (mg/L)": 235 * raw,
        "Effluent COD (mg/L)": 58 * final,
        "Effluent TSS (mg/L)": 9 * final,
        "Effluent BOD5 (mg/L)": 15 * final,
    }
    for name, level in levels.items():
        table[name] = (level * random.lognormal(0, 0.07, DAYS)).round(1)
    table["Effluent pH"] = random.normal(7.2, 0.15, DAYS).round(1)
    no_result = ~table["Date"].dt.day_of_week.isin(BOD_WEEKDAYS) | (table.index >= DAYS - 5)
    table.loc[no_result, [name for name in levels if "BOD5" in name]] = np.nan
    table.to_excel(path, index=False)
    return path


def settle(window: MainWindow) -> None:
    quiet_since = time.monotonic()
    while time.monotonic() - quiet_since < 0.2:
        QApplication.processEvents()
        time.sleep(0.005)
        if not (window.workspace.jobs.idle and all_drawn()):
            quiet_since = time.monotonic()


def draw(window: MainWindow, name: str, widget: QWidget | None = None) -> None:
    settle(window)
    file = f"{name}.png" if language() == ENGLISH else f"{name}.{language()}.png"
    (widget or window).grab().save(str(PICTURES / file), "PNG", 0)


def draw_page(window: MainWindow, key: str) -> None:
    window.show_page(key)
    settle(window)
    window.workspace.messages.dismiss()
    draw(window, key)


def train(window: MainWindow, picture: str = "") -> None:
    window.train()
    assert window.wizard
    while window.wizard.nextId() >= 0:
        window.wizard.next()
        settle(window)
    if picture:
        draw(window, picture, window.wizard)
    window.wizard.accept()
    settle(window)


def start(home: Path, workbook: Path) -> MainWindow:
    os.environ["WQDESK_HOME"] = str(home)
    window = MainWindow()
    window.set_theme("light")
    window.resize(*SIZE)
    window.show()
    window.begin([workbook])
    settle(window)
    return window


def finish_setup(window: MainWindow) -> None:
    """Goes through the setup as it is proposed."""
    setup = window.panel("setup")
    assert isinstance(setup, SetupPanel)
    for _ in range(setup.steps.count()):
        if window.page == "setup":
            setup.next.click()
            settle(window)


def main(folder: Path) -> None:
    application()
    window = start(folder / "plant", simulated_plant(folder / "Simulated plant.xlsx"))
    draw_page(window, "setup")
    train(window, "result")
    effluent = window.workspace.models[0]
    window.workspace.set_limits(list(presets()[0].entries))
    window.show_page("setup")
    finish_setup(window)
    window.workspace.show_model(effluent)
    for key in ("today", "predict", "month_end"):
        draw_page(window, key)
    window.close()

    window = start(folder / "example", resource("example.xlsx"))
    finish_setup(window)
    draw_page(window, "sites")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, time_machine.travel(FRIDAY):
        main(Path(scratch))
