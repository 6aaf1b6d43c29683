"""The way from a line of the briefing to its detail."""

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples


@frozen
class Link:
    """Where the detail is: on a page, at a model's sample on that page, or in the cell that a notice names."""

    page: str = ""
    model: Model | None = None
    sample: int | None = None
    cell: Notice | None = None


TO_PERMIT = Link("limits")


def cell_link(samples: Samples, column: Column | None, row: int) -> Link:
    """Returns the way to a sample's cell."""
    if column is None:
        return Link("data")
    source = samples.sources[samples.source_of[row]].label
    return Link(cell=Notice("result", "", cell=column.address(row), column=column.name, source=source))
