"""A look at the sheet before any model: statistics, histograms, correlations, components and outliers."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractItemView, QCheckBox, QComboBox, QSlider, QTabWidget, QWidget

from wqdesk.engine.core.arrays import Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress, Stage
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.explore.exploration import Exploration, explore
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.component_space import USUAL_TURN_DEGREES, loadings_space, scores_space
from wqdesk.engine.report.document import ReportSheet, section_sheets
from wqdesk.engine.report.views.columns import (
    OutliersSection,
    column_section,
    outliers_section,
    series_chart,
    summary_section,
)
from wqdesk.engine.report.views.correlations import (
    CorrelationSection,
    closest_columns,
    components_section,
    correlation_section,
    pair_text,
    scatter_chart,
)
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.app.theme import GAP
from wqdesk.ui.pages.leaving_out import leave_out_samples, offer_in_chart, put_back_samples
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.study.shared_recipe import study_recipe
from wqdesk.ui.plots.chart_view import ChartView
from wqdesk.ui.plots.heat_map import HeatMap
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import (
    STRETCH,
    Item,
    button,
    captioned,
    column,
    combo,
    extend,
    fill_combo,
    holder,
    label,
    row,
    set_or_hide,
)
from wqdesk.ui.widgets.cards import Finding
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.widgets.section_view import SectionView
from wqdesk.ui.widgets.tick_list import ColumnPicker

TITLE = tr("Explore")
JOB = "explore"
COLUMN_JOB = "explore a column"
MOST_IN_HEAT_MAP = 10
SPACE = "space"
FLAT = "flat"
TURN_STEP_DEGREES = 5


@frozen(eq=False)
class ExploreSections:
    exploration: Exploration
    target: int | None
    """The place of the column that the studies estimate, if it is among those explored."""
    summary: Section
    correlation: CorrelationSection
    components: Section
    outliers: OutliersSection


class ExplorePanel(Panel):
    exports = True
    follows_filter = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, TITLE, workspace.samples_changed, workspace.study_changed)
        self.result: ExploreSections | None = None
        self._offered: object = None
        self._pair: tuple[str, ...] = ()
        self.columns = ColumnPicker()
        self.export_button = button(tr("E&xport…"), self.export)
        extend(self.tools, self.columns, self.export_button)
        self.summary = SectionView()
        self.column = combo()
        self.by_site = SectionView()
        self._mapped: Ints = np.arange(0)
        self.finding = Finding()
        self.all_columns = QCheckBox()
        self.finding.tools.addWidget(self.all_columns)
        self.heat_map = HeatMap()
        self.scatter = ChartView()
        self.components = ComponentsTab()
        self.outliers = OutliersTab(workspace)
        self.status = label()
        self.tabs = QTabWidget(documentMode=True)
        plots = row(self.heat_map, self.scatter)
        plots.setStretch(0, 4)
        plots.setStretch(1, 3)
        column_choice = captioned(tr("C&olumn"), self.column, STRETCH)
        self._add_tab(tr("Correlation"), self.finding, plots)
        self._add_tab(tr("Statistics"), self.summary)
        self._add_tab(tr("One column"), column_choice, self.by_site)
        self._add_tab(tr("Principal components"), self.components)
        self._add_tab(tr("Outliers"), self.outliers)
        extend(self.body, self.status, self.tabs, grow=self.tabs)
        self.columns.changed.connect(self.invalidate)
        self.column.currentIndexChanged.connect(self._show_column)
        self.heat_map.picked.connect(self._show_pair)
        self.all_columns.toggled.connect(self._show_heat_map)

    def need(self) -> EmptyState | None:
        return self.need_samples()

    def invalidate(self) -> None:
        for key in (JOB, COLUMN_JOB):
            self.workspace.jobs.cancel(key)
        self._set_result(None)
        super().invalidate()

    def refresh(self) -> None:
        samples = self.workspace.samples
        assert samples is not None
        if samples is not self._offered or self.tabs.isHidden():
            self._show_only(tr("Working…"))
        if samples is not self._offered:
            self._offered = samples
            self.columns.offer([each.name for each in samples.results])
        columns = [each for each in samples.results if each.name not in self.columns.unticked]
        wanted = study_recipe(self.workspace).target
        target = next((place for place, each in enumerate(columns) if each.name == wanted), None)
        left_out = self.workspace.left_out
        sample_filter = self.sample_filter

        def work(progress: Progress) -> ExploreSections:
            rows = np.flatnonzero(sample_filter.keeps(samples))
            exploration = explore(samples, columns, rows, left_out, Stage(progress, 0, 0.6))
            return ExploreSections(
                exploration=exploration,
                target=target,
                summary=summary_section(exploration, Stage(progress, 0.6, 0.9)),
                correlation=correlation_section(exploration, target),
                components=components_section(exploration),
                outliers=outliers_section(exploration),
            )

        self._set_result(None)
        self.workspace.jobs.start(JOB, tr("Exploring"), work, self._show, failed=self._failed, stopped=self._stopped)

    def export(self) -> None:
        if not (result := self.result):
            self.workspace.messages.report(UserError("nothing_to_export", tr("This page has nothing to export yet.")))
            return
        place = self.column.currentIndex()
        scatter = self.scatter.chart

        def sheets() -> list[ReportSheet]:
            correlation = replace(result.correlation, charts=(scatter,) if scatter else ())
            by_site = column_section(result.exploration, place)
            sections = correlation, result.summary, by_site, result.components, result.outliers
            return [sheet for section in sections for sheet in section_sheets(section)]

        self.export_sheets(TITLE, sheets)

    def _add_tab(self, title: str, *items: Item) -> None:
        self.tabs.addTab(holder(column(*items, grow=items[-1], margins=(0, GAP, 0, 0))), title)

    def _set_result(self, result: ExploreSections | None) -> None:
        self.result = result
        self.export_button.setEnabled(result is not None)
        self.outliers.show_outliers(result)

    def _failed(self, error: BaseException) -> None:
        self._show_only(notice_for(error).text)

    def _stopped(self) -> None:
        self._stale = True
        self._show_only(tr("Stopped. Open this page again to restart."))

    def _show_only(self, text: str) -> None:
        """Shows a text in place of the tabs, whose contents are out of date."""
        set_or_hide(self.status, text)
        self.tabs.hide()

    def _show(self, result: ExploreSections) -> None:
        exploration = result.exploration
        self.status.hide()
        self.tabs.show()
        self._set_result(result)
        self.summary.show_section(result.summary)
        self.components.show_components(exploration, result.components, result.target)
        _offer_columns(self.column, exploration, result.target)
        self._show_column()
        self.finding.setText(result.correlation.summary)
        self.all_columns.setText(trn("Show &all {count} column", "Show &all {count} columns", len(exploration.columns)))
        self.all_columns.setVisible(len(exploration.columns) > MOST_IN_HEAT_MAP)
        self._show_heat_map()

    def _show_heat_map(self) -> None:
        """Shows every column, or on a wide sheet those that bear most on the finding, so that each can be named."""
        if not self.result:
            return
        exploration = self.result.exploration
        found = self.result.correlation.pair
        most = len(exploration.columns) if self.all_columns.isChecked() else MOST_IN_HEAT_MAP
        mapped = self._mapped = closest_columns(exploration, found, most)
        headings = [exploration.columns[place].heading for place in mapped]
        self.heat_map.show_values(
            exploration.correlations.r[np.ix_(mapped, mapped)],
            [heading.short_name for heading in headings],
            lambda across, down: pair_text(exploration, mapped[across], mapped[down]),
        )
        names = [heading.name for heading in headings]
        picked = [names.index(name) for name in self._pair if name in names]
        self._plot_pair(*(picked if len(picked) == 2 else np.searchsorted(mapped, found or (0, 0)).tolist()))

    def _show_column(self) -> None:
        if result := self.result:
            place = self.column.currentIndex()
            self.workspace.jobs.start(
                COLUMN_JOB, "", lambda _: column_section(result.exploration, place), self.by_site.show_section
            )

    def _show_pair(self, across: int, down: int) -> None:
        if self.result:
            self._pair = tuple(self.result.exploration.columns[self._mapped[place]].name for place in (across, down))
            self._plot_pair(across, down)

    def _plot_pair(self, across: int, down: int) -> None:
        assert self.result
        self.heat_map.mark(across, down)
        self.scatter.show_chart(scatter_chart(self.result.exploration, self._mapped[across], self._mapped[down]))


def _offer_columns(box: QComboBox, exploration: Exploration, target: int | None) -> None:
    """Lists the explored columns. The user's choice stays if it is among them, and otherwise the target is chosen."""
    titles = {each.name: each.heading.title for each in exploration.columns}
    fill_combo(box, titles, None if box.currentData() in titles else exploration.columns[target or 0].name)


class ComponentsTab(QWidget):
    """The principal components in a cube that can be turned, or as flat charts."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: tuple[Exploration, Section] | None = None
        self.view = SectionView()
        self.figure = combo({SPACE: tr("Three components in 3D"), FLAT: tr("Variance, influence and scores")})
        self.colored_by = combo()
        self.turn = QSlider(Qt.Orientation.Horizontal)
        self.turn.setRange(0, 360)
        self.turn.setValue(USUAL_TURN_DEGREES)
        self.turn.setSingleStep(TURN_STEP_DEGREES)
        self.turn.setMinimumWidth(160)
        self._for_space = (
            holder(captioned(tr("Color &by"), self.colored_by)),
            holder(captioned(tr("Rotat&e"), self.turn)),
        )
        self._controls = holder(flow(captioned(tr("Sho&w"), self.figure), *self._for_space))
        self.setLayout(column(self._controls, self.view, grow=self.view))
        for changed in (self.figure.currentIndexChanged, self.colored_by.currentIndexChanged, self.turn.valueChanged):
            changed.connect(self._draw)

    def show_components(self, exploration: Exploration, section: Section, target: int | None) -> None:
        """Shows the components, with the samples colored by `target` until the user picks another column."""
        self._shown = exploration, section
        _offer_columns(self.colored_by, exploration, target)
        self._draw()

    def _draw(self) -> None:
        if self._shown is None:
            return
        exploration, section = self._shown
        has_three = exploration.components.loadings.shape[1] == 3
        in_space = has_three and self.figure.currentData() == SPACE
        self._controls.setVisible(has_three)
        for widget in self._for_space:
            widget.setVisible(in_space)
        if in_space:
            turn = self.turn.value()
            charts = loadings_space(exploration, turn), scores_space(exploration, self.colored_by.currentIndex(), turn)
            section = replace(section, charts=charts)
        self.view.show_section(section)


class OutliersTab(QWidget):
    """The outliers, with the picked one's column by date, and the buttons that leave them out or put them back."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._result: ExploreSections | None = None
        self._line = 0
        self.view = SectionView(tables_open=True)
        self.view.chart_added.connect(lambda chart: offer_in_chart(workspace, chart))
        leave_out = partial(leave_out_samples, workspace, self)
        put_back = partial(put_back_samples, workspace, self)
        self.leave_button = button(tr("&Leave out selected"), lambda: leave_out(self._selected()))
        self.return_button = button(tr("&Put back selected"), lambda: put_back(self._selected()))
        self.leave_all_button = button(tr("Leave out &all"), lambda: leave_out(self._listed()))
        self.return_all_button = button(tr("Put &back all"), lambda: put_back(self._listed()))
        self._buttons = self.leave_button, self.return_button, self.leave_all_button, self.return_all_button
        self.setLayout(column(row(*self._buttons, STRETCH), self.view, grow=self.view))
        self.view.row_picked.connect(lambda _, line: self._show_outlier(line))

    def show_outliers(self, result: ExploreSections | None) -> None:
        """Shows the result's outliers. With None, the last ones stay on show and cannot be acted on."""
        self._result = result
        if result is None:
            return
        line = min(self._line, len(result.outliers.rows) - 1)
        self.view.show_section(result.outliers)
        for each in self._buttons:
            each.setEnabled(bool(result.outliers.tables))
        if result.outliers.tables:
            table = self.view.tables[0]
            table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
            table.selectRow(line)
            self._show_outlier(line)

    def _show_outlier(self, line: int) -> None:
        if self._result:
            self._line = line
            outliers = self._result.outliers
            chart = series_chart(self._result.exploration, int(outliers.columns[line]))
            self.view.show_section(replace(outliers, charts=(chart,)))

    def _listed(self) -> Ints:
        return self._result.outliers.rows if self._result else np.arange(0)

    def _selected(self) -> Ints:
        return self._listed()[self.view.tables[0].selected_rows] if self._result else np.arange(0)
