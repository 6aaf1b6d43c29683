"""The briefing's tables, as the Today page and the daily report both show them."""

import math

import numpy as np

from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.estimate_findings import open_samples
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.results_back import ResultBack
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_day, format_number, tr, trc, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.tables import Cell, Table, result_text, table_of_rows
from wqdesk.engine.report.today.links import Link
from wqdesk.engine.report.views.estimates import STATE_WORDS, short_title
from wqdesk.engine.report.views.verdicts import verdict_texts
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.schedule import SampleState

MOST_LINES = 200
EVERY_SITE = SampleFilter()


@frozen(eq=False)
class LinkedTable:
    table: Table
    """With no rows, its note says why."""
    links: tuple[Link, ...]
    left_off: int
    """Further lines that it was too long to hold."""

    @property
    def left_off_text(self) -> str:
        text = trn("{count} more line is not shown.", "{count} more lines are not shown.", self.left_off)
        return text if self.left_off else ""


def with_range(middle: str, lower: str, upper: str) -> str:
    """Returns an estimate with its interval, such as "12 (9–16)"."""
    return tr("{estimate} ({lower}–{upper})", estimate=middle, lower=lower, upper=upper)


def sample_name(lab: Lab, model: Model, row: int) -> str:
    """Returns a test's name, with the sample's site if the sheet has several."""
    test = model.schema.target.heading.short_name
    site = lab.samples.sites[row] if len(lab.samples.site_names) > 1 else lab.samples.ids[row]
    if not site:
        return test
    return tr("{site}, {test}", site=site, test=test) if len(lab.assessed) > 1 else site


def _units_note(lab: Lab) -> str:
    """Returns the unit that all the estimated tests share, or nothing."""
    units = {estimates.model.schema.target.heading.unit for estimates in lab.estimates}
    return (units.pop() or "") if len(units) == 1 else ""


def _titled(title: str, lab: Lab) -> str:
    """Returns a title with what all the table's lines share: their one test, or else their one unit."""
    if len(lab.assessed) == 1 and (len(lab.samples.site_names) > 1 or any(lab.samples.ids[:1])):
        return tr("{title}: {test}", title=title, test=short_title(lab.estimates[0].model.schema.target.heading))
    return f"{title} ({unit})" if (unit := _units_note(lab)) else title


def _amount(number: str, model: Model, lab: Lab) -> str:
    return number if _units_note(lab) or not number else f"{number} {model.schema.target.heading.unit or ''}".rstrip()


def estimate_text(estimate: float, lower: float, upper: float) -> str:
    """Returns an estimate with its interval, or nothing if there is none."""
    return "" if math.isnan(estimate) else with_range(*map(format_number, (estimate, lower, upper)))


def latest_estimates(briefing: Briefing, sites: SampleFilter = EVERY_SITE, most: int = MOST_LINES) -> LinkedTable:
    """Returns the samples that have only an estimate yet, those that are flagged, and then the newest first."""
    lab = briefing.lab
    kept = sites.keeps_sites(lab.samples.site_names)[lab.samples.site_codes]
    found = []
    for assessed in lab.assessed:
        rows = open_samples(lab, assessed)
        rows = rows[kept[rows]]
        is_calm = assessed.assessment.tones[rows] <= Tone.GOOD
        order = zip(is_calm.tolist(), lab.ages[rows].tolist(), strict=True)
        found += [(place, assessed.assessment, row) for place, row in zip(order, rows.tolist(), strict=True)]
    found.sort(key=lambda each: each[0])
    lines = []
    links = []
    for _, assessment, row in found[:most]:
        estimates = assessment.estimates
        model = estimates.model
        text = estimate_text(estimates.estimate[row], estimates.lower[row], estimates.upper[row])
        verdict: str = verdict_texts(assessment, np.array([row]))[0]
        tone = Tone(assessment.tones[row])
        if not verdict and estimates.unusual[row]:
            verdict = trc("an estimate", "Unreliable")
            tone = Tone.WATCH
        cells = (
            sample_name(lab, model, row),
            format_day(lab.samples.dates[row], year=False),
            _amount(text, model, lab) or "–",
            (verdict or STATE_WORDS[SampleState(estimates.states[row])], tone),
        )
        lines.append(cells)
        links.append(Link("predict", model, row))
    if lines:
        note = tr("Each estimate is followed by its interval.")
    else:
        note = tr("No results are pending.") if lab.assessed else tr("No model gives estimates for this workbook.")
    names = tr("Sample"), tr("Date"), tr("Estimate"), tr("Status")
    table = table_of_rows(_titled(tr("Latest estimates"), lab), names, lines, note)
    return LinkedTable(table, tuple(links), len(found) - len(lines))


def results_just_back(briefing: Briefing, sites: SampleFilter = EVERY_SITE, most: int = MOST_LINES) -> LinkedTable:
    """Returns the latest results beside their estimates."""
    lab = briefing.lab
    kept = sites.keeps_sites(lab.samples.site_names)[lab.samples.site_codes]
    found = [each for each in briefing.results_back if kept[each.row]]
    lines = [_result_line(lab, each) for each in found[:most]]
    links = tuple(Link("predict", each.estimates.model, each.row) for each in found[:most])
    note = tr("“As expected” means that the result fell within the estimate's interval.")
    names = tr("Sample"), tr("Date"), tr("Measured"), tr("Estimate"), tr("Outcome")
    title = _titled(tr("Latest results"), lab)
    table = table_of_rows(title, names, lines, note if lines else tr("No results are back yet."))
    return LinkedTable(table, links, len(found) - len(lines))


def _result_line(lab: Lab, back: ResultBack) -> tuple[Cell, ...]:
    model, measured, row = back.estimates.model, back.estimates.measured, back.row
    assert measured
    observed = model.schema.target.with_stand_ins(measured.values[[row]], measured.qualifiers[[row]])[0]
    outcome: Cell = trc("a result", "As expected")
    if back.assessed.assessment.measured_breach[row]:
        outcome = trc("a result", "Exceedance"), Tone.ALARM
    elif math.isnan(back.estimate):
        outcome = "–"
    elif observed > back.upper:
        outcome = trc("a result", "Higher than estimated"), Tone.WATCH
    elif observed < back.lower and not measured.values[row] >= back.lower:
        outcome = trc("a result", "Lower than estimated")
    return (
        sample_name(lab, model, row),
        format_day(lab.samples.dates[row], year=False),
        _amount(result_text(measured.values[row], measured.qualifiers[row]), model, lab),
        estimate_text(back.estimate, back.lower, back.upper),
        outcome,
    )
