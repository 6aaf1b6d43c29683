"""The Today page beside a script that only reads the workbook: from the start, from a new save, and as a verb.

`python -m benchmarks.today` prints the table. The plant is simulated. The program and the peer take
turns, each in a new process. The kernels are compiled already, as they are on any start but the first.
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import signal

from benchmarks.race import FALLS_SHORT
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.permit_file import save_permit
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.keeping import OpenLogbook
from wqdesk.engine.workspace.workspace import Workspace
from wqdesk.ui.state.logbook_sync import FILE_NAME

PEER = "import sys, pandas; pandas.read_excel(sys.argv[1], sheet_name=None, engine='openpyxl')"
# The program itself, with a timer that prints each event's name and the CPU time so far. It may import nothing heavy.
WATCHED_PROGRAM = """
import sys, time
from PySide6.QtCore import QTimer
from wqdesk.cli import main
from wqdesk.ui.app.application import MainWindow, application
from wqdesk.ui.plots.draw_queue import all_drawn

def events(window):
    window.opener.watcher.saved.connect(lambda: tell("noticed"))
    for day in sys.argv[1:]:
        while not (window.page == "today" and (shown := window.panel("today").briefing) and ends_on(shown, day)):
            yield
        assert len(shown.lab.assessed) == 2 and shown.results_back and not window.workspace.question
        while not all_drawn():
            yield
        tell("filled")
        while not window.workspace.jobs.idle:
            yield
        tell("idle")
    window.close()
    yield

def ends_on(briefing, day):
    return str(briefing.lab.samples.dates.max())[:10] == day

def tell(event):
    print(event, time.process_time(), flush=True)

def watch():
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), app.exit(1))
    steps = events(next(each for each in app.topLevelWidgets() if isinstance(each, MainWindow)))
    timer = QTimer(app)
    timer.timeout.connect(lambda: next(steps, None))
    timer.start(10)

app = application()
QTimer.singleShot(0, watch)
sys.exit(main([]))
"""
# An installed program has its bytecode, as the peer's libraries do.
ENVIRONMENT = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
ROUNDS = 5
START_GOAL = 0.7
VERB_GOAL = 1
SAVE_GOAL = 3
NEXT_DAY = pd.Timestamp.now().normalize()
LAST_DAY = NEXT_DAY - pd.Timedelta(days=1)
WORKBOOK_YEARS = 5
LOGBOOK_YEARS = 10
INCUBATION = pd.Timedelta(days=5)
FIRST_DAY = (NEXT_DAY.to_period("M") - 12 * WORKBOOK_YEARS + 1).start_time
# Each test's usual level, and how closely it follows the load that reaches the plant and the state of the process.
TESTS = {
    "Flow (m3/d)": (12000, -0.4, 0),
    "Influent COD (mg/L)": (480, 1, 0),
    "Influent TSS (mg/L)": (230, 0.9, 0),
    "Influent NH4-N (mg/L)": (38, 0.7, 0),
    "Influent TP (mg/L)": (6, 0.7, 0),
    "Influent BOD5 (mg/L)": (220, 1, 0),
    "Effluent COD (mg/L)": (42, 0.3, 1),
    "Effluent TSS (mg/L)": (11, 0.2, 1.2),
    "Effluent NH4-N (mg/L)": (2, 0.3, 1.5),
    "Effluent TP (mg/L)": (0.8, 0.3, 0.8),
    "Effluent BOD5 (mg/L)": (9, 0.3, 1.2),
}
TARGETS = [name for name in TESTS if "BOD5" in name]
LIMITS = (
    Limit(25, "Effluent BOD5"),
    Limit(20, "Effluent BOD5", period=Period.CALENDAR_WEEK),
    Limit(15, "Effluent BOD5", period=Period.CALENDAR_MONTH),
    Limit(30, "Effluent TSS", period=Period.CALENDAR_MONTH),
)


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float

    def since(self, earlier: "Timing") -> "Timing":
        return Timing(self.seconds - earlier.seconds, self.cpu_seconds - earlier.cpu_seconds)


def simulate_plant() -> pd.DataFrame:
    """Returns a sample for every day: from a year before the logbook begins, to train on, to a day after its end."""
    random = np.random.default_rng(0)
    days = pd.date_range(f"{LAST_DAY.year - LOGBOOK_YEARS}-01-01", NEXT_DAY, name="Date")
    load, process = signal.lfilter([0.1], [1, -0.8], random.normal(size=(2, len(days))))
    columns = {
        name: usual * np.exp(by_load * load + by_process * process + random.normal(0, 0.08, len(days)))
        for name, (usual, by_load, by_process) in TESTS.items()
    }
    return pd.DataFrame(columns, days).round(2)


def write_workbook(
    file: Path, plant: pd.DataFrame, first_day: object, last_day: pd.Timestamp, known: pd.Timestamp
) -> None:
    """Saves a sheet a month. BOD5 is blank after the day `known`."""
    table = plant.loc[str(first_day) : last_day].copy()
    table.loc[table.index > known, TARGETS] = np.nan
    with pd.ExcelWriter(file, engine="xlsxwriter", datetime_format="yyyy-mm-dd") as writer:
        for month, rows in table.groupby(table.index.to_period("M")):
            rows.to_excel(writer, sheet_name=str(month))


def write_logbook(home: Path, file: Path, plant: pd.DataFrame) -> None:
    """Logs two models' estimates for every day, and then their results, a year at a time. Ends with the lab's file."""
    workspace = Workspace()
    workspace.use_logbook(OpenLogbook.load(home / FILE_NAME, create=True), bring_along=True)

    def enter(first_day: object, last_day: pd.Timestamp, known: pd.Timestamp, *, retrain: bool = False) -> None:
        write_workbook(file, plant, first_day, last_day, known)
        reading = read([file])
        workspace.open(reading)
        if workspace.needs_setup:
            workspace.set_setup(propose(reading))
        for target in TARGETS if retrain else ():
            inputs = tuple(name for name in TESTS if name.split()[0] == target.split()[0] and name != target)
            workspace.add_model(train(workspace.samples, Recipe(target, inputs)))
        workspace.estimate()
        workspace.remember_workbook()
        workspace.log()

    first_year = LAST_DAY.year - LOGBOOK_YEARS
    known = pd.Timestamp(first_year, 12, 31)
    enter(first_year, known, known, retrain=True)
    workspace.set_limits(LIMITS)
    for year in range(first_year + 1, LAST_DAY.year + 1):
        year_end = min(pd.Timestamp(year, 12, 31), LAST_DAY)
        enter(year - 1, year_end, known)
        known = year_end
    enter(FIRST_DAY, LAST_DAY, LAST_DAY - INCUBATION, retrain=True)
    save_permit(home / "permit.toml", LIMITS)
    for place, model in enumerate(workspace.models):
        save_model(model, home / f"{place}.wqmodel")


def time_process(*arguments: object) -> Timing:
    def now() -> Timing:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return Timing(time.perf_counter(), usage.ru_utime + usage.ru_stime)

    start = now()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, env=ENVIRONMENT, capture_output=True)
    return now().since(start)


def time_program(home: Path, file: Path, new_save: Path) -> tuple[Timing, Timing, float]:
    """Returns the times to a filled page from the start and from noticing a save, and the wait until it is noticed."""
    command = sys.executable, "-c", WATCHED_PROGRAM, str(LAST_DAY.date()), str(NEXT_DAY.date())
    start = Timing(time.perf_counter(), 0)
    environment = {**ENVIRONMENT, "WQDESK_HOME": str(home)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as program:

        def until(event: bytes) -> Timing:
            assert program.stdout
            line = next(line for line in program.stdout if line.startswith(event))
            return Timing(time.perf_counter(), float(line.split()[1]))

        first = until(b"filled")
        until(b"idle")
        new_save.replace(file)
        saved = time.perf_counter()
        noticed = until(b"noticed")
        second = until(b"filled")
        until(b"idle")
    return first.since(start), second.since(noticed), noticed.seconds - saved


def write_lab(folder: Path) -> None:
    """Writes the lab's files into `folder`/lab, and a copy of them into `folder`/kept."""
    plant = simulate_plant()
    lab = folder / "lab"
    lab.mkdir()
    write_logbook(lab, lab / "plant.xlsx", plant)
    write_workbook(lab / "new save.xlsx", plant, FIRST_DAY, NEXT_DAY, LAST_DAY - INCUBATION)
    shutil.copytree(lab, folder / "kept")


def table(folder: Path, rounds: int = ROUNDS) -> Iterator[str]:
    """Yields the lines of the table, with the median of some rounds."""
    lab = folder / "lab"
    peers, runs, verbs = [], [], []
    for _ in range(rounds):
        shutil.rmtree(lab)
        shutil.copytree(folder / "kept", lab)
        peers.append(time_process("-c", PEER, lab / "plant.xlsx"))
        files = "--model", lab / "0.wqmodel", "--model", lab / "1.wqmodel", "--permit", lab / "permit.toml"
        verbs.append(time_process("-m", "wqdesk", "today", lab / "plant.xlsx", *files))
        runs.append(time_program(lab, lab / "plant.xlsx", lab / "new save.xlsx"))
    starts, saves, waits = zip(*runs, strict=True)
    peer = Timing(*np.median(peers, axis=0))
    yield "| Job | wqdesk (s) | Peer (s) | Speed | Goal | wqdesk (CPU s) | Peer (CPU s) | |"
    yield "|---|---|---|---|---|---|---|---|"
    for job, timings, goal in (
        ("From the start to a filled Today", starts, START_GOAL),
        ("From a save, once noticed, to an updated Today", saves, SAVE_GOAL),
        ("`wqdesk today` with two models, as a whole process", verbs, VERB_GOAL),
    ):
        ours = Timing(*np.median(timings, axis=0))
        speed = peer.seconds / ours.seconds
        yield (
            f"| {job} | {ours.seconds:.2f} | {peer.seconds:.2f} | {speed:.2f}x | {goal}x "
            f"| {ours.cpu_seconds:.2f} | {peer.cpu_seconds:.2f} | {FALLS_SHORT if speed < goal else ''} |"
        )
    yield f"\nThe file watcher's wait is not counted. It added {statistics.median(waits):.2f} s to the save."


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_lab(Path(scratch))
        print("\n".join(table(Path(scratch))))
