"""The text in each cell of the permit grid."""

from wqdesk.engine.compliance.frequency import Frequency, Per, parse_frequency
from wqdesk.engine.compliance.limits import Period, Quantity
from wqdesk.engine.compliance.permit_grid import GridRow, Slot
from wqdesk.engine.core.text import format_amount, format_number, tr
from wqdesk.engine.report.views.limits import PERIOD_TEXTS, bound_text, in_force, limit_title, target_text

SLOT_TITLES = {
    Slot.MONTHLY: tr("Monthly average"),
    Slot.WEEKLY: tr("Weekly average"),
    Slot.MAXIMUM: tr("Daily maximum"),
    Slot.MINIMUM: tr("Minimum"),
    Slot.YEARLY: tr("Annual average"),
    Slot.MONTHLY_LOAD: tr("Monthly load"),
    Slot.WEEKLY_LOAD: tr("Weekly load"),
    Slot.DAILY_LOAD: tr("Daily load"),
    Slot.REMOVAL: tr("Removal (%)"),
}
USUAL_FREQUENCIES = tuple(
    map(parse_frequency, ("1/day", "5/week", "3/week", "2/week", "1/week", "2/month", "1/month", "1/quarter", "1/year"))
)
USUAL_SAMPLE_TYPES = (tr("Grab"), tr("24-hr composite"), tr("8-hr composite"), tr("Continuous"), tr("Calculated"))
ALL_DIGITS = 12


def frequency_text(frequency: Frequency) -> str:
    """Returns a sampling frequency in the user's language, such as "3/week"."""
    count = frequency.count
    return {
        Per.DAY: tr("{number}/day", number=count),
        Per.WEEK: tr("{number}/week", number=count),
        Per.MONTH: tr("{number}/month", number=count),
        Per.QUARTER: tr("{number}/quarter", number=count),
        Per.YEAR: tr("{number}/year", number=count),
    }[frequency.per]


def typed_frequency(text: str) -> Frequency | None:
    """Returns the frequency typed in English or as `frequency_text` shows it, or None for no text."""
    count = int("".join(filter(str.isdecimal, text))[:3] or 1)
    shown = (each for per in Per if count and frequency_text(each := Frequency(count, per)) == text)
    return next(shown, None) or (parse_frequency(text) if text else None)


def parameter_text(row: GridRow) -> str:
    """Returns a row's name, which is the workbook's own for the test where it has one."""
    return row.heading.short_name if row.heading else target_text(row.target) or tr("Any estimated test")


def cell_text(row: GridRow, slot: Slot, loads_in: str) -> str:
    """Returns a cell's number, with its direction or unit if that is not the column's."""
    if slot is Slot.REMOVAL and (either := row.either_or) and either.or_removal is not None:
        return tr("or {number}", number=format_number(either.or_removal, ALL_DIGITS))
    if (limit := row.cells.get(slot)) is None:
        return ""
    unit = limit.unit if limit.quantity is Quantity.LOAD and limit.unit != loads_in else None
    number = format_amount(limit.value, unit, ALL_DIGITS)
    return number if limit.is_maximum or slot in (Slot.MINIMUM, Slot.REMOVAL) else f"≥ {number}"


def terms_text(row: GridRow) -> str:
    """Returns what a row's limits say that its cells cannot show."""
    terms = [row.site]
    if row.limits and (row.first_day or row.last_day):
        terms.append(in_force(row.limits[0]))
    if row.monitored and not row.limits:
        terms.append(tr("Report only"))
    for limit in row.cells.values():
        if limit.allows_failures:
            terms.append(tr("Some failures allowed each year"))
        if limit.period in (Period.ROLLING_WEEK, Period.ROLLING_MONTH):
            terms.append(PERIOD_TEXTS[limit.period])
    terms += [tr("{name}: {text}", name=limit_title(each), text=bound_text(each)) for each in row.others]
    return " · ".join(dict.fromkeys(filter(None, terms)))
