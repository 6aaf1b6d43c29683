"""Temporary: moved."""

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.report.views.compliance import at_site
from wqdesk.engine.report.views.limits import limit_title


def name_at_site(limit: Limit, series: AnalyteSeries, site: str) -> str:
    return at_site(limit_title(limit, series), site, series.samples)
