"""Loads the heavy libraries and compiles the kernels in the background, while the user picks a file."""

import gc
import importlib
import sys
from collections.abc import Sequence

from wqdesk.engine.core.progress import Progress, Quiet
from wqdesk.ui.app.rail import PAGES, page_entry

# In the order that the user comes to need them. An import cannot be cancelled, so none is left for a job to do.
FIRST_PAGES = ("setup", "today", "data", "sites")
"""The keys of the pages that a workbook may open on."""
LATER = ("wqdesk.engine.report.excel.workbook", "sklearn.tree")


def warm_up(progress: Progress) -> None:
    """Loads all that the window may come to need."""
    _load(["wqdesk.engine.workbook.reading"], progress)
    for key in FIRST_PAGES:
        load_page(key, progress)
    _load(["wqdesk.ui.wizard.wizard"], progress)

    from wqdesk.engine.training.precompile import precompile

    precompile(Quiet(progress))
    for page in PAGES:
        load_page(page.key, progress)
    _load(LATER, progress)


def load_page(key: str, progress: Progress) -> None:
    """Imports a page's code. On the window's own thread, that would freeze it for up to half a second."""
    _load([page_entry(key).module_path], progress)


def _load(modules: Sequence[str], progress: Progress) -> None:
    for module in modules:
        progress.check()
        is_new = module not in sys.modules
        importlib.import_module(module)
        if is_new:
            # What a library makes lasts for good, and going over it would make each collection a visible pause.
            gc.freeze()
