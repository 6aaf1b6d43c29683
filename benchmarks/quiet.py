"""Counts the mornings on which a real record raises anything about its data.

`python -m benchmarks.quiet FILE...`. Each record needs dates and a BOD5. Its last sampling days are replayed with the
pending BOD5 blank, a model trained on the days before them, and limits so loose that only the data can raise an alert.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from wqdesk.engine.briefing.alert import AlertKind
from wqdesk.engine.briefing.briefing import Briefing, daily_briefing
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.compliance.series import has_skill
from wqdesk.engine.samples.days import date_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.targets import default_targets
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.pipeline import assess_sheet

MORNINGS = 120
LOOSE = 1e6
OF_THE_WATER = (AlertKind.MEASURED_BREACH, AlertKind.LIKELY_BREACH, AlertKind.AT_RISK, AlertKind.SHOCK)


def as_kept_on(samples: Samples, day: float) -> Samples:
    """Returns the record with the results that were not ready on a day left blank."""
    samples = samples.as_of(date_of(day))
    for column in samples.results:
        pending = samples.days > day - column.heading.ready_days
        blanked = replace(
            column, values=np.where(pending, np.nan, column.values), qualifiers=column.qualifiers * ~pending
        )
        samples = samples.with_column(blanked)
    return samples


def replay(path: Path) -> list[Briefing]:
    samples = read([path]).samples
    target = default_targets(samples)[0]
    days = np.unique(samples.days[samples.was_sampled & ~np.isnan(samples.days)])
    mornings = days[max(len(days) // 2, len(days) - MORNINGS) :]
    model = train(as_kept_on(samples, mornings[0] - 1), Recipe(target.name))
    solids = [
        each
        for each in samples.results
        if each.heading.analyte == "ss" and each.heading.stream == target.heading.stream
    ]
    limits = tuple(
        Limit(LOOSE, column.heading.label, period=period)
        for column in (target, *solids[:1])
        for period in (Period.SAMPLE, Period.CALENDAR_MONTH)
    )
    briefings = []
    for day in mornings:
        kept = as_kept_on(samples, day)
        assessed = assess_sheet([model], kept, limits).assessed.values()
        skilled = tuple(each for each in assessed if has_skill(each.assessment.estimates))
        briefings.append(daily_briefing(Lab(kept, skilled, limits)))
    return briefings


def raised(briefing: Briefing) -> dict[str, str]:
    """Returns the kind of each alert and current query about the data, by its key."""
    alerts = [alert for alert in briefing.alerts if alert.kind not in OF_THE_WATER]
    found = {finding.key: str(alert.kind) for alert in alerts for finding in alert.findings}
    return found | {query.key: f"query: {query.code}" for query in briefing.queries}


def main() -> None:
    print(
        "| Record | Mornings | With something new | With anything, if nobody answers | Clear | Mornings by kind |\n"
        + "|---" * 6
        + "|"
    )
    totals = np.zeros(4, int)
    for path in map(Path, sys.argv[1:]):
        briefings = replay(path)
        seen: set[str] = set()
        kinds = Counter[str]()
        counts = np.zeros(4, int)
        for briefing in briefings:
            found = raised(briefing)
            counts += [1, not seen.issuperset(found), bool(found), not briefing.level]
            kinds.update(set(found.values()))
            seen.update(found)
        totals += counts
        by_kind = ", ".join(f"{kind} {count}" for kind, count in kinds.most_common())
        print(
            f"| {path.stem} | {counts[0]} | "
            + " | ".join(f"{each / counts[0]:.0%}" for each in counts[1:])
            + f" | {by_kind} |"
        )
    print(f"| All | {totals[0]} | " + " | ".join(f"{each / totals[0]:.0%}" for each in totals[1:]) + " | |")


if __name__ == "__main__":
    main()
