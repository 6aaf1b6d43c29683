"""The lines of the form: the judge's figures, each in the box where the regulator's form has it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wqdesk.engine.compliance.frequency import Per
from wqdesk.engine.compliance.limits import WEEKS, Limit, Period, Quantity
from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.compliance.periods import judged_period
from wqdesk.engine.compliance.placement import Placement
from wqdesk.engine.compliance.rounding import DIGITS, figure_to_places
from wqdesk.engine.compliance.sampling import SampleCount
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.core.text import decimals_for, format_number, listed, tr, trn
from wqdesk.engine.report.month_end import codes
from wqdesk.engine.report.month_end.form import Figure, FormLine
from wqdesk.engine.report.month_end.judged import JudgedMonth, is_exceeded
from wqdesk.engine.report.tables import AS_TYPED
from wqdesk.engine.report.views.limits import in_force, limited_text, statistic_text
from wqdesk.engine.report.views.permit_cells import frequency_text
from wqdesk.engine.report.views.preset_words import unit_text
from wqdesk.engine.samples.columns import SIGNS, Heading
from wqdesk.engine.samples.headings import describe

QUANTITY_BOXES = 2
CONCENTRATION_BOXES = 3
# An average of whole numbers gets one decimal place while it is below this.
WHOLE_FROM = 100
_LONG_PERIODS = (Period.CALENDAR_YEAR, Period.CALENDAR_MONTH, Period.ROLLING_MONTH)


@dataclass(eq=False)
class Entry:
    """One limit at one site, with what the judge found. Its value is NaN for a figure that is only reported."""

    limit: Limit
    series: AnalyteSeries | None
    unit: str
    periods: list[PeriodStatus] = field(default_factory=list)
    tally: SiteResults | None = None
    beyond: list[SingleResult] = field(default_factory=list)

    @property
    def has_limit(self) -> bool:
        return not math.isnan(self.limit.value)

    @property
    def heading(self) -> Heading:
        return self.series.heading if self.series else describe([self.limit.target])

    @property
    def is_quantity(self) -> bool:
        return self.limit.quantity is Quantity.LOAD or self.heading.analyte == "flow"

    @property
    def span(self) -> int:
        """Returns 0 for a month or more, 1 for a week, and 2 for a day or a sample."""
        period = self.limit.period
        return 0 if period in _LONG_PERIODS else 1 if period in (*WEEKS, Period.ROLLING_WEEK) else 2

    @property
    def box(self) -> int:
        """Returns its usual box among the quantities or the concentrations."""
        if self.is_quantity:
            return min(self.span, 1)
        if not self.limit.is_maximum and (self.span or self.limit.quantity is Quantity.REMOVAL):
            return 0
        return 2 if self.span else 1

    @property
    def exceedances(self) -> int:
        """Returns the periods or samples beyond the limit. Allowed failures count once the allowance is passed."""
        periods = sum(map(is_exceeded, self.periods))
        return len(self.beyond) if self.tally and (periods or not self.limit.allows_failures) else periods


class MonthLines:
    def __init__(self, judged: JudgedMonth) -> None:
        self._judged = judged
        self._samples = judged.lab.samples
        self._reasons = codes.stated_reasons(judged.lab.journal, judged.month)
        self._counts: dict[tuple[str, str], list[SampleCount]] = defaultdict(list)
        for count in (*judged.reported.sampling, *judged.permit.sampling):
            self._counts[count.series.candidate.name, self._samples.site_names[count.site_code]].append(count)
        self._qualified = {(each.column.name, self._site_of(each.row)) for each in judged.qualified if each.column}
        self.entries = self._entries()
        """By the column's name and the site."""

    def lines(self) -> list[FormLine]:
        """Returns the lines site by site, in the workbook's order, and then the parameters that it lacks."""
        order = {column.name: place for place, column in enumerate(self._samples.results)}
        sites = {name: place for place, name in enumerate(self._samples.site_names)}
        keys = sorted(self.entries, key=lambda key: (key[0] not in order, sites.get(key[1], 0), order.get(key[0], 0)))
        return [line for key in keys for line in self._lines_of(*key)]

    def figure(self, entry: Entry) -> Figure:
        """Returns an entry's worst figure, as typed and as the open queries would have it."""
        limit = entry.limit
        if entry.tally:
            worst = entry.tally.worst
            measured = self._text(entry, worst.value, worst.qualifier, is_single=True)
            proposed = self._text(entry, entry.tally.corrected, 0, is_single=True)
        else:
            measured = self._worst_period(entry, corrected=False)
            is_queried = any(each.corrected for each in entry.periods)
            proposed = (self._worst_period(entry, corrected=True) or tr("no result")) if is_queried else ""
        statistic = statistic_text(replace(limit, allows_failures=False), entry.series)
        allowed = next((each.failures_allowed for each in entry.periods), None)
        if allowed is not None:
            statistic = trn("{count} failure allowed a year", "{count} failures allowed a year", allowed)
        elif limit.period is Period.CALENDAR_YEAR:
            statistic = tr("{statistic}, to date", statistic=statistic)
        first, last = self._judged.first_day, self._judged.last_day
        if (limit.first_day or first) > first or (limit.last_day or last) < last:
            statistic = tr("{statistic}, {dates}", statistic=statistic, dates=in_force(limit))
        return Figure(
            measured, _bound(limit), statistic, entry.exceedances > 0, proposed if proposed != measured else ""
        )

    def _site_of(self, row: int) -> str:
        return self._samples.site_names[self._samples.site_codes[row]]

    def _entries(self) -> dict[tuple[str, str], list[Entry]]:
        judged = self._judged
        periods: dict[tuple[int, str, str], list[PeriodStatus]] = defaultdict(list)
        beyond: dict[tuple[int, str, str], list[SingleResult]] = defaultdict(list)
        for period in (*judged.permit.periods, *judged.reported.periods):
            periods[id(period.limit), period.series.candidate.name, period.site].append(period)

        def key_of(result: SingleResult) -> tuple[int, str, str]:
            return id(result.limit), result.series.candidate.name, self._site_of(result.row)

        for result in judged.permit.breaches:
            if not result.is_proposed:
                beyond[key_of(result)].append(result)
        tallies = {key_of(each.worst): each for each in judged.permit.singles}
        entries: dict[tuple[str, str], list[Entry]] = defaultdict(list)

        def add(placement: Placement, site: str) -> None:
            series = placement.own.series
            key = id(placement.limit), series.candidate.name, site
            entry = Entry(placement.limit, series, placement.unit or "", periods[key], tallies.get(key), beyond[key])
            entries[key[1:]].append(entry)

        wanted: dict[str, set[str]] = defaultdict(set)
        for placement in judged.placements:
            for site in self._sites(placement):
                add(placement, site)
                for term in placement.terms:
                    own = site if term.site is None else self._samples.site_names[term.site]
                    wanted[term.series.candidate.name].add(own)
        for placement in judged.unlimited:
            for site in wanted.get(placement.own.series.candidate.name) or self._sites(placement):
                if (
                    placement.limit.quantity is Quantity.CONCENTRATION
                    or not wanted
                    or self._is_limited(entries, placement, site)
                ):
                    add(placement, site)
        for each in judged.unplaced:
            limit = each.limit
            series = next((own.series for own in entries.get((self._column_of(limit), limit.site), ())), None)
            entries[self._column_of(limit), limit.site].append(Entry(limit, series, limit.unit))
        return entries

    def _column_of(self, limit: Limit) -> str:
        """Returns the name of the column that another limit on the same test found, or else the test's own name."""
        found = (each for each in self._judged.placements if each.limit.target == limit.target)
        return next((each.own.series.candidate.name for each in found), limit.target)

    @staticmethod
    def _is_limited(entries: dict[tuple[str, str], list[Entry]], placement: Placement, site: str) -> bool:
        return any(each.has_limit for each in entries.get((placement.own.series.candidate.name, site), ()))

    def _sites(self, placement: Placement) -> list[str]:
        """Returns the sites that have a line: those with a result or that owed one, and else the one that last had."""
        samples = self._samples
        series = placement.own.series
        covered = placement.limit.covers_sites(samples.site_names)
        has_result = series.measured & covered[samples.site_codes]
        sites = {samples.site_names[code] for code in np.unique(samples.site_codes[has_result & self._judged.in_month])}
        sites |= {each.site for each in self._judged.permit.periods if each.limit is placement.limit}
        latest = samples.site_codes[has_result][-1:].tolist() or np.flatnonzero(covered)[:1].tolist()
        return sorted(sites) or [samples.site_names[code] for code in latest]

    def _lines_of(self, name: str, site: str) -> Iterator[FormLine]:
        entries = self.entries[name, site]
        removals = [each for each in entries if each.limit.quantity is Quantity.REMOVAL]
        others = [each for each in entries if each not in removals]
        for group in (others, removals):
            quantities = _in_boxes([each for each in group if each.is_quantity], QUANTITY_BOXES)
            concentrations = _in_boxes([each for each in group if not each.is_quantity], CONCENTRATION_BOXES)
            for place in range(max(len(quantities), len(concentrations))):
                boxes = quantities[place] if place < len(quantities) else [None] * QUANTITY_BOXES
                boxes += concentrations[place] if place < len(concentrations) else [None] * CONCENTRATION_BOXES
                yield self._line(name, site, boxes, entries)

    def _line(self, name: str, site: str, boxes: Sequence[Entry | None], of_test: Sequence[Entry]) -> FormLine:
        figures = [self.figure(each) if each else Figure() for each in boxes]
        has_results = any(each.measured for each in figures)
        # A load that is only reported is left out where there is no flow to work it out from.
        kept = [
            each and (each.has_limit or bool(own.measured) or each.limit.quantity is not Quantity.LOAD)
            for each, own in zip(boxes, figures, strict=True)
        ]
        shown = [each if keep else None for each, keep in zip(boxes, kept, strict=True)]
        entries = [each for each in shown if each] or [each for each in boxes if each]
        first = entries[0]
        is_removal = first.limit.quantity is Quantity.REMOVAL
        limited = [each for each in entries if each.has_limit and (each.tally or each.periods)]
        frequency = next((each.limit.frequency for each in of_test if each.limit.frequency), None)
        ending = {each.end: each for each in self._counts[name, site] if each.end <= self._judged.last_day}
        counts = list(ending.values())
        key = f"{name}|{site}|removal" if is_removal else f"{name}|{site}"
        missed = sum(each.missed for each in counts)
        is_due = missed > 0 or frequency is None or frequency.per not in (Per.QUARTER, Per.YEAR)
        reason = self._reasons.get(key) or ("" if is_due or first.series is None else codes.NOT_REQUIRED)
        test = first.heading
        return FormLine(
            key=key,
            parameter=limited_text(
                first.limit if is_removal else replace(first.limit, quantity=Quantity.CONCENTRATION), first.series
            ),
            site=site if len(self._samples.site_names) > 1 else "",
            code=(codes.REMOVAL_CODES if is_removal else codes.PARAMETER_CODES).get(test.analyte or "", ""),
            figures=tuple(figure if each else Figure() for each, figure in zip(shown, figures, strict=True)),
            quantity_unit=_unit(shown[:QUANTITY_BOXES]),
            unit=_unit(shown[QUANTITY_BOXES:]),
            exceedances=sum(each.exceedances for each in limited) if limited and has_results else None,
            taken=sum(each.results + each.pending for each in counts) if counts else self._results(first, site),
            required=sum(each.required for each in counts) if counts and not is_removal else None,
            missed=0 if is_removal else missed,
            frequency=frequency_text(frequency) if frequency and not is_removal else "",
            sample_type=tr("Calculated")
            if is_removal
            else listed(list(dict.fromkeys(filter(None, (each.limit.sample_type for each in of_test))))),
            no_data=codes.no_data_text(reason) if reason and not has_results else "",
            is_qualified=(name, site) in self._qualified,
        )

    def _results(self, entry: Entry, site: str) -> int:
        if entry.series is None or site not in self._samples.site_names:
            return 0
        rows = self._samples.rows_at_site(self._samples.site_names.index(site))
        return int((entry.series.measured[rows] & self._judged.in_month[rows]).sum())

    def _worst_period(self, entry: Entry, *, corrected: bool) -> str:
        def value(period: PeriodStatus) -> float:
            return period.corrected.measured if corrected and period.corrected else period.measured

        known = [each for each in entry.periods if not math.isnan(value(each))]
        if not known:
            return ""
        worst = max(known, key=lambda each: (is_exceeded(each) and not corrected, entry.limit.sign * value(each)))
        if entry.limit.allows_failures:
            return (
                ""
                if entry.limit.quantity is Quantity.CONCENTRATION and entry.limit.period is Period.SAMPLE
                else trn("{count} failure", "{count} failures", int(value(worst)))
            )
        is_single = judged_period(entry.limit) is Period.DAY and worst.results == 1
        return self._text(entry, value(worst), worst.qualifier, is_single=is_single)

    def _text(self, entry: Entry, value: float, qualifier: int, *, is_single: bool) -> str:
        """Returns a figure to the lab's own precision. A load, or a figure in another unit, gets three digits."""
        if math.isnan(value):
            return ("", tr("over range"), "ND")[qualifier]
        name = entry.series.candidate.name if entry.series else ""
        own_unit = next((each.heading.unit for each in self._judged.columns if each.name == name), None)
        places = self._judged.places.get(name)
        if entry.limit.quantity is Quantity.REMOVAL:
            places = 1
        elif entry.limit.quantity is Quantity.LOAD or places is None or (own_unit and entry.unit not in ("", own_unit)):
            places = decimals_for(value, DIGITS)
        elif is_single or qualifier:
            return SIGNS[qualifier] + (
                result_text(value, places) if is_single else figure_to_places(value, max(places, 1), entry.limit.value)
            )
        elif not places and abs(value) < WHOLE_FROM:
            places = 1
        return SIGNS[qualifier] + figure_to_places(value, places, entry.limit.value)


def result_text(value: float, places: int | None) -> str:
    """Returns a result with the lab's usual decimal places, or with more if it was typed so."""
    if places is None:
        return figure_to_places(value, decimals_for(value, DIGITS + 1))
    typed = format_number(value, AS_TYPED)
    return typed if len(typed.partition(".")[2]) > places else figure_to_places(value, places)


def _bound(limit: Limit) -> str:
    if math.isnan(limit.value):
        return ""
    bound = f"{'≤' if limit.is_maximum else '≥'} {format_number(limit.value, AS_TYPED)}"
    if limit.or_removal is None:
        return bound
    return tr("{bound} or ≥ {removal}% removal", bound=bound, removal=format_number(limit.or_removal, AS_TYPED))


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
