"""Each explored column by itself: its statistics, its shape, its course over time, and its outliers."""

from typing import TYPE_CHECKING

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import format_amount, format_share, listed, sentences, tr, trc, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.explore.exploration import OUTLIER_SIGMAS, Exploration
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind, level_line, wants_log_axis
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.samples import identity_fields, origin_fields
from wqdesk.engine.samples.columns import BELOW
from wqdesk.engine.samples.sites import site_title

if TYPE_CHECKING:
    import pandas as pd

COLORED_SITES = 8
SITES_AS_BARS = 3
FEWEST_BINS = 5
MOST_BINS = 40
MOST_BINS_BY_SITE = 16
NUMBERS_RULE = tr("A non-detect counts as half its detection limit, and a result such as >300 as 300.")


@frozen(eq=False, kw_only=True)
class OutliersSection(Section):
    rows: Ints
    """The sample on each line of the table."""
    columns: Ints
    """The column in which it lies furthest out."""


def _summary_fields(summary: "pd.DataFrame") -> list[Field]:
    def numbers(name: str) -> Floats:
        return np.asarray(summary[name], float)

    def counts(name: str) -> Ints:
        return np.asarray(summary[name], int)

    variation = tr("Coefficient of variation = SD ÷ mean")
    return [
        Field(tr("Count"), counts("results")),
        Field(tr("Mean"), numbers("mean")),
        Field(tr("SD"), numbers("sd"), help=tr("Standard deviation")),
        Field(tr("CV"), numbers("cv"), help=variation, percent=True),
        Field(tr("Minimum"), numbers("least"), digits=6, signs=counts("least_sign").astype(np.int8)),
        Field(tr("Median"), numbers("median")),
        Field(tr("Maximum"), numbers("greatest"), digits=6, signs=counts("greatest_sign").astype(np.int8)),
        Field(tr("Non-detects"), counts("nondetects"), help=tr("Results such as <2 or ND.")),
        Field(tr("Over range"), counts("above_range"), help=tr("Results such as >300.")),
        Field(tr("Blanks"), counts("gaps"), help=tr("Samples with no result.")),
    ]


def summary_section(exploration: Exploration, progress: Progress = SILENT) -> Section:
    """Returns each column's statistics: for all samples, without outliers, and without those left out."""
    import pandas as pd

    has_outlier = np.asarray(exploration.outlying.any(1))
    groups = [(tr("all"), np.ones(len(exploration.rows), bool))]
    if has_outlier.any():
        groups.append((tr("without outliers"), ~has_outlier))
    if exploration.left_out.any():
        groups.append((tr("without those left out"), ~exploration.left_out))
    lines = []
    for place, column in enumerate(exploration.columns):
        progress.step(place / len(exploration.columns))
        for name, among in groups:
            lines.append(exploration.summary(place, among).assign(column=column.heading.title, samples=name))
    summary = pd.concat(lines)
    meaning = tr("Results more than {sigmas} SD from the mean of all samples.", sigmas=OUTLIER_SIGMAS)
    fields = (
        Field(tr("Column"), texts(summary["column"].tolist())),
        Field(trc("which samples", "Samples"), texts(summary["samples"].tolist())),
        *_summary_fields(summary),
        Field(tr("Outliers"), np.asarray(summary["outliers"], int), help=meaning),
    )
    size = trn(
        "The table covers {sample_count} samples and {count} column.",
        "The table covers {sample_count} samples and {count} columns.",
        len(exploration.columns),
        sample_count=len(exploration.rows),
    )
    outliers = trn(
        "{count} sample ({share}) has an outlier, a result more than {sigmas} SD from its column's mean.",
        "{count} samples ({share}) have an outlier, a result more than {sigmas} SD from its column's mean.",
        int(has_outlier.sum()),
        share=format_share(has_outlier.mean()),
        sigmas=OUTLIER_SIGMAS,
    )
    note = sentences(tr("“Without outliers” excludes every sample with an outlier in any column."), NUMBERS_RULE)
    return Section(tr("Summary"), sentences(outliers, size), (Table(tr("Summary"), fields, note),))


def column_section(exploration: Exploration, place: int) -> Section:
    """Returns one column's statistics by site, its histogram, and its results by date."""
    title = exploration.columns[place].heading.title
    summary = exploration.summary_by_site(place)
    names = Field(tr("Site"), texts([site_title(exploration.site_names[site]) for site in summary.index]))
    table = Table(
        tr("By site"), (names, *_summary_fields(summary)), sentences(tr("{column}.", column=title), NUMBERS_RULE)
    )
    values = exploration.values[:, place]
    known = values[~np.isnan(values)]
    heading = exploration.columns[place].heading
    text: str = tr("{test} has no results.", test=heading.short_name)
    nondetects = int((exploration.columns[place].qualifiers[exploration.rows] == BELOW).sum())
    if 2 * nondetects > len(known):
        text = tr(
            "Most {test} results are non-detects: {count} of {result_count}.",
            test=heading.short_name,
            count=nondetects,
            result_count=len(known),
        )
    elif len(known):
        text = trn(
            "The median {test} is {median}, from {count} result.",
            "The median {test} is {median}, from {count} results.",
            len(known),
            test=heading.short_name,
            median=format_amount(float(np.median(known)), heading.unit),
        )
    if len(summary) > COLORED_SITES:
        text = sentences(text, tr("There are too many sites to color separately. Filter by site to see one alone."))
    return Section(table.title, text, (table,), (_histogram(exploration, place), series_chart(exploration, place)))


def _by_site(exploration: Exploration) -> list[tuple[str, Bools]]:
    sites = np.unique(exploration.sites)
    if not 1 < len(sites) <= COLORED_SITES:
        return [("", np.ones(len(exploration.rows), bool))]
    return [(site_title(exploration.site_names[site]), exploration.sites == site) for site in sites]


def _on_log_axis(known: Floats) -> bool:
    return wants_log_axis(known) and bool((known > 0).all())


def _histogram(exploration: Exploration, place: int) -> Chart:
    values = exploration.values[:, place]
    title = exploration.columns[place].heading.title
    known = ~np.isnan(values)
    if not known.any():
        return Chart(tr("No results to draw"), title, tr("Samples"), ())
    log = _on_log_axis(values[known])
    placed = (np.log10(values) if log else values).round(9)
    groups = _by_site(exploration)
    bins = int(np.clip(known.sum() ** 0.5, FEWEST_BINS, MOST_BINS if len(groups) == 1 else MOST_BINS_BY_SITE))
    edges = np.histogram_bin_edges(placed[known], bins)
    middles = (edges[:-1] + edges[1:]) / 2
    kind = SeriesKind.BARS if len(groups) <= SITES_AS_BARS else SeriesKind.LINE
    series = tuple(
        Series(name, kind, 10**middles if log else middles, np.histogram(placed[known & own], edges)[0].astype(float))
        for name, own in groups
    )
    return Chart(tr("Histogram"), title, tr("Samples"), series, log_x=log)


def exploration_points(exploration: Exploration, x: np.ndarray, y: Floats) -> Series:
    """Returns a point for each explored sample, which can be named and picked in a plot."""
    rows = exploration.rows
    return Series("", SeriesKind.POINTS, x, y, describe=lambda i: exploration.samples.describe(rows[i]), samples=rows)


def marked_points(exploration: Exploration, x: np.ndarray, y: Floats, outlying: Bools) -> tuple[Series, ...]:
    """Returns the samples as points, in which outliers and those left out stand apart from the rest."""
    drawable = ~np.isnan(y) & ~np.isnan(x)
    left_out = exploration.left_out
    kinds = [(name, own & ~outlying & ~left_out, Tone.PLAIN) for name, own in _by_site(exploration)]
    kinds += [(tr("Outlier"), outlying & ~left_out, Tone.ALARM), (tr("Left out"), left_out, Tone.MUTED)]
    points = exploration_points(exploration, x, y)
    return tuple(points.take(among & drawable, name, tone) for name, among, tone in kinds)


def series_chart(exploration: Exploration, place: int) -> Chart:
    """Returns one column's results by date, or by row if there are no dates, with the bounds for an outlier."""
    heading = exploration.columns[place].heading
    values = exploration.values[:, place]
    known = values[~np.isnan(values)]
    if not len(known):
        return Chart(tr("No results to draw"), "", heading.title, ())
    dates = exploration.samples.dates[exploration.rows]
    dated = not np.isnat(dates).all()
    x = dates if dated else exploration.samples.rows[exploration.rows].astype(float)
    series = list(marked_points(exploration, x, values, exploration.outlying[:, place]))
    if len(known) > 1 and known.std() > 0:
        ends = np.array([np.nanmin(x), np.nanmax(x)])
        reach = OUTLIER_SIGMAS * known.std(ddof=1)
        for name, bound in (
            (tr("Mean + {sigmas} SD", sigmas=OUTLIER_SIGMAS), known.mean() + reach),
            (tr("Mean − {sigmas} SD", sigmas=OUTLIER_SIGMAS), known.mean() - reach),
        ):
            if known.min() <= bound <= known.max():
                series.append(level_line(name, ends, bound, Tone.ALARM))
    test = heading.short_name
    title = tr("{column} by date", column=test) if dated else tr("{column} by row", column=test)
    return Chart(title, tr("Date") if dated else tr("Row"), heading.title, tuple(series), log_y=_on_log_axis(known))


def outliers_section(exploration: Exploration) -> OutliersSection:
    """Returns the samples with an outlier. Any that were left out are listed too, so that they can be put back."""
    outliers = exploration.furthest_out()
    lines = outliers["line"].to_numpy()
    columns = outliers["column"].to_numpy()
    rows = exploration.rows[lines]
    title = tr("Outliers")
    if not len(lines):
        text = tr("No result is more than {sigmas} SD from its column's mean.", sigmas=OUTLIER_SIGMAS)
        return OutliersSection(title, text, rows=rows, columns=columns)
    values = np.empty(len(lines))
    signs = np.empty(len(lines), np.int8)
    cells = np.empty(len(lines), object)
    for place in np.unique(columns):
        here = columns == place
        column = exploration.columns[place]
        values[here] = column.values[rows[here]]
        signs[here] = column.qualifiers[rows[here]]
        cells[here] = [column.address(row) or "" for row in rows[here]]
    labels = texts([column.heading.short_name for column in exploration.columns])
    also_out = exploration.outlying[lines]
    also_out[np.arange(len(lines)), columns] = False
    left_out = exploration.left_out[lines]
    in_training = texts([tr("yes"), tr("left out")])[left_out.astype(int)]
    fields = (
        Field(tr("In training"), in_training, tones=np.where(left_out, Tone.MUTED, Tone.PLAIN)),
        *identity_fields(exploration.samples, rows),
        Field(tr("Column"), texts([column.heading.title for column in exploration.columns])[columns]),
        Field(tr("Result"), values, digits=9, signs=signs),
        Field(tr("SDs from the mean"), outliers["sigmas"].to_numpy()),
        Field(tr("Also an outlier in"), texts([listed(list(labels[line])) for line in also_out])),
        Field(tr("Cell"), cells),
        *origin_fields(exploration.samples, rows),
    )
    counts = trn(
        "{count} sample has an outlier, with {left_out_count} left out of training.",
        "{count} samples have an outlier, with {left_out_count} left out of training.",
        int(exploration.outlying.any(1).sum()),
        left_out_count=int(left_out.sum()),
    )
    advice = tr("Leave out only results that you believe are errors. The model needs real peaks to learn from.")
    note = tr(
        "Leaving a sample out affects only future training. It still gets an estimate and counts in every average."
    )
    return OutliersSection(title, sentences(counts, advice), (Table(title, fields, note),), rows=rows, columns=columns)
