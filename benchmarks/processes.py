"""Whole processes: the command line beside a script on the peers, and the time to the first window and first model."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.race import Race
from benchmarks.records import Task

WQDESK = (sys.executable, "-m", "wqdesk")
FIRST_WINDOW_WITHIN = 3

READ = "import sys, pickle, pandas; table = pandas.read_excel(sys.argv[1], engine='openpyxl')"
TRAIN = f"""{READ}
from mapie.regression import CrossConformalRegressor
from sklearn.ensemble import RandomForestRegressor
model = CrossConformalRegressor(RandomForestRegressor(n_jobs=-1), confidence_level=0.95, method="plus", cv=5)
model.fit_conformalize(table[sys.argv[4:]].to_numpy(), table[sys.argv[3]].to_numpy())
pickle.dump(model, open(sys.argv[2], "wb"))
"""
PREDICT = f"""{READ}
estimate, bounds = pickle.load(open(sys.argv[2], "rb")).predict_interval(table[sys.argv[4:]].to_numpy())
table.assign(estimate=estimate, lower=bounds[:, 0, 0], upper=bounds[:, 1, 0]).to_excel(sys.argv[3], engine="openpyxl")
"""
BARE_WINDOW = """
from PySide6.QtWidgets import QApplication, QLabel, QMainWindow
app, window = QApplication([]), QMainWindow()
window.setWindowTitle("Bare")
window.setCentralWidget(QLabel("Bare"))
window.show()
app.exec()
"""
FIRST_MODEL = """
import sys, time
from pathlib import Path
from benchmarks.window import MainWindow, application
application()
window = MainWindow()
window.show()
window.begin([Path(sys.argv[1])])
while window.workspace.samples is None:
    application().processEvents()
    time.sleep(0.002)
window.train()
while window.wizard.currentPage() is not window.wizard.training or not window.wizard.training.model:
    if window.wizard.currentPage().isComplete():
        window.wizard.next()
    application().processEvents()
    time.sleep(0.002)
print("trained", flush=True)
while not window.workspace.jobs.idle:
    application().processEvents()
    time.sleep(0.002)
window.close()
"""


def run(*words: object) -> None:
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


def command_races(tasks: Sequence[Task], folder: Path) -> Iterator[Race]:
    model, pickled, python = folder / "m.wqmodel", folder / "m.pickle", (sys.executable, "-c")
    for task in tasks:
        file, target, inputs = task.file, task.recipe.target, task.recipe.inputs
        rows = f"{len(task.samples):,} rows"
        ours, theirs = partial(run, *WQDESK, "inspect", file), partial(run, *python, READ, file)
        yield Race(f"`wqdesk inspect`, {rows}", "a pandas script", 2, ours, theirs)
        ours = partial(run, *WQDESK, "train", file, "--target", target, "--inputs", ",".join(inputs), "--out", model)
        theirs = partial(run, *python, TRAIN, file, pickled, target, *inputs)
        yield Race(f"`wqdesk train`, {rows}", "a MAPIE script", 2, ours, theirs)
        ours = partial(run, *WQDESK, "predict", model, file, "--limit", 10, "--out", folder / "verb.xlsx")
        theirs = partial(run, *python, PREDICT, file, pickled, folder / "script.xlsx", *inputs)
        yield Race(f"`wqdesk predict --out`, {rows}", "a MAPIE script", 2, ours, theirs)


def until_window(*command: object) -> None:
    """Starts a program, and stops it once X11 shows its window."""
    with tempfile.TemporaryDirectory() as home:
        process = subprocess.Popen(list(map(str, command)), env={**os.environ, "WQDESK_HOME": home})
        search = ["xdotool", "search", "--onlyvisible", "--pid", str(process.pid), "--name", "."]
        while subprocess.run(search, capture_output=True).returncode:
            assert process.poll() is None, "the program ended before its window showed"
            time.sleep(0.005)
        process.kill()
        process.wait()


def window_races(bundle: Path | None) -> Iterator[Race]:
    bare = partial(until_window, sys.executable, "-c", BARE_WINDOW)
    starts = {"from source": WQDESK, **({"from the bundle": (bundle,)} if bundle else {})}
    for name, command in starts.items():
        ours = partial(until_window, *command)
        yield Race(f"First window, {name}", "a bare PySide6 window", 1 / FIRST_WINDOW_WITHIN, ours, bare)


def first_model(file: Path) -> str:
    """From start to a trained model with no pause for thought: with an empty kernel cache, and then again."""
    with tempfile.TemporaryDirectory() as cache:
        seconds, written = [], []
        for start_number in range(2):
            environment = {**os.environ, "XDG_CACHE_HOME": cache, "WQDESK_HOME": f"{cache}/home {start_number}"}
            start = time.perf_counter()
            with subprocess.Popen(
                [sys.executable, "-c", FIRST_MODEL, file], env=environment, stdout=subprocess.PIPE
            ) as each:
                assert each.stdout and each.stdout.readline()
                seconds.append(time.perf_counter() - start)
            written.append({path: path.stat().st_mtime for path in Path(cache).rglob("*.nbc")})
    compiled = len(written[1].items() - written[0].items())
    return (
        f"From start to the first trained model takes {seconds[0]:.1f} s with an empty kernel cache, and "
        f"{seconds[1]:.1f} s on the next start, which compiles {compiled} kernels."
    )
