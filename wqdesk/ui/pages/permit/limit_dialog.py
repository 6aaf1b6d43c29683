"""The form for every term of one limit."""

import math
from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QWidget

from wqdesk.engine.compliance.limits import WEEKS, Limit, Mean, NondetectRule, Period, Quantity, WeekRule
from wqdesk.engine.compliance.permit_file import check_limit, needs_direction
from wqdesk.engine.compliance.permit_grid import target_for
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.report.views import limits as wording
from wqdesk.engine.report.views.limits import source_text, target_text
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.units import stated_unit
from wqdesk.ui.pages.permit.controls import LimitsDialog, SiteAndDates, choice_box, number_box, typed_limit
from wqdesk.ui.widgets.basic import add_field, caption, combo, fill_combo, row, typable_combo

UNITS = {Quantity.CONCENTRATION: ("mg/L", "µg/L", "g/L"), Quantity.LOAD: ("kg/d", "lb/d"), Quantity.REMOVAL: ("%",)}


class LimitDialog(LimitsDialog):
    def __init__(self, parent: QWidget, all_series: Sequence[AnalyteSeries], limit: Limit, loads_in: str) -> None:
        """A limit with no number yet is a new one. `loads_in` is the unit offered for a load."""
        is_new = math.isnan(limit.value)
        self._all_series = all_series
        self._original = limit
        self._loads_in = loads_in
        self._is_direction_stated = not is_new
        columns = [each.candidate for each in all_series]
        self._units = {target_for(each.heading, columns): each.heading.unit or "" for each in all_series}
        # What is shown translated, and left as it is, is stored as it was.
        self._stored = {target_text(limit.target): limit.target, source_text(limit.source): limit.source}
        self._make_controls(limit)
        self._form = self._make_form()
        super().__init__(parent, tr("Add a limit") if is_new else tr("Edit the limit"), self._form)
        self.test.currentIndexChanged.connect(self._take_unit)
        self.quantity.currentIndexChanged.connect(self._take_quantity)
        self.direction.activated.connect(self._note_direction)
        self.period.currentIndexChanged.connect(self._update)
        for tick in (self.allows_failures, self.by_load):
            tick.toggled.connect(self._update)
        self.or_removal.textChanged.connect(self._update)
        for box in (self.test, self.scope.site, self.unit, self.flow, self.influent):
            box.editTextChanged.connect(self._update)
        self._update()
        self.value.setFocus()

    def _make_controls(self, limit: Limit) -> None:
        self.test = typable_combo(list(self._units), target_text(limit.target))
        self.quantity = choice_box(wording.QUANTITY_TEXTS, limit.quantity)
        self.flow = typable_combo(["", *self._units], limit.flow, tr("Automatic"))
        self.influent = typable_combo(["", *self._units], limit.influent, tr("Automatic"))
        self.by_load = QCheckBox(tr("Calculate removal from mass loa&ds"))
        self.by_load.setChecked(limit.by_load)
        self.direction = combo({True: tr("at most"), False: tr("at least")}, limit.is_maximum)
        self.value = number_box(limit.value, tr("Number"))
        self.unit = typable_combo(UNITS[limit.quantity], limit.unit, tr("the column's unit"))
        self.unit.setAccessibleName(tr("Unit"))
        self.unit.setMinimumContentsLength(14)
        self.period = choice_box(wording.PERIOD_TEXTS, limit.period)
        self.mean = choice_box(wording.MEAN_TEXTS, limit.mean)
        self.week_rule = choice_box(wording.WEEK_RULE_TEXTS, limit.week_rule)
        self.nondetects = choice_box(wording.NONDETECT_TEXTS, limit.nondetects)
        self.allows_failures = QCheckBox(tr("&Allow some failing samples each year, as in the EU's table"))
        self.allows_failures.setChecked(limit.allows_failures)
        self.cap = number_box(limit.cap, tr("Cap"))
        self.or_removal = number_box(limit.or_removal, tr("Removal (%)"))
        self.or_removal.setPlaceholderText(tr("Only if meeting either one is enough"))
        self.accepts_cbod = QCheckBox(tr("Use CBOD5 results if the workbook has no BOD5"))
        self.accepts_cbod.setChecked(limit.accepts_cbod)
        self.scope = SiteAndDates(self._all_series, limit)
        self.source = QLineEdit(source_text(limit.source))
        self.source.setPlaceholderText(tr("Such as your permit's number and section"))

    def _make_form(self) -> QFormLayout:
        form = QFormLayout()
        add_field(form, tr("Parame&ter"), self.test)
        form.addRow("", self.accepts_cbod)
        add_field(form, tr("&Quantity"), self.quantity)
        form.addRow(caption(tr("&Limit"), self.value), row(self.direction, self.value, self.unit))
        add_field(form, tr("Or a &removal of at least (%)"), self.or_removal)
        form.addRow("", self.by_load)
        add_field(form, tr("Flow &column"), self.flow)
        add_field(form, tr("&Influent column"), self.influent)
        add_field(form, tr("A&pplies to"), self.period)
        add_field(form, tr("A&verage"), self.mean)
        add_field(form, tr("A &week that spans two months"), self.week_rule)
        add_field(form, tr("&Non-detects"), self.nondetects)
        form.addRow("", self.allows_failures)
        add_field(form, tr("&But no sample may exceed"), self.cap)
        self.scope.add_to(form)
        add_field(form, tr("S&ource"), self.source)
        return form

    def _note_direction(self) -> None:
        self._is_direction_stated = True
        self._update()

    def _take_unit(self) -> None:
        if self.quantity.currentData() == Quantity.CONCENTRATION:
            self.unit.setEditText(self._units.get(self.test.currentText(), ""))

    def _take_quantity(self) -> None:
        quantity = Quantity(self.quantity.currentData())
        fill_combo(self.unit, {unit: unit for unit in UNITS[quantity]})
        if quantity is Quantity.LOAD:
            self.unit.setEditText(self._loads_in)
        self.direction.setCurrentIndex(self.direction.findData(quantity is not Quantity.REMOVAL))
        self._take_unit()
        self._update()

    def _limit(self) -> Limit:
        """Returns the limit without its numbers. Controls that do not apply to it are ignored."""
        quantity = Quantity(self.quantity.currentData())
        period = Period(self.period.currentData())
        is_single = period in (Period.SAMPLE, Period.DAY)
        is_maximum = self.direction.currentData() is not False
        has_alternative = quantity is Quantity.CONCENTRATION and is_maximum and bool(self.or_removal.text().strip())
        has_removal = quantity is Quantity.REMOVAL or has_alternative
        by_load = has_removal and self.by_load.isChecked()
        test = self.test.currentText().strip()
        source = self.source.text().strip()
        target = test if test in self._units else self._stored.get(test, test)
        return replace(
            self.scope.applied_to(self._original),
            value=math.nan,
            cap=None,
            or_removal=math.nan if has_alternative else None,
            accepts_cbod=self.accepts_cbod.isChecked() and describe([target]).analyte == "bod5",
            target=target,
            is_maximum=is_maximum,
            period=period,
            source=self._stored.get(source, source),
            unit=stated_unit(self.unit.currentText()) or "",
            quantity=quantity,
            mean=Mean.USUAL if period is Period.SAMPLE else Mean(self.mean.currentData()),
            week_rule=WeekRule(self.week_rule.currentData()),
            nondetects=NondetectRule(self.nondetects.currentData()),
            allows_failures=is_single and self.allows_failures.isChecked(),
            by_load=by_load,
            flow=self.flow.currentText().strip() if quantity is Quantity.LOAD or by_load else "",
            influent=self.influent.currentText().strip() if has_removal else "",
        )

    def _update(self) -> None:
        limit = self._limit()
        if not self._is_direction_stated:
            # The box starts empty where a maximum must not be assumed.
            usual = self.direction.findData(limit.quantity is not Quantity.REMOVAL)
            self.direction.setCurrentIndex(-1 if needs_direction(replace(limit, value=0)) else usual)
            limit = self._limit()
        has_removal = limit.quantity is Quantity.REMOVAL or limit.or_removal is not None
        shown: dict[QWidget, bool] = {
            self.accepts_cbod: describe([limit.target]).analyte == "bod5",
            self.or_removal: limit.quantity is Quantity.CONCENTRATION and limit.is_maximum,
            self.by_load: has_removal,
            self.flow: limit.quantity is Quantity.LOAD or limit.by_load,
            self.influent: has_removal,
            self.mean: limit.period is not Period.SAMPLE,
            self.week_rule: limit.period in WEEKS,
            self.nondetects: limit.period is not Period.SAMPLE,
            self.allows_failures: limit.period in (Period.SAMPLE, Period.DAY),
            self.cap: limit.allows_failures,
        }
        for control, applies in shown.items():
            self._form.setRowVisible(control, applies)
        if self._all_series:
            text, is_checked = wording.whereabouts(limit, self._all_series)
            unchecked = sentences(tr("This limit cannot be checked."), text)
            self.note.setText(tr("Calculated from {columns}.", columns=text) if is_checked else unchecked)

    def limits(self) -> list[Limit]:
        limit = replace(self._limit(), value=typed_limit(self.value.text()))
        if not limit.target and (self._original.target or math.isnan(self._original.value)):
            raise UserError("bad_limit", tr("Choose the parameter, or type its name."))
        if math.isnan(limit.value):
            raise UserError("bad_limit", tr("Type the limit's number."))
        if self.direction.currentIndex() < 0:
            raise UserError("bad_limit", tr("Choose “at least” for a minimum, or “at most” for a maximum."))
        if limit.or_removal is not None:
            limit = replace(limit, or_removal=typed_limit(self.or_removal.text()))
        if limit.allows_failures and self.cap.text().strip():
            limit = replace(limit, cap=typed_limit(self.cap.text()))
        check_limit(limit)
        return [limit]
