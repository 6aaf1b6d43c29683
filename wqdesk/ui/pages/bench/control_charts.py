"""The control charts of the BOD test."""

from collections.abc import Callable

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.qc_charts import TITLE, control_charts_section
from wqdesk.ui.pages.bench.qc import BatchesPanel
from wqdesk.ui.pages.bench.settings import BenchDialog, bench_of
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, combo

PERIODS = {365: tr("Last 12 months"), 91: tr("Last 3 months"), 0: tr("All batches")}


class ControlChartsPanel(BatchesPanel):
    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE)
        self.period = combo(PERIODS)
        self.period.setAccessibleName(tr("Period"))
        self.period.currentIndexChanged.connect(self.invalidate)
        self.tools.insertWidget(0, self.period)
        self.tools.insertWidget(1, button(tr("Settin&gs…"), lambda: BenchDialog(workspace, self).open()))

    def work(self) -> Callable[[Progress], Section]:
        batches = self.batches
        bench = bench_of(self.workspace)
        days = self.period.currentData()
        return lambda _: control_charts_section(batches, bench, days)
