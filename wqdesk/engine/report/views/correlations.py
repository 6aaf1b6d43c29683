"""How the explored columns move together: correlations and principal components."""

import numpy as np

from wqdesk.engine.core.arrays import Ints, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_share, listed, sentences, tr, trc, trn
from wqdesk.engine.explore.correlation import ENOUGH_PAIRS
from wqdesk.engine.explore.exploration import Exploration
from wqdesk.engine.report.charts import Chart, Section, bar_chart
from wqdesk.engine.report.component_space import component_title
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.columns import marked_points
from wqdesk.engine.report.views.samples import axis_title, identity_fields, origin_fields

MOST_BARS = 6
MOST_NAMED = 3
DECIMALS = 4
WEAK_R = 0.3
FEWEST_FOR_A_FINDING = 10
SWAYED_BY_EXTREMES = 0.25
"""Where Pearson's r and the rank correlation differ by more, the finding gives both."""


def _without_left_out(exploration: Exploration) -> str:
    count = int(exploration.left_out.sum())
    text = trn(
        "This excludes the {count} sample left out of training.",
        "This excludes the {count} samples left out of training.",
        count,
    )
    return text if count else ""


@frozen(eq=False, kw_only=True)
class CorrelationSection(Section):
    pair: tuple[int, int] | None
    """The two columns that the finding is about."""


def correlation_section(exploration: Exploration, target: int | None) -> CorrelationSection:
    """Returns Pearson's r for every two columns, and the target's closest same-day test or else the closest pair."""
    r = exploration.correlations.r.round(DECIMALS)
    names = [column.heading.title for column in exploration.columns]
    fields = Field(tr("Column"), texts(names)), *(Field(name, r[:, place]) for place, name in enumerate(names))
    table = Table(tr("Pearson correlation"), fields, tr("Each r uses the samples that have both results."))
    pair = exploration.closest_pair(target)
    by_ranks = exploration.closest_pair(target, by_ranks=True)
    if pair is None or exploration.correlations.pairs[pair] < FEWEST_FOR_A_FINDING:
        finding: str = tr("Too few samples have results in common to show which tests track each other.")
    elif by_ranks and abs(exploration.rank_correlations.r[by_ranks]) - abs(r[pair]) > SWAYED_BY_EXTREMES:
        pair = by_ranks
        finding = _hidden_pair_finding(exploration, pair)
    else:
        finding = _pair_finding(exploration, pair, target)
    return CorrelationSection(
        tr("Correlation"), sentences(finding, _without_left_out(exploration)), (table,), pair=pair
    )


def _pair_facts(exploration: Exploration, pair: tuple[int, int]) -> dict[str, str]:
    first, second = (exploration.columns[place].heading.short_name for place in pair)
    by_ranks = f"{exploration.rank_correlations.r[pair]:.2f}"
    return {"first": first, "second": second, "correlation": pair_text(exploration, *pair), "by_ranks": by_ranks}


def _hidden_pair_finding(exploration: Exploration, pair: tuple[int, int]) -> str:
    facts = _pair_facts(exploration, pair)
    return sentences(
        tr("A few extreme results hide how well {first} tracks {second}: the rank correlation is {by_ranks}.", **facts),
        tr("Pearson's correlation gives only {correlation}. Check the Outliers tab.", **facts),
    )


def _pair_finding(exploration: Exploration, pair: tuple[int, int], target: int | None) -> str:
    r = abs(exploration.correlations.r[pair])
    facts = _pair_facts(exploration, pair)
    if pair[1] != target or exploration.columns[pair[0]].heading.is_slow:
        finding = tr("The most closely correlated columns are {first} and {second}: {correlation}.", **facts)
    elif r < WEAK_R:
        finding = tr("No same-day test tracks {second} well; the closest is {first}: {correlation}.", **facts)
    else:
        finding = tr("The same-day test that tracks {second} most closely is {first}: {correlation}.", **facts)
    if r - abs(exploration.rank_correlations.r[pair]) > SWAYED_BY_EXTREMES:
        return sentences(
            finding, tr("A few extreme results inflate that: the rank correlation is {by_ranks}.", **facts)
        )
    return sentences(finding, tr("An r near 1 or −1 means a close straight-line relationship, and 0 means none."))


def closest_columns(exploration: Exploration, pair: tuple[int, int] | None, most: int) -> Ints:
    """Returns at most so many columns in the sheet's order: the pair, and those best correlated with its second."""
    strengths = np.zeros(len(exploration.columns))
    if pair:
        strengths = np.nan_to_num(abs(exploration.correlations.r[pair[1]]))
        strengths += exploration.correlations.pairs[pair[1]] >= min(ENOUGH_PAIRS, exploration.correlations.pairs[pair])
        strengths[list(pair)] = np.inf
    return np.sort(np.argsort(-strengths, kind="stable")[:most])


def pair_text(exploration: Exploration, across: int, down: int) -> str:
    """Returns the r of two columns, with the number of samples that it rests on."""
    r = exploration.correlations.r[across, down]
    pairs = exploration.correlations.pairs[across, down]
    if np.isnan(r):
        return trn("no correlation from {count} sample", "no correlation from {count} samples", pairs)
    return trn("r = {r} from {count} sample", "r = {r} from {count} samples", pairs, r=f"{r:.2f}")


def scatter_chart(exploration: Exploration, across: int, down: int) -> Chart:
    """Returns one column against another."""
    x = exploration.columns[across].heading
    y = exploration.columns[down].heading
    outlying = exploration.outlying[:, across] | exploration.outlying[:, down]
    series = marked_points(exploration, exploration.values[:, across], exploration.values[:, down], outlying)
    title = tr(
        "{y} vs. {x}: {correlation}", y=y.short_name, x=x.short_name, correlation=pair_text(exploration, across, down)
    )
    return Chart(title, axis_title(x), axis_title(y), series)


def components_section(exploration: Exploration) -> Section:
    """Returns the principal components' loadings, explained variance and scores."""
    title = tr("Principal components")
    components = exploration.components
    kept = components.loadings.shape[1]
    if kept < 2 or exploration.correlations.strongest_pair() is None:
        return Section(
            title, tr("Principal components need at least two varying columns with results on the same samples.")
        )
    names: list[str] = [tr("PC{number}", number=number) for number in range(1, len(components.explained) + 1)]
    labels = texts([column.heading.short_name for column in exploration.columns])
    order = np.argsort(-components.influence)
    leading = np.argsort(-abs(components.loadings[:, 0]), kind="stable")[:MOST_NAMED]
    summary = sentences(
        tr(
            "The first {count} principal components explain {share} of the variation between samples.",
            count=kept,
            share=format_share(components.explained[:kept].sum()),
        ),
        tr("The first is led by {columns}.", columns=listed(list(labels[leading]))),
        tr("Columns that plot close together rise and fall together."),
        _without_left_out(exploration),
    )
    tables = _loadings_table(exploration, names), _variance_table(exploration, names), _scores_table(exploration, names)
    strongest = order[np.isin(order, np.argsort(-abs(components.influence))[:MOST_BARS])]
    no_outliers = np.zeros(len(exploration.rows), bool)
    points = marked_points(exploration, exploration.scores[:, 0], exploration.scores[:, 1], no_outliers)
    x_label, y_label = (component_title(exploration, axis) for axis in range(2))
    charts = (
        bar_chart(
            tr("Explained variance"), tr("Share (%)"), names[:MOST_BARS], {"": 100 * components.explained[:MOST_BARS]}
        ),
        bar_chart(
            tr("Weighted influence"),
            tr("Loading × share of variance"),
            list(labels[strongest]),
            {"": components.influence[strongest]},
        ),
        Chart(trc("principal components", "Scores"), x_label, y_label, points),
    )
    return Section(title, summary, tables, charts)


def _loadings_table(exploration: Exploration, names: list[str]) -> Table:
    components = exploration.components
    order = np.argsort(-components.influence)
    loading = tr("The column's weight in this component, from −1 to 1.")
    influence = tr("Weighted influence = the sum of each loading × its component's share of the variance.")
    fields = (
        Field(tr("Column"), texts([exploration.columns[place].heading.short_name for place in order])),
        *(
            Field(tr("{component} loading", component=name), loadings[order].round(DECIMALS), help=loading)
            for name, loadings in zip(names, components.loadings.T, strict=False)
        ),
        Field(tr("Weighted influence"), components.influence[order].round(DECIMALS), help=influence),
    )
    note = tr("Each component's sign is set so that its largest loading is positive.")
    return Table(tr("Loadings and influence"), fields, note)


def _variance_table(exploration: Exploration, names: list[str]) -> Table:
    explained = exploration.components.explained
    fields = (
        Field(tr("Component"), texts(names)),
        Field(
            tr("Variance explained"), explained, help=tr("Its share of the variation between samples."), percent=True
        ),
        Field(tr("Cumulative"), explained.cumsum(), percent=True),
    )
    note = tr("Columns are standardized first, so their units don't matter.")
    return Table(tr("Explained variance"), fields, note)


def _scores_table(exploration: Exploration, names: list[str]) -> Table:
    meaning = tr("The sample's position along this component.")
    fields = (
        *identity_fields(exploration.samples, exploration.rows),
        *(Field(name, scores, help=meaning) for name, scores in zip(names, exploration.scores.T, strict=False)),
        *origin_fields(exploration.samples, exploration.rows),
    )
    return Table(
        trc("principal components", "Scores"),
        fields,
        tr("A sample needs at least half of its results to get a score."),
    )
