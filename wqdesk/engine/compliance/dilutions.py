"""Moved to engine/bench. This goes once its callers have moved."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    return getattr(import_module(__name__.replace("compliance", "bench")), name)
