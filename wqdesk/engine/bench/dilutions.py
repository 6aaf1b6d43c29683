"""Choosing the sample volumes of BOD bottles, so that at least one is likely to give a valid reading."""

from collections.abc import Mapping
from dataclasses import field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from wqdesk.engine.bench.bod_methods import BOD_METHODS, RULES, STANDARD_METHODS, BodMethod
from wqdesk.engine.core.arrays import Floats, Ints
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.threads import blocks

BENCH_SETTING = "bench"
FEWEST_BOTTLES = 2
MOST_BOTTLES = 5
FEWEST_CHART_RESULTS = 10
SMALLEST_BOTTLE_ML = 50
LARGEST_BOTTLE_ML = 1000
USUAL_SEED_OXYGEN = 0.8
CLEAN_BOD = 3.0
"""Under this estimate a sample is set undiluted, and diluted only as far as its interval calls for."""
# What a wide-tipped pipette or a measuring cylinder gives, in mL.
MEASURES = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 60, 80, 100, 125, 150, 200, 250, 400, 500)
PREDILUTIONS = (1000, 100, 10, 1)
GREATEST_DIRECT_DILUTION = 100
LEAST_STEP = 1.45
# Between plans that are about as safe, the one with more valid bottles and less work wins.
WORTH_OF_A_FURTHER_BOTTLE = 0.03
COST_OF_A_PREDILUTION = 0.005
FULLEST_DILUTION = 0.9
"""The share of a bottle that a sample may fill and still leave room for dilution water."""


@frozen
class Bench:
    """How a lab sets its bottles."""

    bottles: int = 3
    bottle_ml: float = 300.0
    start_oxygen: float = 8.0
    seed_oxygen: float = 0.0
    """What the seed uses in each bottle, in mg/L. 0 if there is no seed, or if that is not known."""
    seed_ml: float = 0.0
    """The seed in each sample's bottle."""
    method_key: str = STANDARD_METHODS.key
    own_rules: Mapping[str, float] = field(default_factory=dict, hash=False)
    """Those of RULES that differ from the method's."""
    chart_results: int = 20
    """How many results of a control give the lab's own limits."""
    chart_run: int = 7
    """How many results in a row on one side of the lab's average are pointed out. 0 for no such rule."""

    def __post_init__(self) -> None:
        in_range = all(RULES[name].least <= value <= RULES[name].most for name, value in self.own_rules.items())
        if not (in_range and self.method.gga_low < self.method.gga_high and self.chart_results >= FEWEST_CHART_RESULTS):
            raise UserError("bad_setting", tr("A QC limit is out of range. Check that GGA runs from low to high."))
        if not (
            FEWEST_BOTTLES <= self.bottles <= MOST_BOTTLES and SMALLEST_BOTTLE_ML <= self.bottle_ml <= LARGEST_BOTTLE_ML
        ):
            text = tr(
                "Set {fewest} to {most} bottles of {smallest} to {largest} mL each.",
                fewest=FEWEST_BOTTLES,
                most=MOST_BOTTLES,
                smallest=SMALLEST_BOTTLE_ML,
                largest=LARGEST_BOTTLE_ML,
            )
            raise UserError("bad_setting", text)
        if not self.most_used >= 2 * self.method.least_used:
            text = tr(
                "These settings leave too little oxygen for the sample. Aerate the dilution water, or use less seed."
            )
            raise UserError("bad_setting", text)

    @classmethod
    def from_setting(cls, stored: Any) -> "Bench":
        """Returns the bench that is kept under BENCH_SETTING, or the usual one if that is missing or unusable."""
        known = {each.name for each in fields(cls)}
        try:
            return cls(
                **{name: stored[name] for name in known.intersection(stored if isinstance(stored, Mapping) else ())}
            )
        except (UserError, TypeError, KeyError, AttributeError):
            return cls()

    @cached_property
    def method(self) -> BodMethod:
        """Returns the method, with the lab's own rules."""
        return replace(BOD_METHODS[self.method_key], **self.own_rules)  # type: ignore[arg-type]

    @property
    def is_seeded(self) -> bool:
        return bool(self.seed_ml or self.seed_oxygen)

    @property
    def most_used(self) -> float:
        """Returns the most oxygen that the sample itself may use."""
        by_seed = self.seed_oxygen or (USUAL_SEED_OXYGEN if self.seed_ml else 0.0)
        return self.start_oxygen - self.method.least_left - by_seed

    @cached_property
    def options(self) -> tuple[Floats, Floats]:
        """Returns each possible bottle's pre-dilution and volume, from the least sample to a full bottle."""
        least = self.bottle_ml / GREATEST_DIRECT_DILUTION
        options = [
            (predilution, volume)
            for predilution in PREDILUTIONS
            for volume in MEASURES
            if least <= volume < (FULLEST_DILUTION * self.bottle_ml if predilution == 1 else 10 * least)
        ]
        predilutions, volumes = np.array([*options, (1, self.bottle_ml)], float).T
        return predilutions, volumes

    @cached_property
    def factors(self) -> Floats:
        """Returns what each option's used oxygen is multiplied by, to give BOD."""
        predilutions, volumes = self.options
        return self.bottle_ml * predilutions / volumes

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        """Returns what each option reads, in mg/L. An undiluted bottle that uses too little gives a "<" result."""
        return np.where(self.factors == 1, 0, self.method.least_used * self.factors), self.most_used * self.factors


def plan_bottles(
    bench: Bench, estimate: Floats, lower: Floats, upper: Floats, confidence: float, progress: Progress = SILENT
) -> Ints:
    """Returns each sample's bottles as places in `bench.options`, the least sample first. All BOD is in mg/L."""
    plans = np.empty((len(estimate), bench.bottles), np.int64)
    for part in blocks(len(estimate), 4096):
        progress.step(part.start / len(estimate))
        under_low, under_high = (
            _chance_under(ends, estimate[part, None], lower[part, None], upper[part, None], confidence)
            for ends in bench.ranges
        )
        plans[part] = _best_ladders(bench, under_low, under_high)
    clean = estimate < CLEAN_BOD
    plans[clean] = _undiluted_where_possible(bench, upper[clean])
    return plans


def _undiluted_where_possible(bench: Bench, upper: Floats) -> Ints:
    """Returns plans of undiluted bottles, with only as many diluted as it takes to read up to `upper` with no gap."""
    lows, highs = bench.ranges
    plans = np.full((len(upper), bench.bottles), len(highs) - 1)
    for count in range(1, bench.bottles):
        short = highs[plans[:, 0]] < upper
        furthest = np.searchsorted(-lows, -highs[plans[short, 0]] - 1e-9)
        plans[short, 1 : count + 1] = plans[short, :count]
        plans[short, 0] = furthest
    return plans


def _chance_under(values: Floats, estimate: Floats, lower: Floats, upper: Floats, confidence: float) -> Floats:
    """Returns the chance that the BOD is under each value.

    Student's t with two degrees of freedom, through the interval's ends on a log scale, keeps surprises possible.
    """
    center = np.maximum(estimate, 0.1)
    reach_down = np.log(center / np.maximum(lower, center / 20))
    reach_up = np.log(np.maximum(upper, center) / center)
    distance = np.log(np.maximum(values, 1e-12) / center)
    t_at_ends = confidence * (2 / (1 - confidence**2)) ** 0.5
    t = t_at_ends * distance / np.maximum(np.where(distance < 0, reach_down, reach_up), 0.05)
    return np.asarray(0.5 + t / (2 * np.sqrt(2 + t**2)))


def _best_ladders(bench: Bench, under_low: Floats, under_high: Floats) -> Ints:
    """Returns the bottles likeliest to give a valid reading, with no gap between their ranges (dynamic programming)."""
    chance_valid = (under_high - under_low).T
    steps = bench.factors[:, None] / bench.factors
    widest_step = bench.most_used / bench.method.least_used
    follows = np.argwhere((steps >= LEAST_STEP) & (steps <= widest_step + 1e-9)).tolist()
    cost = np.where(bench.options[0] > 1, COST_OF_A_PREDILUTION, 0)[:, None]
    worth = chance_valid - cost
    bonus = WORTH_OF_A_FURTHER_BOTTLE * chance_valid - cost
    under_low = np.ascontiguousarray(under_low.T)
    trail = []
    for _ in range(bench.bottles - 1):
        best = np.full(worth.shape, -np.inf)
        came_from = np.zeros(worth.shape, np.int64)
        for before, after in follows:
            # A bottle with more sample adds the stretch below the last one's range.
            gained = worth[before] + under_low[before] - under_low[after] + bonus[after]
            better = gained > best[after]
            best[after, better] = gained[better]
            came_from[after, better] = before
        worth = best
        trail.append(came_from)
    ladder = [worth.argmax(0)]
    for came_from in reversed(trail):
        ladder.append(came_from[ladder[-1], np.arange(worth.shape[1])])
    return np.column_stack(ladder[::-1])
