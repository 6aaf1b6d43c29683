"""How often the outlook's interval held the mean that came out, on the later fifth of each real plant's records.

python -m benchmarks.outlook DATA
"""

import argparse
import datetime as dt
import json
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.records import Task, real_task
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.permit_status import permit_status
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.samples.columns import EXACT
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.train import train

INCUBATION_DAYS = 5
# Each case is a period, and the days that it has still to run.
CASES = {
    "Week, on its last day": (Period.SUNDAY_WEEK, 0),
    "Week, 4 days to go": (Period.SUNDAY_WEEK, 4),
    "Month, on its last day": (Period.CALENDAR_MONTH, 0),
    "Month, 15 days to go": (Period.CALENDAR_MONTH, 15),
}


def tasks_of(data: Path) -> Iterator[tuple[Task, Bools]]:
    """Each task, and its later fifth."""
    for name, entry in json.loads((data / "tasks" / "tasks.json").read_text()).items():
        task = real_task(data, name)
        yield task, task.samples.dates >= np.datetime64(entry["test_from"])


def trained_before(task: Task, later: Bools) -> Model:
    return train(task.samples.take(np.flatnonzero(~later)), task.recipe)


def _sheet_on(task: Task, day: dt.date) -> Samples:
    samples = task.samples.as_of(day)
    target = find_column(samples, task.recipe.target)
    hidden = samples.days > day_number(day) - INCUBATION_DAYS
    blind = replace(
        target, values=np.where(hidden, np.nan, target.values), qualifiers=np.where(hidden, EXACT, target.qualifiers)
    )
    return replace(samples, columns=tuple(blind if each is target else each for each in samples.columns))


def _cell(task: Task, later: Bools, model: Model, period: Period, days_to_go: int) -> str:
    limits = [Limit(math.nan, task.recipe.target, period=period)]
    first_day = task.samples.dates[later].min().astype("datetime64[D]").item()
    held, above = [], []
    for truth in permit_status(task.samples, [], limits, first_day).periods:
        if truth.start < first_day or truth.planned or not truth.results:
            continue
        sheet = _sheet_on(task, truth.end - dt.timedelta(days_to_go))
        for each in permit_status(sheet, [estimate(model, sheet)], limits, sheet.today).periods:
            if each.outlook:
                held.append(each.outlook.lower <= truth.measured <= each.outlook.upper)
                above.append(truth.measured > each.outlook.upper)
    return f"{np.mean(held):.0%} of {len(held)} ({sum(above)})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tasks/")
    print("Held by the 95% interval, of so many periods (and how many ended above it).")
    print(f"| Task | {' | '.join(CASES)} |\n|{'---|' * (len(CASES) + 1)}")
    for task, later in tasks_of(parser.parse_args().data):
        if len(task.samples.site_names) == 1:
            model = trained_before(task, later)
            cells = (_cell(task, later, model, period, days_to_go) for period, days_to_go in CASES.values())
            print(f"| {task.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
