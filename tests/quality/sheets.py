"""Small simulated sheets whose scatter is exact, so that a case can lie just to one side of a threshold."""

import datetime as dt

import numpy as np
import pandas as pd
from scipy.stats import norm
from simulated import samples_of

from wqdesk.engine.quality.review import review

BOD, COD, TSS, NH4 = "BOD5 (mg/L)", "COD (mg/L)", "TSS (mg/L)", "NH4-N (mg/L)"
MONDAY = "2024-01-01"


def scattered(count=200, level=20.0, sd=0.1, seed=0):
    """Lognormal quantiles in a shuffled order."""
    quantiles = norm.ppf((np.arange(count) + 0.5) / count)
    return (level * np.exp(sd * np.random.default_rng(seed).permutation(quantiles))).round(4)


def put(values, places, value):
    values = np.array(values, object if isinstance(value, str) else float)
    values[places] = value
    return values


def table(columns, dates=None, **labels):
    count = len(next(iter(columns.values())))
    return pd.DataFrame({"Date": pd.date_range(MONDAY, periods=count) if dates is None else dates, **labels, **columns})


def queries(sheet, day=None):
    samples = samples_of(sheet if isinstance(sheet, pd.DataFrame) else table(sheet))
    return review(samples.as_of(dt.date.fromisoformat(day)) if day else samples).queries


def codes(sheet, day=None):
    return [query.code for query in queries(sheet, day)]
