"""The tests for which a model is offered. Today asks at every start, so this imports no learner."""

from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples

FEWEST_SAMPLES = 8
"""For the recommended model. The others have no priors, and need results enough to vouch for their intervals."""
MOST_OFFERED = 8
MOST_BY_DEFAULT = 4


def possible_targets(samples: Samples) -> list[Column]:
    """Returns the tests that take days: each BOD, the effluent's first, and then any other with enough results."""

    def is_offered(column: Column) -> bool:
        heading = column.heading
        is_calculated = heading.ready_days > 0 and not heading.analyte  # Such as a BOD removal.
        return (
            heading.is_slow
            and not is_calculated
            and column.has_value.sum() >= (1 if heading.is_bod else FEWEST_SAMPLES)
        )

    def rank(column: Column) -> tuple[bool, ...]:
        return not column.heading.is_bod, column.heading.stream != "effluent", column.heading.stream != "influent"

    return sorted(filter(is_offered, samples.results), key=rank)[:MOST_OFFERED]


def default_targets(samples: Samples) -> list[Column]:
    """Returns the BODs of the influent and the effluent, or where there are none, any other BOD."""
    possible = [column for column in possible_targets(samples) if column.heading.is_bod]
    return ([column for column in possible if column.heading.stream] or possible)[:MOST_BY_DEFAULT]
