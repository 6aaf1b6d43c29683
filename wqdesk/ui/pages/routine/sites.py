"""The sites: their averages, grades and trends, their map, and where to clean first."""

import math
from collections.abc import Callable
from enum import IntEnum
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox

from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import first_sentence, tr, trn
from wqdesk.engine.report.charts import Chart, Section, Series
from wqdesk.engine.report.sites_report import sites_report
from wqdesk.engine.report.tables import Table
from wqdesk.engine.report.views import sites as views
from wqdesk.engine.report.views.site_detail import GRADED_YEARS, site_chart
from wqdesk.engine.report.views.site_findings import summary, survey_notices
from wqdesk.engine.report.views.site_grades import STANDARD_TITLES, grades_table, sites_map
from wqdesk.engine.report.views.site_ranking import TITLE as RANKING_TITLE
from wqdesk.engine.report.views.site_ranking import ranking_section
from wqdesk.engine.samples.coordinates import positions
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.grades import Grading, grading_for, likely_standard, standards
from wqdesk.engine.sites.outline import Outline, read_outline
from wqdesk.engine.sites.ranking import LATEST, flow_columns, has_load
from wqdesk.engine.sites.spans import Span, latest_span
from wqdesk.engine.sites.survey import Survey, SurveyRequest, survey_sites
from wqdesk.ui.pages.panel import EmptyState
from wqdesk.ui.pages.routine.site_overview import SiteOverview
from wqdesk.ui.pages.routine.site_summary import SiteSummary
from wqdesk.ui.pages.section_panel import SectionPanel
from wqdesk.ui.state.open_series import open_series
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, captioned, combo, extend, fill_combo, holder, tab_bar, tip
from wqdesk.ui.widgets.cards import Finding, NoticeList
from wqdesk.ui.widgets.file_dialogs import FileKind, ask_to_open
from wqdesk.ui.widgets.flow import flow

STANDARD_SETTING = "grades"
PERMANGANATE_SETTING = "cod_by_permanganate"
OUTLINE_SETTING = "map_outline"
GEOJSON = FileKind("outline", tr("GeoJSON files"), (".geojson", ".json"))
WHOLE_RECORD = 0
STANDARDS = {"": tr("No standard"), **STANDARD_TITLES}
RANKED_DAYS = {
    float(LATEST): tr("Each site's latest day"),
    **{float(days): trn("Latest {count} day", "Latest {count} days", days) for days in (7, 30, 90, 365)},
    math.inf: tr("All samples"),
}


class View(IntEnum):
    SUMMARY = 0
    SITES = 1
    GRADES = 2
    MAP = 3
    RANKING = 4


@frozen(eq=False, kw_only=True)
class SurveySection(Section):
    """A survey, with what each tab shows of it. The Section's own tables and chart are the Summary tab's."""

    survey: Survey
    outline: Outline | None
    sites: Table
    grades: Table | None
    map: Chart | None


def survey_section(request: SurveyRequest, outline: Outline | None, progress: Progress) -> SurveySection:
    """Returns a survey with all that the page shows of it."""
    survey = survey_sites(request, progress)
    on_map = sites_map(survey, outline)
    chart = on_map or views.worst_chart(survey)
    if len(survey.sites) == 1:
        chart = site_chart(survey, survey.sites.index[0], np.zeros(len(request.samples), bool))
    tables = list(
        filter(None, (views.grade_counts_table(survey), views.changes_table(survey), views.trends_table(survey)))
    )
    # Where the chart already shows the worst sites, their table only fills room that would be empty.
    if (on_map or len(tables) < 2) and (worst := views.worst_table(survey)):
        tables.append(worst)
    return SurveySection(
        tr("Sites"),
        summary(survey),
        tuple(tables),
        (chart,) if chart else (),
        survey_notices(survey),
        survey=survey,
        outline=outline,
        sites=views.sites_table(survey),
        grades=grades_table(survey),
        map=on_map,
    )


class SitesPanel(SectionPanel):
    follows_filter = True
    follows_settings = STANDARD_SETTING, PERMANGANATE_SETTING, OUTLINE_SETTING

    def __init__(self, workspace: WindowState) -> None:
        signals = workspace.estimates_changed, workspace.samples_changed, workspace.limits_changed
        super().__init__(workspace, tr("Sites"), *signals)
        self._chosen_test: str | None = None
        self._chosen_flow: str | None = None
        self.tabs = tab_bar(tr("Summar&y"), tr("&All sites"), tr("&Grades"), tr("Ma&p"), RANKING_TITLE)
        self.add_tabs(self.tabs)
        self.test = combo()
        self.period = combo()
        self.standard = combo(STANDARDS)
        self.permanganate = QCheckBox(tr("&COD is by permanganate"))
        self.permanganate.setToolTip(
            tip(tr("Korea's COD grades assume the permanganate method. Clear this if your lab uses dichromate."))
        )
        self.days = combo(RANKED_DAYS, 30.0)
        self.flow = combo()
        self._flow = holder(captioned(tr("F&low"), self.flow))
        self._period = holder(captioned(tr("Peri&od"), self.period))
        self._standard = holder(captioned(tr("Grade &by"), self.standard))
        self._days = holder(captioned(tr("Peri&od"), self.days))
        self.outline_button = button("", self._add_or_remove_outline)
        self.outline_button.setToolTip(
            tip(tr("Draws rivers, sewers or a district from a GeoJSON file behind the map."))
        )
        choices = holder(captioned(tr("&Test"), self.test)), self._period, self._days, self._standard, self._flow
        self.controls.addLayout(flow(*choices, self.permanganate, self.outline_button))
        self.finding = Finding()
        self.notices = NoticeList()
        self.summary = SiteSummary()
        self.overview = SiteOverview(workspace)
        extend(self.body, self.finding, self.notices)
        self.body.addWidget(self.summary, 1)
        self.body.addWidget(self.overview, 1)
        self.summary.site_wanted.connect(self._open_site)
        self.summary.chart.point_picked.connect(self._open_on_map)
        self.tabs.currentChanged.connect(self._change_view)
        self.test.currentIndexChanged.connect(self._choose_test)
        self.flow.currentIndexChanged.connect(self._choose_flow)
        self.period.currentIndexChanged.connect(self.invalidate)
        self.days.currentIndexChanged.connect(self.invalidate)
        self.standard.currentIndexChanged.connect(
            lambda: workspace.set_setting(STANDARD_SETTING, self.standard.currentData())
        )
        self.permanganate.clicked.connect(lambda ticked: workspace.set_setting(PERMANGANATE_SETTING, ticked))

    def need(self) -> EmptyState | None:
        if need := self.need_samples():
            return need
        workspace = self.workspace
        if not (workspace.samples and workspace.samples.results):
            preview = tr("Check how it was read…"), workspace.commands["preview"]
            return EmptyState(tr("No column in this sheet was read as test results."), (preview,))
        return EmptyState(tr("Estimating…")) if workspace.jobs.get("estimate") else None

    def work(self) -> Callable[[Progress], Section]:
        ranking = self.tabs.currentIndex() == View.RANKING
        series = self._series()
        flows = flow_columns(series.samples, series.heading) if ranking and has_load(series.heading) else []
        self._period.setVisible(not ranking)
        self._standard.setVisible(not ranking)
        self._days.setVisible(ranking)
        self._flow.setVisible(bool(flows))
        self.export_button.setText(tr("E&xport…") if ranking else tr("One-page &report…"))
        if ranking:
            self.permanganate.hide()
            fill_combo(self.flow, {each.name: each.heading.title for each in flows}, self._chosen_flow or "")
            chosen = flows[self.flow.currentIndex()] if flows else None
            return partial(ranking_section, series, self.days.currentData(), chosen, self.sample_filter)
        stored = self.workspace.setting(OUTLINE_SETTING, None)
        self.outline_button.setText(tr("Remove map outli&ne") if stored else tr("Add map outli&ne…"))
        dates, grading, limits = self._span(series), self._grading(), self.workspace.limits
        request = SurveyRequest(series, dates, grading, limits, self.sample_filter)
        return partial(survey_section, request, Outline.from_stored(stored) if stored else None)

    def present(self, section: Section) -> None:
        if not isinstance(section, SurveySection):
            super().present(section)
            return
        view = View(self.tabs.currentIndex())
        headline, detail = first_sentence(section.summary)
        # The other views need the height for their table or map.
        self.finding.show_finding(headline, detail if view is View.SUMMARY else "")
        self.notices.show_notices(section.notices)
        self.outline_button.setVisible(section.map is not None and view in (View.SUMMARY, View.MAP))
        self.summary.setVisible(view is View.SUMMARY)
        shown = {View.SITES: section.sites, View.GRADES: section.grades, View.MAP: section.map}.get(view)
        is_empty = shown is None and view is not View.SUMMARY
        self.view.setVisible(is_empty)
        self.finding.setVisible(not is_empty)
        self.notices.setVisible(bool(section.notices) and not is_empty)
        if shown is not None:
            self.overview.show_survey(section.survey, shown)
            return
        self.overview.forget()
        if view is View.SUMMARY:
            chart = next(iter(section.charts), None)
            self.summary.show_summary(section.tables, chart, stacked=len(section.survey.sites) == 1)
        elif view is View.GRADES:
            self.view.show_text(
                tr('To see grades, choose a standard under "Grade by" that covers this sheet\'s tests.')
            )
        else:
            self.view.show_text(tr("A map needs columns of latitude and longitude, or easting and northing."))

    def result_changed(self) -> None:
        if not isinstance(self.result, SurveySection):
            self.overview.forget()
            for widget in (self.finding, self.notices, self.summary, self.outline_button):
                widget.hide()
            self.view.show()

    def export(self) -> None:
        if isinstance(section := self.result, SurveySection) and not self.need():
            report = partial(sites_report, section.survey, self.workspace.plant.title, section.outline)
            self.export_sheets(tr("Sites"), report, pdf_first=True)
        else:
            super().export()

    def _open_site(self, title: str) -> None:
        names = self.result.survey.sites["name"] if isinstance(self.result, SurveySection) else ()
        for name in (name for name in names if site_title(name) == title):
            self.overview.choose(name)
            self.tabs.setCurrentIndex(View.SITES)
            self.overview.table.setFocus()

    def _open_on_map(self, series: Series, point: int) -> None:
        if isinstance(self.result, SurveySection) and self.summary.chart.chart is self.result.map:
            self.tabs.setCurrentIndex(View.MAP)
            self.overview.pick_on_map(series, point)

    def _add_or_remove_outline(self) -> None:
        workspace = self.workspace
        samples = workspace.samples
        if workspace.setting(OUTLINE_SETTING, None):
            workspace.set_setting(OUTLINE_SETTING, None)
        elif samples and (paths := ask_to_open(self, tr("Add a map outline"), GEOJSON)):
            plant = workspace.plant.key

            def keep(outline: Outline) -> None:
                if workspace.plant.key == plant:
                    workspace.set_setting(OUTLINE_SETTING, outline.to_stored())

            title = tr("Reading {file}", file=paths[0].name)
            workspace.jobs.start(OUTLINE_SETTING, title, lambda _: read_outline(paths[0], positions(samples)), keep)

    def _series(self) -> AnalyteSeries:
        offered = {each.heading.name: each for each in open_series(self.workspace)}
        usual = max(offered.values(), key=_default_test_key).heading.name
        titles = {name: each.heading.title for name, each in offered.items()}
        fill_combo(self.test, titles, self._chosen_test if self._chosen_test in titles else usual)
        return offered[self.test.currentData()]

    def _span(self, series: AnalyteSeries) -> Span | None:
        """Offers the periods that the filtered record has. A value is a calendar year, or a number of last years."""
        samples = series.samples
        has_result = series.measured if series.measured.any() else samples.is_filled
        among = has_result & ~np.isnat(samples.dates) & self.sample_filter.keeps_dates(samples.dates)
        days = samples.dates[among]
        periods: dict[int, str] = {}
        if len(days):
            periods |= {years: _years_title(years) for years in GRADED_YEARS}
        periods[WHOLE_RECORD] = tr("Whole record")
        periods |= {each.year: str(each.year) for each in np.unique(days.astype("datetime64[Y]"))[::-1].tolist()}
        chosen = self.period.currentData() if self.period.count() > 1 else GRADED_YEARS[0]
        fill_combo(self.period, periods, chosen)
        period = self.period.currentData()
        if period == WHOLE_RECORD:
            return None
        return latest_span(samples, among, period) if period in GRADED_YEARS else Span.of_year(period)

    def _grading(self) -> Grading | None:
        workspace = self.workspace
        assert workspace.samples is not None
        key = workspace.setting(STANDARD_SETTING, None)
        fill_combo(self.standard, STANDARDS, likely_standard(workspace.samples) if key is None else key)
        standard = standards().get(self.standard.currentData())
        assuming = grading_for(workspace.samples, standard) if standard else None
        self.permanganate.setVisible(bool(assuming and any(test.method_is_assumed for test in assuming.tests)))
        self.permanganate.setChecked(workspace.setting(PERMANGANATE_SETTING, True))
        if standard and not self.permanganate.isChecked():
            return grading_for(workspace.samples, standard, assume_method=False)
        return assuming

    def _change_view(self, view: int) -> None:
        if isinstance(self.result, SurveySection) and view != View.RANKING:
            self.present(self.result)
        else:
            self.invalidate()

    def _choose_test(self) -> None:
        self._chosen_test = self.test.currentData()
        self._chosen_flow = None
        self.invalidate()

    def _choose_flow(self) -> None:
        self._chosen_flow = self.flow.currentData()
        self.invalidate()


def _default_test_key(series: AnalyteSeries) -> tuple[int, ...]:
    """Returns a sort key that is greatest for the test to show first: an estimated one, then BOD, then COD or TOC."""
    heading = series.heading
    kinds = heading.is_bod, heading.analyte in ("cod", "toc"), heading.test is not None, has_load(heading)
    return bool(series.estimates), *kinds, heading.stream == "effluent", int(series.measured.sum())


def _years_title(years: int) -> str:
    if years == 1:
        return tr("Latest 12 months")
    return trn("Latest {count} year", "Latest {count} years", years)
