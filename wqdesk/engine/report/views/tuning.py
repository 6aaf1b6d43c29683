"""A tuning in words, tables and charts."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.text import format_amount, format_share, listed, sentences, tr, trn, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.learners.settings import Setting, Value
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind, bar_chart
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.scores import numbers_of
from wqdesk.engine.report.views.study import (
    CLOSE_SCORE_DIGITS,
    StudySection,
    cross_validated_fields,
    good_where,
    held_out_fields,
    rmse_chart,
    study_section,
)
from wqdesk.engine.studies.search_folds import FAILED, FOLDS
from wqdesk.engine.studies.tuning.tuning import Tuning, TuningTest
from wqdesk.engine.training.methods import METHODS

TITLE = tr("Tune")
PAPER_PLAN_TITLES = {
    "sewer": tr("Sewer paper: BP network, L-BFGS"),
    "sewer-adam": tr("Sewer paper: BP network, Adam"),
    "river-bp": tr("River paper: BP network"),
    "river-rf": tr("River paper: random forest"),
    "effluent": tr("Effluent paper: BoostForest"),
}


def plan_title(key: str) -> str:
    """Returns the name of one of `plans()`."""
    return PAPER_PLAN_TITLES.get(key) or tr("{model}: usual values", model=METHODS[key].title)


def tuning_section(tuning: Tuning) -> StudySection[Tuning]:
    """Returns the default against the tuned settings, once they are tested, and everything that was tried."""
    parts = []
    if tuning.test:
        parts.append(_default_against_tuned(tuning, tuning.test))
    parts.append(Section(tr("Everything tried"), "", (_all_tried(tuning),)))
    parts.append(Section(tr("What matters"), "", charts=(_progress_chart(tuning), _effects_chart(tuning))))
    figures = _test_errors(tuning, tuning.test) if tuning.test else ()
    return study_section(tuning, TITLE, _summary(tuning), parts, tuning.notices, figures=figures)


def _summary(tuning: Tuning) -> str:
    plan = tuning.plan
    test = tuning.test
    if test is None:
        return trn(
            "Searching. {tried_count} of {count} combination tried so far.",
            "Searching. {tried_count} of {count} combinations tried so far.",
            plan.count,
            tried_count=len(tuning.tried),
        )
    tried = trn(
        "{model}: {count} combination was tried.",
        "{model}: {count} combinations were tried.",
        plan.count,
        model=tuning.recipe.method.title,
    )
    return sentences(_finding(tuning, test), _on_test(tuning, test), tried, _best_settings(tuning))


def _best_settings(tuning: Tuning) -> str:
    best = tuning.best.settings
    changed = [name for name in tuning.plan.grid if best[name] != tuning.default.settings[name]]
    if not changed:
        return tr("None did better than the default settings in cross-validation.")
    shown = [_setting_text(tuning.plan.settings[name], best[name]) for name in changed]
    return tr("Best in cross-validation: {settings}.", settings=listed(shown))


def _finding(tuning: Tuning, test: TuningTest) -> str:
    """Names whichever of the tuned settings, the defaults and the model in use did best on the test samples."""
    if test.in_use and test.in_use.rmse <= min(test.tuned.rmse, test.default.rmse):
        return tr("Keep the model in use: neither the tuned nor the default settings beat it.")
    if test.lacks_skill:
        return tr("Tuning did not help: this method is not clearly better than a constant guess.")
    if tuning.best is tuning.default:
        return tr("Tuning found nothing better than the default settings.")
    if test.default.rmse <= test.tuned.rmse:
        return tr("Tuning did not help: the default settings did at least as well on the test samples.")
    if not test.beats_default:
        return tr("The tuned settings did better than the defaults, but the difference could be chance.")
    if test.in_use and not test.beats_in_use:
        return tr("The tuned settings beat the defaults, but their gain over the model in use could be chance.")
    rival = min(test.default.rmse, test.in_use.rmse if test.in_use else np.inf)
    if np.isinf(rival):
        return tr("The model learned with the tuned settings, and failed to with the defaults.")
    share = format_share(1 - test.tuned.rmse / rival)
    return tr("Use the tuned settings: their error is {share} lower than the next best.", share=share)


def _on_test(tuning: Tuning, test: TuningTest) -> str:
    """Says how many samples the test had, and whether untuned settings would already be a gain."""
    count = max(test.tuned.count, test.default.count)
    tested = trn("All were tested on the same {count} sample.", "All were tested on the same {count} samples.", count)
    if test.in_use and test.default.rmse < test.in_use.rmse and test.default.rmse <= test.tuned.rmse:
        method = tuning.recipe.method.title
        return sentences(
            tr("With default settings, {method} had a lower RMSE than the model in use.", method=method), tested
        )
    return tested


def _test_errors(tuning: Tuning, test: TuningTest) -> list[tuple[str, str]]:
    named = {
        tr("Test RMSE, default"): test.default,
        tr("Test RMSE, tuned"): test.tuned,
        tr("Test RMSE, model in use"): test.in_use,
    }
    return [
        (name, format_amount(scores.rmse, tuning.target.unit, CLOSE_SCORE_DIGITS))
        for name, scores in named.items()
        if scores and np.isfinite(scores.rmse)
    ]


def _setting_text(setting: Setting, value: Value) -> str:
    return tr("{setting} = {value}", setting=setting.label, value=setting.show(value))


def _setting_field(setting: Setting, values: Sequence[Value | None]) -> Field:
    """Returns a setting's column: numbers, so that they sort, unless one of them stands for a word. None is blank."""
    shown = ["" if value is None else setting.show(value) for value in values]
    try:
        column = texts(shown) if setting.pattern else np.array([float(text or "nan") for text in shown])
    except ValueError:
        column = texts(shown)
    return Field(setting.label, column, digits=6, help=setting.help)


def _default_against_tuned(tuning: Tuning, test: TuningTest) -> Section:
    unit = tuning.target.unit
    names: list[str] = [tr("Default"), tr("Tuned")]
    settings = [tuning.default.settings, tuning.best.settings]
    cross_validated = [tuning.default.scores, tuning.best.scores]
    tested = [test.default, test.tuned]
    if test.in_use:
        names.append(tr("Model in use"))
        settings.append({})
        cross_validated.append(FAILED)
        tested.append(test.in_use)
    fields = (
        Field(tr("Settings"), texts(names)),
        *(
            _setting_field(tuning.plan.settings[name], [each.get(name) for each in settings])
            for name in tuning.plan.grid
        ),
        cross_validated_fields(cross_validated, unit)[0],
        *held_out_fields(tested, unit),
    )
    note = tr(
        "The tuned settings were chosen by {folds}-fold cross-validation. The test samples played no part in that.",
        folds=FOLDS,
    )
    title = tr("Default vs. tuned settings")
    return Section(
        tr("Finding"), "", (Table(title, fields, note),), (rmse_chart(title, names, cross_validated, tested, unit),)
    )


def _all_tried(tuning: Tuning) -> Table:
    plan = tuning.plan
    tried = tuning.tried if plan.greedy else sorted(tuning.tried, key=lambda each: each.scores.rmse)
    best = tuning.best
    tones = good_where([each.settings == best.settings for each in tried])
    if plan.greedy:
        first = Field(tr("Varied"), texts([plan.settings[each.varied].label for each in tried]), tones=tones)
        order = tr("Each setting in turn, with the earlier ones at their best.")
    else:
        first = Field(tr("Rank"), np.arange(1, len(tried) + 1), tones=tones)
        order = tr("The best comes first.")
    scores = [each.scores for each in tried]
    blanks = ""
    if np.isnan(numbers_of(scores, "rmse")).any():
        blanks = tr("A blank score means that the model failed to learn.")
    fields = (
        first,
        *(_setting_field(plan.settings[name], [each.settings[name] for each in tried]) for name in plan.grid),
        *cross_validated_fields(scores, tuning.target.unit),
    )
    return Table(tr("Everything tried"), fields, sentences(order, blanks))


def _progress_chart(tuning: Tuning) -> Chart:
    plan = tuning.plan

    def describe(place: int) -> str:
        return "\n".join(_setting_text(plan.settings[name], tuning.tried[place].settings[name]) for name in plan.grid)

    order = np.arange(1.0, len(tuning.tried) + 1)
    errors = numbers_of([each.scores for each in tuning.tried], "rmse")
    default = np.repeat(numbers_of([tuning.default.scores], "rmse"), 2)
    series = (
        Series(tr("Tried"), SeriesKind.POINTS, order, errors, describe=describe),
        Series(tr("Default"), SeriesKind.GUIDE, np.array([1.0, plan.count]), default, Tone.MUTED),
    )
    label = with_unit(tr("Cross-validated RMSE"), tuning.target.unit)
    return Chart(tr("Every combination"), tr("Order tried"), label, series)


def _effects_chart(tuning: Tuning) -> Chart:
    """For each setting, how far apart the best results of its values lie."""
    import pandas as pd

    plan = tuning.plan
    settings = pd.DataFrame([each.settings for each in tuning.tried])
    errors = pd.Series(numbers_of([each.scores for each in tuning.tried], "rmse"))
    spans = []
    for name in plan.grid:
        own_turn = [each.varied in ("", name) for each in tuning.tried]
        lowest = errors[own_turn].groupby(settings[name]).min()
        spans.append(lowest.max() - lowest.min())
    names = [plan.settings[name].label for name in plan.grid]
    label = with_unit(tr("Worst RMSE − best RMSE"), tuning.target.unit)
    return bar_chart(tr("How much each setting matters"), label, names, {"": np.nan_to_num(spans)})
