"""The wizard's first page: which test to estimate, beside a plot of its results."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QHeaderView, QTableView

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.training_data import column_title, target_chart, target_figures, wait_text
from wqdesk.engine.training.input_screening import likeliest_target
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import plan_training
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import banner, column, label
from wqdesk.ui.widgets.cards import Figures, NoticeList
from wqdesk.ui.widgets.table_view import TableView
from wqdesk.ui.wizard.page import Draft, Step, WizardPage

GUESS = tr("No BOD column with enough results was found. Check that the right test is selected.")


class TargetPage(WizardPage):
    def __init__(self, draft: Draft) -> None:
        explanation = tr("Pick the test whose result you would like to know the same day, such as BOD5.")
        super().__init__(draft, Step.TEST, tr("What do you want to estimate?"), explanation)
        self._columns = columns = sorted(draft.samples.results, key=lambda each: not each.heading.ready_days)
        fields = (
            Field(tr("Column"), texts([column_title(each.heading) for each in columns])),
            Field(tr("Results"), np.array([each.has_value.sum() for each in columns], int)),
            Field(tr("Ready"), texts([wait_text(each.heading) for each in columns])),
        )
        self.table = TableView(wordy=True, by_rows=True)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.show_table(Table(tr("Columns"), fields))
        self.table.horizontalHeader().setStretchLastSection(False)
        self.table.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.table.row_picked.connect(self._pick)
        self.figures = Figures()
        self.chart = ChartView()
        self.notices = NoticeList()
        self.guess = banner(GUESS, "warning")
        self.show_beside(column(self.table), column(self.figures, self.chart, self.notices), self.chart)
        self.body.addWidget(self.guess)
        if left_out := len(draft.recipe.left_out):
            text = trn("{count} sample is left out of training.", "{count} samples are left out of training.", left_out)
            self.body.addWidget(label(text, "faint"))
        likeliest = likeliest_target(draft.samples).heading if columns else None
        self.guess.setVisible(bool(likeliest and not likeliest.ready_days and likeliest.analyte != "toc"))
        if likeliest:
            self.choose(likeliest.name)

    def choose(self, name: str) -> None:
        """Selects the column of that name."""
        self.table.go_to([each.name for each in self._columns].index(name))

    def isComplete(self) -> bool:
        return bool(self.draft.recipe.target)

    def _pick(self, row: int) -> None:
        samples = self.draft.samples
        target = self._columns[row]
        self.draft.set(target=target.name)
        self.figures.show_figures(target_figures(samples, target))
        self.chart.show_chart(target_chart(samples, target))
        own = [each for each in samples.notices if each.column == target.name and each.severity is not Severity.INFO]
        self.notices.show_notices(own)
        # A problem is shown at once, but Next stays open, since other inputs or settings may get around it.
        self.complain(None)
        recipe = Recipe(target.name, left_out=self.draft.recipe.left_out)
        self.start_job("", partial(plan_training, samples, recipe), lambda _: None)
        self.completeChanged.emit()
