import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from simulated import samples_of

from wqdesk.engine.sites.seasonal_kendall import benjamini_hochberg, p_values_of, seasonal_kendall
from wqdesk.engine.sites.trends import Trend, site_trends

# US EPA (2009), Statistical Analysis of Groundwater Monitoring Data at RCRA Facilities: Unified Guidance, example
# 14-10. The expected figures are those that the manual of the R package EnvStats prints for it.
EPA_EXAMPLE = {
    1983: [1.99, 2.10, 2.12, 2.12, 2.11, 2.15, 2.19, 2.18, 2.16, 2.08, 2.05, 2.08],
    1984: [2.01, 2.10, 2.17, 2.13, 2.13, 2.18, 2.25, 2.24, 2.22, 2.13, 2.08, 2.16],
    1985: [2.15, 2.17, 2.27, 2.23, 2.24, 2.26, 2.31, 2.32, 2.28, 2.22, 2.19, 2.22],
}


def trends_of(by_site, start="2010-01-01", every="MS"):
    frames = [
        pd.DataFrame({"Date": pd.date_range(start, periods=len(values), freq=every), "Site": name, "TP (mg/L)": values})
        for name, values in by_site.items()
    ]
    samples = samples_of(pd.concat(frames))
    return site_trends(samples, samples.results[0], np.ones(len(samples), bool))


def test_the_published_example_is_reproduced():
    values = np.array(list(EPA_EXAMPLE.values())).T[None]
    test = seasonal_kendall(values, values, np.array(list(EPA_EXAMPLE)))
    assert test.z(test.variance)[0] == pytest.approx(5.1849514) and test.slope[0] == pytest.approx(0.06)
    assert test.score[0] / test.pairs[0] == pytest.approx(0.9722222)


@given(st.lists(st.lists(st.sampled_from([1.0, 2.0, 3.0, np.nan]), min_size=3, max_size=3), min_size=2, max_size=5))
def test_the_variance_by_years_is_that_of_every_order_of_whole_years(years):
    orders = np.array(list(itertools.permutations(years))).transpose(0, 2, 1)
    test = seasonal_kendall(orders, orders, np.arange(len(years)))
    assert test.variance_by_years == pytest.approx(np.full(len(orders), test.score.var()))


@pytest.mark.parametrize(("correlation", "yearly_effect"), [(0, 0.7), (0.8, 0)])
def test_wet_years_and_long_spells_seldom_pass_for_trends(correlation, yearly_effect):
    random = np.random.default_rng(2)
    noise = random.normal(size=(120, 500))
    for month in range(1, 120):
        noise[month] = correlation * noise[month - 1] + (1 - correlation**2) ** 0.5 * noise[month]
    values = (noise + np.repeat(random.normal(0, yearly_effect, (10, 500)), 12, 0)).reshape(10, 12, 500).T
    test = seasonal_kendall(values, values, np.arange(10))
    assert (test.p_values(test.variance) < 0.05).mean() > 0.2
    assert (p_values_of(test, values, np.arange(10))[1] < 0.05).mean() < 0.07


@given(st.lists(st.tuples(st.integers(1, 4), st.booleans()), min_size=2, max_size=5))
def test_the_variance_is_that_of_every_order_of_the_values(results):
    ranges = np.array([(0, value - 0.5) if undetected else (value, value) for value, undetected in results], float)
    orders = np.array(list(itertools.permutations(ranges)))[:, None]
    test = seasonal_kendall(orders[..., 0], orders[..., 1], np.arange(len(ranges)))
    assert test.variance == pytest.approx(np.full(len(orders), test.score.var()))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=30))
def test_discovery_rates_agree_with_scipy(p_values):
    assert benjamini_hochberg(np.array(p_values)) == pytest.approx(stats.false_discovery_control(p_values))


def test_a_falling_detection_limit_is_no_trend_and_a_real_fall_through_it_is():
    random = np.random.default_rng(0)
    limits = np.repeat([2.0, 1.0, 0.5], 36)

    def reported(values):
        return [f"<{limit}" if value < limit else f"{value:.2f}" for value, limit in zip(values, limits, strict=True)]

    steady = {f"Site {number}": reported(random.lognormal(-0.3, 0.6, 108)) for number in range(30)}
    trends = trends_of(steady | {"Cleaned": reported(np.geomspace(8, 0.2, 108) * random.lognormal(0, 0.3, 108))})
    assert trends["trend"].tolist() == [Trend.STEADY] * 30 + [Trend.FALLING]
    assert math.isnan(trends["slope"].iloc[-1])


def test_seasons_and_lingering_weather_make_few_false_discoveries():
    random = np.random.default_rng(1)
    noise = random.normal(size=(96, 200))
    for month in range(1, 96):
        noise[month] += 0.5 * noise[month - 1]
    values = 10 + 3 * np.sin(np.arange(96) * np.pi / 6)[:, None] + noise
    values[:, :20] += np.linspace(0, 3, 96)[:, None]
    trends = trends_of({f"Site {number}": values[:, number].round(2) for number in range(200)})
    assert (trends["trend"][:20] == Trend.RISING).mean() >= 0.8
    assert (trends["trend"][20:] != Trend.STEADY).sum() <= 3
    assert trends["slope"][:20].median() == pytest.approx(3 / 8, rel=0.15)


def test_a_short_record_says_so_and_a_quarterly_one_is_tested():
    assert trends_of({"Four years": np.arange(1.0, 49)})["trend"][0] == Trend.TOO_SHORT
    assert trends_of({"Five years": np.arange(1.0, 61)})["trend"][0] == Trend.RISING
    rising = np.arange(1.0, 25) + np.random.default_rng(0).random(24)
    assert trends_of({"Quarterly": rising.round(2)}, every="95D")["trend"][0] == Trend.RISING
