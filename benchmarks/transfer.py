"""What 10, 20 and 50 local samples gain at another site, measured on the samples that come after them."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.papers_tables import markdown
from benchmarks.records import real_task
from wqdesk.engine.calibration.conformal import calibrate
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.models.kalman import NoCorrection
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.report.views.transfer import ADAPTATION_TITLES
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.transfer.adaptation import UNCHANGED
from wqdesk.engine.studies.transfer.evaluation import estimate_anyway
from wqdesk.engine.studies.transfer.recalibration import FEWEST_LOCAL, recalibrate
from wqdesk.engine.training.train import train

COUNTS = (10, 20, 50)
WINNER = "Winner"
TRACKED = "Old model, given the results"
LATER_DAYS = 60
LATER_VISITS = 24
STATION_GROUPS = 4

Case = tuple[Model, Samples, Ints]
"""A model, a site's samples in date order, and those to test on. The local samples come just before these."""


def to_melbourne(data: Path) -> Iterator[Case]:
    source, there = real_task(data, "hong-kong-bod"), real_task(data, "melbourne-bod").samples
    model = train(source.samples, source.recipe)
    for start in range(LATER_DAYS, len(there) - LATER_DAYS + 1, LATER_DAYS):
        yield model, there, np.arange(start, start + LATER_DAYS)


def between_stations(data: Path) -> Iterator[Case]:
    task = real_task(data, "hong-kong-bod")
    samples, stations = task.samples, sorted(set(task.samples.sites))
    for group in (stations[first::STATION_GROUPS] for first in range(STATION_GROUPS)):
        model = train(samples.take(np.flatnonzero(~np.isin(samples.sites, group))), task.recipe)
        for own in (samples.take(np.flatnonzero(samples.sites == station)) for station in group):
            if len(own) > max(COUNTS) + LATER_VISITS:
                yield model, own, np.arange(len(own) - LATER_VISITS, len(own))


def measure(title: str, cases: Iterable[Case]) -> str:
    cases = list(cases)
    rows = []
    for count in COUNTS:
        errors = defaultdict(list)
        inside = []
        winners = Counter[str]()
        for model, samples, later in cases:
            known = np.flatnonzero(samples.dates <= samples.dates[later[0]] - np.timedelta64(5, "D"))
            known = known[_scorable(estimate_anyway(model, samples.take(known))[0])][-count:]
            sheet, observed = _sheet(samples, known, later)
            estimates = estimate_anyway(model, sheet)[0]
            if len(rows_known := _scorable(estimates)) < FEWEST_LOCAL:
                continue
            local = recalibrate(estimates, rows_known, count)
            models = {WINNER: local.model, TRACKED: model}
            for method in local.methods:
                predictor = calibrate(method.schema.timeline, method.fit(), np.diag(method.left_out), NoCorrection())
                models[method.key] = Model(method.schema, predictor, local.model.confidence)
            for name, each in models.items():
                own, tested = estimate_anyway(each, sheet)[0], slice(len(known), None)
                errors[name].append(np.nanmean(abs(own.estimate[tested] - observed)))
                if name == WINNER:
                    inside.append(((own.lower[tested] <= observed) & (observed <= own.upper[tested])).mean())
            winners[local.winner] += 1
        means = {name: float(np.mean(errors[name])) for name in (*ADAPTATION_TITLES, WINNER, TRACKED)}
        gain, held = 1 - means[WINNER] / means[UNCHANGED], f"{np.mean(inside):.0%} at {local.model.confidence:.0%}"
        rows.append(
            [
                str(count),
                *means.values(),
                f"{gain:.0%}",
                held,
                " / ".join(str(winners[method]) for method in ADAPTATION_TITLES),
            ]
        )
    headers = "Local samples", *ADAPTATION_TITLES.values(), WINNER, TRACKED, "Winner's gain", "Inside interval", "Wins"
    return markdown(f"{title}: MAE in mg/L, mean of {len(cases)} cases", headers, rows)


def _scorable(estimates: Estimates) -> Ints:
    """The samples that have an estimate, and a result that is not queried."""
    return np.flatnonzero(~np.isnan(estimates.location + estimates.usable))


def _sheet(samples: Samples, known: Ints, later: Ints) -> tuple[Samples, np.ndarray]:
    """The local samples, and then the later ones with their results taken out."""
    sheet = samples.take(np.append(known, later))
    target = next(column for column in sheet.columns if column.heading.analyte == "bod5")
    hidden = replace(target, values=np.append(target.values[: len(known)], np.full(len(later), np.nan)))
    columns = tuple(hidden if column is target else column for column in sheet.columns)
    return replace(sheet, columns=columns), target.values[len(known) :]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.transfer", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds tasks/")
    data = parser.parse_args().data
    print(measure("From Hong Kong's rivers to Melbourne's sewage", to_melbourne(data)), end="\n\n", flush=True)
    print(measure("Between Hong Kong's stations", between_stations(data)))


if __name__ == "__main__":
    main()
