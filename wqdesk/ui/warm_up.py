"""Loads the heavy libraries and compiles the kernels in the background, while the user picks a file."""

import gc
import importlib

from wqdesk.engine.core.progress import Progress, Quiet

# In the order that the user comes to need them.
MODULES = ("engine.workbook.reading", "engine.report.on_samples", "ui.plots.chart_view", "ui.wizard.wizard")


def warm_up(progress: Progress) -> None:
    for module in MODULES:
        progress.check()
        importlib.import_module(f"wqdesk.{module}")

    from wqdesk.engine.training.rehearsal import rehearse

    rehearse(Quiet(progress))


def settle() -> None:
    """What the libraries made lasts for good, and going over it would make each full collection a visible pause."""
    gc.freeze()
