import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from wqdesk.engine.quality.rolling import group_medians, trailing_medians

SAMPLES = st.lists(st.tuples(st.integers(0, 2), st.integers(-4, 4)), min_size=1, max_size=40)


@given(SAMPLES, st.integers(1, 7), st.integers(1, 7))
def test_medians_within_sites_are_those_of_pandas(samples, width, fewest):
    sites, values = np.array(samples).T
    values = values.astype(float)
    fewest = min(fewest, width)
    by_site = pd.Series(values).groupby(sites)
    expected = by_site.transform(lambda own: own.rolling(width, min_periods=fewest).median())
    np.testing.assert_array_equal(trailing_medians(values, sites, width, fewest), expected)
    values[values == 0] = np.nan
    expected = pd.Series(values).groupby(sites).median().reindex(range(3))
    np.testing.assert_array_equal(group_medians(values, sites, 3), expected)
