"""Each threshold of the checks of estimates, with a case on each side of it."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from quality.sheets import BOD, COD, TSS, put, scattered, table
from simulated import samples_of

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.verdicts import Verdict, assess
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.prediction.shocks import find_shocks
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train

TRAINED, LAST_RESULT = 200, 214


def distrusted(estimates):
    return estimates.unusual & ["were far from their estimates" in note for note in estimates.notes]


def sheet(noise=0.1):
    """Fifteen results after the training samples are just what is expected, and five more are pending."""
    cod = np.append(scattered(TRAINED, 60, 0.3), scattered(20, 60, 0.02))
    bod = cod * np.concatenate([scattered(TRAINED, 0.3, noise, seed=1), [0.3] * 15, [np.nan] * 5])
    tss = cod * np.append(scattered(TRAINED, 0.25, 0.1, seed=2), scattered(20, 0.25, 0.01, seed=3))
    return table({COD: cod, TSS: tss, BOD: bod})


@cache
def model(noise=0.1, method="linear", every=1):
    return train(samples_of(sheet(noise)[:TRAINED:every]), Recipe(BOD, (COD, TSS), method))


def with_results(*reaches, noise=0.1, ratio=None):
    """Returns the estimates after the latest results lay so many times as far out as the ends of their intervals."""
    own = sheet(noise)
    before = estimate(model(noise), samples_of(own))
    for row, reach in enumerate(reaches, LAST_RESULT + 1 - len(reaches)):
        factor = ratio or np.exp(abs(reach) * before.reach(int(reach > 0))[row])
        own.loc[row, BOD] = before.estimate[row] * factor
    return estimate(model(noise), samples_of(own))


def codes(own, fitted=None):
    return [notice.code for notice in estimate(fitted or model(), samples_of(own)).notices]


@pytest.mark.parametrize(
    ("far", "near"),
    [
        ({"reach": 1.85, "noise": 0.14}, {"reach": 1.65, "noise": 0.14}),
        ({"reach": -1.85, "noise": 0.17}, {"reach": -1.65, "noise": 0.17}),
        ({"ratio": 1.55, "noise": 0.05}, {"ratio": 1.45, "noise": 0.05}),
        ({"reach": 1.15, "noise": 0.4}, {"reach": 1.05, "noise": 0.4}),
        ({"ratio": 2.1, "noise": 0.25}, {"ratio": 1.9, "noise": 0.25}),
    ],
)
def test_how_far_outside_a_result_must_be(far, near):
    for options, is_far in ((dict(far), True), (dict(near), False)):
        estimates = with_results(options.pop("reach", 1), **options)
        assert estimates.far_off[LAST_RESULT] == is_far
        assert (estimates.unusual[-5:] == is_far).all()
        assert (assess(estimates, [Limit(500)]).verdicts[-5:] == Verdict.LIKELY_BELOW).any() != is_far


@pytest.mark.parametrize(
    ("reaches", "is_trusted"),
    [
        ((4, 0), False),
        ((4, 0, 0), True),
        ((-4,), False),
        ((-4, 0), True),
        ((1.2,) * 3, False),
        ((1.2,) * 2, True),
        ((-1.2,) * 3, True),
    ],
)
def test_when_estimates_count_as_evidence_again(reaches, is_trusted):
    estimates = with_results(*reaches)
    assert (distrusted(estimates)[-5:] != is_trusted).all() and not distrusted(estimates)[:-5].any()


@pytest.mark.parametrize(
    ("typed", "is_far"), [("<100", False), ("<2", True), (">2", False), (">100", True), (0, False)]
)
def test_a_bound_is_far_only_on_its_own_side_and_a_filler_never(typed, is_far):
    own = sheet().astype({BOD: object})
    own.loc[LAST_RESULT, BOD] = typed
    assert estimate(model(), samples_of(own)).far_off[LAST_RESULT] == is_far


def test_a_far_result_puts_only_its_own_site_in_doubt():
    own = sheet().assign(Site=["North", "South"] * 110)
    fitted = train(samples_of(own[:TRAINED]), Recipe(BOD, (COD,)))
    own.loc[LAST_RESULT, BOD] *= 2.4
    assert set(own.Site[distrusted(estimate(fitted, samples_of(own)))]) == {"North"}


def jumped(factor, name=COD, sd=0.02, count=60):
    return find_shocks(samples_of(table({name: put(scattered(count, sd=sd), -1, 20 * factor)})))


def after_a_rise(days):
    return find_shocks(
        samples_of(table({COD: put(scattered(60, sd=0.02), slice(-1 - days, None), 50 + np.arange(days + 1))}))
    )


@pytest.mark.parametrize(
    ("sudden", "ordinary"),
    [
        (jumped(2.1), jumped(1.9)),
        (jumped(3.2, TSS), jumped(2.8, TSS)),
        (jumped(4, sd=0.3), jumped(4, sd=0.55)),
        (jumped(5, TSS, sd=0.22), jumped(5, TSS, sd=0.4)),
        (jumped(3, count=30)[:1], jumped(3, count=4)),
        (after_a_rise(3)[3:], after_a_rise(4)[4:]),
    ],
)
def test_how_sudden_a_load_must_be(sudden, ordinary):
    assert sudden and not ordinary


def later_by(days, results=0):
    own = sheet()[LAST_RESULT + 1 - results :]
    return own.assign(Date=pd.date_range(end=sheet().Date[TRAINED - 1] + pd.Timedelta(days=days), periods=len(own)))


@pytest.mark.parametrize(
    ("days", "results", "code", "is_evidence"),
    [
        (80, 0, None, True),
        (100, 0, "stale", True),
        (350, 0, "stale", True),
        (380, 0, "stale", False),
        (500, 2, "stale", False),
        (500, 3, "stale", True),
        (500, 9, None, True),
    ],
)
def test_how_long_a_model_lasts_without_results(days, results, code, is_evidence):
    estimates = estimate(model(method="auto"), samples_of(later_by(days, results)))
    assert ("stale" in [notice.code for notice in estimates.notices]) == bool(code)
    assert estimates.unusual[-1] != is_evidence


def scaled(name, factor, first=TRAINED):
    own = sheet()
    own.loc[first:, name] *= factor
    return own


@pytest.mark.parametrize(
    ("code", "named", "unnamed"),
    [
        ("result_step", scaled(BOD, 1 / 2.8), scaled(BOD, 1 / 2.2)),
        ("input_step", scaled(COD, 0.75, 212), scaled(COD, 0.9, 212)),
        ("input_step", scaled(COD, 0.6, 217), scaled(COD, 0.6, 219)),
        (
            "wild_result",
            sheet().assign(**{BOD: put(sheet()[BOD], 202, 200)}),
            sheet().assign(**{BOD: put(sheet()[BOD], 200, 200)}),
        ),
        ("scale_change", scaled(BOD, 0.1, 0)[100:], scaled(BOD, 0.25, 0)[100:]),
        ("filler", sheet().assign(**{COD: put(sheet()[COD], -1, 0)})[-1:], sheet()[-1:]),
    ],
)
def test_what_is_worth_a_notice(code, named, unnamed):
    assert code in codes(named) and code not in codes(unnamed)


def test_a_shifted_input_is_described_by_its_size_and_its_first_day():
    (notice,) = estimate(model(), samples_of(scaled(COD, 0.5, 216))).notices[-1:]
    assert notice.text.startswith("COD has read about 50% lower than expected since Aug 4")


def test_a_result_that_failed_qc_counts_as_measured_and_teaches_no_model():
    samples = samples_of(sheet())
    samples = samples.with_column(replace(samples.results[-1], failed_qc=np.arange(len(samples)) % 2 == 0))
    fitted = train(samples, Recipe(BOD, (COD,), "linear"))
    estimates = estimate(fitted, samples)
    assert len(fitted.schema.history) == 107 == estimates.used.has_value.sum()
    assert estimates.measured.has_value.sum() == 215 and "failed_qc" in [each.code for each in fitted.card.notices]
