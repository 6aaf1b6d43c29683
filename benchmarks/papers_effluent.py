"""The effluent paper's Tables 4 to 8, on the UCI plant's complete rows, over ten random 80/20 splits."""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import papers_rivals
from benchmarks.papers_tables import REPEATS, beside, markdown, repeated
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.models.card import Outcomes
from wqdesk.engine.report.views.comparison import PAPERS_METHOD_TITLES
from wqdesk.engine.studies.comparison import PAPERS_METHODS, MethodScore, score_methods
from wqdesk.engine.studies.experiment import Arm, ArmResult, Experiment
from wqdesk.engine.studies.tuning.plans import PAPER_PLANS
from wqdesk.engine.studies.tuning.tuning import tune
from wqdesk.engine.training.dataset import split
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.workbook.reading import read

SAME_DAY = ("SS-D", "COND-D", "DQO-S", "SED-S", "RD-SS-G")
INPUTS = {"the paper's seven inputs": ("DBO-D", "RD-DBO-S", *SAME_DAY), "its five same-day inputs": SAME_DAY}
LIBRARIES = {"XGBoost": "xgboost", "LSTM": "torch"}
MEASURES = ("MAE", "MAPE (%)", "MSE", "RMSE", "R²", "AIC", "BIC")
TABLES_4_AND_5 = {
    "boostforest": "0.2573 1.71 0.1869 0.4323 0.9938 148 862",
    "boostforest-equal": "0.2612 1.74 0.1927 0.4390 0.9889 152 880",
    "svr": "0.3667 2.41 0.2610 0.5109 0.9713 100 641",
    "gbrt": "0.8821 5.86 1.6393 1.2803 0.9452 572 1344",
    "rf": "1.0001 7.78 2.9375 1.7139 0.9018 1129 2621",
    "XGBoost": "0.8734 5.59 1.7999 1.3416 0.9398 1029 2502",
    "rvm": "1.2383 7.71 2.5810 1.6066 0.9137 184 206",
    "bp-32-16": "0.8454 4.91 1.5282 1.1577 0.9467 1678 4231",
    "LSTM": "0.8373 4.47 1.4913 1.2211 0.9501 2470 6349",
}
# The MAE and the MSE for each value of the plan's grid.
TABLES_6_TO_8 = {
    "trees": ("0.3263 0.3085 0.2910 0.2718 0.2744 0.2789 0.2884", "0.3134 0.2819 0.2612 0.2108 0.2176 0.2178 0.2223"),
    "bootstrap_rate": (
        "0.3478 0.2909 0.3027 0.2675 0.2775 0.2847 0.2886",
        "0.3896 0.2713 0.2408 0.1996 0.2018 0.2040 0.2060",
    ),
    "min_leaf": (
        "0.4268 0.3892 0.3384 0.3032 0.2573 0.2738 0.2828",
        "0.3449 0.2905 0.2453 0.2209 0.1869 0.2184 0.2223",
    ),
}


def tables(data: Path, python: str) -> Iterator[str]:
    samples = read([data / "real" / "uci-plant.xlsx"]).samples
    samples = samples.take(np.flatnonzero(np.isfinite([column.values for column in samples.results]).all(0)))
    experiments = {
        name: Experiment.of(samples, Recipe("DBO-S", inputs, split="80/20").as_published("boostforest"), SILENT)
        for name, inputs in INPUTS.items()
    }
    yield f"{len(samples)} complete rows."
    for place, (name, experiment) in enumerate(experiments.items()):
        yield from _methods(experiment, name, python, with_published=not place)
    yield from _settings(*experiments.values())


def _methods(experiment: Experiment, name: str, python: str, with_published: bool) -> Iterator[str]:
    own = [key for key in TABLES_4_AND_5 if key not in LIBRARIES]
    found = repeated(experiment, [Arm(key, experiment.recipe.as_published(*PAPERS_METHODS[key])) for key in own])
    rows = []
    for key, published in TABLES_4_AND_5.items():
        title = PAPERS_METHOD_TITLES.get(key, key)
        if each := found.get(key) or _outside(key, experiment, python):
            figures = each.scores.mae, each.scores.mape, each.mse, each.scores.rmse, each.scores.r2, each.aic, each.bic
            rows.append([title, *(beside(figures, published) if with_published else figures)])
        else:
            yield f"{title} was not run: {LIBRARIES[key]} is not installed. Name a Python that has it with --rivals."
    yield markdown(f"Tables 4 and 5, with {name}", ("Method", *MEASURES), rows)


def _outside(method: str, experiment: Experiment, python: str) -> MethodScore | None:
    dataset = experiment.dataset
    tests = [split(dataset, replace(experiment.recipe, seed=seed))[1] for seed in range(REPEATS)]
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "in.npz"), Path(folder, "out.npz")
        # Training blanks the few inputs that are under a query, and the LSTM cannot take a blank.
        filled = np.where(np.isnan(dataset.x), np.nanmedian(dataset.x, axis=0), dataset.x)
        np.savez(source, x=filled, y=dataset.y, tests=tests)
        done = subprocess.run([python, papers_rivals.__file__, method, source, result], check=False)
        if done.returncode == papers_rivals.NOT_INSTALLED:
            return None
        done.check_returncode()
        with np.load(result) as saved:
            fits = list(zip(tests, saved["estimates"], saved["parameters"], strict=True))
    results = []
    for test, estimates, parameters in fits:
        none = np.full(len(estimates), np.nan)
        unnamed = ("",) * len(estimates)
        outcomes = Outcomes(
            observed=dataset.y[test],
            written=none,
            qualifiers=np.zeros(len(none), np.int8),
            estimate=estimates,
            lower=none,
            upper=none,
            days=none,
            sites=unnamed,
            names=unnamed,
        )
        results.append(ArmResult(outcomes, parameters, np.nan))
    return score_methods([Arm(method, experiment.recipe)], {method: results})[0]


def _settings(papers: Experiment, same_day: Experiment) -> Iterator[str]:
    plan = PAPER_PLANS["effluent"]
    for number, (name, published) in enumerate(TABLES_6_TO_8.items(), 6):
        values = plan.grid[name]
        first, second = (
            repeated(each, [Arm(str(value), replace(each.recipe, settings={name: value})) for value in values])
            for each in (papers, same_day)
        )
        columns = (
            list(first),
            beside([each.scores.mae for each in first.values()], published[0]),
            beside([each.mse for each in first.values()], published[1]),
            [each.scores.mae for each in second.values()],
            [each.mse for each in second.values()],
        )
        headers = plan.settings[name].label, "MAE", "MSE", "Same-day MAE", "Same-day MSE"
        yield markdown(f"Table {number}", headers, zip(*columns, strict=True))
    for name, experiment in zip(INPUTS, (papers, same_day), strict=True):
        best = tune(experiment.samples, experiment.recipe, plan).best.settings
        chosen = f"{best['trees']} trees, a share of {best['bootstrap_rate']} and a leaf of {best['min_leaf']}"
        yield f"With {name}, the greedy search by cross-validation picks {chosen}."
