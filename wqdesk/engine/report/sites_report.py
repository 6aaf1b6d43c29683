"""One page on a network of sites for a director: what changed, where things stand, and the long-term trend."""

from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.report.document import Appendix, Page, Paragraph, ReportSheet, Title, notice_paragraph
from wqdesk.engine.report.views import sites as views
from wqdesk.engine.report.views.site_fields import AVERAGE_METHOD, TREND_METHOD, period_title
from wqdesk.engine.report.views.site_findings import findings, scope_text, survey_notices, trends_text
from wqdesk.engine.report.views.site_grades import GRADE_METHOD, grades_table, sites_map
from wqdesk.engine.sites.outline import Outline
from wqdesk.engine.sites.survey import Survey


def sites_report(survey: Survey, network: str, outline: Outline | None = None) -> list[ReportSheet]:
    """Returns the page, followed by the tables of every site, which only a workbook holds."""
    headline, *details = findings(survey)
    notices = survey_notices(survey)
    sources = listed(
        list(dict.fromkeys(source.label or tr("pasted cells") for source in survey.request.samples.sources)), 3
    )
    small_print = sentences(
        tr("From the measured results in {sources}. No estimates are used.", sources=sources),
        AVERAGE_METHOD,
        GRADE_METHOD if survey.grading else "",
        TREND_METHOD if survey.sites["p_value"].notna().any() else "",
        *(notice.text for notice in notices if notice.severity is Severity.INFO),
    )
    title = tr("{network}: water quality, {period}", network=network, period=period_title(survey.period))
    blocks = (
        Title(title),
        Paragraph(scope_text(survey)) if survey.sites["mean"].notna().any() else None,
        Paragraph(headline, headline=True),
        Paragraph(sentences(*details)) if details else None,
        *(notice_paragraph(notice) for notice in notices if notice.severity is not Severity.INFO),
        views.grade_counts_table(survey),
        views.changes_table(survey),
        views.worst_table(survey),
        Paragraph(trends_text(survey)),
        views.trends_table(survey),
        sites_map(survey, outline) or (None if survey.comparison else views.worst_chart(survey)),
        Paragraph(small_print, small_print=True),
    )
    page = Page(tr("Summary"), tuple(block for block in blocks if block is not None), one_page=True)
    return [page, *map(Appendix, filter(None, (views.sites_table(survey), grades_table(survey))))]
