"""The lines of the form: the judge's figures, each in the box where the regulator's form has it."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from wqdesk.engine.compliance.frequency import Frequency, Per
from wqdesk.engine.compliance.limits import Period, Quantity
from wqdesk.engine.compliance.sampling import SampleCount
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.report.month_end import codes
from wqdesk.engine.report.month_end.entries import Entry, TestAtSite, site_of
from wqdesk.engine.report.month_end.figures import figure_of
from wqdesk.engine.report.month_end.form import CONCENTRATION_BOXES, QUANTITY_BOXES, Figure, FormLine
from wqdesk.engine.report.month_end.judged import JudgedMonth
from wqdesk.engine.report.views.limits import limited_text, unit_text
from wqdesk.engine.report.views.permit_cells import frequency_text


def form_lines(judged: JudgedMonth, entries: Mapping[TestAtSite, Sequence[Entry]]) -> tuple[FormLine, ...]:
    """Returns the lines of each test and site. A removal has its own, and so has a limit for which no box is left."""
    samples = judged.lab.samples
    reasons = codes.stated_reasons(judged.lab.journal, judged.month)
    qualified = {(each.column.name, site_of(samples, each.row)) for each in judged.qualified if each.column}
    counts: dict[TestAtSite, dict[object, SampleCount]] = defaultdict(dict)
    for count in (*judged.reported.sampling, *judged.permit.sampling):
        if judged.first_day <= count.end <= judged.last_day:
            counts[count.series.candidate.name, samples.site_names[count.site_code]][count.end] = count
    lines = []
    for (name, site), own in entries.items():
        for boxes in _lines_of_boxes(own):
            line = _line(judged, (name, site), boxes, own, list(counts[name, site].values()))
            reason = reasons.get(line.key) or (codes.NOT_REQUIRED if _is_not_due(line, own) else "")
            no_data = reason if not line.has_results else ""
            lines.append(replace(line, no_data=no_data, is_qualified=(name, site) in qualified))
    return tuple(lines)


def line_key(name: str, site: str, *, is_removal: bool = False) -> str:
    """Returns the name under which the journal knows a line."""
    return f"{name}|{site}|removal" if is_removal else f"{name}|{site}"


def _is_not_due(line: FormLine, entries: Sequence[Entry]) -> bool:
    """Returns whether the permit asks for the test less often than monthly, and no sample of it has been missed."""
    frequency = _frequency(entries)
    is_rare = frequency is not None and frequency.per in (Per.QUARTER, Per.YEAR)
    is_pending = any(period.incubating for each in entries for period in each.periods)
    return is_rare and not (line.missed or is_pending) and entries[0].series is not None


def _frequency(entries: Sequence[Entry]) -> Frequency | None:
    return next((each.limit.frequency for each in entries if each.limit.frequency), None)


def _line(
    judged: JudgedMonth,
    test_at_site: TestAtSite,
    boxes: Sequence[Entry | None],
    of_test: Sequence[Entry],
    counts: Sequence[SampleCount],
) -> FormLine:
    name, site = test_at_site
    figures = tuple(figure_of(judged, each) if each else Figure() for each in boxes)
    has_results = any(each.measured for each in figures)
    first = next(filter(None, boxes))
    is_removal = first.limit.quantity is Quantity.REMOVAL
    limited = [each for each in boxes if each and each.has_limit and (each.tally or each.periods)]
    frequency = _frequency(of_test)
    types = dict.fromkeys(each.limit.sample_type for each in of_test if each.limit.sample_type)
    taken = sum(each.results + each.pending for each in counts) if counts else _taken_in_month(of_test)
    line = FormLine(
        key=line_key(name, site, is_removal=is_removal),
        parameter=limited_text(replace(first.limit, quantity=Quantity.CONCENTRATION), first.series),
        site=site if len(judged.lab.samples.site_names) > 1 else "",
        code=codes.PARAMETER_CODES.get(first.heading.analyte or "", ""),
        figures=figures,
        quantity_unit=_unit(boxes[:QUANTITY_BOXES]),
        unit=_unit(boxes[QUANTITY_BOXES:]),
        exceedances=sum(each.exceedances for each in limited) if limited and has_results else None,
        taken=taken,
        required=sum(each.required for each in counts) if counts else None,
        missed=sum(each.missed for each in counts),
        frequency=frequency_text(frequency) if frequency else "",
        sample_type=listed(list(types)),
    )
    if not is_removal:
        return line
    return replace(
        line,
        parameter=limited_text(first.limit, first.series),
        code=codes.REMOVAL_CODES.get(first.heading.analyte or "", ""),
        taken=None,
        required=None,
        frequency="",
        sample_type=tr("Calculated"),
    )


def _taken_in_month(entries: Sequence[Entry]) -> int:
    reported = (each for each in entries if not each.has_limit and each.limit.period is Period.CALENDAR_MONTH)
    return next((period.results + period.incubating for each in reported for period in each.periods), 0)


def _lines_of_boxes(entries: Sequence[Entry]) -> Iterator[list[Entry | None]]:
    def has_figure(entry: Entry) -> bool:
        return any(not math.isnan(period.measured) for period in entry.periods)

    # A load that is only reported is left out where there is no flow to calculate it from.
    kept = [each for each in entries if each.has_limit or each.limit.quantity is not Quantity.LOAD or has_figure(each)]
    for is_removal in (False, True):
        own = [each for each in kept if (each.limit.quantity is Quantity.REMOVAL) == is_removal]
        quantities = _in_boxes([each for each in own if each.is_quantity], QUANTITY_BOXES)
        concentrations = _in_boxes([each for each in own if not each.is_quantity], CONCENTRATION_BOXES)
        for left, right in itertools.zip_longest(quantities, concentrations):
            yield [*(left or [None] * QUANTITY_BOXES), *(right or [None] * CONCENTRATION_BOXES)]


def _unit(boxes: Sequence[Entry | None]) -> str:
    entry = next(filter(None, boxes), None)
    if entry is None:
        return ""
    return "SU" if entry.heading.analyte == "ph" else unit_text(entry.unit)


def _in_boxes(entries: Sequence[Entry], count: int) -> list[list[Entry | None]]:
    """Returns the boxes of each line. Limits keep their order and move left to make room, as on the printed form.

    A figure that is only reported takes its usual box on the first line, if that is free.
    """
    limited = sorted((each for each in entries if each.has_limit), key=lambda each: (each.box, each.span))
    lines: list[list[Entry | None]] = []
    for unit in dict.fromkeys(each.unit for each in limited):
        alike = [each for each in limited if each.unit == unit]
        for start in range(0, len(alike), count):
            own = alike[start : start + count]
            line: list[Entry | None] = [None] * count
            free = count
            for place, entry in reversed(list(enumerate(own))):
                free = max(min(entry.box, free - 1), place)
                line[free] = entry
            lines.append(line)
    reported = list(_only_reported([each for each in entries if not each.has_limit]))
    if reported and not lines:
        lines.append([None] * count)
    taken = {(each.span, each.limit.is_maximum or not each.span) for each in limited}
    for entry in reported:
        is_new = (entry.span, entry.limit.is_maximum or not entry.span) not in taken
        fits = all(each is None or each.unit == entry.unit for each in lines[0])
        if is_new and fits and lines[0][entry.box] is None:
            lines[0][entry.box] = entry
    return lines


def _only_reported(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yields the figures that suit each test. A pH has no average, and it is the low days of oxygen that matter."""
    for entry in entries:
        is_ph = entry.heading.analyte == "ph"
        is_daily = entry.limit.period is Period.DAY
        if is_daily and (is_ph or entry.heading.lower_is_worse):
            yield replace(entry, limit=replace(entry.limit, is_maximum=False))
        if not (entry.heading.lower_is_worse if is_daily else is_ph):
            yield entry
