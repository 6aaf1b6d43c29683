"""Limits in words and as a table, with the columns that each one found in the sheet."""

import math
from collections.abc import Sequence

from wqdesk.engine.compliance.limit_columns import Obstacle, Unplaced
from wqdesk.engine.compliance.limits import WEEKS, Limit, Mean, NondetectRule, Period, Quantity, WeekRule
from wqdesk.engine.compliance.placement import Placement, is_geometric, place_limit
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_amount, format_day, format_number, listed, sentences, tr, trc, trn
from wqdesk.engine.report.tables import AS_TYPED, Field, Table

PERIOD_TEXTS = {
    Period.SAMPLE: tr("Single sample"),
    Period.DAY: trc("period of a limit", "Day"),
    Period.CALENDAR_WEEK: tr("Week, Mon to Sun"),
    Period.SUNDAY_WEEK: tr("Week, Sun to Sat"),
    Period.ROLLING_WEEK: tr("Any 7 days"),
    Period.CALENDAR_MONTH: tr("Calendar month"),
    Period.ROLLING_MONTH: tr("Any 30 days"),
    Period.CALENDAR_YEAR: tr("Calendar year"),
}
QUANTITY_TEXTS = {
    Quantity.CONCENTRATION: tr("Concentration or reading"),
    Quantity.LOAD: tr("Mass load"),
    Quantity.REMOVAL: tr("Percent removal"),
}
MEAN_TEXTS = {
    Mean.USUAL: tr("Arithmetic, but geometric for bacteria"),
    Mean.ARITHMETIC: tr("Arithmetic"),
    Mean.GEOMETRIC: tr("Geometric"),
}
WEEK_RULE_TEXTS = {
    WeekRule.LAST_DAY: tr("Reported in the month of its last day"),
    WeekRule.WEDNESDAY: tr("Reported in the month of its Wednesday"),
    WeekRule.FIRST_DAY: tr("Reported in the month of its first day"),
    WeekRule.WHOLE_WEEKS: tr("Only whole weeks of a month are reported"),
    WeekRule.DAYS_OF_MONTH: tr("Weeks are days 1-7, 8-14, 15-21, and 22 to the end"),
}
NONDETECT_TEXTS = {
    NondetectRule.NOT_STATED: tr("The permit does not say"),
    NondetectRule.ZERO: tr("Non-detects count as zero"),
    NondetectRule.HALF: tr("Non-detects count as half the detection limit"),
    NondetectRule.DETECTION_LIMIT: tr("Non-detects count as the detection limit"),
    NondetectRule.MEDIAN: tr("Report the median if any result is a non-detect"),
}
_ARITHMETIC_TEXTS = {
    Period.CALENDAR_WEEK: tr("weekly average"),
    Period.SUNDAY_WEEK: tr("weekly average"),
    Period.ROLLING_WEEK: tr("7-day average"),
    Period.CALENDAR_MONTH: tr("monthly average"),
    Period.ROLLING_MONTH: tr("30-day average"),
    Period.CALENDAR_YEAR: tr("annual average"),
}
_GEOMETRIC_TEXTS = {
    Period.CALENDAR_WEEK: tr("weekly geometric mean"),
    Period.SUNDAY_WEEK: tr("weekly geometric mean"),
    Period.ROLLING_WEEK: tr("7-day geometric mean"),
    Period.CALENDAR_MONTH: tr("monthly geometric mean"),
    Period.ROLLING_MONTH: tr("30-day geometric mean"),
    Period.CALENDAR_YEAR: tr("annual geometric mean"),
}
NAMED_LIMITS = 8
# A limit from a preset stores its test, unit and source in English, and they are shown translated.
_TESTS = {
    **{
        f"Effluent {symbol}": tr("Effluent {test}", test=symbol)
        for symbol in ("BOD5", "CBOD5", "CODCr", "NH3-N", "SS", "TN", "TP", "pH")
    },
    "Effluent animal and plant oil": tr("Effluent animal and plant oil"),
    "Effluent anionic surfactants": tr("Effluent anionic surfactants"),
    "Effluent colour": tr("Effluent color"),
    "Effluent faecal coliforms": tr("Effluent fecal coliforms"),
    "Effluent petroleum": tr("Effluent petroleum"),
    "Faecal coliforms": tr("Fecal coliforms"),
    "Total coliforms": tr("Total coliforms"),
}
_UNITS = {"per L": tr("per L"), "per 100 mL": tr("per 100 mL"), "per mL": tr("per mL")}
_STANDARDS = {
    "Korea's environmental standard for rivers": tr("Korea's environmental standard for rivers"),
    "Korea's standard for public sewage plants, 2012": tr("Korea's standard for public sewage plants, 2012"),
}


def at_named_site(name: str, site: str) -> str:
    """Returns a test's or a limit's name, followed by its site if it has one."""
    return tr("{name} at {site}", name=name, site=site) if site else name


def amount_text(figure: str, unit: str | None) -> str:
    """Returns a figure that is already in words with its unit, such as "<2 mg/L"."""
    return f"{figure}%" if unit == "%" else f"{figure} {unit_text(unit or '')}".rstrip()


def limit_amount(limit: Limit, unit: str | None) -> str:
    """Returns a limit's number with this unit, or else with its own."""
    return amount_text(format_number(limit.value, AS_TYPED), unit or limit.unit)


def bound_text(limit: Limit, unit: str | None = None) -> str:
    """Returns a limit's number in words, such as "at most 30 mg/L"."""
    amount = limit_amount(limit, unit)
    return tr("at most {amount}", amount=amount) if limit.is_maximum else tr("at least {amount}", amount=amount)


def bound_symbol(limit: Limit, unit: str | None = None) -> str:
    """Returns a limit's number in brief, such as "≤ 30 mg/L", or nothing if it has none."""
    if math.isnan(limit.value):
        return ""
    return f"{'≤' if limit.is_maximum else '≥'} {limit_amount(limit, unit)}"


def limited_text(limit: Limit, series: AnalyteSeries | None = None) -> str:
    """Returns what a limit is on, such as "Effluent BOD5 load"."""
    test = _test_text(limit, series)
    if limit.quantity is Quantity.LOAD:
        return tr("{test} load", test=test)
    return tr("{test} removal", test=test) if limit.quantity is Quantity.REMOVAL else test


def statistic_text(limit: Limit, series: AnalyteSeries | None = None) -> str:
    """Returns the figure that a limit judges, such as "monthly average"."""
    if limit.allows_failures:
        return tr("failing samples")
    if limit.period is Period.SAMPLE:
        return tr("maximum") if limit.is_maximum else tr("minimum")
    if limit.period is Period.DAY:
        return tr("daily maximum") if limit.is_maximum else tr("daily minimum")
    geometric = is_geometric(limit, series) if series else limit.mean is Mean.GEOMETRIC
    return (_GEOMETRIC_TEXTS if geometric else _ARITHMETIC_TEXTS)[limit.period]


def limit_title(limit: Limit, series: AnalyteSeries | None = None) -> str:
    """Returns a limit's name, such as "Effluent BOD5 monthly average load"."""
    test = _test_text(limit, series)
    statistic = statistic_text(limit, series)
    if limit.quantity is Quantity.CONCENTRATION or limit.allows_failures:
        return tr("{test} {statistic}", test=limited_text(limit, series), statistic=statistic)
    if limit.quantity is Quantity.LOAD:
        return tr("{test} {statistic} load", test=test, statistic=statistic)
    return tr("{test} {statistic} removal", test=test, statistic=statistic)


def _test_text(limit: Limit, series: AnalyteSeries | None) -> str:
    return series.heading.short_name if series else target_text(limit.target) or tr("Any estimated test")


def in_force(limit: Limit) -> str:
    """Returns a limit's dates in words."""
    first, last = (format_day(day, year=True) if day else "" for day in (limit.first_day, limit.last_day))
    if limit.first_day and limit.last_day:
        return tr("from {first} until {last}", first=first, last=last)
    if limit.first_day:
        return tr("from {first}", first=first)
    return tr("until {last}", last=last) if limit.last_day else tr("always")


def rules_text(limit: Limit) -> str:
    """Returns whatever a limit says beyond its number and its period."""
    rules = []
    if limit.allows_failures and limit.cap is not None:
        cap = format_amount(limit.cap, limit.unit, AS_TYPED)
        rules.append(tr("Some failures allowed each year, but none beyond {cap}", cap=cap))
    elif limit.allows_failures:
        rules.append(tr("Some failures allowed each year"))
    if limit.or_removal is not None:
        rules.append(tr("Or a removal of at least {amount}", amount=format_amount(limit.or_removal, "%", AS_TYPED)))
    if limit.accepts_cbod:
        rules.append(tr("CBOD5 results are accepted"))
    if limit.by_load:
        rules.append(tr("Removal is calculated from mass loads"))
    if limit.mean is not Mean.USUAL:
        rules.append(MEAN_TEXTS[limit.mean])
    if limit.period in WEEKS:
        rules.append(WEEK_RULE_TEXTS[limit.week_rule])
    if limit.nondetects is not NondetectRule.NOT_STATED:
        rules.append(NONDETECT_TEXTS[limit.nondetects])
    return " · ".join(rules)


def obstacle_text(unplaced: Unplaced) -> str:
    """Returns why a limit checks nothing, and what to do."""
    near = unplaced.problem.text if unplaced.problem else ""
    match unplaced.obstacle:
        case Obstacle.COLUMN if near:
            return sentences(near, tr("Choose its column on the Permit page."))
        case Obstacle.COLUMN:
            return tr("The workbook has no column for this test.")
        case Obstacle.SITE:
            return tr("The workbook has no samples from this site.")
        case Obstacle.DATES:
            return tr("The workbook has no sample dates.")
        case Obstacle.FLOW:
            return sentences(near, tr("A load needs a flow column with a unit. Edit the limit to choose one."))
        case Obstacle.INFLUENT:
            return sentences(near, tr("A removal needs influent results. Edit the limit to choose their column."))


def whereabouts(limit: Limit, all_series: Sequence[AnalyteSeries]) -> tuple[str, bool]:
    """Returns the columns that a limit is worked out from, or else why there are none, and whether there are any."""
    found = place_limit(limit, all_series)
    terms = [term for each in found if isinstance(each, Placement) for term in (each.own, each.influent) if term]
    names = dict.fromkeys(series.candidate.name for term in terms for series in (term.series, term.flow) if series)
    unplaced = [each for each in found if isinstance(each, Unplaced)]
    return (listed(list(names)), True) if names else (obstacle_text(unplaced[0]), False)


def unplaced_notices(unplaced: Sequence[Unplaced]) -> list[Notice]:
    """Returns one warning for each reason why limits check nothing."""
    by_reason: dict[str, dict[str, None]] = {}
    for each in unplaced:
        name = at_named_site(limited_text(each.limit), each.limit.site)
        by_reason.setdefault(obstacle_text(each), {})[name] = None
    notices = []
    for reason, names in by_reason.items():
        what = trn(
            "The limit on {names} cannot be checked.",
            "The limits on {names} cannot be checked.",
            len(names),
            names=listed(list(names), NAMED_LIMITS),
        )
        notices.append(Notice("idle_limit", sentences(what, reason), Severity.WARNING))
    return notices


def limits_table(limits: Sequence[Limit]) -> Table:
    """Returns a line for each limit."""
    fields = [
        Field(tr("Parameter"), texts([limited_text(limit) for limit in limits])),
        Field(tr("Limit"), texts([bound_text(limit) for limit in limits])),
        Field(tr("Applies to"), texts([PERIOD_TEXTS[limit.period] for limit in limits])),
        Field(tr("Site"), texts([limit.site or tr("all") for limit in limits])),
        Field(tr("In force"), texts([in_force(limit) for limit in limits])),
        Field(tr("Source"), texts([source_text(limit.source) for limit in limits])),
        Field(tr("Rules"), texts([rules_text(limit) for limit in limits])),
    ]
    return Table(tr("Limits"), tuple(fields))


def target_text(target: str) -> str:
    """Returns a limit's test as it is shown. One that the user named stays as it was typed."""
    return _TESTS.get(target, target)


def unit_text(unit: str) -> str:
    """Returns a limit's unit as it is shown. Only a count of bacteria has a word in it."""
    return _UNITS.get(unit, unit)


def source_text(source: str) -> str:
    """Returns a limit's source as it is shown. A class may follow the standard's name."""
    standard = next((name for name in _STANDARDS if source.startswith(name)), None)
    return _STANDARDS[standard] + source.removeprefix(standard) if standard else source
