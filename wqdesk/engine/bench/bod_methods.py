"""The rules of the BOD test's methods. Oxygen and BOD are in mg/L. docs/bench.md says which rules are confirmed."""

from typing import NamedTuple

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr


@frozen
class BodMethod:
    key: str
    title: str
    least_used: float
    least_left: float
    """The oxygen that a bottle must use, and must keep, for its reading to count."""
    detection_limit: float
    """The lowest result that is reported as a number."""
    most_in_blank: float
    gga_low: float
    gga_high: float
    """The range of the glucose and glutamic acid standard, at GGA_SHARE of the bottle."""
    control_bottles: int
    """How many bottles of the seed control, and of GGA, a batch has."""
    hours_either_way: int
    """How far from its time a bottle may be read."""
    subtracts_blank: bool
    """If so, the seed control is a seeded blank. If not, it is seed diluted like a sample."""
    toxic_percent: float = 30
    """How far a sample's highest bottle may be above its lowest."""
    duplicate_percent: float = 0
    """The largest relative percent difference of duplicates. 0 leaves it to the method, which may set none."""
    averages_blanks: float = 0
    """1 if the blanks' average is judged, and 0 if each blank is."""


class Rule(NamedTuple):
    """A field of BodMethod that a lab may change, in its settings or on a form."""

    title: str
    least: float
    most: float
    decimals: int


RULES = {
    "least_used": Rule(tr("Minimum DO depletion (mg/L)"), 0.5, 3, 1),
    "least_left": Rule(tr("Minimum residual DO (mg/L)"), 0, 3, 1),
    "most_in_blank": Rule(tr("Blank limit (mg/L)"), 0.05, 2, 2),
    "gga_low": Rule(tr("GGA from (mg/L)"), 50, 400, 1),
    "gga_high": Rule(tr("GGA to (mg/L)"), 50, 400, 1),
    "toxic_percent": Rule(tr("Toxicity flag above (%)"), 5, 500, 0),
    "duplicate_percent": Rule(tr("Duplicate limit (% RPD)"), 0, 200, 0),
    "averages_blanks": Rule(tr("Average the blanks (1 = yes)"), 0, 1, 0),
}
STANDARD_METHODS = BodMethod(
    key="sm5210b",
    title=tr("Standard Methods 5210 B"),
    least_used=2.0,
    least_left=1.0,
    detection_limit=2.0,
    most_in_blank=0.2,
    gga_low=198 - 30.5,
    gga_high=198 + 30.5,
    control_bottles=3,
    hours_either_way=6,
    subtracts_blank=False,
)
HJ_505 = BodMethod(
    key="hj505",
    title=tr("HJ 505"),
    least_used=2.0,
    least_left=2.0,  # Not confirmed: the stricter of the two figures in use.
    detection_limit=0.5,
    most_in_blank=0.5,
    gga_low=180,
    gga_high=230,
    control_bottles=2,
    hours_either_way=4,
    subtracts_blank=True,
)
BOD_METHODS = {method.key: method for method in (STANDARD_METHODS, HJ_505)}

BLANKS = 2
GGA_SHARE = 0.02
MOST_OXYGEN = 20
MOST_OXYGEN_GAINED = 0.5
"""A bottle that gains more was misread, or its two readings were swapped."""
# Standard Methods only.
MOST_AT_START = 9.0
SEED_CORRECTION_RANGE = (0.6, 1.0)
SEED_CONTROL_MULTIPLES = (3, 4, 6)
"""Of the seed in a sample's bottle, so that the controls use enough oxygen and keep enough."""
# HJ 505 only.
MOST_IN_SEEDED_BLANK = 1.5
LEAST_IN_DILUTION_WATER = 8.0
