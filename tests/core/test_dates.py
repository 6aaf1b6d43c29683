"""Dates in messages."""

import datetime as dt
import json

import numpy as np
import pytest

from wqdesk.engine.core.text import NEAR_DAYS, format_day, format_days, from_stored, in_english, to_stored, tr

JAN_11 = dt.date(2019, 1, 11)


@pytest.mark.parametrize(("days_ago", "has_year"), [(NEAR_DAYS, False), (NEAR_DAYS + 1, True), (-NEAR_DAYS - 1, True)])
def test_only_a_day_far_from_today_has_its_year(days_ago, has_year):
    day = dt.date.today() - dt.timedelta(days_ago)
    assert (str(day.year) in tr("On {day}", day=day)) == has_year


def test_a_day_is_stored_as_iso_and_worded_when_it_is_shown():
    stored = json.dumps(to_stored(tr("On {day}", day=JAN_11)))
    assert "2019-01-11" in stored and "Jan" not in stored
    assert from_stored(json.loads(stored)) == in_english(from_stored(json.loads(stored))) == "On Jan 11, 2019"


def test_numpy_days_and_spans():
    assert format_day(np.datetime64("2019-01-11T08:30")) == "Jan 11, 2019"
    assert format_day(np.datetime64("NaT", "s")) == ""
    assert format_days(JAN_11, dt.date(2019, 2, 2)) == "Jan 11 to Feb 2, 2019"
    assert format_days(dt.date(2018, 12, 30), JAN_11) == "Dec 30, 2018 to Jan 11, 2019"
