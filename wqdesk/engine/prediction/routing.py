"""A lab may keep several models. This decides which one speaks for which sample."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.same_sample import site_codes
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key


def _same_target(first: Model, second: Model) -> bool:
    return first.schema.target.heading.is_same_column(second.schema.target.heading)


def supersedes(new: Model, old: Model) -> bool:
    """Returns whether one model replaces another: it has the same target, and the old one has no sites of its own."""
    new_sites, old_sites = ({site_key(name) for name in each.schema.history.site_names} for each in (new, old))
    return _same_target(new, old) and (old_sites <= new_sites or {""} in (new_sites, old_sites))


def with_model(models: Sequence[Model], new: Model) -> tuple[Model, ...]:
    """Returns the models with a new one first, and without those that it supersedes."""
    return (new, *(old for old in models if not supersedes(new, old)))


def with_models(models: Sequence[Model], newer: Sequence[Model]) -> tuple[Model, ...]:
    """Returns the newer models, and then those of the others that none of them supersedes."""
    return (*newer, *(old for old in models if not any(supersedes(new, old) for new in newer)))


def rows_of(model: Model, models: Sequence[Model], samples: Samples) -> Bools:
    """Returns a model's samples. Each goes to the newest model that knows its site, or else the one with most sites."""
    peers = [each for each in models if _same_target(each, model)]
    if len(peers) < 2:
        return np.ones(len(samples), bool)
    histories = [each.schema.history for each in peers]
    knows = np.array([site_codes(history, samples.sites) < len(history.site_names) for history in histories])
    widest = np.argmax([len(history.site_names) for history in histories])
    return np.where(knows.any(0), knows.argmax(0), widest) == peers.index(model)
