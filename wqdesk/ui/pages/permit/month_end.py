"""The Month end page: the report as it would be filed, what to check before signing, and the sign-off."""

import datetime as dt
import itertools
from functools import partial

import numpy as np
from PySide6.QtWidgets import QFormLayout, QLineEdit, QWidget

from wqdesk.engine.briefing.sign_off import SIGN_OFF, ChangedMonth, change_since, signatures
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import format_month, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.report.month_end import codes, report
from wqdesk.engine.report.month_end.form import Check, CheckKind, MonthForm
from wqdesk.engine.report.month_end.pages import CHECK_TITLES, NOTHING_OPEN, signed_text
from wqdesk.engine.report.month_end.report import MonthEnd
from wqdesk.engine.report.month_end.tables import figure_list, text_table
from wqdesk.engine.report.wording import window_text
from wqdesk.engine.workspace.lab_day import lab_on
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.permit.check_list import CheckList, Point
from wqdesk.ui.state.saving import export_report
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, FormDialog, add_field, button, caption, combo, extend, fill_combo, label
from wqdesk.ui.widgets.cards import Choice, Details, Finding
from wqdesk.ui.widgets.table_view import TableView

JOB = "month end"
MOST_EXCEEDANCES = 6
MOST_OF_A_KIND = 4
# Where each kind of point is settled.
_PAGES = {
    CheckKind.QUERY: (tr("Answer in Queries"), "queries"),
    CheckKind.UNCHECKED: (tr("Open the permit"), "limits"),
    CheckKind.QUESTION: (tr("Answer on Today"), "today"),
    CheckKind.QC: (tr("See the batch"), "qc"),
}
_NO_ACTION = (CheckKind.UNFINISHED, CheckKind.PENDING, CheckKind.CHANGED)


@frozen(eq=False)
class _Month:
    months: list[np.datetime64]
    month: np.datetime64
    present: MonthEnd | None
    """None for a signed month that the open workbook does not hold."""
    signings: list[JournalEntry]
    change: ChangedMonth | None

    @property
    def signed(self) -> MonthForm | None:
        return report.signed_form(self.signings[-1]) if self.signings else None

    @property
    def is_outdated(self) -> bool:
        """Returns whether a report made now would differ from the one that was signed."""
        signed = self.signed
        if not (signed and self.present):
            return False
        return self.change is not None or _reported_facts(signed) != _reported_facts(self.present.form)


def _month_name(month: str) -> str:
    return format_month(dt.date.fromisoformat(f"{month}-01"))


def _reported_facts(form: MonthForm) -> object:
    """Returns the parts of a form whose change calls for a revised report. They do not depend on the language."""
    figures = [
        (line.key, [(each.measured, each.is_exceeded) for each in line.figures], line.no_data) for line in form.lines
    ]
    return figures, form.is_draft, form.permit_number, form.outfall


class MonthEndPanel(Panel):
    exports = True

    def __init__(self, workspace: WindowState) -> None:
        signals = (
            workspace.samples_changed,
            workspace.limits_changed,
            workspace.models_changed,
            workspace.plants_changed,
        )
        super().__init__(workspace, tr("Month end"), *signals)
        self.shown: _Month | None = None
        self.form: MonthForm | None = None
        """The one on show."""
        self._chosen_month = ""
        self._is_revising = False
        self.month = combo()
        self.export_button = button(tr("&Save as PDF or Excel…"), self.export)
        self.sign_button = button(tr("Si&gn off…"), self._ask_to_sign, primary=True)
        extend(self.tools, caption(tr("M&onth"), self.month), self.month, self.export_button, self.sign_button)
        self.answer = Finding()
        self.checks = CheckList()
        self.table = TableView(compact=True)
        self.changes = TableView(compact=True)
        self._trail = Details(tr("Audit trail"), self.changes)
        extend(self.body, self.answer, self.checks, self.table, self._trail, STRETCH)
        self.month.currentIndexChanged.connect(self._choose_month)
        for signal in (workspace.journal_changed, workspace.settings_changed):
            signal.connect(lambda _: self.invalidate())

    def need(self) -> EmptyState | None:
        return self.need_samples()

    def refresh(self) -> None:
        make_lab = lab_on(self.workspace)
        chosen = self._chosen_month
        self._show_nothing(tr("Preparing the report…"), "", Tone.MUTED)

        def work(progress: Progress) -> _Month | UserError:
            try:
                lab = make_lab(progress)
                held = report.reportable_months(lab.samples)
                signed = [np.datetime64(entry.content["month"]) for entry in lab.entries(SIGN_OFF)]
                months = sorted({*held, *signed}, reverse=True)
                month = next((each for each in months if str(each) == chosen), None)
                month = report.month_to_report(lab.samples) if month is None else month
                signings = signatures(lab.journal, month)
                present = report.month_end(lab, month, progress) if month in held else None
                return _Month(
                    months, month, present, signings, change_since(signings[-1], lab.samples) if signings else None
                )
            except UserError as error:
                return error

        self.workspace.jobs.start(JOB, tr("Month end"), work, self._show)

    def export(self) -> None:
        shown, form, workspace = self.shown, self.form, self.workspace
        if not (shown and form):
            workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))
            return
        logbook = shown.present.judged.lab.logbook if shown.present else None
        if self._shows_signed:
            build = partial(report.signed_report, shown.signings, workspace.samples, logbook)
        else:
            build = partial(report.unsigned_report, form, logbook)
        name = tr("Monthly report {month}", month=form.month)
        workspace.logbook_sync.after_writing(
            lambda: export_report(workspace, self, name, build, pdf_first=True, dated=True)
        )

    @property
    def _shows_signed(self) -> bool:
        return bool(self.shown and self.shown.signings and not (self._is_revising and self.shown.is_outdated))

    def _choose_month(self) -> None:
        self._chosen_month = self.month.currentData()
        self._is_revising = False
        self.invalidate()

    def _show_nothing(self, headline: str, detail: str, tone: Tone) -> None:
        """Shows a message in place of the form, so that one made from earlier samples cannot be saved or signed."""
        self.shown = self.form = None
        for dialog in self.findChildren(SignDialog):
            dialog.close()
        self.answer.show_finding(headline, detail, tone)
        self.checks.show_points([])
        for widget in (self.export_button, self.sign_button, self.table):
            widget.setEnabled(False)
        self._trail.hide()

    def _show(self, shown: _Month | UserError) -> None:
        if isinstance(shown, UserError):
            self._show_nothing(tr("The report cannot be made yet."), window_text(shown.notice), Tone.WATCH)
            return
        self.shown = shown
        fill_combo(self.month, {str(each): _month_name(str(each)) for each in shown.months}, str(shown.month))
        form = self.form = shown.present.form if shown.present and not self._shows_signed else shown.signed
        assert form
        month = _month_name(form.month)
        is_unfinished = any(check.kind is CheckKind.UNFINISHED for check in form.checks)
        if self._shows_signed:
            state = sentences(signed_text(shown.signings[-1]), tr("It was signed as a draft.") if form.is_draft else "")
        elif form.is_draft:
            state = tr(
                "The report for {month} is a draft, because the points below could still change its figures.",
                month=month,
            )
        else:
            state = (
                tr("The figures for {month} are final. Review the points below, and then sign off.", month=month)
                if form.checks
                else sentences(NOTHING_OPEN, tr("The report for {month} is ready to sign.", month=month))
            )
        self.answer.show_finding(form.headline, state, form.tone)
        self.checks.show_points([*self._revision_points(shown), *self._check_points(form)])
        self.table.show_table(figure_list(form.lines))
        self.changes.show_table(text_table("", form.audit))
        self._trail.setVisible(bool(form.audit))
        self.table.setEnabled(True)
        self.export_button.setEnabled(True)
        self.sign_button.setEnabled(not (self._shows_signed or is_unfinished or self.workspace.question))

    def _revision_points(self, shown: _Month) -> list[Point]:
        if not shown.is_outdated:
            return []
        text = shown.change.text if shown.change else tr("A report made now would differ from the one that was signed.")
        name = tr("Show the signed report") if self._is_revising else tr("Prepare a revised report")
        return [Point(tr("Since signing"), text, Tone.WATCH, [(name, self._switch_version)])]

    def _switch_version(self) -> None:
        self._is_revising = not self._is_revising
        if self.shown:
            self._show(self.shown)

    def _check_points(self, form: MonthForm) -> list[Point]:
        points = [Point(tr("Exceedance"), text, Tone.ALARM) for text in form.exceedances[:MOST_EXCEEDANCES]]
        for kind, own in itertools.groupby(form.checks, key=lambda check: check.kind):
            tone = Tone.MUTED if kind in _NO_ACTION else Tone.WATCH
            for check in itertools.islice(own, MOST_OF_A_KIND):
                points.append(
                    Point(CHECK_TITLES[kind], check.text, tone, [] if self._shows_signed else self._choices(check))
                )
        if rest := len(form.exceedances) + len(form.checks) - len(points):
            text = trn(
                "{count} more point is in the saved report.", "{count} more points are in the saved report.", rest
            )
            points.append(Point("", text, Tone.MUTED))
        if not (self._shows_signed or form.permit_number) and self.workspace.limits:
            enter = tr("Open the permit"), partial(self.workspace.page_wanted.emit, "limits")
            text = tr("It has not been entered, so it prints as a blank line.")
            points.append(Point(tr("Permit number"), text, Tone.MUTED, [enter]))
        reasons = codes.stated_reasons(self.workspace.plant.journal, np.datetime64(form.month))
        for line in () if self._shows_signed else form.lines:
            if line.no_data and reasons.get(line.key):
                text = tr("{name}: {text}", name=line.parameter, text=codes.no_data_text(line.no_data))
                change = tr("Change the reason"), partial(self._give_reason, line.key, "")
                points.append(Point(CHECK_TITLES[CheckKind.NO_DATA], text, Tone.MUTED, [change]))
        return points

    def _choices(self, check: Check) -> list[Choice]:
        if check.kind is CheckKind.NO_DATA:
            return [
                (text, partial(self._give_reason, check.line, code)) for code, text in codes.NO_DATA_REASONS.items()
            ]
        if check.kind in _PAGES:
            name, page = _PAGES[check.kind]
            return [(name, partial(self.workspace.page_wanted.emit, page))]
        return []

    def _give_reason(self, line: str, code: str) -> None:
        """Records why a line has no data. In a month with no results, "no discharge" answers for every line."""
        if form := self.form:
            is_for_all = code == codes.NO_DISCHARGE and not any(each.exceedances is not None for each in form.lines)
            lines = [each.key for each in form.lines if not each.has_results] if is_for_all else [line]
            content = {"month": form.month, "lines": lines, "code": code}
            self.workspace.add_to_journal(codes.NO_DATA, content, self.workspace.initials)

    def _ask_to_sign(self) -> None:
        if not (self.shown and (present := self.shown.present)):
            return
        earlier = self.workspace.journal(SIGN_OFF)
        dialog = SignDialog(self, present.form, earlier[-1] if earlier else None)
        dialog.accepted.connect(lambda: self._sign(present, dialog.name.text().strip(), dialog.position.text().strip()))
        dialog.open()

    def _sign(self, present: MonthEnd, name: str, position: str) -> None:
        self._is_revising = False
        self._chosen_month = present.form.month
        self.workspace.add_to_journal(SIGN_OFF, present.signing(name, position))


class SignDialog(FormDialog):
    def __init__(self, parent: QWidget, form: MonthForm, earlier: JournalEntry | None) -> None:
        self.name = QLineEdit(earlier.content["name"] if earlier else "")
        self.position = QLineEdit(earlier.content["title"] if earlier else "")
        fields = QFormLayout()
        add_field(fields, tr("Your &name"), self.name)
        add_field(fields, tr("Job &title"), self.position)
        text = sentences(
            tr("This is still a draft, and will be kept marked as one.") if form.is_draft else "",
            tr("The logbook keeps the report as it is now. wqdesk warns you if a result changes after you sign."),
        )
        title = tr("Sign off {month}", month=_month_name(form.month))
        action = tr("Sign as a draft") if form.is_draft else tr("Sign off")
        super().__init__(parent, title, action, label(form.headline, "heading"), label(text), fields)
        self.name.textChanged.connect(self._enable)
        self._enable()

    def _enable(self) -> None:
        self.accept_button.setEnabled(bool(self.name.text().strip()))
