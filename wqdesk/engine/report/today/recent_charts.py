"""One test's last weeks at one site: results and estimates against the limits, and the BOD/COD ratio."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.briefing.bod_cod_ratio import bod_cod_ratios
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_number, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, level_line
from wqdesk.engine.report.views.limits import bound_symbol, statistic_text
from wqdesk.engine.report.views.samples import sample_points
from wqdesk.engine.samples.sample_filter import SampleFilter

TREND_DAYS = (30, 90)
MOST_SUBJECTS = 100
MOST_LIMITS = 3


@frozen(eq=False)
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
    results = sample_points(samples, samples.dates, estimates.observed)
    estimated = sample_points(samples, samples.dates, estimates.estimate, (estimates.lower, estimates.upper))
    series = [
        results.take(rows[~estimates.unmeasured[rows]], tr("Measured"), Tone.MEASURED),
        estimated.take(rows[estimates.unmeasured[rows]], tr("Estimate"), Tone.GOOD),
    ]
    in_force = [limit for limit in assessment.limits if len(rows) and limit.covers(samples)[rows[-1]]]
    in_force.sort(key=lambda limit: limit.sign * limit.value, reverse=True)
    for limit, tone in zip(in_force[-MOST_LIMITS:], (Tone.ALARM, Tone.CONCERN, Tone.WATCH), strict=False):
        name = tr("{bound}, {statistic}", bound=bound_symbol(replace(limit, unit="")), statistic=statistic_text(limit))
        series.append(level_line(name, samples.dates[rows], limit.value, tone))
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
    series = [sample_points(samples, samples.dates, ratios).take(rows, tone=Tone.MEASURED)]
    if len(rows):
        usual = float(np.median(ratios[usable & (samples.site_codes == subject.site_code)]))
        name = tr("Usual ratio, {ratio}", ratio=format_number(usual, 2))
        series.append(level_line(name, samples.dates[rows], usual, Tone.MUTED))
    return Chart(tr("Measured BOD/COD ratio"), "", "", tuple(series))
