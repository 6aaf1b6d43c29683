"""How often the track record raises a false alarm, and how soon it sees a shift.

    python -m benchmarks.drift [DATA]

Each model is trained once, and every later sample is estimated from the results that were known on its day.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.records import real_task
from wqdesk.engine.compliance.verdicts import select
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.entries import track_entries
from wqdesk.engine.logbook.recording import record
from wqdesk.engine.models.model import Model
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Reading, read_text

TRAINING_DAYS, WATCHED_DAYS, NOISE = 365, 730, 0.15
SHIFTS = (1.1, 1.2, 1.3, 1.5, 0.7)
SHIFT_STARTS, SHIFT_DAYS = 60, 30
REAL_STARTS = (0.1, 0.3, 0.5, 0.7)


def simulated(sites: int, seed: int) -> Samples:
    """Daily samples whose BOD5 is a steady share of COD, with 15% scatter, part of it common to the day."""
    random, shape = np.random.default_rng(seed), (TRAINING_DAYS + WATCHED_DAYS, sites)
    cod = np.exp(random.normal(5.2, 0.5, shape))
    scatter = NOISE * (0.2**0.5 * random.normal(size=(shape[0], 1)) + 0.8**0.5 * random.normal(size=shape))
    bod, first = 0.45 * cod * np.exp(scatter), np.datetime64("2020-01-01")
    lines = [f"{first + d}\tSite {s}\t{cod[d, s]:.0f}\t{bod[d, s]:.1f}" for d, s in np.ndindex(shape)]
    return read_text("\n".join(["Date\tSite\tCOD\tBOD5", *lines])).samples


def scaled(samples: Samples, model: Model, rows: Ints, factor: float) -> Samples:
    target = find_column(samples, model.schema.target.heading.name)
    values = target.values.copy()
    values[rows] *= factor
    return replace(samples, columns=tuple(replace(c, values=values) if c is target else c for c in samples.columns))


def replay(model: Model, samples: Samples, later: Ints) -> Track:
    """Through a real logbook. The estimates use only earlier results, so they can all be made in one pass."""
    estimates, blanked = estimate(model, samples, only=later), scaled(samples, model, later, np.nan)
    monday = replace(estimates, samples=blanked, results=estimate(model, blanked, only=later).results)
    with TemporaryDirectory() as folder:
        logbook = Logbook(Path(folder, "replay.sqlite"))
        logbook.create()
        assessed = select(monday, np.isin(np.arange(len(samples)), later), [])
        record(logbook, Reading((), blanked, ReadOptions(), "", ()), [assessed])
        record(logbook, Reading((), samples, ReadOptions(), "", ()), [])
        with logbook.reading() as db:
            return Track(track_entries(db, 1))


def days_to_see(model: Model, samples: Samples, later: Ints, start: int, factor: float) -> float:
    """Sampling days from the shift to the alarm, infinite if none comes in SHIFT_DAYS, NaN if one stood already."""
    days = np.unique(samples.dates[later].astype("datetime64[D]"), return_inverse=True)[1]
    shifted = scaled(samples, model, later[days >= start], factor)
    levels = replay(model, shifted, later[days < start + SHIFT_DAYS]).drift_charts[0].chart.sums.max(0)
    raised = np.flatnonzero(levels[start:] >= 1)
    return np.nan if levels[start - 1] >= 1 else raised[0] + 1.0 if len(raised) else np.inf


def seen(delays: list[float]) -> str:
    known = np.array([delay for delay in delays if delay == delay])
    found = known[np.isfinite(known)]
    return f"{len(found)} of {len(known)}" + (f", day {np.median(found):.0f}" if len(found) else "")


def on_simulated(sites: int, labs: int) -> str:
    tally, delays = Counter[str](), {factor: list[float]() for factor in SHIFTS}
    for seed in range(labs):
        samples = simulated(sites, seed)
        later = np.arange(TRAINING_DAYS * sites, len(samples))
        model = train(samples.take(np.arange(later[0])), Recipe("BOD5", ("COD",), "linear"))
        tally["alarms"] += len(replay(model, samples, later).drift_charts[0].chart.alarms)
        for factor in SHIFTS:
            delays[factor].append(days_to_see(model, samples, later, SHIFT_STARTS, factor))
    cells = [f"{sites} a day", f"{tally['alarms']} in {labs * WATCHED_DAYS:,}", *map(seen, delays.values())]
    return f"| {' | '.join(cells)} |"


def on_real(data: Path) -> Iterator[str]:
    for name, entry in json.loads((data / "tasks" / "tasks.json").read_text()).items():
        task = real_task(data, name)
        samples, is_later = task.samples, task.samples.dates >= np.datetime64(entry["test_from"])
        later, model = np.flatnonzero(is_later), train(samples.take(np.flatnonzero(~is_later)), task.recipe)
        track = replay(model, samples, later)
        chart = track.drift_charts[0].chart
        points = chart.sums.shape[1]
        starts = [round(share * points) for share in REAL_STARTS]
        delays = [days_to_see(model, samples, later, start, 1.5) for start in starts]
        yield f"| {name} | {len(chart.alarms)} in {points} | {seen(delays)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder of the real records")
    parser.add_argument("--labs", type=int, default=20, help="how many simulated labs")
    options = parser.parse_args()
    print("| Simulated samples | False alarms in sampling days |", " | ".join(f"×{each}" for each in SHIFTS), "|")
    for sites in (1, 5):
        print(on_simulated(sites, options.labs), flush=True)
    if options.data:
        print("| Task | Alarms in sampling days | ×1.5 |")
        for line in on_real(options.data):
            print(line, flush=True)


if __name__ == "__main__":
    main()
