"""One sample's estimate in large type, with its interval, its verdict and what moved it."""

from PySide6.QtWidgets import QWidget

from wqdesk.engine.compliance.verdicts import Assessment
from wqdesk.engine.report.views.estimate_intervals import sample_detail
from wqdesk.engine.report.views.estimates import influence_chart
from wqdesk.ui.app.theme import TIGHT
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.widgets.basic import column, label, set_or_hide, with_units_whole
from wqdesk.ui.widgets.cards import Card, StatusChip

LINES_AROUND_BARS = 6


class SampleCard(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.estimate = label("", "hero")
        self.interval = label()
        self.verdict = StatusChip()
        self.remarks = label("", "faint")
        self.card = Card("", self.estimate, self.interval, self.verdict, self.remarks)
        self.card.body.setSpacing(TIGHT)
        self.influence = ChartView()
        layout = column(self.card, self.influence)
        layout.setStretchFactor(self.influence, 100)
        layout.addStretch(1)
        self.setLayout(layout)

    def show_sample(self, assessment: Assessment, sample: int) -> None:
        detail = sample_detail(assessment, sample)
        self.card.set_title(detail.title)
        set_or_hide(self.estimate, with_units_whole(detail.estimate))
        set_or_hide(self.interval, with_units_whole(detail.interval))
        set_or_hide(self.remarks, with_units_whole(detail.remarks))
        self.verdict.show_status(detail.verdict, detail.tone)
        self.verdict.setVisible(bool(detail.verdict))
        chart = influence_chart(assessment.estimates, sample)
        self.influence.show_chart(chart)
        # In less room, the axis would drop some of the inputs' names.
        self.influence.setMinimumHeight(
            (len(chart.categories if chart else ()) + LINES_AROUND_BARS) * (self.fontMetrics().height() + TIGHT)
        )
        self.influence.setVisible(chart is not None)
