"""One test's last weeks at one site: results and estimates against the limits, and the BOD/COD ratio."""

from dataclasses import dataclass

import numpy as np

from wqdesk.engine.briefing.bod_cod_ratio import bod_cod_ratios
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.text import format_number, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Series, SeriesKind
from wqdesk.engine.report.views.limits import statistic_text
from wqdesk.engine.samples.sample_filter import SampleFilter

TREND_DAYS = (30, 90)
MOST_SUBJECTS = 100
MOST_LIMITS = 3


@dataclass(frozen=True, eq=False)
class TrendSubject:
    name: str
    assessed: AssessedRows
    site_code: int


def trend_subjects(briefing: Briefing, sites: SampleFilter | None = None) -> list[TrendSubject]:
    """Returns each estimated test at each site with recent samples: limited ones first, and of those the alerted."""
    lab = briefing.lab
    samples = lab.samples
    kept = (sites or SampleFilter()).keeps_sites(samples.site_names)
    alerts = {(alert.column, alert.site): place for place, alert in reversed(list(enumerate(briefing.alerts)))}
    ranked = []
    for assessed in lab.assessed:
        assessment, rows = assessed
        estimates = assessment.estimates
        target = estimates.model.schema.target.heading
        column = estimates.measured.name if estimates.measured else target.name
        recent = rows[((lab.ages < max(TREND_DAYS)) & samples.was_sampled & kept[samples.site_codes])[rows]]
        for code in list(dict.fromkeys(samples.site_codes[recent].tolist()))[:MOST_SUBJECTS]:
            site = samples.site_names[code]
            name = (
                tr("{site}, {test}", test=target.short_name, site=site)
                if len(samples.site_names) > 1
                else target.short_name
            )
            rank = not assessment.limits, alerts.get((column, site), len(briefing.alerts)), target.stream == "influent"
            ranked.append((rank, TrendSubject(name, assessed, code)))
    return [subject for _, subject in sorted(ranked, key=lambda each: each[0])]


def _rows(lab: Lab, subject: TrendSubject, days: int) -> Ints:
    samples = lab.samples
    dated = samples.was_sampled & (samples.days <= samples.today_number)
    rows = np.flatnonzero(dated & (lab.ages < days) & (samples.site_codes == subject.site_code))
    return rows[np.argsort(samples.dates[rows], kind="stable")]


def trend_chart(lab: Lab, subject: TrendSubject, days: int) -> Chart:
    """Returns the results, the estimates of the samples that have none, and the limits on the concentration."""
    samples = lab.samples
    assessment = subject.assessed.assessment
    estimates = assessment.estimates
    rows = _rows(lab, subject, days)

    def points(name: str, own: Ints, tone: Tone, *, measured: bool) -> Series:
        y = (estimates.observed if measured else estimates.estimate)[own]
        ranges = None if measured else (estimates.lower[own], estimates.upper[own])
        return Series(
            name, SeriesKind.POINTS, samples.dates[own], y, tone, ranges, lambda i: samples.describe(own[i]), own
        )

    series = [
        points(tr("Measured"), rows[~estimates.unmeasured[rows]], Tone.MEASURED, measured=True),
        points(tr("Estimate"), rows[estimates.unmeasured[rows]], Tone.GOOD, measured=False),
    ]
    in_force = [limit for limit in assessment.limits if len(rows) and limit.covers(samples)[rows[-1]]]
    in_force.sort(key=lambda limit: limit.sign * limit.value, reverse=True)
    for limit, tone in zip(in_force[-MOST_LIMITS:], (Tone.ALARM, Tone.CONCERN, Tone.WATCH), strict=False):
        sign = "≤" if limit.is_maximum else "≥"
        name = tr(
            "{bound}, {statistic}", bound=f"{sign} {format_number(limit.value, 9)}", statistic=statistic_text(limit)
        )
        series.append(Series(name, SeriesKind.GUIDE, samples.dates[rows[[0, -1]]], np.full(2, limit.value), tone))
    title = trn("{test}, last {count} day", "{test}, last {count} days", days, test=subject.name)
    return Chart(title, "", estimates.model.schema.target.heading.unit or "", tuple(series))


def ratio_chart(lab: Lab, subject: TrendSubject, days: int) -> Chart | None:
    """Returns measured BOD over the same stream's COD, or None if the test is no BOD or the sheet has no such COD."""
    samples = lab.samples
    found = bod_cod_ratios(lab, subject.assessed.assessment.estimates)
    if found is None:
        return None
    ratios = found.values
    usable = ~np.isnan(ratios)
    rows = _rows(lab, subject, days)
    rows = rows[usable[rows]]
    series = [
        Series(
            "",
            SeriesKind.POINTS,
            samples.dates[rows],
            ratios[rows],
            Tone.MEASURED,
            None,
            lambda i: samples.describe(rows[i]),
            rows,
        )
    ]
    if len(rows):
        usual = float(np.median(ratios[usable & (samples.site_codes == subject.site_code)]))
        name = tr("Usual ratio, {ratio}", ratio=format_number(usual, 2))
        series.append(Series(name, SeriesKind.GUIDE, samples.dates[rows[[0, -1]]], np.full(2, usual), Tone.MUTED))
    return Chart(tr("Measured BOD/COD ratio"), "", "", tuple(series))
