"""A site is one place. The question when its coordinates, or a finer code for places, say otherwise."""

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.workbook.audit_cells import some_values
from wqdesk.engine.workbook.layout.table import RawColumn, count_combinations
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import Roles

FARTHEST_DEGREES = 0.005
"""From the middle of a site: about 500 m, which is far more than a GPS errs."""
FARTHEST_METERS = 500
FEWEST_FAR = 3
LEAST_FAR = 0.05
"""The share of the samples that must lie far from their site. Fewer are taken for slips."""
_MOST_DEGREES = 360


def several_places(
    roles: Roles, dates: Column | None, site_of: Ints, unused: list[RawColumn], options: ReadOptions
) -> list[Question]:
    """Returns a question if what was read as one site seems to be several."""
    site = roles.holder(Role.SITE)
    is_settled = any(key.startswith(("several_places", "same_site_and_date")) for key in options.findings)
    if site is None or site.role or is_settled:
        return []
    unused = [field for field in unused if field.name not in options.splits]
    coordinates = [field for field in unused if purpose(field.heading) == "coordinate"]
    finer = [field for field in unused if _divides_sites(field, site_of)]
    if _are_scattered(coordinates, site_of):
        keys = [field.groups for field in coordinates]
        positions = count_combinations(site_of, *keys)
        fields = [field for field in finer if count_combinations(field.groups, *keys) == positions][:1] or coordinates
    elif dates is not None:
        days = np.unique(dates.values.astype("datetime64[D]"), return_inverse=True)[1]
        fields = [field for field in finer if _are_in_use_together(field, site_of, days)][:1]
    else:
        return []
    if not fields:
        return []
    shown = max(fields, key=lambda field: count_combinations(site_of, field.groups))
    finding = tr(
        "Some samples have the same site, but differ in {column} ({values}).",
        column=shown.name,
        values=some_values(shown),
    )
    splits = dict.fromkeys((field.name for field in fields), "site")
    answers = [
        AnswerOption("site", tr("Yes, different sites"), {"splits": splits}),
        AnswerOption("same", tr("No, the same site")),
    ]
    asking = tr("Are those different sites?")
    return [audit_question("site", "several_places", finding, asking, answers, column=shown.name)]


def _are_scattered(coordinates: list[RawColumn], site_of: Ints) -> bool:
    is_far = np.zeros(len(site_of), bool)
    for field in coordinates:
        rows = np.flatnonzero(np.abs(field.values) > 0)
        if len(rows):
            values = field.values[rows]
            farthest = FARTHEST_DEGREES if np.median(np.abs(values)) <= _MOST_DEGREES else FARTHEST_METERS
            is_far[rows] |= np.abs(values - _middle_of_site(values, site_of[rows])) > farthest
    return bool(is_far.sum() >= max(FEWEST_FAR, LEAST_FAR * len(is_far)))


def _middle_of_site(values: Floats, site_of: Ints) -> Floats:
    """Returns, for each row, the middle one of its site's values."""
    sizes = np.bincount(site_of)
    middles = np.cumsum(sizes) - sizes + sizes // 2
    return values[np.lexsort((values, site_of))[middles[site_of]]]


def _divides_sites(field: RawColumn, site_of: Ints) -> bool:
    """Returns whether a column holds recurring codes or places, each within one site, and more than there are sites."""
    rows = np.flatnonzero(field.codes)
    if purpose(field.heading) not in ("code", "id", "site", "place") or not 1 < field.distinct <= len(rows) / 2:
        return False
    is_nested = count_combinations(site_of[rows], field.groups[rows]) == field.distinct
    return is_nested and 1 < count_combinations(site_of[rows]) < field.distinct


def _are_in_use_together(field: RawColumn, site_of: Ints, days: Ints) -> bool:
    """Returns whether a site's codes come again after others, which a batch's or a renamed station's do not."""
    rows = np.flatnonzero(field.codes)
    visits = np.unique(np.column_stack((site_of, days, field.groups))[rows], axis=0)
    changes = np.count_nonzero(np.diff(visits[:, 2]))
    return bool(changes + 1 - field.distinct >= field.distinct / 2)
