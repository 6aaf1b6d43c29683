import numpy as np
import pandas as pd
import pytest
from driving import column_texts
from hypothesis import given
from hypothesis import strategies as st
from simulated import samples_of
from sklearn.decomposition import PCA

from wqdesk.engine.explore.components import principal_components
from wqdesk.engine.explore.correlation import pearson, standardised
from wqdesk.engine.explore.exploration import explore
from wqdesk.engine.report.views.columns import column_section, outliers_section, summary_section
from wqdesk.engine.report.views.correlations import components_section, scatter_chart


def mixed(seed, rows=60, columns=5):
    random = np.random.default_rng(seed)
    return 1e4 + random.normal(size=(rows, columns)) @ random.normal(size=(columns, columns)), random


@given(st.integers(0, 999), st.floats(0, 0.9))
def test_pearson_agrees_with_pandas_whatever_the_gaps(seed, share):
    values, random = mixed(seed)
    values[:, 0] = 0.1
    values[random.random(values.shape) < share] = np.nan
    r = pearson(values).r
    assert np.isnan(r[0]).all()
    np.testing.assert_allclose(r[1:, 1:], pd.DataFrame(values[:, 1:]).corr(min_periods=3), atol=1e-6)


@given(st.integers(0, 999))
def test_components_agree_with_scikit_learn(seed):
    values, reference = mixed(seed)[0], PCA(3, svd_solver="full")
    scores, found = reference.fit_transform(standardised(values)), principal_components(values)
    np.testing.assert_allclose(found.scores(values), scores, atol=1e-6)
    np.testing.assert_allclose(found.influence, reference.explained_variance_ratio_ @ reference.components_, atol=1e-8)


def test_rows_with_gaps_are_placed_by_what_they_have():
    random = np.random.default_rng(0)
    values = random.normal(size=(300, 1)) + 0.2 * random.normal(size=(300, 6))
    whole = principal_components(values).scores(values)[:, 0]
    values[::2, :2], values[1, :4] = np.nan, np.nan
    scores = principal_components(values).scores(values)[:, 0]
    assert np.flatnonzero(np.isnan(scores)).tolist() == [1] and np.nanstd(scores - whole) < 0.15 * whole.std()


def test_the_summary_before_and_after_outliers():
    cod = [*range(40, 60), 500, "<4", None, ">70"]
    samples = samples_of(pd.DataFrame({"COD (mg/L)": cod, "TP": np.arange(24) / 7 + 1}))
    found = explore(samples, samples.results, left_out=[0])
    table, numbers = summary_section(found).tables[0], pd.Series([*range(40, 60), 500, 2, 70])
    fields = {field.name: field.values[:3].tolist() for field in table.fields}
    parts = numbers, numbers.drop(20), numbers.drop(0)
    assert fields["Mean"] == pytest.approx([each.mean() for each in parts])
    assert fields["CV"] == pytest.approx([each.std() / each.mean() for each in parts])
    assert [fields[name][0] for name in ("Count", "Non-detects", "Over range", "Blanks", "Outliers")] == [
        23,
        1,
        1,
        1,
        1,
    ]
    assert (column_texts(table, "Minimum")[0], column_texts(table, "Maximum")[:2]) == ("<4", ["500", ">70"])
    outliers = outliers_section(found).tables[0]
    assert column_texts(outliers, "Cell")[0] == "A22" and column_texts(outliers, "In training") == ["yes", "left out"]


@pytest.mark.parametrize("left_out", [(), (0, 1, 2)])
@pytest.mark.parametrize("rows", [None, np.array([2])])
def test_constant_and_empty_columns_are_survived(rows, left_out):
    samples = samples_of(pd.DataFrame({"Site": list("AAB"), "COD": [5, 5, 5], "TP": [1, 2, None], "SS": [4, 2, 1]}))
    found = explore(samples, samples.results, rows, left_out)
    assert np.isnan(found.correlations.r[0]).all() and "no correlation" in scatter_chart(found, 0, 1).title
    sections = [column_section(found, place) for place in range(3)]
    sections += [summary_section(found), outliers_section(found)]
    assert all(each.summary for each in (*sections, components_section(found)))
