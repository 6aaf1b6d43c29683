"""What must hold on any plant. The plants are simulated, with slips of every kind that a check looks for."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from mornings import (
    BOD,
    BOD_MAX,
    BOD_MONTH,
    BOD_WEEK,
    FLOW,
    IN_BOD,
    TODAY,
    TSS,
    TSS_MAX,
    TSS_MONTH,
    ago,
    bod_model,
    level,
    morning,
    plant,
    sampled,
)  # fmt: skip

from wqdesk.engine.briefing.alert import Level
from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.limits import Limit, Quantity
from wqdesk.engine.quality.review import review
from wqdesk.engine.report.today.as_json import briefing_json
from wqdesk.engine.workbook.reading import read

LOAD = replace(TSS_MONTH, value=700, quantity=Quantity.LOAD, unit="lb/d")
REMOVAL = replace(BOD_MONTH, value=85, quantity=Quantity.REMOVAL, unit="%", is_maximum=False)
PERMIT = TSS_MAX, TSS_MONTH, BOD_MAX, BOD_WEEK, BOD_MONTH, LOAD, REMOVAL, Limit(6, "Effluent pH", is_maximum=False)
ROUTINES = (2,), (1, 3), (0, 2, 4), (0, 1, 2, 3, 4)


def sound_plant(seed):
    random = np.random.default_rng(seed)
    table = plant(seed, int(random.integers(120, 400)), ROUTINES[seed % 4])
    if seed % 3 == 1:
        table[[TSS, BOD]] = (table[[TSS, BOD]] / 2).round()
    return table[table.index.day_of_week < 5] if seed % 5 == 2 else table


def plant_with_slips(seed):
    random = np.random.default_rng([seed, 1])
    table = sound_plant(seed)
    for _ in range(random.integers(1, 4)):
        name = random.choice([TSS, BOD, IN_BOD])
        filled = table[name].dropna().index
        recent = filled[filled > ago(50)]
        match random.integers(5):
            case 0:
                table.loc[random.choice(recent, random.integers(1, 4)), name] = random.choice([0, 1, 11, 99, 999])
            case 1:
                table.loc[random.choice(recent), name] *= random.choice([10, 0.1])
            case 2:
                table.loc[random.choice(recent) :, name] *= random.choice([1000, 0.001, 8, 0.1])
            case 3:
                table[name] = table[name].fillna(0)
            case 4:
                table[name] = table[name].ffill()
    return table.round(4)


def figures(briefing):
    """Each period's measured figure, count of results and status. The figure is text, so that NaN equals NaN."""
    periods = briefing.status.periods
    return {(each.limit, each.start): (f"{each.measured:.9g}", each.results, each.status) for each in periods}


@pytest.mark.parametrize("seed", range(16))
def test_fidelity_each_measured_figure_equals_pandas_on_the_cells_as_typed(seed):
    table = plant_with_slips(seed)
    briefing = morning(table, *PERMIT)
    assert len(briefing.status.periods) >= 13 and level(briefing)
    for period in briefing.status.periods:
        days = table[str(period.start) : str(period.end)]
        expected = days[period.series.column.name].mean()
        if period.limit is LOAD:
            expected = (days[TSS] * days[FLOW] * 8.34).mean()
        if period.limit is REMOVAL:
            if not days[IN_BOD].mean():
                continue
            expected = 100 * (1 - expected / days[IN_BOD].mean())
        assert period.measured == pytest.approx(expected, nan_ok=True, abs=1e-8)
    over = table[ago(34) :].query(f"`{TSS}` > 45")[TSS]
    reported = [each.value for each in briefing.status.breaches if each.limit is TSS_MAX and not each.is_proposed]
    assert sorted(reported) == sorted(over)
    assert not len(over) or briefing.level is Level.EXCEEDED


@pytest.mark.parametrize("seed", range(16))
def test_monotonicity_a_worse_result_never_improves_a_status_or_the_level(seed):
    random = np.random.default_rng([seed, 2])
    table = plant_with_slips(seed) if seed % 2 else sound_plant(seed)
    name = random.choice([TSS, BOD])
    recent = table[name][ago(30) :].dropna()
    # A result at the usual level or above. Raising a very low one rightly narrows the projection.
    day = random.choice(recent[recent >= recent.median()].index)
    before = morning(table, *PERMIT)
    for factor in (1.5, 2.5, 3, 100):
        table.loc[day, name] = round(table.loc[day, name] * factor, 4)
        after = morning(table, *PERMIT)
        assert after.level >= before.level
        for key, (*_, status) in figures(before).items():
            assert status.is_met or figures(after)[key][2].rank <= status.rank
        before = after


@pytest.mark.parametrize("seed", range(12))
def test_no_comfort_from_gaps(seed):
    random = np.random.default_rng([seed, 3])
    table = sound_plant(seed)
    model = bod_model(table) if seed % 2 else None
    required = sampled(BOD_WEEK, f"{len(ROUTINES[seed % 4])}/week")
    assert level(morning(table, required, TSS_MONTH, model=model)) == "clear"

    week = pd.Timestamp("2026-03-01") - pd.Timedelta(weeks=int(random.integers(3)))
    in_week = (table.index >= week) & (table.index < week + pd.Timedelta(weeks=1))
    one_sample = table.index == random.choice(table[BOD][in_week].dropna().index)
    since = table.index >= ago(int(random.integers(25, 100)))
    for name, blanked, limit in (
        (BOD, in_week, BOD_WEEK),
        (BOD, one_sample, required),
        (BOD, since, random.choice([BOD_MAX, BOD_MONTH, required])),
        (TSS, table.index.month == 2, TSS_MONTH),
        (TSS, since, TSS_MAX),
    ):
        assert level(morning(table.assign(**{name: table[name].mask(blanked)}), limit, model=model)) != "clear"
    assert level(morning(table[~since], random.choice(PERMIT), model=model)) != "clear"


@pytest.mark.parametrize("seed", range(8))
def test_order_of_rows_columns_and_sheets_changes_no_figure(seed, tmp_path):
    random = np.random.default_rng([seed, 4])
    table = plant_with_slips(seed)[ago(120) :]
    model = bod_model(sound_plant(seed))
    plain = morning(table, *PERMIT, model=model)
    for other in (table[::-1], table.sample(frac=1, random_state=seed)[random.permutation(table.columns)]):
        shuffled = morning(other, *PERMIT[::-1], model=model)
        assert figures(shuffled) == figures(plain)
        assert level(shuffled) == level(plain)

    months = [rows for _, rows in table.groupby(table.index.month)]
    with pd.ExcelWriter(tmp_path / "lab.xlsx") as book:
        for place in random.permutation(len(months)):
            months[place][random.permutation(table.columns)].to_excel(book, sheet_name=f"Part {place}")
    samples = read([tmp_path / "lab.xlsx"]).samples.as_of(TODAY.date())
    assert (
        briefing_json(daily_briefing(Lab(samples, limits=PERMIT)))["periods"]
        == briefing_json(morning(table, *PERMIT))["periods"]
    )


@pytest.mark.parametrize("seed", range(20))
def test_quiet_a_sound_plant_is_clear_with_no_query(seed):
    table = sound_plant(seed)
    briefing = morning(table, *PERMIT, model=bod_model(table) if seed % 2 else None)
    assert (level(briefing), briefing.alerts, review(briefing.lab.samples).queries) == ("clear", (), ())
