"""Which results have an open query. They still count as typed, and the figures made from them say so."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.quality.review import review
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.samples import Samples


def queried_results(samples: Samples, columns: Sequence[Column]) -> Bools:
    """Returns which samples have a result in these columns whose value, date or site is under an open query."""
    labels = {column.name for column in samples.columns if column.role in (Role.DATE, Role.SITE)}
    queried = np.zeros(len(samples), bool)
    for query in review(samples).queries:
        for column in columns:
            if query.column == column.name or query.column in labels:
                queried[query.rows] |= column.has_value[query.rows]
    return queried
