"""Each threshold of the checks of numbers, with a case that is queried and one just across it that is not."""

import numpy as np
import pytest
from quality.sheets import BOD, COD, NH4, TSS, codes, put, queries, scattered, table

SOME = [30, 71, 112]
ODD_DAYS = [11, 23, 35, 47, 59, 71, 83, 95, 107, 119]
"""On no particular weekday."""


def with_value(value, places=SOME, name=TSS, **options):
    return {name: put(scattered(**options), places, value)}


def whole_numbers_from(lowest):
    return {TSS: put(np.resize(np.arange(lowest, lowest + 5), 60), 30, 0)}


def zeros_on_weekends(count, strays=0):
    """Oxygen can really be zero, so only its weekdays can give a filler away."""
    weekends = [day for day in range(200) if day % 7 > 4]
    return {
        "DO (mg/L)": put(
            scattered(len(weekends[:count]) * 7 // 2 + 3), [*weekends[:count], *range(0, 8 * strays, 8)], 0
        )
    }


def spike(repeats, times=1):
    """Every other value occurs so many `times`."""
    values = np.resize(scattered(100 // times), 100)
    return {TSS: put(values, np.random.default_rng(1).permutation(100)[:repeats], 20.5)}


def zeros_ranked(rank, noise=0.02, count=10):
    """BOD5 reaches down to nothing. Its zeros are in samples that rank like this in COD."""
    cod = scattered(level=60, sd=0.5)
    bod = np.maximum((cod * scattered(level=0.06, sd=noise, seed=1)).round(), 1)
    first = round(rank * 200) - count // 2
    return {COD: cod, BOD: put(bod, np.argsort(cod)[first : first + count], 0)}


def copied(every, count=120, values=None):
    own = scattered(count) if values is None else np.resize(values, count)
    repeats = np.resize(every, count)
    return {BOD: np.repeat(own, repeats)[:count]}


def stuck(length, *, count=200, ended=False, spacing=0):
    """With `spacing`, every so many values repeat the one before."""
    values = scattered(count)
    if spacing:
        values[1::spacing] = values[:-1:spacing]
    end = count // 2 if ended else count
    return {COD: put(values, slice(end - length, end), 21.23456)}


def coarse_run(value):
    """Whole numbers that never repeat, and then four of one."""
    return {COD: np.append(np.arange(40, 140), [value] * 4)}


def stepped(factor, name=TSS, sd=0.05, start=150, count=200, level=20.0, **others):
    values = scattered(count, level, sd) * np.where(np.arange(count) >= start, factor, 1)
    rest = {
        f"{test} (mg/L)": scattered(count, seed=2) * np.where(np.arange(count) >= start, step, 1)
        for test, step in others.items()
    }
    return {name: values, **rest}


def stretches(count):
    return {
        TSS: scattered()
        * np.where((np.arange(200) % 40 >= 25) & (np.arange(200) % 40 < 35) & (np.arange(200) < 40 * count), 10, 1)
    }


def wild(factor, name=TSS, sd=0.05, count=200, places=(100,), cod=None, cod_sd=0.05):
    columns = {name: put(scattered(count, sd=sd), list(places), 20 * factor + np.arange(len(places)) / 100)}
    return columns | ({COD: put(scattered(count, 60, cod_sd, seed=3), list(places), 60 * cod)} if cod else {})


def wild_among_sites(count, factor=7, sd=0.05):
    sheet = table(
        wild(factor, count=40 * count, sd=sd, places=[38 * count]),
        dates=np.repeat(table(wild(1)).Date[:40].to_numpy(), count),
    )
    return sheet.assign(Site=[f"Well {number}" for number in range(count)] * 40)


def wild_beside(highest, count=10):
    """Some earlier results lie apart from the rest too, as in storms."""
    return {TSS: put(wild(10)[TSS], list(range(10, 10 + 8 * count, 8)), highest + np.arange(count) / 100)}


def wild_after_a_rise(days):
    return {TSS: put(wild(10)[TSS], slice(100 - days, 100), 40 + np.arange(days) / 9)}


def wild_long_after_storms(days):
    return {TSS: put(wild(10, count=500, places=[499])[TSS], slice(499 - days - 5, 499 - days), 110 + np.arange(5))}


def after_storms(sheet):
    """Adds a COD that bears out every high result but the last."""
    return sheet | {COD: np.where(sheet[TSS] < 190, sheet[TSS] * 3, 60) * scattered(len(sheet[TSS]), 1, 0.01)}


# For each threshold: the code, a sheet that is queried, and one that is not.
CASES = {
    "Filler.fewest_others": ("filler", with_value(0, [2], count=6), with_value(0, [2], count=5)),
    "Filler.fewest_repeats": ("filler", with_value(99), with_value(99, SOME[:2])),
    "three nines need no repeat": ("filler", with_value(999, [30]), with_value(99, [30])),
    "only nines": ("filler", with_value(99), with_value(88)),
    "Filler.high_gap": ("filler", with_value(99, level=46), with_value(99, level=54)),
    "Filler.low_gap": ("filler", with_value(3.7), with_value(4.5)),
    "Filler.clear_of_zero": ("filler", with_value(0, [30], sd=0.6), with_value(0, [30], sd=0.75)),
    "Filler.steps_from_zero": ("filler", whole_numbers_from(6), whole_numbers_from(5)),
    "zeros apart from the results": (
        "filler",
        *({TSS: put(scattered(sd=1.2).round().clip(low), ODD_DAYS, 0)} for low in (3, 1)),
    ),
    "below zero": ("filler", with_value(-1, [30]), with_value(-0.3, [30])),
    "zero chlorine is a result": ("filler", with_value(0), with_value(0, name="Chlorine residual (mg/L)")),
    "Filler.fewest_for_pattern": ("filler", zeros_on_weekends(8), zeros_on_weekends(7)),
    "Filler.weekday_share": ("filler", zeros_on_weekends(30, 5), zeros_on_weekends(30, 12)),
    "Filler.spike_share": ("filler", spike(14), spike(12)),
    "Filler.spike_over_next": ("filler", spike(34, 4), spike(30, 4)),
    "Filler.weak_rank": ("filler", zeros_ranked(0.4), zeros_ranked(0.3)),
    "Filler.telling_correlation": ("filler", zeros_ranked(0.1, noise=1.3), zeros_ranked(0.1, noise=0.5)),
    "CopiedDown.least_share": ("copied_down", copied([2, 3]), copied([2, 1])),
    "CopiedDown.fewest_values": (
        "copied_down",
        copied([3], values=np.arange(11, 19)),
        copied([3], values=np.arange(11, 18)),
    ),
    "CopiedDown.commonest_share": (
        "copied_down",
        copied([3], values=np.insert(scattered(30), range(0, 30, 3), 17)),
        copied([3], values=np.insert(scattered(30), range(0, 30, 2), 17)),
    ),
    "StuckValue.shortest_run": ("stuck_analyser", stuck(3), stuck(2)),
    "StuckValue.chance": ("stuck_analyser", stuck(5, spacing=12), stuck(5, spacing=9)),
    "a run that has ended": (
        "stuck_analyser",
        stuck(5, count=1000, spacing=12),
        stuck(5, count=1000, spacing=12, ended=True),
    ),
    "StuckValue.prior_spacing": ("stuck_analyser", stuck(4, count=8), stuck(4, count=5)),
    "StuckValue.usual_spread": ("stuck_analyser", coarse_run(101), coarse_run(71)),
    "a detection limit": (
        "stuck_analyser",
        {COD: put(scattered(), slice(190, None), 10.3)},
        {COD: put(scattered(), slice(190, None), 10)},
    ),
    "UnitChange.fewest_results": ("scale_change", stepped(1000, start=3, count=6), stepped(1000, start=3, count=5)),
    "UnitChange.least_step": ("scale_change", stepped(6.5), stepped(5.5)),
    "UnitChange.certain_step": ("scale_change", stepped(350, NH4), stepped(250, NH4)),
    "UnitChange.most_stretches": ("scale_change", stretches(3), stretches(4)),
    "UnitChange.step_in_sd": ("scale_change", stepped(30, sd=0.35), stepped(30, sd=0.55)),
    "UnitChange.power_of_ten_in_sd": ("scale_change", stepped(100, sd=0.85), stepped(100, sd=1.3)),
    "UnitChange.near_power_of_ten": ("scale_change", stepped(125, sd=0.8), stepped(190, sd=0.8)),
    "UnitChange.shared_step": ("scale_change", stepped(10, COD=2), stepped(10, COD=2.6)),
    "seasonal disinfection": ("scale_change", stepped(0.001), stepped(0.001, "E. coli (MPN/100 mL)", level=4e4)),
    "TypingError.fewest_results": ("wild_result", wild(10, count=8, places=[4]), wild(10, count=7, places=[4])),
    "TypingError.least_ratio": ("wild_result", wild(6.6), wild(5.5)),
    "too low": ("wild_result", wild(1 / 6.6), wild(1 / 5.5)),
    "TypingError.few_sites": ("wild_result", wild_among_sites(5), wild_among_sites(6)),
    "TypingError.network_ratio": ("wild_result", wild_among_sites(6, 9), wild_among_sites(6, 7)),
    "TypingError.network_sd": ("wild_result", wild_among_sites(6, 15, 0.25), wild_among_sites(6, 15, 0.42)),
    "TypingError.least_sd": ("wild_result", wild(12, sd=0.45), wild(12, sd=0.55)),
    "TypingError.least_gap": ("wild_result", after_storms(wild_beside(90)), after_storms(wild_beside(110))),
    "TypingError.slip_share": ("wild_result", after_storms(wild_beside(110, 2)), after_storms(wild_beside(110, 3))),
    "TypingError.neighbors": ("wild_result", wild_after_a_rise(2), wild_after_a_rise(3)),
    "TypingError.longest_record": ("wild_result", *(after_storms(wild_long_after_storms(days)) for days in (210, 190))),
    "TypingError.shared_move": ("wild_result", wild(10, cod=2), wild(10, cod=2.6)),
    "TypingError.shared_sd": ("wild_result", wild(10, cod=3.5, cod_sd=0.65), wild(10, cod=3.5, cod_sd=0.35)),
    "TypingError.certain_ratio": ("wild_result", wild(350, NH4), wild(250, NH4)),
    "only lab tests": ("wild_result", wild(10, "Copper (ug/L)"), wild(10, "Power used")),
}


@pytest.mark.parametrize("name", CASES)
def test_each_side_of_a_threshold(name):
    code, queried, passed = CASES[name]
    assert code in codes(queried)
    assert code not in codes(passed)


@pytest.mark.parametrize(
    ("sheet", "first_row", "factor"),
    [
        (stepped(10, start=160), 160, 10),
        (stepped(10, start=140), 0, 0.1),
        (stepped(50, start=100), 100, 50),
        (stepped(30, start=100), 0, 1 / 30),
        (stepped(0.001, start=20), 20, 0.001),
        (stepped(1 / 170), 150, 0.001),
        (stepped(1 / 130), 150, 0.01),
        (wild(1 / 170), 100, 0.001),
        (wild(1 / 130), 100, 0.01),
    ],
)
def test_which_results_are_queried_and_by_what_factor(sheet, first_row, factor):
    (query,) = queries(sheet)
    assert (query.rows[0], query.proposal.factor) == (first_row, pytest.approx(factor))
    assert query.proposal.values == pytest.approx(sheet[TSS][query.rows] / factor)


def test_a_bod_is_held_against_the_cod_where_it_scatters_too_widely_by_itself():
    cod = put(scattered(level=200, sd=0.6), 100, 200)
    bod = put(cod * scattered(level=0.4, seed=1), 100, 800)
    (query,) = queries({COD: cod, BOD: bod})
    assert (query.column, query.cells, query.proposal.values.tolist()) == (BOD, ("C102",), [80])
    assert not queries({BOD: bod})


def test_later_results_neither_raise_nor_close_a_query_on_a_typing_error():
    sheet = wild(10)
    for factor in (1 / 3, 3):
        (query,) = queries({TSS: put(sheet[TSS], slice(101, None), sheet[TSS][101:] * factor)})
        assert query.rows.tolist() == [100]


def test_a_real_event_in_another_stream_does_not_explain_a_typing_error():
    sheet = wild(10, "Influent BOD5 (mg/L)") | wild(4, "Effluent BOD5 (mg/L)")
    assert [query.column for query in queries(sheet)] == ["Influent BOD5 (mg/L)"]


@pytest.mark.parametrize("count", [8, 30, 500])
@pytest.mark.parametrize("decimals", [0, 1])
def test_sound_records_get_no_query(count, decimals):
    for seed in range(15):
        random = np.random.default_rng(seed)
        levels = {BOD: 4, TSS: 5, COD: 40, NH4: 1.5}
        sheet = {name: (level * random.lognormal(0, 0.2, count)).round(decimals) for name, level in levels.items()}
        assert not queries(sheet | {"pH": random.normal(7.3, 0.15, count).round(1)}), seed
