import numpy as np
import pandas as pd
import pytest
from driving import column_texts
from simulated import records, samples_of

from wqdesk.engine.compliance.series import series_of
from wqdesk.engine.prediction.predict import estimate
from wqdesk.engine.report.views.site_ranking import ranking_section
from wqdesk.engine.sites.ranking import LATEST, flow_columns, rank_sites
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train


def two_sites(flow="Flow (L/s)", last=300):
    return samples_of(
        pd.DataFrame(
            {
                "Date": pd.to_datetime(["2025-01-01", "2025-03-01", "2025-03-01", "2025-03-02", "2025-03-02"]),
                "Site": ["Old", "Brook", "brook ", "Brook", "Main"],
                "COD (mg/L)": [900, 500, 700, last, 100],
                "DO (mg/L)": [9, 8, 8, 8, 2],
                flow: [1, 1, 1, 2, 100],
            }
        )
    )


def test_sites_rank_differently_by_concentration_and_by_load():
    samples = two_sites()
    cod, oxygen, _ = series_of(samples)
    strength, load = (rank_sites(cod, 30, flow) for flow in (None, *flow_columns(samples, cod.heading)))
    assert (strength.sites["name"].tolist(), strength.absent) == (["Brook", "Main"], ("Old",))
    assert strength.sites["mean"].tolist() == [450, 100]
    assert (load.sites["name"].tolist(), load.unit) == (["Main", "Brook"], "kg/d")
    assert load.sites["mean"].tolist() == pytest.approx([864, 51.84])
    assert rank_sites(cod, LATEST).sites["mean"].tolist() == [900, 300, 100]
    assert rank_sites(oxygen, 30).sites["name"].iloc[0] == "Main"


def test_a_bound_and_an_unknown_flow_unit_are_said():
    samples = two_sites("Flow", ">300")
    cod = series_of(samples)[0]
    section = ranking_section(cod, 30, flow_columns(samples, cod.heading)[0])
    assert column_texts(section.tables[0], "Measured average") == [">450", "100"]
    assert {"above_range", "flow_unit"} < {notice.code for notice in section.notices}
    assert not any("kg/d" in field.name for field in section.tables[1].fields)


def test_a_rank_that_rests_on_one_sample_says_so():
    cod = series_of(two_sites())[0]
    section = ranking_section(cod, np.inf, None)
    assert section.summary.startswith("The highest average COD is at Old: 900 mg/L (1 sample only).")
    assert column_texts(section.tables[0], "Note") == ["1 sample only", "", "1 sample only"]
    assert section.charts[0].categories == ("Old (1 sample)", "Brook", "Main (1 sample)")
    assert section.notices[0].text.startswith("2 of 3 sites are ranked on a single sample.")


def test_a_site_with_nothing_detected_has_the_same_average_as_on_the_other_tabs():
    table = pd.DataFrame({"Date": "2025-03-01", "Site": ["A", "B", "C"], "BOD5 (mg/L)": ["<3", "<3", "2"]})
    section = ranking_section(series_of(samples_of(table))[0], 30, None)
    assert column_texts(section.tables[0], "Measured average") == ["2.00", "<3.00", "<3.00"]


def test_close_estimates_share_ranks_and_are_marked():
    table = records(days=80, sites=("A", "B", "C", "D"), awaiting=3, drift=0, noise=0.2)
    table.iloc[-4:, 2:5] = [[60, 15, 2], [200, 30, 4], [175, 30, 4], [40, 12, 2]]
    table.iloc[-4, 5] = 5
    samples = samples_of(table)
    series = series_of(samples, [estimate(train(samples, Recipe("BOD5", model="linear")), samples)])[0]
    ranked = ranking_section(series, LATEST, None).tables[0]
    assert column_texts(ranked, "Could rank") == ["1 to 2", "1 to 2", "3", "4"]
    assert column_texts(ranked, "Samples") == ["1 estimated"] * 3 + ["1 measured"]
    assert column_texts(ranked, "Measured average") == ["", "", "", "5.00"]
