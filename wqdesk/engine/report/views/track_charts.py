"""The track record's charts: estimates beside results, and the control chart of drift."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.text import tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.logbook.entries import Entries
from wqdesk.engine.monitoring.cusum import Drift
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, level_line, wants_log_axis

MOST_CHARTED = 400
FEWEST_DATES_FOR_AXIS = 8
DRIFT_NAMES = {
    Drift.RESULTS_ABOVE: tr("Results running high"),
    Drift.RESULTS_BELOW: tr("Results running low"),
    Drift.LARGE_ERRORS: tr("Large errors"),
}


def record_chart(track: Track) -> Chart:
    """Returns the latest estimates with their intervals, and the results that came back."""
    entries = track.entries
    x, x_label = _x_axis(entries)
    shown = np.zeros(len(entries), bool)
    shown[np.flatnonzero(track.matched | track.pending)[-MOST_CHARTED:]] = True
    results = Series("", SeriesKind.POINTS, x, entries.observed, describe=entries.describe)
    estimated = replace(results, y=entries.estimate, ranges=(entries.lower, entries.upper))
    series = (
        estimated.take(shown, tr("Estimate and interval"), Tone.GOOD),
        results.take(shown & track.inside, tr("Measured"), Tone.MEASURED),
        results.take(shown & entries.scored & ~track.inside, tr("Measured, outside interval"), Tone.CONCERN),
    )
    title = tr("Estimates and results")
    if shown.sum() == MOST_CHARTED:
        title = tr("Estimates and results, latest {count}", count=MOST_CHARTED)
    return Chart(title, x_label, entries.target.title, series, log_y=wants_log_axis(entries.estimate[shown]))


def drift_chart(track: Track) -> Chart:
    """Returns the cumulative sums, on a scale where 1 raises drift."""
    x, x_label = _x_axis(track.entries)
    # Models of different sites run side by side, and the highest sum speaks for them.
    places = np.concatenate([np.zeros(0, int), *(watch.places for watch in track.drift_charts)])
    sums = np.concatenate([np.zeros((len(Drift), 0)), *(watch.chart.sums for watch in track.drift_charts)], axis=1)
    at, groups = np.unique(x[places], return_inverse=True)
    highest = np.zeros((len(at), len(Drift)))
    np.maximum.at(highest, groups, sums.T)
    kind = SeriesKind.LINE if len(at) > 1 else SeriesKind.POINTS
    lines = [Series(name, kind, at, highest[:, drift]) for drift, name in DRIFT_NAMES.items()]
    level = level_line(tr("Drift threshold"), at if len(at) > 1 else x, 1, Tone.ALARM)
    return Chart(tr("Drift check"), x_label, tr("Cumulative error"), (*lines, level))


def _x_axis(entries: Entries) -> tuple[np.ndarray, str]:
    """Returns x and its label: the dates, or sample numbers where the points would share too few dates."""
    if np.isnat(entries.dates).any() or len(np.unique(entries.dates)) < FEWEST_DATES_FOR_AXIS:
        return np.arange(1.0, len(entries) + 1), tr("Sample number")
    return entries.dates, tr("Date")
