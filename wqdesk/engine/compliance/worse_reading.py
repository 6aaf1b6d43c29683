"""While a query is open, a limit is judged as typed and as the queries propose, and the worse of the two stands."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.compliance.gaps import Gap
from wqdesk.engine.compliance.limits import Quantity
from wqdesk.engine.compliance.period_status import Corrected, PeriodStatus, Reason, Status
from wqdesk.engine.compliance.placement import Placement
from wqdesk.engine.compliance.sampling import SampleCount
from wqdesk.engine.compliance.single_results import SingleResult, SiteResults
from wqdesk.engine.core.arrays import Bools
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.quality.review import Review
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class Judgment:
    """What one reading of the record gives for one limit."""

    periods: list[PeriodStatus]
    singles: list[SiteResults]
    beyond: list[SingleResult]
    counts: list[SampleCount]
    gaps: list[Gap]


def queries_on(placement: Placement, review: Review, in_window: Bools) -> list[Query]:
    """Returns the open queries on the cells, dates and sites of the samples `in_window` that a limit rests on."""
    columns = {series.candidate.name for series in placement.series}
    has_result = np.logical_or.reduce([term.series.measured | term.series.unread for term in placement.terms])
    limit = placement.limit
    if limit.quantity is Quantity.CONCENTRATION and not placement.alternative:
        in_window = in_window & (limit.covers(review.typed) | limit.covers(review.proposed))
    return [
        query
        for query in review.bearing_on(columns)
        if (in_window if query.column in columns else in_window & has_result)[query.rows].any()
    ]


def readings_to_try(placement: Placement, review: Review, queries: Sequence[Query]) -> list[tuple[Query, ...]]:
    """Returns the sets of proposals to judge by: all of them, and then those alone that make the figures worse.

    The second keeps one proposal from hiding another, as when a high result is in doubt beside zeros for "not run".
    """
    adverse = tuple(query for query in queries if _is_adverse(placement, review, query)) if len(queries) > 1 else ()
    return [each for each in dict.fromkeys([tuple(queries), adverse]) if each]


def _is_adverse(placement: Placement, review: Review, query: Query) -> bool:
    """Returns whether a query's proposal would make a limit's figures worse.

    A number that is dropped counts as moved to the column's median. Another date or site may always be worse.
    """
    typed, proposed = review.typed.column_named(query.column), review.proposed.column_named(query.column)
    if typed is None or proposed is None or typed.role is not Role.RESULT or np.isnan(proposed.values).all():
        return True
    rows = query.rows
    before, after = (np.nan_to_num(each.values[rows], nan=np.nanmedian(proposed.values)) for each in (typed, proposed))
    is_own = query.column == placement.own.series.candidate.name
    # A removal is a minimum, and it is a high effluent or a low influent that spoils it.
    is_removal = placement.limit.quantity is Quantity.REMOVAL
    worse_side = (1 if is_own else -1) if is_removal or (placement.alternative and not is_own) else placement.limit.sign
    return bool(worse_side * (after - before).sum() > 0)


def worse_of(typed: Judgment, proposed: Judgment, queries: Sequence[Query], samples: Samples) -> Judgment:
    """Returns the judgment as typed, with whatever is worse in the reading that `queries` propose."""
    known_gaps = {gap.identity for gap in typed.gaps}
    typed_rows = {result.row for result in typed.beyond}
    beyond = [
        *typed.beyond,
        *(replace(each, is_proposed=True) for each in proposed.beyond if each.row not in typed_rows),
    ]
    return Judgment(
        periods=_worse_periods(typed.periods, proposed.periods, queries, samples),
        singles=_with_corrected_worst(typed.singles, proposed.singles),
        beyond=[replace(each, queries=each.queries or _queries_of_row(queries, each.row)) for each in beyond],
        counts=typed.counts,
        gaps=[
            *typed.gaps,
            *(replace(gap, queries=tuple(queries)) for gap in proposed.gaps if gap.identity not in known_gaps),
        ],
    )


def _queries_of_row(queries: Sequence[Query], row: int) -> tuple[Query, ...]:
    return tuple(query for query in queries if row in query.rows)


def _worse_periods(
    typed: list[PeriodStatus], proposed: list[PeriodStatus], queries: Sequence[Query], samples: Samples
) -> list[PeriodStatus]:
    periods = {(each.site, each.start): each for each in typed}
    for other in proposed:
        own = periods.get((other.site, other.start)) or _as_if_empty(other, samples)
        as_typed = own.corrected.status_as_typed if own.corrected else own.status
        is_worse = other.status.rank < own.status.rank
        same_figure = math.isclose(own.measured, other.measured) or (
            math.isnan(own.measured) and math.isnan(other.measured)
        )
        if (same_figure and other.status is as_typed) or (own.corrected and not is_worse):
            continue
        rows = {*own.rows.tolist(), *other.rows.tolist()}
        days = samples.days
        touching = tuple(
            query
            for query in queries
            if any(row in rows or day_number(own.start) <= days[row] <= day_number(own.end) for row in query.rows)
        )
        own = replace(own, corrected=Corrected(other.measured, other.status, as_typed, touching or tuple(queries)))
        if is_worse:
            own = replace(own, status=other.status, reason=other.reason, chance=np.fmax(own.chance, other.chance))
        periods[other.site, other.start] = own
    return list(periods.values())


def _as_if_empty(period: PeriodStatus, samples: Samples) -> PeriodStatus:
    """Returns, as typed, a period that has results only once a proposal moves a sample into it."""
    site_code = samples.site_names.index(period.site) if period.site in samples.site_names else 0
    return replace(
        period,
        placement=period.placement.with_series({each: each.in_reading(samples) for each in period.placement.series}),
        site_code=site_code,
        status=Status.CANNOT_ASSESS if period.has_limit else Status.NO_LIMIT,
        reason=Reason.NO_RESULTS,
        measured=math.nan,
        results=0,
        outlook=None,
    )


def _with_corrected_worst(typed: list[SiteResults], proposed: list[SiteResults]) -> list[SiteResults]:
    others = {each.worst.site: each.worst for each in proposed}
    tallies = []
    for own in typed:
        other = others.get(own.worst.site)
        is_news = other is not None and other.value != own.worst.value
        if other and is_news and not own.worst.limit.sign * (other.value - own.corrected) <= 0:
            own = replace(own, corrected=other.value)
        tallies.append(own)
    return tallies
