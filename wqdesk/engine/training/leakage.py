"""Target leakage: columns that were computed from the target, and results that were computed from a column.

Measurements never agree to within their rounding, or a percent or so, and a relation that does is a formula.
The leakage_*.py files search for such relations. This one decides which column of each is the computed one.
"""

import re
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import format_number, listed, tr
from wqdesk.engine.samples.columns import Column, Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import label, plain
from wqdesk.engine.training.leakage_evidence import FEWEST_ROWS, Relation, Results, rounding_of
from wqdesk.engine.training.leakage_multiples import find_multiple
from wqdesk.engine.training.leakage_order import find_orderings
from wqdesk.engine.training.leakage_products import find_products
from wqdesk.engine.training.leakage_sums import find_sums

RUNS = 20
RUN_LENGTH = 10
"""A long record is searched in runs of neighbouring samples, spread evenly over it."""
LEAST_FILLED = 0.2
MULTIPLE_ROWS = 1000
OWN_ROUNDING = (0.4, 1.25)
"""What a formula leaves over lies in this range, as a multiple of the computed column's own rounding."""
NO_TRACE = 0.05

_QUALITY_INDEX = re.compile(
    r"(?<![a-z])([a-z]{0,4}wqi|wpi|rpi|iqa|ica|iqbp|index|indice|grade|class|classe|clase|klasse|guteklasse|category"
    r"|categoria|score|rating|rank)(?![a-z])|(gute|qualitats)index|指[数數]|等[级級]|[类類][别別型]|级别|[评評得]分|등급|지수|점수"
)
_MEASURED_INDEX = re.compile(r"sludge|volum|boue|lodo|fango|schlamm|(?<![a-z])(svi|uv|heat)|ph[eé]nol|污泥|슬러지")
_ORGANIC_LOADING = re.compile(
    r"organic load|sludge load|(?<![a-z])(olr|f ?[/:] ?m|b ?/ ?c)(?![a-z])|food.to.m|biodegradab|population equiv"
    r"|carga (organica|masica)|charge (organique|massique)|schlammbelastung|raumbelastung"
    r"|有[机機]物?[负負]荷|污泥[负負]荷|容[积積][负負]荷|食微比|可生化性|유기물 ?부하"
)
_RATIO_NAME = re.compile(r"\w\s*[/:÷]\s*\w")


@frozen
class Leak:
    column: Column
    code: str
    """ "leak" if its numbers give the target away, "derived" if only its name suggests that they may."""
    reason: str
    """A whole sentence that names the column."""


@frozen
class Leakage:
    leaks: tuple[Leak, ...]
    """Columns that should start unticked."""
    notices: tuple[Notice, ...]
    """For the model's card, whichever inputs it takes."""


# Two of the wizard's pages, training and each study all ask.
_searched: WeakKeyDictionary[Samples, dict[Column, Leakage]] = WeakKeyDictionary()


def find_leakage(samples: Samples, target: Column, progress: Progress = SILENT) -> Leakage:
    """Returns the columns that give `target` away, and a notice if many of its results were not measured."""
    known = _searched.setdefault(samples, {})
    if target not in known:
        known[target] = _search(samples, target, progress)
    return known[target]


def _search(samples: Samples, target: Column, progress: Progress) -> Leakage:
    measured = np.flatnonzero(~np.isnan(target.exact_values))
    measured = measured[
        np.lexsort((samples.dates[measured], np.unique(samples.sites[measured], return_inverse=True)[1]))
    ]
    rows = _in_runs(measured)
    others = [column for column in samples.results if column is not target]
    columns = [target, *(column for column in others if _is_worth_searching(column.exact_values[rows]))]
    leaks: dict[Column, Leak] = {}
    notices = []
    if len(rows) >= FEWEST_ROWS and len(columns) > 1:
        with np.errstate(all="ignore"):
            results = Results(np.array([column.exact_values[rows] for column in columns]))
            leaks = {leak.column: leak for leak in _computed_columns(columns, results, progress)}
            notices = _filled_in_results(target, [column for column in columns[1:] if column not in leaks], measured)
    for column in others:
        if column not in leaks and (reason := _suspect_by_name(column.heading, target.heading)):
            leaks[column] = Leak(column, "derived", reason)
    return Leakage(tuple(leaks.values()), tuple(notices))


def _in_runs(rows: Ints) -> Ints:
    if len(rows) <= RUNS * RUN_LENGTH:
        return rows
    starts = np.linspace(0, len(rows) - RUN_LENGTH, RUNS).astype(int)
    return rows[(starts[:, None] + np.arange(RUN_LENGTH)).ravel()]


def _is_worth_searching(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return len(known) >= max(FEWEST_ROWS, LEAST_FILLED * len(values)) and bool(np.ptp(known))


def _computed_columns(columns: Sequence[Column], results: Results, progress: Progress) -> list[Leak]:
    relations: list[Relation] = []
    for search in (find_products, find_sums, find_orderings):
        for relation in search(results, progress):
            if not any(set(known.columns) <= set(relation.columns) for known in relations):
                relations.append(relation)
    blamed = {relation: column for relation in relations if (column := _computed_column(relation, columns, results))}
    # Ammonia loading and organic loading give COD back between them, but leaving out the second is enough.
    computed = set(blamed.values())
    for column in sorted(computed, key=lambda column: sum(column in relation.columns for relation in blamed)):
        if all((computed - {column}).intersection(relation.columns) for relation in blamed):
            computed.remove(column)
    leaks = []
    for column in sorted(computed):
        relation = min(
            (relation for relation in blamed if column in relation.columns),
            key=lambda relation: (blamed[relation] != column, len(relation.columns)),
        )
        sources = listed([columns[each].heading.label for each in sorted(relation.columns) if each != column])
        reason = tr("{column} is computed from {sources}.", column=columns[column].name, sources=sources)
        leaks.append(Leak(columns[column], "leak", reason))
    return leaks


def _computed_column(relation: Relation, columns: Sequence[Column], results: Results) -> int:
    """Which column of a relation was computed from the rest. 0 if it is the target, or if all may be real."""
    if relation.computed is not None:
        return relation.computed
    target = columns[0]
    others = relation.columns[1:]
    all_known_tests = all(_looks_measured(columns[each].heading) for each in others)
    if all_known_tests and relation.total is not None and relation.exact:
        return relation.total
    # Quick tests can truly follow one another this closely, or add up. An incubation never repeats to 1%.
    may_be_real = len(others) == 1 or relation.total is not None
    if may_be_real and not relation.exact and not target.heading.ready_days:
        others = tuple(each for each in others if _is_named_as_computed(columns[each].heading))
    used = dict(zip(relation.columns, relation.rounding_used, strict=False)) if relation.exact else {}
    fits_own_rounding = {index for index in used if OWN_ROUNDING[0] <= used[index] <= OWN_ROUNDING[1]}
    # A formula takes its sources as they are written, so their rounding leaves no trace.
    sources = {index for index in used if fits_own_rounding and used[index] < NO_TRACE}
    unmeasured = ~target.has_value

    def signs_of_a_formula(index: int) -> tuple[bool | float, ...]:
        """The strongest sign first."""
        heading = columns[index].heading
        is_input = index != 0
        blank_with_target = unmeasured.sum() >= 3 and not np.nan_to_num(columns[index].values[unmeasured]).any()
        return (
            _is_named_as_computed(heading),
            index not in sources,
            not (is_input and heading.facts.never_computed),
            is_input and bool(blank_with_target),
            is_input and not _looks_measured(heading),
            index in fits_own_rounding,
            is_input,
            -float(np.nanmedian(results.rounding[index])),
            index,
        )

    return max((0, *others), key=signs_of_a_formula)


def _looks_measured(heading: Heading) -> bool:
    return heading.analyte is not None and not _is_named_as_computed(heading)


def _is_named_as_computed(heading: Heading) -> bool:
    name = plain(heading.label).casefold()
    words = label(heading.label)
    is_ratio = bool(_RATIO_NAME.search(name)) and len(name.split()) <= 3
    return is_ratio or (words.has("derived") and not heading.analyte) or bool(_ORGANIC_LOADING.search(name))


def _suspect_by_name(heading: Heading, target: Heading) -> str:
    """Why a column's name alone speaks against it, if it does. Its formula may use columns that the sheet lacks."""
    name = plain(heading.label).casefold()
    is_concentration = heading.unit is not None and "/" in heading.unit
    if _QUALITY_INDEX.search(name) and not (heading.analyte or is_concentration or _MEASURED_INDEX.search(name)):
        return tr(
            "{column} looks like a quality index or grade, which is often calculated from {target}.",
            column=heading.name,
            target=target.label,
        )
    if _ORGANIC_LOADING.search(name) and (target.is_bod or target.facts.organic) and target.stream != "effluent":
        return tr("{column} is usually calculated from {target}.", column=heading.name, target=target.label)
    return ""


def _filled_in_results(target: Column, columns: Sequence[Column], measured: Ints) -> list[Notice]:
    results = target.exact_values[measured]
    rounding = rounding_of(results)
    screened = stratified_subsample(len(measured), MULTIPLE_ROWS)
    multiples = {
        column: multiple
        for column in columns
        if find_multiple(results[screened], rounding[screened], column.exact_values[measured[screened]], len(columns))
        and (multiple := find_multiple(results, rounding, column.exact_values[measured], len(columns)))
    }
    if not multiples:
        return []
    column = max(multiples, key=lambda column: multiples[column].count)
    text = tr(
        "{target} is exactly {factor} times {column} in {exact_count} of its {result_count} results. If one was filled "
        "in from the other, the scores flatter the model and its intervals are too narrow. Clear the values that "
        "were not measured, and train again.",
        target=target.heading.label,
        factor=format_number(float(f"{multiples[column].factor:.3g}"), digits=6),
        column=column.heading.label,
        exact_count=multiples[column].count,
        result_count=len(results),
    )
    return [Notice("exact_multiple", text, Severity.WARNING, column=target.name)]
