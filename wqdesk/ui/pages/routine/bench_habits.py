"""Moved to ui/pages/bench. This goes once its callers have moved."""

from wqdesk.ui.pages.bench.settings import bench_of

__all__ = ["bench_of"]
