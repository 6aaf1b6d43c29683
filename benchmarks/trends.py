"""How often the trend test is wrong on simulated monthly records. `python -m benchmarks.trends` prints the table."""

import numpy as np

from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.sites.seasonal_kendall import p_values_of, seasonal_kendall

SITES = 4000
LEVEL = 0.05
WEATHERS = ((0.0, 0.0), (0.0, 0.7), (0.5, 0.0), (0.5, 0.7), (0.8, 0.0), (0.9, 0.0))
"""The correlation of one month with the next, and the SD of an effect that a year's months share."""


def simulated(years: int, correlation: float, yearly_effect: float, rise: float) -> Floats:
    """Returns sites x months x years. The monthly noise has an SD of 1, and `rise` is over the whole record."""
    random = np.random.default_rng(0)
    noise = random.normal(size=(12 * years, SITES))
    for month in range(1, len(noise)):
        noise[month] = correlation * noise[month - 1] + (1 - correlation**2) ** 0.5 * noise[month]
    noise += np.repeat(random.normal(0, yearly_effect, (years, SITES)), 12, axis=0)
    values = noise + np.linspace(0, rise, len(noise))[:, None]
    return values.reshape(years, 12, SITES).transpose(2, 1, 0)


def shares_found(values: Floats) -> list[float]:
    """Returns the share of sites with a trend by each variance: plain, by months, by years, and as used."""
    years = np.arange(values.shape[2])
    test = seasonal_kendall(values, values, years)
    by_months, as_used = p_values_of(test, values, years)
    p_values = test.p_values(test.variance), by_months, test.p_values(test.variance_by_years), as_used
    return [float((each <= LEVEL).mean()) for each in p_values]


if __name__ == "__main__":
    print(
        "| Years | Monthly correlation | Yearly effect (SD) | False: plain | False: by months | False: by years "
        "| False: as used | Found: rise of 2 SD | Found: rise of 4 SD |"
    )
    print("|---" * 9 + "|")
    for years in (5, 10, 15):
        for weather in WEATHERS:
            found = [shares_found(simulated(years, *weather, rise))[-1] for rise in (2, 4)]
            shares = [f"{share:.1%}" for share in (*shares_found(simulated(years, *weather, 0)), *found)]
            print("| " + " | ".join(map(str, (years, *weather, *shares))) + " |")
