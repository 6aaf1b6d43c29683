"""How often at least one proposed BOD bottle would have been valid, against bottles set by the COD ratio.

python -m benchmarks.bottles DATA
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.outlook import tasks_of, trained_before
from benchmarks.records import Task
from wqdesk.engine.bench.dilutions import Bench, plan_bottles
from wqdesk.engine.core.arrays import Floats, days_of
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.samples.sites import group_sites

COUNTS = 2, 3
RECENT_RESULTS = 10
INCUBATION_DAYS = 5
LEAST_USED = Bench().method.least_used


def by_ratio(task: Task) -> Floats:
    """COD times the mean BOD/COD ratio of the site's last ten finished results, or of any site's if it has none."""
    samples = task.samples
    columns = [find_column(samples, name) for name in task.recipe.inputs]
    cod = next(column.values for column in columns if column.heading.analyte == "cod")
    ratios, days = find_column(samples, task.recipe.target).values / cod, days_of(samples.dates)
    sites, guesses = group_sites(samples.sites)[0], np.full(len(samples), np.nan)
    for row in range(len(samples)):
        finished = np.flatnonzero(days[:row] <= days[row] - INCUBATION_DAYS)
        own = finished[sites[finished] == sites[row]]
        if len(finished):
            guesses[row] = cod[row] * ratios[(own if len(own) else finished)[-RECENT_RESULTS:]].mean()
    return guesses


def _valid_share(count: int, results: Floats, interval: tuple[Floats, Floats, Floats], confidence: float) -> float:
    bench = Bench(count)
    used = results[:, None] / bench.factors[plan_bottles(bench, *interval, confidence)]
    return float(((used >= LEAST_USED) & (used <= bench.most_used)).any(1).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tasks/")
    print("Samples with a valid bottle: by the model (and by the COD ratio). No bottle can read under 2 mg/L.")
    print(
        f"| Task | Samples | Under 2 mg/L | {' | '.join(f'With {n}' for n in COUNTS)} |\n|{'---|' * (len(COUNTS) + 3)}"
    )
    for task, later in tasks_of(parser.parse_args().data):
        if find_column(task.samples, task.recipe.target).heading.analyte not in ("bod5", "cbod5"):
            continue
        model, guesses = trained_before(task, later), by_ratio(task)
        own = estimate(model, task.samples)
        rows = later & (own.observed >= LEAST_USED)
        # The ratio gets the same planner, with its own bias and interval from the earlier samples.
        tail = (1 - model.confidence) / 2
        misses = np.nanquantile((own.observed / guesses)[~later & (own.observed >= LEAST_USED)], [0.5, tail, 1 - tail])
        intervals = (own.estimate[rows], own.lower[rows], own.upper[rows]), tuple(guesses[rows] * misses[:, None])
        shares = [[_valid_share(n, own.observed[rows], each, model.confidence) for each in intervals] for n in COUNTS]
        cells = " | ".join(f"{ours:.1%} ({ratio:.1%})" for ours, ratio in shares)
        print(f"| {task.name} | {rows.sum():,} | {(later & ~rows).sum():,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
