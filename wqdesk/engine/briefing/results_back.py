"""The results that have just come back, each beside the estimate that was given for it, and any drift among them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from wqdesk.engine.briefing.alert import AlertKind, Finding, Level
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.entries import track_entries
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.samples.days import day_of

TRACKED_DAYS = 120
# Results that take days are often typed in once a week.
LATEST_RESULTS_DAYS = 7


@frozen
class ResultBack:
    assessed: AssessedRows
    row: int
    estimate: float
    lower: float
    upper: float

    @property
    def estimates(self) -> Estimates:
        return self.assessed.assessment.estimates


def logged_tracks(lab: Lab, progress: Progress) -> dict[str, Track]:
    """Returns the logged estimates of the last months up to the lab's day, by the name of their target."""
    if lab.logbook is None or not lab.assessed:
        return {}
    with lab.logbook.reading(progress) as db:
        logged = [track_entries(db, target, TRACKED_DAYS, progress) for target in repository.targets(db)]
    tomorrow = lab.samples.latest_sampled + np.timedelta64(1, "D")
    return {
        entries.target.name: Track(entries.take(~(entries.dates >= tomorrow))) for entries in logged if len(entries)
    }


def results_back(lab: Lab, tracks: dict[str, Track]) -> list[ResultBack]:
    """Returns each test's last week of results, the newest first.

    The estimate is the logged one. Failing that, it is worked out now from what was known on the sample's day.
    """
    found = []
    for assessed in lab.assessed:
        assessment, rows = assessed
        estimates = assessment.estimates
        rows = rows[(~estimates.unmeasured & ~np.isnan(lab.samples.days))[rows]]
        rows = rows[lab.ages[rows] < lab.ages[rows].min(initial=np.inf) + LATEST_RESULTS_DAYS]
        logged = _logged_estimates(tracks.get(estimates.model.schema.target.heading.name))
        for row in rows.tolist():
            key = lab.samples.ids[row], lab.samples.sites[row], lab.samples.dates[row]
            now = estimates.estimate[row], estimates.lower[row], estimates.upper[row]
            estimate, lower, upper = logged.get(key, now)
            found.append(ResultBack(assessed, row, estimate=estimate, lower=lower, upper=upper))
    return sorted(found, key=lambda each: lab.ages[each.row])


def _logged_estimates(track: Track | None) -> dict[tuple[str, str, np.datetime64], tuple[float, float, float]]:
    """Returns each logged estimate and its interval by name, site and date. Samples that share those are left out."""
    if track is None:
        return {}
    entries = track.entries.take(track.entries.predictions)
    keys = list(zip(entries.names, entries.sites, entries.dates, strict=True))
    counts = Counter(keys)
    numbers = zip(entries.estimate, entries.lower, entries.upper, strict=True)
    return {key: each for key, each in zip(keys, numbers, strict=True) if counts[key] == 1}


def drift_findings(tracks: dict[str, Track]) -> Iterator[Finding]:
    """Yields a finding for each test whose latest results have raised drift. After that it is a standing message."""
    for name, track in tracks.items():
        entries = track.entries
        starts = [
            each.places[each.chart.alarms[-1]] for each in track.drift_charts if each.raised and len(each.chart.alarms)
        ]
        if not starts:
            continue
        raised = entries.dates[max(starts)]
        if entries.dates[entries.scored].max() - raised >= np.timedelta64(LATEST_RESULTS_DAYS, "D"):
            continue
        day = day_of(raised)
        yield Finding(AlertKind.DRIFT, Level.ATTENTION, track, (day,), day, name)
