"""Ratios, loads and removals of the target: relations in which every column is simply multiplied or divided by.

They are judged by the change in their logs from one sample to the next. That drops the constant, so it may change
part-way, as when a tank is taken out of use, or differ by site.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from wqdesk.engine.core.arrays import Floats, Floats32, Ints, median, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.threads import blocks
from wqdesk.engine.training.leakage_evidence import (
    COARSEST_ALONE,
    FEWEST_ROWS,
    LOOSE_TOLERANCE,
    Relation,
    Results,
    chance_of_hit,
    is_beyond_chance,
)

MOST_FACTORS = 4
SCREENING_CHANGES = 32
PRODUCTS_SCREENED = {2: 250_000, 3: 60_000, 4: 4000}
"""By the number of factors. Where there are more, the closest products of one factor fewer are extended."""
PRODUCTS_TESTED = 8
LEAST_HITS = 0.45
"""The share of changes that must fit. A value typed over spoils two, and each new constant one."""
LEAST_LEAD = 2.5
"""How many times more often a product must fit than any part of it does."""
EXACT_HITS = 0.8
FLOAT_ERROR = 1e-7
TYPICAL_CHANGE = 0.3
CLOSE_CHANGE = 0.01
MOST_OVER_THE_WHOLE = 0.05
"""Of a column of removals, the share that may lie above 1 or 100."""
LEAST_CHANGING_SHARE = 0.4
"""Of the steps from sample to sample, for a column to count as varying."""


@frozen(eq=False)
class _Factors:
    """A line for the target, and then for each column as a multiplier and as a divisor."""

    columns: Ints
    logs: Floats
    rounding: Floats


def find_products(results: Results, progress: Progress) -> Iterator[Relation]:
    """Yields the products of the target and up to four columns that stay constant, the shortest first."""
    factors = _factors(results)
    changes = np.diff(factors.logs).astype(np.float32)
    changes = changes.take(stratified_subsample(changes.shape[1], SCREENING_CHANGES), axis=1)
    stems: Ints = np.zeros((1, 1), np.int64)
    for size in range(1, MOST_FACTORS + 1):
        products = _closest_extensions(stems, factors.columns, changes, progress)
        tried = math.comb(len(factors.columns) - 1, size)
        found = []
        for product in products[:PRODUCTS_TESTED]:
            if relation := _tested(factors, product, tried):
                found.append(product)
                yield relation
        for product in found:
            products = products[np.isin(products, product).sum(1) < len(product)]
        if size < MOST_FACTORS:
            stems = products[: PRODUCTS_SCREENED[size + 1] // len(factors.columns)]


def _factors(results: Results) -> _Factors:
    columns = list(range(len(results.values)))
    values = list(results.values)
    for column, own in enumerate(results.values[1:], 1):
        known = own[~np.isnan(own)]
        # What a removal leaves, as a share or a percentage, is a ratio.
        most_over = MOST_OVER_THE_WHOLE * len(known)
        whole = next((whole for whole in (1, 100) if np.count_nonzero(known > whole) < most_over), None)
        if whole and median(known) > whole / 10:
            columns.append(column)
            values.append(whole - own)
    positive = np.where(np.array(values) > 0, values, np.nan)
    logs = np.log(positive)
    changes = abs(np.diff(logs))
    # A column that hardly changes is part of the constant.
    varies = (changes > CLOSE_CHANGE).sum(1) > LEAST_CHANGING_SHARE * np.isfinite(changes).sum(1)
    others = np.flatnonzero(varies[1:]) + 1
    lines = np.concatenate([[0], others, others])
    powers = np.concatenate([[1], np.ones(len(others)), -np.ones(len(others))])
    rounding = results.rounding[columns] / positive
    return _Factors(columns=np.array(columns)[lines], logs=logs[lines] * powers[:, None], rounding=rounding[lines])


def _closest_extensions(stems: Ints, columns: Ints, changes: Floats32, progress: Progress) -> Ints:
    """Returns the products made of a stem and one more factor, the steadiest first and without repeats."""
    scatter = np.empty((len(stems), len(columns)), np.float32)
    for part in blocks(len(stems), max(1, 4000 // len(columns))):
        progress.check()
        misses = abs(changes[stems[part]].sum(1)[:, None] + changes)
        # The mean of logs is ruled by the changes that fit, and not by the wild ones. A gap counts as neither.
        np.copyto(misses, TYPICAL_CHANGE, where=np.isnan(misses))
        scatter[part] = np.log(misses + CLOSE_CHANGE) @ np.ones(changes.shape[1], np.float32)
    scatter[(columns[stems][:, :, None] == columns).any(1)] = np.inf
    kept = 3 * PRODUCTS_SCREENED[3] // len(columns) + len(columns)
    best = np.argsort(scatter, axis=None)[: int(min(kept, np.isfinite(scatter).sum()))]
    stem, factor = np.unravel_index(best, scatter.shape)
    products = np.sort(np.column_stack([stems[stem], factor]))
    first_seen = np.unique(products @ len(columns) ** np.arange(products.shape[1]), return_index=True)[1]
    return products[np.sort(first_seen)]


def _tested(factors: _Factors, product: Ints, tried: int) -> Relation | None:
    complete = ~np.isnan(factors.logs[product]).any(0)
    if complete.sum() < FEWEST_ROWS:
        return None
    changes = np.diff(factors.logs[product][:, complete])
    rounding = factors.rounding[product][:, complete]
    rounding = rounding[:, 1:] + rounding[:, :-1]
    misses = abs(changes.sum(0))
    if len(product) == 2:
        # One real test can follow another to 2%, which only many samples can tell from 1%.
        allowance = LOOSE_TOLERANCE * (1 - 2 / math.sqrt(len(misses) + 1))
        least_hits = 0.6
    else:
        allowance = 1.5 * LOOSE_TOLERANCE
        least_hits = LEAST_HITS
    all_rounding = np.sqrt((rounding**2).sum(0))
    if np.count_nonzero(misses <= np.hypot(all_rounding, allowance) + FLOAT_ERROR) < least_hits * len(misses):
        return None
    parts = np.array(list(itertools.product((0, 1), repeat=len(product)))[1:-1])
    # A formula takes its sources as they are written, so the tightest tolerances hold one column's rounding alone.
    roundings = [*rounding, all_rounding]
    tolerances = [(np.hypot(each, slack), slack) for each in roundings for slack in (0, allowance / 3, allowance)]
    for tolerance, slack in sorted(tolerances, key=lambda each: float(each[0].mean())):
        fits = misses <= tolerance + FLOAT_ERROR
        is_too_coarse = len(product) == 2 and np.median(tolerance) > COARSEST_ALONE
        if fits.mean() < least_hits or is_too_coarse:
            continue
        chance = chance_of_hit(parts @ changes, tolerance + FLOAT_ERROR)
        if fits.mean() >= LEAST_LEAD * chance and is_beyond_chance(int(fits.sum()), len(fits), chance, tried):
            used = np.quantile(misses[fits] / rounding[:, fits], 0.95, axis=1)
            exact = not slack and fits.mean() >= EXACT_HITS
            return Relation(tuple(factors.columns[product].tolist()), exact=exact, rounding_used=tuple(used))
    return None
