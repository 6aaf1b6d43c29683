"""The track record in plain words and tables."""

from collections import Counter

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import (
    Argument,
    first_sentence,
    format_amount,
    format_confidence,
    format_day,
    format_share,
    sentences,
    tr,
    trc,
    trn,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.entries import Entries, track_entries
from wqdesk.engine.models.card import Scores
from wqdesk.engine.monitoring.cusum import Drift
from wqdesk.engine.monitoring.track_record import DriftChart, Track
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views import logbook as logbook_view
from wqdesk.engine.report.views.model import alarms_text
from wqdesk.engine.report.views.scores import score_fields
from wqdesk.engine.report.views.track_charts import drift_chart, record_chart

TRACK_RECORD_DAYS = 365
UNLIKELY = 0.05
FEW_RESULTS = 10


def track_section(track: Track, whole: Track | None = None) -> Section:
    """Returns a target's track record. If `track` is filtered, drift is judged on the `whole`."""
    whole = whole or track
    target = track.entries.target.short_name
    title = tr("Track record of {test}", test=target)
    if track.plant:
        title = tr("Track record of {test} at {plant}", test=target, plant=track.plant)
    summary, tone = _finding(track, whole)
    results = (results_table(track),) if len(track.entries) else ()
    if not len(track.outcomes):
        return Section(title, summary, results)
    charts = record_chart(track), drift_chart(whole)
    return Section(title, summary, (*results, scores_table(track)), charts, tone=tone, figures=_figures(track))


def track_text(track: Track) -> str:
    """Returns the track record in a few sentences."""
    return _finding(track, track)[0]


def _finding(track: Track, whole: Track) -> tuple[str, Tone]:
    test = track.entries.target.short_name
    count = len(track.outcomes)
    if not count:
        pending = int(track.pending.sum())
        waiting = trn("{count} result is pending.", "{count} results are pending.", pending) if pending else ""
        return sentences(tr("No logged {test} estimate has its result yet.", test=test), waiting), Tone.PLAIN
    detail = sentences(
        coverage_text(track), alarms_text(track.alarms) if track.alarms.breaches + track.alarms.clear else ""
    )
    if drifts := track_notices(whole):
        finding, advice = first_sentence(drifts[0].text)
        return sentences(finding, advice, detail), Tone.WATCH
    if track.chance_of_misses < UNLIKELY:
        finding = tr("{test} results fall outside their intervals too often.", test=test)
        return sentences(finding, detail, tr("Update the model.")), Tone.WATCH
    if count < FEW_RESULTS:
        return sentences(tr("It is too early to judge the {test} estimates.", test=test), detail), Tone.PLAIN
    had_drift = any(len(watch.chart.alarms) for watch in whole.drift_charts)
    drift = (
        tr("An earlier drift has ended, or that model has been replaced.") if had_drift else tr("There is no drift.")
    )
    return sentences(
        tr("{test} results are falling within the estimated intervals.", test=test), detail, drift
    ), Tone.GOOD


def _figures(track: Track) -> tuple[tuple[str, str], ...]:
    scores = track.scores
    unit = track.entries.target.unit
    return (
        (tr("Results compared"), f"{int(track.matched.sum()):,}"),
        (tr("Inside interval"), format_share(scores.coverage)),
        (tr("Average error"), format_amount(scores.mae, unit, 2)),
        (tr("Bias (estimated − measured)"), "+" * (scores.bias > 0) + format_amount(scores.bias, unit, 2)),
        (tr("Results pending"), f"{int(track.pending.sum()):,}"),
    )


def coverage_text(track: Track) -> str:
    """Returns how many results fell inside their intervals, and what to make of that."""
    count = len(track.outcomes)
    inside = int(track.inside.sum())
    # Versions at different levels give an average, which needs no more digits than a level has.
    level = format_confidence(round(track.confidence, 3))
    counts = tr(
        "{inside_count} of {count} results fell inside the {level} interval.",
        inside_count=inside,
        count=count,
        level=level,
    )
    if inside >= track.confidence * count - 1e-9:
        return counts
    chance = track.chance_of_misses
    facts: dict[str, Argument] = {"count": count - inside, "share": format_share(chance) if chance >= 0.01 else "<1%"}
    if chance >= UNLIKELY:
        return sentences(counts, tr("That is normal: {count} or more misses happen {share} of the time.", **facts))
    return sentences(counts, tr("By chance, {count} or more misses happen only {share} of the time.", **facts))


def track_notices(track: Track) -> list[Notice]:
    """Returns a warning for each model in use that drifts."""
    return [_drift_notice(track.entries, watch) for watch in track.drift_charts if watch.raised]


def drift_notices(logbook: Logbook, progress: Progress = SILENT) -> list[Notice]:
    """Returns the warnings of drift for all of a plant's targets."""
    with logbook.reading(progress) as db:
        tracks = [Track(track_entries(db, target, TRACK_RECORD_DAYS, progress)) for target in repository.targets(db)]
    return [notice for track in tracks for notice in track_notices(track)]


def _drift_notice(entries: Entries, watch: DriftChart) -> Notice:
    test = entries.target.short_name
    what = {
        Drift.RESULTS_ABOVE: tr("{test} results have been running above the estimates.", test=test),
        Drift.RESULTS_BELOW: tr("{test} results have been running below the estimates.", test=test),
        Drift.LARGE_ERRORS: tr("{test} results have been further from the estimates than usual.", test=test),
    }[watch.kind]
    day = format_day(entries.dates[watch.places[watch.chart.alarms[-1]]])
    when = tr("The drift became clear with the {day} samples.", day=day) if day else ""
    advice = tr("Check for a change in the process or the tests, then update the model.")
    return Notice("drift", sentences(what, when, advice), Severity.WARNING)


def scores_table(track: Track) -> Table:
    """Returns the scores of all the results, of each model's and of each site's."""
    entries = track.entries
    lines: list[tuple[str, Scores]] = [(tr("All"), track.scores)]
    with_results = [(version, own & entries.scored) for version, own in entries.by_version if entries.scored[own].any()]
    if len(entries.by_version) > 1:
        names = Counter(version.name for version, _ in with_results)
        for version, own in with_results:
            dated = tr("{model}, from {day}", model=version.name, day=version.kept[:10])
            lines.append((dated if names[version.name] > 1 else version.name, entries.outcomes(own).scores()))
    if len(track.by_site) > 1:
        lines += [(tr("At {site}", site=site) if site else tr("No site"), each) for site, each in track.by_site.items()]
    scores = [each for _, each in lines]
    fields = (
        Field(trc("which samples", "Samples"), texts([name for name, _ in lines])),
        Field(tr("Results"), np.array([each.count for each in scores], int)),
        *score_fields(scores, entries.target.unit, ("bias", "mae", "coverage")),
    )
    return Table(tr("Scores"), fields, tr("Bias is the average of estimated − measured. MAE is the average error."))


def results_table(track: Track) -> Table:
    """Returns each estimate beside its result, the newest first. Days that were not tested are left out."""
    shown = np.flatnonzero(track.entries.answered | track.entries.incubating)[::-1]
    entries = track.entries
    words = logbook_view.standing_texts(entries)
    outcomes = texts([tr("Outside interval"), tr("Inside interval")])
    words[entries.scored] = outcomes[track.inside[entries.scored].astype(int)]
    tones = np.where(entries.scored & ~track.inside, Tone.WATCH, Tone.PLAIN)
    newest_first = entries.take(shown)
    fields = (
        logbook_view.entry_field(newest_first),
        *logbook_view.sample_fields(newest_first),
        *logbook_view.estimate_fields(newest_first),
        logbook_view.result_field(newest_first),
        Field(tr("Outcome"), words[shown], tones=tones[shown]),
    )
    return Table(tr("Estimates and results"), fields)
