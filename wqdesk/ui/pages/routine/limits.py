"""Moved to ui.pages.permit.limits."""

from wqdesk.ui.pages.permit.limits import LimitsPanel

__all__ = ["LimitsPanel"]
