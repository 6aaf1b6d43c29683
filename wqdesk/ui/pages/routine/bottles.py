"""Moved to ui/pages/bench. This goes once its callers have moved."""

from wqdesk.ui.pages.bench.bottles import BottlesPanel

__all__ = ["BottlesPanel"]
