"""The data behind each choice of the training wizard, as charts."""

import numpy as np

from wqdesk.engine.core.arrays import Ints, median
from wqdesk.engine.core.text import format_amount, format_day, format_share, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.models.skill import rank_correlation
from wqdesk.engine.report.charts import Chart, Series, SeriesKind, wants_log_axis
from wqdesk.engine.report.views.samples import axis_title
from wqdesk.engine.samples.columns import BELOW, Column, Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.holdout import SplitPlan
from wqdesk.engine.training.input_screening import InputAdvice

FEWEST_PAIRS = 5
INPUT_STATUSES = {
    "": tr("Suggested"),
    "spare": tr("Not needed"),
    "unfit": tr("Not suitable"),
    "sparse": tr("Too many gaps"),
    "flat": tr("Hardly varies"),
    "slow": tr("Not same-day"),
    "not_ready": tr("Not same-day"),
    "leak": tr("Gives it away"),
    "derived": tr("Calculated"),
    "unsettled": tr("Open question"),
}
"""Under each code of InputAdvice."""


def column_title(heading: Heading) -> str:
    """Returns a column's header and unit, followed by its usual name where the header does not already say that."""
    if set(heading.short_name.casefold().split()) <= set(heading.label.casefold().split()):
        return heading.title
    return tr("{header} – {name}", header=heading.title, name=heading.short_name)


def wait_text(heading: Heading) -> str:
    """Returns a test's time to a result, in words."""
    days = heading.ready_days
    if not days:
        return tr("usually later") if heading.is_slow else tr("same day")
    return trn("in {days} day", "in {days} days", 1 if days == 1 else 2, days=f"{days:g}")


def target_figures(samples: Samples, target: Column) -> tuple[tuple[str, str], ...]:
    """Returns the count, median and latest date of a column's results, each with its caption."""
    numbers = target.values[np.isfinite(target.values)]
    figures: list[tuple[str, str]] = [(tr("Results"), f"{int(target.has_value.sum()):,}")]
    if len(numbers):
        figures.append((tr("Median"), format_amount(median(numbers), target.heading.unit)))
    dates = samples.dates[target.has_value & ~np.isnat(samples.dates)]
    if len(dates):
        figures.append((tr("Latest"), format_day(dates.max())))
    if (below := target.qualifiers == BELOW).any():
        figures.append((tr("Non-detects"), format_share(below.sum() / target.has_value.sum())))
    return tuple(figures)


def target_chart(samples: Samples, target: Column) -> Chart:
    """Returns a column's results over time, with non-detects at their detection limit."""
    below = target.qualifiers == BELOW
    groups: dict[str, tuple[Ints, Tone]] = {
        tr("Measured") if below.any() else "": (np.flatnonzero(np.isfinite(target.values) & ~below), Tone.GOOD),
        tr("Non-detect, at its limit"): (np.flatnonzero(below), Tone.MUTED),
    }
    return _over_time(target.heading.short_name, samples, target, groups)


def input_text(advice: InputAdvice) -> str:
    """Returns the reason for the advice on a column."""
    return advice.reason or tr("The more closely the points follow a line, the more useful the input.")


def input_correlation(target: Column, column: Column) -> float:
    """Returns the rank correlation of two columns, or NaN if too few samples have both."""
    both = np.isfinite(target.values + column.values)
    return rank_correlation(target.values[both], column.values[both]) if both.sum() >= FEWEST_PAIRS else np.nan


def input_chart(samples: Samples, target: Column, column: Column) -> Chart:
    """Returns the target against one input, for the samples that have both."""
    rows = np.flatnonzero(np.isfinite(target.values + column.values))
    x, y = column.values[rows], target.values[rows]
    points = Series("", SeriesKind.POINTS, x, y, Tone.GOOD, describe=lambda point: samples.describe(rows[point]))
    title = tr("{target} vs. {input}", target=target.heading.short_name, input=column.heading.short_name)
    return Chart(
        title,
        axis_title(column.heading),
        axis_title(target.heading),
        (points,),
        log_x=wants_log_axis(x),
        log_y=wants_log_axis(y),
    )


def split_text(plan: SplitPlan) -> str:
    """Says which samples the model will learn from, and which it will be tested on."""
    training, tested = int(plan.training.sum()), int(plan.scored.sum())
    if (plan.scored & plan.training).any():
        test = trn(
            "The model will be tested on {count} result, using only the results that came before it.",
            "The model will be tested on {count} results, each estimated from the results that came before it.",
            tested,
        )
    elif plan.by_date:
        test = tr(
            "The model will be trained on {training_count} results, and tested on the latest {count}.",
            training_count=training,
            count=tested,
        )
    else:
        test = tr(
            "The model will be trained on {training_count} results, and tested on {count} others picked at random.",
            training_count=training,
            count=tested,
        )
    return sentences(test, tr("Then it is trained again on all of them."))


def split_chart(samples: Samples, target: Column, plan: SplitPlan) -> Chart:
    """Returns the target's results over time, with those that will test the model marked."""
    groups: dict[str, tuple[Ints, Tone]] = {
        tr("For training"): (plan.dataset.rows[plan.training & ~plan.scored], Tone.MUTED),
        tr("For testing"): (plan.dataset.rows[plan.scored], Tone.GOOD),
    }
    return _over_time(tr("How the results will be used"), samples, target, groups)


def _over_time(title: str, samples: Samples, target: Column, groups: dict[str, tuple[Ints, Tone]]) -> Chart:
    is_dated = bool((~np.isnat(samples.dates[target.has_value])).any())
    x = samples.dates if is_dated else np.arange(1.0, len(samples) + 1)
    points = Series("", SeriesKind.POINTS, x, target.values, describe=samples.describe)
    series = tuple(points.take(rows, name, tone) for name, (rows, tone) in groups.items())
    return Chart(
        title,
        tr("Date") if is_dated else tr("Sample"),
        axis_title(target.heading),
        series,
        log_y=wants_log_axis(points.y),
    )
