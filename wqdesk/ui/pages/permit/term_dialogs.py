"""The forms that change one term on many limits: their site and dates, or the rules for weeks and non-detects."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QWidget

from wqdesk.engine.compliance.limits import WEEKS, Limit, NondetectRule, Period, WeekRule
from wqdesk.engine.compliance.permit_file import check_limit
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.views import limits as wording
from wqdesk.ui.pages.permit.controls import LimitsDialog, OptionalDate, choice_box, site_box
from wqdesk.ui.widgets.basic import STRETCH, label, row


class ScopeDialog(LimitsDialog):
    def __init__(self, parent: QWidget, all_series: Sequence[AnalyteSeries], limits: Sequence[Limit]) -> None:
        super().__init__(parent, tr("Site and dates"))
        self._limits = limits
        self.site = site_box(all_series, limits[0].site)
        self.first_day = OptionalDate(tr("&from"), limits[0].first_day)
        self.last_day = OptionalDate(tr("&until"), limits[0].last_day)
        self.add_row(tr("&Site"), self.site)
        self.form.addRow(tr("In force"), row(self.first_day, self.last_day, STRETCH))
        self.lay_out(
            label(
                tr("For a season or a renewed permit, give this row its dates, and then add another row."),
                "faint",
            )
        )

    def limits(self) -> list[Limit]:
        site = self.site.currentText().strip()
        first, last = self.first_day.day, self.last_day.day
        limits = [replace(each, site=site, first_day=first, last_day=last) for each in self._limits]
        check_limit(limits[0])
        return limits


class RulesDialog(LimitsDialog):
    def __init__(self, parent: QWidget, limits: Sequence[Limit]) -> None:
        super().__init__(parent, tr("Weeks and non-detects"))
        self._limits = limits
        weekly = next((each for each in limits if each.period in WEEKS), None)
        averaged = next((each for each in limits if each.period is not Period.SAMPLE), limits[0])
        weeks = {each: wording.PERIOD_TEXTS[each] for each in WEEKS}
        self.week = choice_box(weeks, weekly.period if weekly else Period.SUNDAY_WEEK)
        self.week_rule = choice_box(wording.WEEK_RULE_TEXTS, (weekly or averaged).week_rule)
        self.nondetects = choice_box(wording.NONDETECT_TEXTS, averaged.nondetects)
        self.add_row(tr("&Days of a week"), self.week)
        self.add_row(tr("A &week that spans two months"), self.week_rule)
        self.add_row(tr("&Non-detects"), self.nondetects)
        for box in (self.week, self.week_rule):
            self.form.setRowVisible(box, weekly is not None)
        self.lay_out(
            label(tr("These apply to every average. To give one limit its own rule, edit that limit."), "faint")
        )

    def limits(self) -> list[Limit]:
        week = Period(self.week.currentData())
        week_rule = WeekRule(self.week_rule.currentData())
        nondetects = NondetectRule(self.nondetects.currentData())
        limits = [
            replace(each, period=week, week_rule=week_rule) if each.period in WEEKS else each for each in self._limits
        ]
        return [each if each.period is Period.SAMPLE else replace(each, nondetects=nondetects) for each in limits]
