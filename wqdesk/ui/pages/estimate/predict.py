"""The newest samples' estimates, with those that need a confirming sample on top."""

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QCheckBox, QSplitter, QStackedWidget

from wqdesk.engine.compliance.verdicts import AssessedRows
from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import first_sentence, sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.estimates_report import estimates_report
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views.estimate_intervals import IntervalList, interval_list
from wqdesk.engine.report.views.estimate_summary import (
    SampleView,
    attention_text,
    rows_in_view,
    sample_text,
    severity,
    summary_tone,
)
from wqdesk.engine.report.views.estimates import estimates_table, history_chart
from wqdesk.engine.report.views.model import distinct_name
from wqdesk.engine.workspace.pipeline import assess_typed
from wqdesk.ui.app.theme import PAD, WIDE
from wqdesk.ui.pages.estimate.interval_table import IntervalTable
from wqdesk.ui.pages.estimate.limit_box import LimitBox
from wqdesk.ui.pages.estimate.model_view import ModelChooser
from wqdesk.ui.pages.estimate.sample_card import SampleCard
from wqdesk.ui.pages.estimate.typed_form import TypedForm
from wqdesk.ui.pages.leaving_out import offer_in_chart, offer_in_table
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.state.saving import export_report
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, captioned, combo, extend, holder, row, splitter, tab_bar
from wqdesk.ui.widgets.cards import Finding
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.widgets.table_view import TableView

SHEET_TAB = 0
TYPED_TAB = 1
VIEWS = {
    SampleView.NEWEST.value: tr("Newest samples"),
    SampleView.AWAITING.value: tr("Pending results"),
    SampleView.ATTENTION.value: tr("Need attention"),
    SampleView.ALL.value: tr("All samples"),
}
TYPED_JOB = "typed sample"
TABLE_JOB = "list the estimates"
MOST_LISTED_AT_ONCE = 3000
"""A longer table is put together off the GUI thread."""
NARROWEST_SIDE_BY_SIDE = 980
STACKED_LIST_HEIGHT = 260
LEAST_LIST_HEIGHT = 130
TALLEST_LIST = 10_000


class PredictPanel(Panel):
    exports = True
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Predict"), workspace.estimates_changed, workspace.models_changed)
        self.shown: AssessedRows | None = None
        self._typed_is_current = False
        self._seen_models: set[Model] = set()
        self._site: str | None = None
        """The one that the chart shows."""
        self.export_button = button(tr("E&xport report…"), self.export, primary=True)
        extend(self.tools, ModelChooser(workspace), self.export_button)
        self.source = tab_bar(tr("From &the workbook"), tr("T&ype one sample"))
        self.add_tabs(self.source)
        self.limit = LimitBox(workspace)
        self.view = combo(VIEWS)
        self.all_columns = QCheckBox(tr("All &columns"))
        self._viewing = holder(captioned(tr("&Show"), self.view, self.all_columns))
        self.form = TypedForm()
        self.summary = Finding()
        self.intervals = IntervalTable()
        self.table = TableView()
        self.chart = ChartView()
        self.sample = SampleCard()
        self._lists = QStackedWidget()
        self._lists.addWidget(self.intervals)
        self._lists.addWidget(self.table)
        self._columns = row(self._list_over_chart(), self.sample, spacing=PAD)
        self._columns.setStretch(0, 7)
        self._columns.setStretch(1, 3)
        self._estimates = holder(self._columns)
        extend(self.body, flow(self.limit, self._viewing, spacing=WIDE), self.form, self.summary)
        self.body.addWidget(self._estimates, stretch=100)
        self.body.addStretch(1)
        self.source.currentChanged.connect(self.invalidate)
        self.view.currentIndexChanged.connect(self.invalidate)
        self.all_columns.toggled.connect(self._fit_list)
        for table in (self.intervals, self.table):
            table.row_picked.connect(self._explain)
            offer_in_table(workspace, table, self._selected_samples)
        offer_in_chart(workspace, self.chart, lambda: (self._site,) if self._site else ())
        self.form.submitted.connect(self._submit)
        self.form.edited.connect(self._withdraw)

    def _list_over_chart(self) -> QSplitter:
        preferences = self.workspace.preferences
        both = splitter(self._lists, self.chart, vertical=True)
        if not both.restoreState(preferences.get("predict/list height", QByteArray())):
            both.setSizes([1300, 1000])
        both.splitterMoved.connect(lambda: preferences.set("predict/list height", both.saveState()))
        return both

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_list()

    def _fit_list(self) -> None:
        """Puts the sample's card beside the list or under it, and gives the chart what a short list does not need."""
        self._lists.setCurrentWidget(self._list)
        tallest = TALLEST_LIST if self.all_columns.isChecked() else min(self.intervals.full_height, TALLEST_LIST)
        is_wide = self.width() >= NARROWEST_SIDE_BY_SIDE
        self._lists.setMinimumHeight(min(tallest, LEAST_LIST_HEIGHT if is_wide else STACKED_LIST_HEIGHT))
        self._lists.setMaximumHeight(tallest)
        self._columns.setDirection(QBoxLayout.Direction.LeftToRight if is_wide else QBoxLayout.Direction.TopToBottom)

    def need(self) -> EmptyState | None:
        return self.need_model()

    def refresh(self) -> None:
        workspace = self.workspace
        typing = self.source.currentIndex() == TYPED_TAB
        assert workspace.model
        workspace.jobs.cancel(TYPED_JOB)
        self.limit.show_target(workspace.model.schema.target.heading)
        self.form.setVisible(typing)
        self._viewing.setVisible(not typing)
        if typing:
            if self.form.ask_for(workspace.model):
                self._typed_is_current = False
            advice = tr("Leave a box empty if that test was not run.")
            self._show(None, sentences(tr("Type the sample's results and press Enter."), advice))
            if self._typed_is_current:
                self._estimate_typed()
        elif workspace.shown_assessed:
            self._show_sheet()
        else:
            need = self.need_estimates()
            self._show(None, need.text if need else "")

    def export(self) -> None:
        shown = self.shown
        if shown is None or self.need():
            self.workspace.messages.report(UserError("nothing_to_export", tr("There are no estimates to export yet.")))
        elif self.source.currentIndex() == TYPED_TAB:
            export_report(self.workspace, self, tr("Estimates"), lambda: estimates_report([shown]))
        else:
            assessed = [self._in_view(each) for each in self.workspace.assessed.values()]
            self.export_sheets(tr("Estimates"), lambda: estimates_report(assessed))

    def go_to_sample(self, sample: int) -> None:
        """Shows one of the sheet's samples, with what moved its estimate."""
        self.source.setCurrentIndex(SHEET_TAB)
        for view in (SampleView.NEWEST, SampleView.ALL):
            self.view.setCurrentIndex(self.view.findData(view.value))
            if self.shown and sample in self.shown.rows and len(self.table.table):
                self._list.go_to(self.shown.rows.tolist().index(sample))
                return

    @property
    def _list(self) -> TableView:
        return self.table if self.all_columns.isChecked() else self.intervals

    def _selected_samples(self) -> Ints:
        """Returns the selected rows' places among the workbook's samples, where a typed sample has none."""
        selected = self._list.selected_rows
        return self.shown.rows[selected] if self.shown and self.source.currentIndex() == SHEET_TAB else selected[:0]

    def _in_view(self, assessed: AssessedRows) -> AssessedRows:
        assessment, rows = assessed
        kept = rows[self.sample_filter.keeps(assessment.estimates.samples)[rows]]
        return rows_in_view(AssessedRows(assessment, kept), SampleView(self.view.currentData()))

    def _show_sheet(self) -> None:
        """Shows one model's samples. The summary adds each other model's finding, and leads with the worst."""
        workspace = self.workspace
        in_view = {model: self._in_view(each) for model, each in workspace.assessed.items()}
        ranked = sorted(in_view, key=lambda each: (severity(in_view[each]), each is workspace.model), reverse=True)
        # Where several models came at once, nobody has chosen among them yet.
        is_unchosen = len(set(workspace.models) - self._seen_models) > 1
        self._seen_models = set(workspace.models)
        if is_unchosen and ranked[0] is not workspace.model:
            workspace.show_model(ranked[0])
            return
        parts: list[str] = []
        for model in ranked:
            name = distinct_name(model, workspace.models)
            finding, detail = first_sentence(attention_text(*in_view[model]))
            if model is not workspace.model and any(finding in part for part in parts):
                continue  # Models that share an input see the same sudden load.
            target = model.schema.target.heading
            is_plain = name in (target.label, target.short_name)
            parts.append(finding if is_plain else tr("{model}: {finding}", model=name, finding=finding))
            parts.append(detail if model is workspace.model else "")
        assert workspace.model
        tones = [summary_tone(*each) for each in in_view.values()]
        self._show(in_view[workspace.model], sentences(*parts), max(tones) if max(tones) > Tone.GOOD else min(tones))

    def _show(self, assessed: AssessedRows | None, summary: str, tone: Tone = Tone.PLAIN) -> None:
        self.shown = assessed
        self.export_button.setEnabled(assessed is not None)
        self.summary.setText(summary, tone)
        self._estimates.setVisible(bool(assessed and len(assessed.rows)))
        self.workspace.jobs.cancel(TABLE_JOB)
        if assessed and len(assessed.rows) <= MOST_LISTED_AT_ONCE:
            self._fill_lists(_lists_of(assessed))
        else:
            self._fill_lists((None, Table("", ())))
            if assessed:
                self.workspace.jobs.start(TABLE_JOB, "", lambda _: _lists_of(assessed), self._fill_lists)
        self._site = None
        self._explain(0)

    def _fill_lists(self, lists: tuple[IntervalList | None, Table]) -> None:
        self.intervals.show_intervals(lists[0])
        self.table.show_table(lists[1])
        self._fit_list()
        if len(lists[1]):
            self.intervals.select(0)

    def _explain(self, row: int) -> None:
        """Shows one of the listed samples in detail, and its site's history."""
        if not self.shown or row >= len(self.shown.rows):
            return
        assessment, rows = self.shown
        samples = assessment.estimates.samples
        sample = int(rows[row])
        self.sample.show_sample(assessment, sample)
        if samples.sites[sample] != self._site:
            self._site = samples.sites[sample]
            self.chart.show_chart(history_chart(self.shown, sample, self.sample_filter.keeps(samples)))

    def _submit(self) -> None:
        self._typed_is_current = True
        self.invalidate()

    def _withdraw(self) -> None:
        """Clears the typed sample's estimate, which must not stand beside values that it was not made from."""
        if self._typed_is_current:
            self._typed_is_current = False
            self.invalidate()

    def _estimate_typed(self) -> None:
        workspace = self.workspace
        model = workspace.model
        limits = workspace.limits
        sheet = workspace.shown_assessed.assessment.estimates if workspace.shown_assessed else None
        assert model
        try:
            values, date, site = self.form.sample()
        except UserError as error:
            self._show(None, error.notice.text, Tone.WATCH)
            return
        workspace.jobs.start(
            TYPED_JOB,
            tr("Estimating"),
            lambda progress: assess_typed(model, sheet, limits, values, date, site, progress),
            lambda assessed: self._show(assessed, sample_text(*assessed), summary_tone(*assessed)),
        )


def _lists_of(assessed: AssessedRows) -> tuple[IntervalList, Table]:
    return interval_list(*assessed), estimates_table(*assessed)
