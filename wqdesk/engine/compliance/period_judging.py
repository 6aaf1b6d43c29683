"""Turning each period's figures into a status. Nothing is called met, or likely met, while it is in doubt."""

import numpy as np

from wqdesk.engine.compliance.frames import Frame, Groups
from wqdesk.engine.compliance.limits import Limit, Quantity
from wqdesk.engine.compliance.period_means import PeriodFigures
from wqdesk.engine.compliance.period_status import Reason, Status
from wqdesk.engine.core.arrays import Bools, Floats32, Ints

# Directive 91/271/EEC, annex I, table 3: the fewest samples in a year that allow one failure, two, and so on.
SAMPLES_FOR_FAILURES = (
    4, 8, 17, 29, 41, 54, 68, 82, 96, 111, 126, 141, 156, 172, 188, 204, 220, 236, 252, 269, 285, 301, 318, 335, 351,
)  # fmt: skip
# A mean that is exactly the limit must not pass it by an error of floating point.
DECIMALS = 9
OUTLOOK = ["estimate", "lower", "upper"]
_SUMMED_OVER_DAYS = ("nondetects", "above_range", "unread", "overdue", "estimated", "unreliable")


def failures_allowed(samples: Ints) -> Ints:
    """Returns how many of a year's samples may fail."""
    return np.searchsorted(SAMPLES_FOR_FAILURES, samples, "right")


def judge_means(figures: PeriodFigures, limit: Limit, today: float, confidence: float) -> Frame:
    """Returns the figures' table with each period's `status`, `doubt`, `chance` and OUTLOOK."""
    table = _with_outlook(figures.table, figures.draws, confidence)
    beyond, within = sides(table, limit)
    is_open = table["is_open"]
    best, worst = (
        (figures.low_draws, figures.high_draws) if limit.is_maximum else (figures.high_draws, figures.low_draws)
    )
    table["chance"][is_open] = limit.is_passed_by(figures.draws).mean(axis=1)
    likely_beyond = beyond.copy()
    likely_within = within.copy()
    likely_beyond[is_open] = limit.is_passed_by(best).mean(axis=1) > 0.5
    likely_within[is_open] = limit.is_passed_by(worst).mean(axis=1) < (1 - confidence) / 2

    finished = ~is_open & (table["last"] <= today)
    out_of_reach = limit.is_maximum & (table["least_possible"].round(DECIMALS) > limit.value)
    no_outlook = is_open & np.isnan(table["estimate"])
    unclear = ~is_open & ~beyond & ~within
    coarse = (table["too_coarse"] > 0) & ~beyond & ~likely_within
    estimated_beyond = likely_beyond & (table["estimated"] > 0)
    rules = [
        ((finished & beyond) | out_of_reach, Status.EXCEEDED, Reason.NONE),
        ((table["unread"] > 0) & ~beyond & ~estimated_beyond, Status.CANNOT_ASSESS, Reason.UNREAD),
        (~is_open & (table["results"] == 0), Status.CANNOT_ASSESS, Reason.NO_RESULTS),
        (coarse, Status.CANNOT_ASSESS, Reason.DETECTION_LIMIT),
        (unclear & (table["without_flow"] > 0), Status.CANNOT_ASSESS, Reason.NO_FLOW),
        (
            unclear & np.isnan(table["measured"]) & (limit.quantity is Quantity.REMOVAL),
            Status.CANNOT_ASSESS,
            Reason.NO_INFLUENT,
        ),
        (unclear & (table["above_range"] > 0), Status.CANNOT_ASSESS, Reason.ABOVE_RANGE),
        (unclear, Status.CANNOT_ASSESS, Reason.NONDETECT_RULE),
        (no_outlook & beyond, Status.AT_RISK, Reason.NONE),
        (no_outlook, Status.CANNOT_ASSESS, Reason.NO_OUTLOOK),
        (likely_beyond, Status.LIKELY_EXCEEDED, Reason.NONE),
        (~likely_within, Status.AT_RISK, Reason.NONE),
        # No estimate can clear a figure that is measured beyond the limit so far.
        (beyond, Status.AT_RISK, Reason.NONE),
        # The site's extreme flows may stand in for a few missing ones, but not for most.
        (2 * table["without_flow"] > table["results"], Status.CANNOT_ASSESS, Reason.NO_FLOW),
    ]
    return _decided(table, rules, finished)


def judge_failures(days: PeriodFigures, years: Frame, limit: Limit, today: float, confidence: float) -> Frame:
    """Returns `years` judged by their failing days.

    The table of `days` has each one's `year` and `likelihood`, and whether it is `excused` by its removal.
    """
    daily = days.table
    excused = daily["excused"]
    beyond, within = sides(daily, limit)
    beyond &= ~excused
    within |= excused
    is_open = daily["is_open"]
    has_figure = ~np.isnan(daily["measured"]) & ~is_open
    cap = Limit(np.nan if limit.cap is None else limit.cap, is_maximum=limit.is_maximum)
    over_cap, within_cap = sides(daily, cap)
    over_cap &= ~excused
    within_cap |= excused
    by_year = Groups(daily["year"], years.size)
    counts = Frame(
        {
            "measured": beyond & has_figure,
            "results": has_figure,
            "over_cap": over_cap & has_figure,
            "unclear": has_figure & ~beyond & ~within,
            "cap_unclear": has_figure & ~over_cap & ~within_cap & (limit.cap is not None),
            "incubating": daily["likelihood"] * (is_open & (daily["last"] <= today)),
            "planned": daily["likelihood"] * (is_open & (daily["last"] > today)),
            "open_days": is_open & (daily["last"] <= today),
            "is_open": is_open,
            **{name: daily[name] for name in _SUMMED_OVER_DAYS},
        }
    )
    table = years.assign(
        qualifier=0, rest_may_average=np.nan, **{name: by_year.sum(each) for name, each in counts.items()}
    )
    table["is_open"] = table["is_open"] > 0
    table["incubating"] = np.maximum(np.rint(table["incubating"]), table["open_days"] > 0)
    table["planned"] = np.rint(table["planned"])
    allowed = failures_allowed(table["results"] + table["incubating"] + table["planned"])
    most_allowed = failures_allowed(table["results"] + table["open_days"] + (table["last"] - today).clip(0))
    table["failures_allowed"] = allowed

    happens = np.random.default_rng(0).random(days.draws.shape, np.float32) < daily["likelihood"][is_open, None]
    year_of = daily["year"][is_open]

    def yearly(events: Bools) -> Floats32:
        sums = np.zeros((years.size, events.shape[1]), np.float32)
        np.add.at(sums, year_of, events)
        return sums[table["is_open"]]

    open_years = table["is_open"]
    failures = table["measured"].astype(np.float32)[open_years, None] + yearly(limit.is_passed_by(days.draws) & happens)
    # A far day's chance of passing the cap is only a guess at a tail, so it counts for samples already taken alone.
    taken = (daily["last"] <= today)[is_open, None]
    breaks = (failures > allowed[open_years, None]) | (yearly(cap.is_passed_by(days.draws) & happens & taken) > 0)
    failures[yearly(np.isnan(days.draws)) > 0] = np.nan
    table = _with_outlook(table, failures, confidence)
    table["chance"][open_years] = breaks.mean(axis=1)

    finished = ~open_years & (table["last"] <= today)
    unclear = (table["measured"] + table["unclear"] > allowed) | (table["cap_unclear"] > 0)
    rules = [
        ((table["over_cap"] > 0) | (table["measured"] > most_allowed), Status.EXCEEDED, Reason.NONE),
        ((table["measured"] > allowed) | (table["chance"] > 0.5), Status.LIKELY_EXCEEDED, Reason.NONE),
        (table["chance"] >= (1 - confidence) / 2, Status.AT_RISK, Reason.NONE),
        (table["unread"] > 0, Status.CANNOT_ASSESS, Reason.UNREAD),
        (~open_years & (table["results"] == 0), Status.CANNOT_ASSESS, Reason.NO_RESULTS),
        (unclear & (table["above_range"] > 0), Status.CANNOT_ASSESS, Reason.ABOVE_RANGE),
        (unclear, Status.CANNOT_ASSESS, Reason.DETECTION_LIMIT),
        (open_years & np.isnan(table["estimate"]), Status.CANNOT_ASSESS, Reason.NO_OUTLOOK),
    ]
    return _decided(table, rules, finished)


def _decided(table: Frame, rules: list[tuple[Bools, Status, Reason]], finished: Bools) -> Frame:
    """Returns the table with the status and reason of the first rule that holds, or else met if no doubt is left."""
    rules = [
        *rules,
        ((table["overdue"] > 0) | (table["has_stopped"] & ~finished), Status.CANNOT_ASSESS, Reason.OVERDUE),
        (table["unreliable"] > 0, Status.CANNOT_ASSESS, Reason.UNUSUAL_SAMPLE),
        (table["before_the_sheet"], Status.CANNOT_ASSESS, Reason.BEFORE_THE_SHEET),
        (finished, Status.MET, Reason.NONE),
        (np.ones(table.size, bool), Status.LIKELY_MET, Reason.NONE),
    ]
    deciding = np.argmax([np.asarray(holds, bool) for holds, _, _ in rules], axis=0)
    table["status"] = np.array([status for _, status, _ in rules], object)[deciding]
    table["reason"] = np.array([reason for _, _, reason in rules], object)[deciding]
    table["chance"] = np.where(np.isnan(table["estimate"]), np.nan, table["chance"])
    return table


def sides(table: Frame, limit: Limit) -> tuple[Bools, Bools]:
    """Returns which measured figures are surely beyond the limit, and which surely within it."""
    low = table["low"].round(DECIMALS)
    high = table["high"].round(DECIMALS)
    best, worst = (low, high) if limit.is_maximum else (high, low)
    # ">30" is beyond a limit of 30.
    beyond = (limit.sign * (best - limit.value) > 0) | ((best == limit.value) & (table["qualifier"] == limit.sign))
    return beyond, (limit.sign * (worst - limit.value) <= 0) & ~beyond


def _with_outlook(table: Frame, draws: Floats32, confidence: float) -> Frame:
    table = table.assign(estimate=np.nan, lower=np.nan, upper=np.nan, chance=np.nan)
    shares = np.array([0.5, (1 - confidence) / 2, (1 + confidence) / 2])
    outlooks = np.sort(draws, axis=1)[:, np.rint(shares * (draws.shape[1] - 1)).astype(int)].astype(float)
    outlooks[np.isnan(draws).any(axis=1)] = np.nan
    for name, values in zip(OUTLOOK, outlooks.T, strict=True):
        table[name][table["is_open"]] = values
    return table
