"""What a verb hands back to be printed."""

from collections.abc import Sequence

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice


@frozen
class Outcome:
    data: dict[str, object]
    """Printed with --json. NaN becomes null."""
    text: str
    """Printed without it."""
    notices: Sequence[Notice] = ()
