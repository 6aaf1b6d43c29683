"""What ten times the rows costs in each feature, and a logbook of ten years beside one of a month."""

import itertools
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.race import best_time
from benchmarks.records import Task, simulated_task
from wqdesk.engine.bench.bottle_batch import plan_batch
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.series import estimated_series
from wqdesk.engine.compliance.verdicts import AssessedRows, assess
from wqdesk.engine.explore.exploration import explore
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.plant import Plant, SavedState
from wqdesk.engine.logbook.recording import record
from wqdesk.engine.logbook.saved_state import load_saved_state, save_state
from wqdesk.engine.models.model_file import model_from_bytes, model_to_bytes
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.estimates_report import estimates_report
from wqdesk.engine.report.excel.workbook import write_workbook
from wqdesk.engine.report.views.permit_month import month_section
from wqdesk.engine.report.views.site_ranking import ranking_section
from wqdesk.engine.studies.comparison import compare
from wqdesk.engine.studies.diagnosis import diagnose
from wqdesk.engine.studies.high_results import study_high_results
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE, SELECTION_METHODS
from wqdesk.engine.studies.selection.selection import Search, rank_inputs
from wqdesk.engine.studies.transfer.evaluation import OutsideData, transfer
from wqdesk.engine.studies.tuning.plans import Plan
from wqdesk.engine.studies.tuning.tuning import tune
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import Reading, read

MOST_GROWTH = 12
LIMITS = (Limit(10), Limit(8, period=Period.CALENDAR_MONTH))


def features(task: Task, folder: Path) -> dict[str, Callable[[], object]]:
    samples, recipe, files = task.samples, task.recipe, itertools.count()
    few, earlier = replace(recipe, inputs=recipe.inputs[:3]), samples.take(np.arange(len(samples) // 2))
    model, reading = train(earlier, recipe), _without_results(read([task.file]), len(earlier))
    estimates = estimate(model, reading.samples)
    assessment = assess(estimates, LIMITS)
    selection = AssessedRows(assessment, assessment.order)
    quick = Search(tuple(method for method in SELECTION_METHODS if method != EXHAUSTIVE))

    def log() -> None:
        logbook = Logbook(folder / f"{len(samples)}-{next(files)}.sqlite")
        logbook.create()
        record(logbook, reading, [selection])

    return {
        "Read": partial(read, [task.file]),
        "Train the recommended model": partial(train, samples, recipe),
        **{
            f"Train {key}, {len(each.inputs)} inputs": partial(train, samples, replace(each, model=key))
            for key in ("bp", "boostforest", "rf")
            for each in (few, recipe)
        },
        "Save and open the model": lambda: model_from_bytes(model_to_bytes(model), ""),
        "Estimate": partial(estimate, model, samples),
        "Report": lambda: write_workbook(folder / "scaling.xlsx", estimates_report([selection])),
        "Enter in the logbook": log,
        "Means and outlook": partial(month_section, reading.samples, [estimates], LIMITS),
        "Bottles": partial(plan_batch, samples, [selection], Bench()),
        "Rank the sites": lambda: ranking_section(estimated_series([estimates]), np.inf, None),
        "Explore": partial(explore, samples, samples.results),
        "Choose by correlation, PCA and information": partial(rank_inputs, samples, recipe, quick),
        "Race the pairs of inputs": partial(rank_inputs, samples, recipe, Search((EXHAUSTIVE,), range(2, 3))),
        **{
            f"Tune {key}, {len(each.inputs)} inputs": partial(tune, samples, each, Plan(key, {"min_leaf": (5, 20)}))
            for key in ("boostforest", "rf")
            for each in (few, recipe)
        },
        "Compare, 3 inputs": partial(compare, samples, few),
        "Diagnose": partial(diagnose, model),
        "High results, 3 inputs": partial(study_high_results, samples, few, refits=0),
        "Another site": partial(transfer, model, [OutsideData(task.name, samples)]),
    }


def _without_results(reading: Reading, first: int) -> Reading:
    *others, target = reading.samples.columns
    awaited = replace(target, values=np.where(np.arange(len(target.values)) < first, target.values, np.nan))
    return replace(reading, samples=replace(reading.samples, columns=(*others, awaited)))


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds, and the most megabytes of arrays and objects held at once. Tracing is slow, so it has its own run."""
    seconds, _ = best_time(work)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def table(large: Task, folder: Path) -> Iterator[str]:
    small = simulated_task(folder, len(large.samples) // 10)
    sizes = f"{len(small.samples):,} rows (s) | {len(large.samples):,} rows (s)"
    yield f"\n| Feature | {sizes} | Time | Memory | |\n|---|---|---|---|---|---|"
    for (name, on_small), on_large in zip(
        features(small, folder).items(), features(large, folder).values(), strict=True
    ):
        before, after = _cost(on_small), _cost(on_large)
        growth = np.divide(after, before)
        short = "**Falls short.**" * bool(growth.max() > MOST_GROWTH)
        yield f"| {name} | {before[0]:.3g} | {after[0]:.3g} | {growth[0]:.1f}x | {growth[1]:.1f}x | {short} |"
    yield f"\n{logbook_ages(large, folder)}"


def logbook_ages(task: Task, folder: Path) -> str:
    model, seconds = train(task.samples.take(np.arange(2000)), task.recipe), []
    whole = _without_results(read([task.file]), 2000)
    for count in (20 * 30, 20 * 3650):
        logbook, reading = (
            Logbook(folder / f"{count}.sqlite"),
            replace(whole, samples=whole.samples.take(np.arange(2000 + count))),
        )
        assessment = assess(estimate(model, reading.samples), LIMITS)
        logbook.create()
        save_state(logbook, SavedState(), SavedState(plants=(Plant(models=(model,), limits=LIMITS),)))
        record(logbook, reading, [AssessedRows(assessment, assessment.order)])
        seconds.append(best_time(partial(load_saved_state, logbook))[0])
    month, decade = (f"{1000 * each:.0f} ms" for each in seconds)
    return f"At 20 estimates a day, a logbook of a month opens in {month}, and one of ten years in {decade}."
