"""Queries on dates, sites, repeated rows and unreadable cells. None of them changes the record."""

import datetime as dt

import numpy as np
import pandas as pd
import pytest
from quality.sheets import BOD, COD, MONDAY, codes, put, queries, scattered, table
from simulated import samples_of

from wqdesk.engine.quality.review import review


def dated(slips=None, count=60, step=1, pauses=None):
    """`slips` moves rows by months. `pauses` moves a row, and all after it, by days."""
    dates = pd.Series(pd.date_range("2015-01-05", periods=count, freq=f"{step}D"))
    for row, days in (pauses or {}).items():
        dates[row:] += pd.Timedelta(days=days)
    for row, months in (slips or {}).items():
        dates[row] += pd.DateOffset(months=months)
    return table({COD: scattered(count), BOD: scattered(count, seed=1)}, dates)


def run_of(count, months, first=20):
    return dict.fromkeys(range(first, first + count), months)


def shuffled_but(sheet, count):
    order = np.arange(len(sheet))
    order[-count:] = order[-count:].reshape(-1, 2)[:, ::-1].ravel()
    return sheet.iloc[order].assign(Date=lambda own: own.Date.to_numpy())


def lone(days, count=60, years=5, step=2):
    sheet = dated(count=count, step=step)
    sheet.loc[: days - 1, "Date"] -= pd.Timedelta(days=round(365 * years) + 100)
    return sheet


def in_future(days):
    sheet = dated()
    return sheet.assign(Date=pd.date_range(end=dt.date.today() + dt.timedelta(days), periods=len(sheet)))


def at_sites(names, rows=(10,), count=60):
    return table({COD: scattered(count)}, Site=put([names[0]] * count, list(rows), names[1]))


def with_other_sites(count):
    others = table(
        {COD: scattered(2 * count)},
        [MONDAY, "2024-01-02"] * count,
        Site=np.repeat([f"Well {n}" for n in range(count)], 2),
    )
    return pd.concat([at_sites(["Final effluent", "Final efluent"]), others.astype({"Date": "M8[s]"})])


def undated(count):
    sheet = dated()
    sheet.loc[10 : 9 + count, "Date"] = pd.NaT
    return sheet


def repeated(columns):
    sheet = dated()[["Date", *columns]].assign(**{"Sample ID": [f"S{number}" for number in range(60)]})
    return pd.concat([sheet[:11], sheet[10:]])


WRONG = "wrong_date"
CASES = {
    "MistypedYear.fewest_rows": (WRONG, dated({2: 12}, 5), dated({2: 12}, 4)),
    "MistypedYear.longest_slip": (WRONG, dated(run_of(10, 12)), dated(run_of(11, 12))),
    "MistypedYear.longest_usual_step": (WRONG, *(dated(run_of(2, 12), step=step) for step in (35, 36))),
    "MistypedYear.steps_of_leeway": (
        WRONG,
        dated({59: 12}, step=7, pauses={59: 19}),
        dated({59: 12}, step=7, pauses={59: 23}),
    ),
    "MistypedYear.least_leeway": (WRONG, dated({59: 12}, pauses={59: 8}), dated({59: 12}, pauses={59: 11})),
    "MistypedYear.most_leeway": (
        WRONG,
        dated({59: 12}, step=30, pauses={59: 37}),
        dated({59: 12}, step=30, pauses={59: 43}),
    ),
    "MistypedYear.in_order_share": (
        WRONG,
        shuffled_but(dated({5: 12}, step=3), 8),
        shuffled_but(dated({5: 12}, step=3), 30),
    ),
    "MistypedMonth.fewest_rows": (WRONG, dated({7: -1}, 8), dated({6: -1}, 7)),
    "MistypedMonth.longest_usual_step": (WRONG, *(dated(run_of(2, -1), step=step) for step in (10, 11))),
    "MistypedMonth.usual_share": (
        WRONG,
        dated(run_of(2, -1, 5), pauses=dict.fromkeys(range(50, 58), 12)),
        dated(run_of(2, -1, 5), pauses=dict.fromkeys(range(45, 58), 12)),
    ),
    "MistypedMonth.longest_slip": (WRONG, dated(run_of(5, -1, 10)), dated(run_of(6, -1, 10))),
    "two rows agree on a pause": (WRONG, dated({59: 1}), dated(run_of(2, 1, 58))),
    "LoneDate.most_days": (WRONG, lone(3), lone(4)),
    "LoneDate.fewest_days": (WRONG, lone(1, 5), lone(1, 4)),
    "LoneDate.least_gap_days": (WRONG, lone(1, years=3.1), lone(1, years=2.1)),
    "LoneDate.steps_of_gap": (WRONG, lone(1, 12, step=90), lone(1, 12, step=120)),
    "most slipped days": (WRONG, *(dated(dict.fromkeys(range(5, 10 * n, 10), 12), 200) for n in (10, 11))),
    "most slipped share": (WRONG, *(dated(dict.fromkeys(range(5, 10 * n, 10), 120), 1000) for n in (19, 21))),
    "tomorrow": (WRONG, in_future(1), in_future(0)),
    "a wrong clock": (WRONG, in_future(10), in_future(11)),
    "UndatedRow.least_dated_share": ("undated", undated(29), undated(31)),
    "leading zeros": (
        "misspelled_site",
        at_sites(["Outfall 001", "Outfall 1"]),
        at_sites(["Outfall 001", "Outfall 002"]),
    ),
    "a single letter": ("misspelled_site", at_sites(["Outfall A", "Outfal A"]), at_sites(["Outfall A", "Outfall B"])),
    "MisspelledSite.least_similarity": ("misspelled_site", at_sites(["North", "Nrth"]), at_sites(["North", "Norse"])),
    "MisspelledSite.rare_share": (
        "misspelled_site",
        at_sites(["North", "Nrth"], range(12)),
        at_sites(["North", "Nrth"], range(13)),
    ),
    "MisspelledSite.most_compared": ("misspelled_site", with_other_sites(298), with_other_sites(299)),
    "RepeatedRow.fewest_results": ("repeated_row", repeated([COD, BOD]), repeated([COD])),
}


@pytest.mark.parametrize("name", CASES)
def test_each_side_of_a_threshold(name):
    code, queried, passed = CASES[name]
    assert code in codes(queried)
    assert code not in codes(passed)


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize("slips", [{20: 12 * 47}, {20: -12}, {20: -1}, {59: 1}, {59: 12 * 47}])
def test_a_wrong_date_stays_as_typed_and_the_right_one_is_proposed(slips, newest_first):
    order = slice(None, None, -1 if newest_first else 1)
    found = review(samples_of(dated(slips)[order]))
    assert (found.typed.dates == dated(slips).Date[order].to_numpy()).all()
    assert (found.proposed.dates == dated().Date[order].to_numpy()).all()


def test_an_earlier_day_keeps_a_misdated_sample_and_drops_the_later_ones():
    samples = samples_of(dated({20: 12})).as_of(dt.date(2015, 1, 31))
    (query,) = review(samples).queries
    assert len(samples) == 27 and query.cells == ("A22",) and "future" in query.text
    assert not queries(dated({20: 12}), "2015-01-24")


@pytest.mark.parametrize(("day", "is_queried"), [("2015-04-11", False), ("2015-04-12", True)])
def test_the_calendar_bears_out_the_first_day_after_a_pause_for_a_week(day, is_queried):
    assert bool(queries(dated({59: 1}), day)) == is_queried


def retyped(row, day):
    sheet = dated()
    sheet.loc[row, "Date"] = pd.Timestamp(day)
    return sheet


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
@pytest.mark.parametrize(
    ("row", "typed", "meant"),
    [
        (34, "2015-08-02", "2015-02-08"),
        (55, "2015-01-03", "2015-03-01"),
        (59, "2014-12-04", "2015-03-04"),
        (40, "2014-12-13", "2015-02-13"),
        (40, "2014-12-15", "2015-02-15"),
    ],
)
def test_a_stray_row_is_proposed_the_date_that_fits_between_its_neighbors(row, typed, meant, order):
    (query,) = queries(retyped(row, typed)[order])
    assert query.code == WRONG and query.proposal.values[0] == np.datetime64(meant)


def test_late_entries_and_unsorted_rows_are_no_strays():
    late = dated().iloc[[*range(5), *range(8, 60), 6, 5, 7]]
    changed_places = dated(step=30).iloc[[*range(20), 21, 20, *range(22, 60)]]
    for sheet in (retyped(40, "2014-12-25"), late, changed_places, dated(step=7).sample(frac=1, random_state=0)):
        assert WRONG not in codes(sheet)


def test_an_undated_row_is_proposed_its_place_among_the_others():
    assert (review(samples_of(undated(1))).proposed.dates == dated().Date.to_numpy()).all()


def test_two_sites_that_were_sampled_on_the_same_day_are_two_sites():
    sheet = at_sites(["Outfall 001", "Outfall 1"])
    sheet.loc[10, "Date"] = sheet.Date[9]
    assert not queries(sheet)


def test_a_long_remark_is_cut_short():
    (query,) = queries({BOD: put(scattered(), 30, "x" * 60)})
    assert f"“{'x' * 40}”" in query.text


@pytest.mark.parametrize(("typed", "proposed"), [("6O", 60), ("l2.5", 12.5), ("all bottles depleted", np.nan)])
def test_an_unreadable_cell_is_quoted(typed, proposed):
    found = review(samples_of(table({BOD: put(scattered(), 30, typed)})))
    (query,) = found.queries
    assert (
        typed in query.text and found.typed.results[0].is_unread[30] and not found.proposed.results[0].is_unread.any()
    )
    assert found.proposed.results[0].values[30] == pytest.approx(proposed, nan_ok=True)
