"""A sheet's results as numbers, with their outliers, correlations and components."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from wqdesk.engine.compliance.series import results_of
from wqdesk.engine.core.arrays import Bools, Floats, Ints, stratified_subsample
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.explore.components import Components, components_of
from wqdesk.engine.explore.correlation import Correlations, pearson, standardised
from wqdesk.engine.explore.summary import summarise
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import group_sites

if TYPE_CHECKING:
    import pandas as pd

OUTLIER_SIGMAS = 3
MOST_RANKED = 10_000


@frozen(eq=False)
class Exploration:
    samples: Samples
    columns: tuple[Column, ...]
    rows: Ints
    """The samples looked at. Every array below has a line for each, and any columns in the order of `columns`."""
    sites: Ints
    site_names: tuple[str, ...]
    values: Floats
    """A non-detect counts as half its limit, and a result above the range as its bound."""
    sigmas: Floats
    """How many SDs each value lies from its column's mean. 0 for a gap."""
    outlying: Bools
    left_out: Bools
    correlations: Correlations
    components: Components
    scores: Floats
    """The last three come from the samples not left out, whose scores are NaN."""

    def summary(self, place: int, among: Bools) -> "pd.DataFrame":
        """Returns one column's statistics on some of the samples, as a single row. It is empty if there are none."""
        qualifiers = self.columns[place].qualifiers[self.rows[among]]
        summary = summarise(self.values[among, place], qualifiers, np.zeros(len(qualifiers), int))
        return summary.assign(outliers=self.outlying[among, place].sum())

    def summary_by_site(self, place: int) -> "pd.DataFrame":
        """Returns one column's statistics at each site, indexed by the site's place in `site_names`."""
        return summarise(self.values[:, place], self.columns[place].qualifiers[self.rows], self.sites)

    def closest_pair(self, target: int | None, *, by_ranks: bool = False) -> tuple[int, int] | None:
        """Returns the target's best correlated same-day test and the target, or else the best correlated two."""
        correlations = self.rank_correlations if by_ranks else self.correlations
        among = np.zeros(correlations.r.shape, bool)
        if target is not None:
            among[:, target] = [not column.heading.is_slow for column in self.columns]
        return correlations.strongest_pair(among) or correlations.strongest_pair()

    @cached_property
    def rank_correlations(self) -> Correlations:
        """Returns the correlations of each column's ranks, which a few extreme results cannot sway."""
        import pandas as pd

        lines = np.flatnonzero(~self.left_out)
        return pearson(
            pd.DataFrame(self.values[lines[stratified_subsample(len(lines), MOST_RANKED)]]).rank().to_numpy()
        )

    def furthest_out(self) -> "pd.DataFrame":
        """Returns the samples that have an outlier or were left out, the furthest first.

        Each has its `line` here, the `column` in which it lies furthest out, and its `sigmas` there.
        """
        import pandas as pd

        lines = np.flatnonzero(self.outlying.any(1) | self.left_out)
        columns = abs(self.sigmas[lines]).argmax(1)
        outliers = pd.DataFrame({"line": lines, "column": columns, "sigmas": self.sigmas[lines, columns]})
        return outliers.sort_values("sigmas", key=abs, ascending=False, kind="stable")


def explore(
    samples: Samples,
    columns: Sequence[Column],
    rows: Ints | None = None,
    left_out: Collection[int] = (),
    progress: Progress = SILENT,
) -> Exploration:
    """Describes the columns on these `rows`, or on all.

    Outliers are found among the samples left out too, so that leaving some out makes no new ones.
    """
    if not columns:
        raise UserError("no_columns", tr("No columns are selected. Choose at least one under Columns."))
    sites, site_names = group_sites(samples.sites)
    rows = np.arange(len(samples)) if rows is None else rows
    values = np.empty((len(rows), len(columns)), order="F")
    sigmas = np.empty_like(values)
    for place, column in enumerate(columns):
        progress.step(0.3 * place / len(columns), tr("Exploring"))
        values[:, place] = results_of(column)[rows]
        sigmas[:, place] = np.nan_to_num(standardised(values[:, place]))
    out = np.isin(rows, np.fromiter(left_out, int))
    kept = values[~out] if out.any() else values
    correlations = pearson(kept)
    progress.step(0.6)
    components = components_of(correlations.r)
    scores = np.full((len(rows), components.loadings.shape[1]), np.nan)
    scores[~out] = components.scores(kept)
    progress.step(1)
    return Exploration(
        samples=samples,
        columns=tuple(columns),
        rows=rows,
        sites=sites[rows],
        site_names=site_names,
        values=values,
        sigmas=sigmas,
        outlying=abs(sigmas) > OUTLIER_SIGMAS,
        left_out=out,
        correlations=correlations,
        components=components,
        scores=scores,
    )
