"""A permit as it is printed: a row for each parameter, and a cell for each kind of limit.

The grid is a view of the list of limits. An edit changes only the term that was edited, so a limit keeps whatever the
grid has no column for.
"""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from wqdesk.engine.compliance.frequency import Frequency
from wqdesk.engine.compliance.limit_columns import columns_of
from wqdesk.engine.compliance.limits import WEEKS, Limit, Period, Quantity
from wqdesk.engine.compliance.permit_details import Monitored
from wqdesk.engine.compliance.permit_file import Permit, check_limit, usual_unit
from wqdesk.engine.compliance.presets import Preset, presets
from wqdesk.engine.samples.columns import Column, Heading, headings_of
from wqdesk.engine.samples.headings import describe

MOST_BLANK_ROWS = 12
US_FLOW_UNITS = ("MGD", "gpd", "gpm", "cfs")
Columns = Sequence[Column | Heading]


class Slot(Enum):
    """A column of the grid."""

    MONTHLY = auto()
    WEEKLY = auto()
    MAXIMUM = auto()
    MINIMUM = auto()
    YEARLY = auto()
    MONTHLY_LOAD = auto()
    WEEKLY_LOAD = auto()
    DAILY_LOAD = auto()
    REMOVAL = auto()


LOAD_SLOTS = (Slot.MONTHLY_LOAD, Slot.WEEKLY_LOAD, Slot.DAILY_LOAD)
AVERAGE_SLOTS = (Slot.MONTHLY, Slot.WEEKLY, Slot.YEARLY)
# The periods that each slot holds. A new limit gets the first.
_MONTH = (Period.CALENDAR_MONTH, Period.ROLLING_MONTH)
_WEEK = (Period.SUNDAY_WEEK, Period.CALENDAR_WEEK, Period.ROLLING_WEEK)
_DAY = (Period.DAY, Period.SAMPLE)
_SLOTS: dict[Slot, tuple[Quantity, tuple[Period, ...]]] = {
    Slot.MONTHLY: (Quantity.CONCENTRATION, _MONTH),
    Slot.WEEKLY: (Quantity.CONCENTRATION, _WEEK),
    Slot.MAXIMUM: (Quantity.CONCENTRATION, _DAY),
    Slot.MINIMUM: (Quantity.CONCENTRATION, (Period.SAMPLE, Period.DAY)),
    Slot.YEARLY: (Quantity.CONCENTRATION, (Period.CALENDAR_YEAR,)),
    Slot.MONTHLY_LOAD: (Quantity.LOAD, _MONTH),
    Slot.WEEKLY_LOAD: (Quantity.LOAD, _WEEK),
    Slot.DAILY_LOAD: (Quantity.LOAD, _DAY),
    Slot.REMOVAL: (Quantity.REMOVAL, _MONTH),
}


@dataclass(eq=False)
class GridRow:
    """One parameter, at one site and in force over one stretch of dates."""

    target: str
    heading: Heading | None
    """The workbook's column, if it has one."""
    site: str = ""
    first_day: dt.date | None = None
    last_day: dt.date | None = None
    cells: dict[Slot, Limit] = field(default_factory=dict)
    others: list[Limit] = field(default_factory=list)
    """A limit that the grid has no column for. A second one starts another row."""
    monitored: Monitored | None = None

    @property
    def key(self) -> tuple[object, ...]:
        return (self.heading.name if self.heading else self.target, self.site, self.first_day, self.last_day)

    @property
    def limits(self) -> list[Limit]:
        return [*self.cells.values(), *self.others]

    @property
    def unit(self) -> str:
        """Returns the unit of its concentrations, which is the column's until a limit states one."""
        stated = (limit.unit for limit in self.limits if limit.quantity is Quantity.CONCENTRATION)
        own = self.heading.unit if self.heading else None
        return next(stated, own or usual_unit(self.target, Quantity.CONCENTRATION))

    @property
    def frequencies(self) -> list[Frequency]:
        return list(dict.fromkeys(each.frequency for each in self._entries if each.frequency))

    @property
    def sample_types(self) -> list[str]:
        return list(dict.fromkeys(each.sample_type for each in self._entries if each.sample_type))

    @property
    def either_or(self) -> Limit | None:
        """Returns the limit whose alternative stands in the Removal cell."""
        found = (limit for limit in self.cells.values() if limit.or_removal is not None)
        return None if Slot.REMOVAL in self.cells else next(found, None)

    @property
    def _entries(self) -> Sequence[Limit | Monitored]:
        return [*self.limits, self.monitored] if self.monitored else self.limits


def slot_of(limit: Limit) -> Slot | None:
    """Returns the column of the grid that a limit stands in, or None if there is none for it."""
    if limit.quantity is Quantity.CONCENTRATION and limit.period in _DAY:
        return Slot.MAXIMUM if limit.is_maximum else Slot.MINIMUM
    fitting = (slot for slot, (kind, periods) in _SLOTS.items() if kind is limit.quantity and limit.period in periods)
    return next(fitting, None)


def grid_rows(permit: Permit, columns: Columns) -> list[GridRow]:
    """Returns the rows in the workbook's order, with a blank one for each effluent test that the permit leaves out."""
    rows: dict[tuple[object, ...], list[GridRow]] = {}
    for limit in permit.limits:
        new = GridRow(limit.target, _heading(limit, columns), limit.site, limit.first_day, limit.last_day)
        alike = rows.setdefault(new.key, [])
        row = next((each for each in alike if _has_room(each, limit)), new)
        if row is new:
            alike.append(new)
        if slot := slot_of(limit):
            row.cells[slot] = limit
        else:
            row.others.append(limit)
    for each in permit.details.monitored:
        new = GridRow(each.target, _heading(Limit(0, each.target), columns))
        rows.setdefault(new.key, [new])[0].monitored = each
    used = {key[0] for key in rows}
    blanks = [each for each in offered_headings(columns) if each.name not in used]
    found = [row for alike in rows.values() for row in alike]
    found += [GridRow(target_for(each, columns), each) for each in blanks[:MOST_BLANK_ROWS]]
    order = {each.name: place for place, each in enumerate(columns)}
    return sorted(found, key=lambda row: order[row.heading.name] if row.heading else len(order))


def offered_headings(columns: Columns) -> list[Heading]:
    """Returns the effluent's columns and the flow, or with no effluent named, all but the influent's."""
    headings = headings_of(columns)
    if not any(each.stream == "effluent" for each in headings):
        return [each for each in headings if each.stream != "influent"]
    flows = sorted((each for each in headings if each.analyte == "flow"), key=lambda each: each.stream != "effluent")
    return [each for each in headings if each.stream == "effluent" or each in flows[:1]]


def target_for(heading: Heading, columns: Columns) -> str:
    """Returns the name by which a limit finds this column: its point and test if that will do, or else its header."""
    names = (heading.short_label or heading.label, heading.label)
    return next((name for name in names if _heading(Limit(0, name), columns) == heading), heading.name)


def load_unit(limits: Sequence[Limit], columns: Columns) -> str:
    """Returns the unit of the permit's loads, or else the one that goes with the workbook's flow."""
    stated = (limit.unit for limit in limits if limit.quantity is Quantity.LOAD)
    return next(stated, "lb/d" if _has_us_flow(columns) else "kg/d")


def new_limit(permit: Permit, row: GridRow, slot: Slot, value: float, loads_in: str) -> Limit:
    """Returns the limit for a number typed in an empty cell, under the rules that the permit's other limits follow."""
    quantity, periods = _SLOTS[slot]
    period = periods[0]
    known = [*row.limits, *permit.limits]
    weekly = next((each for each in known if each.period in WEEKS), Limit(0, period=Period.SUNDAY_WEEK))
    averaged = next((each for each in known if each.period is not Period.SAMPLE), Limit(0))
    if period in WEEKS:
        period = weekly.period
    elif slot is Slot.MAXIMUM and (row.heading or describe([row.target])).facts.needs_direction:
        # A limit on pH or chlorine holds for every reading, and not for the day's average.
        period = Period.SAMPLE
    return Limit(
        value=value,
        target=row.target,
        site=row.site,
        is_maximum=slot not in (Slot.MINIMUM, Slot.REMOVAL),
        period=period,
        first_day=row.first_day,
        last_day=row.last_day,
        unit={Quantity.CONCENTRATION: row.unit, Quantity.LOAD: loads_in, Quantity.REMOVAL: "%"}[quantity],
        quantity=quantity,
        week_rule=weekly.week_rule,
        nondetects=averaged.nondetects,
        frequency=next(iter(row.frequencies), None),
        sample_type=next(iter(row.sample_types), ""),
        accepts_cbod=any(each.accepts_cbod for each in row.limits),
    )


def with_limit(permit: Permit, row: GridRow, old: Limit | None, new: Limit | None) -> Permit:
    """Returns the permit with one of a row's limits added, changed or removed. Raises UserError for an unsound one.

    A row that loses its last limit is still reported, if it states how it is sampled.
    """
    if new:
        check_limit(new)
    limits = [new if each == old else each for each in permit.limits] if old else [*permit.limits, new]
    monitored = [each for each in permit.details.monitored if each != row.monitored]
    if old and not new and row.limits == [old] and (old.frequency or old.sample_type):
        monitored.append(Monitored(old.target, old.frequency, old.sample_type))
    return _permit(permit, [each for each in limits if each], monitored)


def with_terms(permit: Permit, row: GridRow, **terms: Any) -> Permit:
    """Returns the permit with some fields changed on all of a row's limits. A `unit` is that of its concentrations."""

    def changed(limit: Limit) -> Limit:
        new = replace(limit, **terms)
        if limit.quantity is not Quantity.CONCENTRATION:
            new = replace(new, unit=limit.unit)
        if describe([new.target]).analyte != "bod5":
            new = replace(new, accepts_cbod=False)
        check_limit(new)
        return new

    limits = [changed(each) if each in row.limits else each for each in permit.limits]
    monitored = [each for each in permit.details.monitored if each != row.monitored]
    sampling = {name: terms[name] for name in ("target", "frequency", "sample_type") if name in terms}
    if not row.limits and (sampling or row.monitored):
        place = permit.details.monitored.index(row.monitored) if row.monitored else len(monitored)
        monitored.insert(place, replace(row.monitored or Monitored(row.target), **sampling))
    return _permit(permit, limits, monitored)


def without_rows(permit: Permit, rows: Sequence[GridRow]) -> Permit:
    """Returns the permit with nothing left of these rows."""
    limits = [each for each in permit.limits if not any(each in row.limits for row in rows)]
    monitored = [each for each in permit.details.monitored if all(each != row.monitored for row in rows)]
    return _permit(permit, limits, monitored)


def with_preset(permit: Permit, preset: Preset, columns: Columns) -> Permit:
    """Returns the permit with a standard's limits, in place of those in the same cells and of its other classes."""
    family = preset.key.removesuffix("_cbod")
    siblings = {limit for each in presets() if each.key.removesuffix("_cbod") == family for limit in each.entries}
    rows = grid_rows(permit, columns)
    replaced = {each for each in permit.limits if replace(each, frequency=None, sample_type="") in siblings}
    added = []
    absorbed = []
    for limit in preset.entries:
        key = GridRow(limit.target, _heading(limit, columns)).key
        row = next((each for each in rows if each.key == key), GridRow("", None))
        if (slot := slot_of(limit)) in row.cells:
            replaced.add(row.cells[slot])
        absorbed.append(row.monitored)
        frequency = next(iter(row.frequencies), None)
        added.append(replace(limit, frequency=frequency, sample_type=next(iter(row.sample_types), "")))
    kept = [each for each in permit.limits if each not in replaced]
    return _permit(permit, [*kept, *added], [each for each in permit.details.monitored if each not in absorbed])


def likely_preset(columns: Columns) -> Preset | None:
    """Returns the US standard for a workbook whose flow is in US units. Elsewhere the class is anyone's guess."""
    if not _has_us_flow(columns):
        return None
    tests = {each.analyte for each in offered_headings(columns)}
    key = "us_secondary_cbod" if "cbod5" in tests and "bod5" not in tests else "us_secondary"
    return next(each for each in presets() if each.key == key)


def _permit(before: Permit, limits: Sequence[Limit], monitored: Sequence[Monitored]) -> Permit:
    return Permit(tuple(dict.fromkeys(limits)), replace(before.details, monitored=tuple(dict.fromkeys(monitored))))


def _has_room(row: GridRow, limit: Limit) -> bool:
    units = {each.unit for each in (*row.limits, limit) if each.quantity is Quantity.CONCENTRATION}
    slot = slot_of(limit)
    return (slot not in row.cells if slot else not row.others) and len(units) <= 1


def _heading(limit: Limit, columns: Columns) -> Heading | None:
    return columns_of(limit, columns)[0].heading if columns and limit.target else None


def _has_us_flow(columns: Columns) -> bool:
    return any(each.analyte == "flow" and each.unit in US_FLOW_UNITS for each in headings_of(columns))
