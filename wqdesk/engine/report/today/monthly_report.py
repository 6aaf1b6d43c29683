"""Moved to report.month_end.report."""

from wqdesk.engine.report.month_end.report import monthly_report

__all__ = ["monthly_report"]
