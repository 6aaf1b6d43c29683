"""The briefing's tables, as the Today page and the daily report both show them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.estimate_findings import open_samples
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.briefing.results_back import ResultBack
from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.text import format_day, format_number, tr, trc, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.today.links import Link
from wqdesk.engine.report.views.estimates import STATE_WORDS, short_title
from wqdesk.engine.report.views.samples import column_field
from wqdesk.engine.report.views.verdicts import verdict_texts
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.schedule import SampleState

MOST_LINES = 200
EVERY_SITE = SampleFilter()


@dataclass(frozen=True)
class Line:
    cells: tuple[str, ...]
    tone: Tone
    """Of the last cell."""
    link: Link


@dataclass(frozen=True, eq=False)
class LinkedTable:
    table: Table
    """With no rows, its note says why."""
    links: tuple[Link, ...]
    left_off: int = 0
    """Further lines that it was too long to hold."""

    @property
    def left_off_text(self) -> str:
        text = trn("{count} more line is not shown.", "{count} more lines are not shown.", self.left_off)
        return text if self.left_off else ""


def linked_table(
    title: str, names: Sequence[str], lines: Sequence[Line], note: str, most: int, total: int = 0
) -> LinkedTable:
    """Returns the first lines as a table, without the columns that are empty in all of them."""
    shown = lines[:most]
    fields = [Field(name, texts([line.cells[place] for line in shown])) for place, name in enumerate(names)]
    fields[-1] = Field(names[-1], fields[-1].values, tones=np.array([line.tone for line in shown], int))
    table = Table(title, tuple(field for field in fields if any(field.values)), note)
    return LinkedTable(table, tuple(line.link for line in shown), max(total, len(lines)) - len(shown))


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
    """A table of one test's samples at many sites names that test once, in its title."""
    if len(lab.assessed) == 1 and (len(lab.samples.site_names) > 1 or any(lab.samples.ids[:1])):
        return tr("{title}: {test}", title=title, test=short_title(lab.estimates[0].model.schema.target.heading))
    return f"{title} ({unit})" if (unit := _units_note(lab)) else title


def _amount(number: str, model: Model, lab: Lab) -> str:
    return number if _units_note(lab) or not number else f"{number} {model.schema.target.heading.unit or ''}".rstrip()


def _estimate_text(estimate: float, lower: float, upper: float) -> str:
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
    for _, assessment, row in found[:most]:
        estimates = assessment.estimates
        model = estimates.model
        text = _estimate_text(estimates.estimate[row], estimates.lower[row], estimates.upper[row])
        verdict: str = verdict_texts(assessment, np.array([row]))[0]
        tone = Tone(assessment.tones[row])
        if not verdict and estimates.unusual[row]:
            verdict = trc("an estimate", "Unreliable")
            tone = Tone.WATCH
        cells = (
            sample_name(lab, model, row),
            format_day(lab.samples.dates[row], year=False),
            _amount(text, model, lab) or "–",
            verdict or STATE_WORDS[SampleState(estimates.states[row])],
        )
        lines.append(Line(cells, tone, Link("predict", model, row)))
    if lines:
        note = tr("Each estimate is followed by its interval.")
    else:
        note = tr("No results are pending.") if lab.assessed else tr("No model gives estimates for this workbook.")
    names = tr("Sample"), tr("Date"), tr("Estimate"), tr("Status")
    return linked_table(_titled(tr("Latest estimates"), lab), names, lines, note, most, len(found))


def results_just_back(briefing: Briefing, sites: SampleFilter = EVERY_SITE, most: int = MOST_LINES) -> LinkedTable:
    """Returns the latest results beside their estimates."""
    lab = briefing.lab
    kept = sites.keeps_sites(lab.samples.site_names)[lab.samples.site_codes]
    found = [each for each in briefing.results_back if kept[each.row]]
    lines = [_result_line(lab, each) for each in found[:most]]
    note = (
        tr("“As expected” means that the result fell within the estimate's interval.")
        if lines
        else tr("No results are back yet.")
    )
    names = tr("Sample"), tr("Date"), tr("Measured"), tr("Estimate"), tr("Outcome")
    return linked_table(_titled(tr("Latest results"), lab), names, lines, note, most, len(found))


def _result_line(lab: Lab, back: ResultBack) -> Line:
    estimates = back.estimates
    assert estimates.measured
    observed = estimates.model.schema.target.with_stand_ins(
        estimates.measured.values[[back.row]], estimates.measured.qualifiers[[back.row]]
    )[0]
    tone = Tone.PLAIN
    if back.assessed.assessment.measured_breach[back.row]:
        outcome: str = trc("a result", "Exceedance")
        tone = Tone.ALARM
    elif math.isnan(back.estimate):
        outcome = "–"
    elif observed > back.upper:
        outcome = trc("a result", "Higher than estimated")
        tone = Tone.WATCH
    elif observed < back.lower and not estimates.measured.values[back.row] >= back.lower:
        outcome = trc("a result", "Lower than estimated")
    else:
        outcome = trc("a result", "As expected")
    cells = (
        sample_name(lab, estimates.model, back.row),
        format_day(lab.samples.dates[back.row], year=False),
        _amount(column_field(estimates.measured, slice(back.row, back.row + 1)).text(0), estimates.model, lab),
        _estimate_text(back.estimate, back.lower, back.upper),
        outcome,
    )
    return Line(cells, tone, Link("predict", estimates.model, back.row))
