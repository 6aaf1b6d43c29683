"""Temporary: moved."""

from wqdesk.engine.briefing.alert import Alert as Alert
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.report.today.links import Link as Link

excess_over = Limit.excess
