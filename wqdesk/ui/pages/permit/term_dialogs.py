"""The forms that change one term on many limits: their site and dates, or the rules for weeks and non-detects."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QFormLayout, QWidget

from wqdesk.engine.compliance.limits import WEEKS, Limit, NondetectRule, Period, WeekRule
from wqdesk.engine.compliance.permit_file import check_limit
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.views import limits as wording
from wqdesk.ui.pages.permit.controls import LimitsDialog, SiteAndDates, choice_box
from wqdesk.ui.widgets.basic import add_field


class ScopeDialog(LimitsDialog):
    def __init__(self, parent: QWidget, all_series: Sequence[AnalyteSeries], limits: Sequence[Limit]) -> None:
        self._limits = limits
        self.scope = SiteAndDates(all_series, limits[0])
        form = QFormLayout()
        self.scope.add_to(form)
        note = tr("For a season or a renewed permit, give this row its dates, and then add another row.")
        super().__init__(parent, tr("Site and dates"), form, note)

    def limits(self) -> list[Limit]:
        limits = [self.scope.applied_to(each) for each in self._limits]
        check_limit(limits[0])
        return limits


class RulesDialog(LimitsDialog):
    def __init__(self, parent: QWidget, limits: Sequence[Limit]) -> None:
        self._limits = limits
        weekly = next((each for each in limits if each.period in WEEKS), None)
        averaged = next((each for each in limits if each.period is not Period.SAMPLE), limits[0])
        weeks = {each: wording.PERIOD_TEXTS[each] for each in WEEKS}
        self.week = choice_box(weeks, weekly.period if weekly else Period.SUNDAY_WEEK)
        self.week_rule = choice_box(wording.WEEK_RULE_TEXTS, (weekly or averaged).week_rule)
        self.nondetects = choice_box(wording.NONDETECT_TEXTS, averaged.nondetects)
        form = QFormLayout()
        add_field(form, tr("&Days of a week"), self.week)
        add_field(form, tr("A &week that spans two months"), self.week_rule)
        add_field(form, tr("&Non-detects"), self.nondetects)
        note = tr("These apply to every average. To give one limit its own rule, edit that limit.")
        super().__init__(parent, tr("Weeks and non-detects"), form, note)
        for box in (self.week, self.week_rule):
            form.setRowVisible(box, weekly is not None)

    def limits(self) -> list[Limit]:
        week = Period(self.week.currentData())
        week_rule = WeekRule(self.week_rule.currentData())
        nondetects = NondetectRule(self.nondetects.currentData())
        limits = [
            replace(each, period=week, week_rule=week_rule) if each.period in WEEKS else each for each in self._limits
        ]
        return [each if each.period is Period.SAMPLE else replace(each, nondetects=nondetects) for each in limits]
