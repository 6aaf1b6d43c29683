"""Where to clean first: the sites in order of concentration, and of load."""

from dataclasses import replace

import numpy as np
import pandas as pd

from wqdesk.engine.compliance.series import AnalyteSeries
from wqdesk.engine.core.arrays import dates_of, texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.progress import SILENT, Progress, Stage
from wqdesk.engine.core.text import (
    format_amount,
    format_confidence,
    format_day,
    format_share,
    sentences,
    tr,
    trn,
    with_unit,
)
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Section, Series, SeriesKind
from wqdesk.engine.report.tables import Field, Table
from wqdesk.engine.report.views.site_fields import AVERAGE_METHOD, LISTED_SITES, listed_sites, name_field, note_fields
from wqdesk.engine.samples.columns import ABOVE, BELOW, EXACT, SIGNS, Column
from wqdesk.engine.samples.matching import require_settled
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.sites import site_title
from wqdesk.engine.sites.ranking import (
    LATEST,
    LOAD_UNIT,
    MOST_SIMULATED,
    RANK_CONFIDENCE,
    SiteRanking,
    has_load,
    rank_sites,
)

TITLE = tr("Where to clean first")
CHARTED_SITES = 8


@frozen(eq=False)
class _View:
    ranking: SiteRanking
    title: str
    axis: str
    by_load: bool


def ranking_section(
    series: AnalyteSeries,
    days: float,
    flow: Column | None,
    sample_filter: SampleFilter | None = None,
    progress: Progress = SILENT,
) -> Section:
    """Returns the sites ranked by concentration and, with a flow, by load."""
    test = series.heading.short_name
    samples = series.samples
    require_settled(samples, [series.column, flow])
    strength = rank_sites(series, days, None, sample_filter, Stage(progress, 0, 0.5))
    if strength.sites.empty:
        return Section(TITLE, tr("No site has a result or an estimate for {test}.", test=test))
    views = [_View(strength, tr("By concentration"), tr("Average {test}", test=test), by_load=False)]
    notices = _notices(strength)
    if flow and has_load(series.heading):
        load = rank_sites(series, days, flow, sample_filter, Stage(progress, 0.5, 1))
        notices += _load_notices(strength, load, flow)
        if not load.sites.empty:
            views.append(_View(load, tr("By load"), tr("Average {test} load", test=test), by_load=True))
    leaders = (_leader(view, test, series.heading.lower_is_worse) for view in views)
    return Section(
        TITLE,
        sentences(*leaders, _span(days, strength.sites["last_day"].max())),
        tuple(_table(view, series.confidence) for view in views),
        tuple(map(_chart, views)),
        tuple(notices),
    )


def _span(days: float, last_day: float) -> str:
    if np.isnan(last_day) or days == np.inf:
        return tr("The ranking covers all samples.")
    if days == LATEST:
        return tr("The ranking uses each site's latest sampling day.")
    return trn(
        "The ranking covers the {count} day to {last}.",
        "The ranking covers the {count} days to {last}.",
        int(days),
        last=format_day(np.datetime64(int(last_day), "D"), year=True),
    )


def _leader(view: _View, test: str, lower_is_worse: bool) -> str:
    """Returns which site comes first, and on how much evidence."""
    sites = view.ranking.sites
    first = sites.iloc[0]
    if (sites["sign"] == BELOW).all() and not sites["estimated"].any():
        return "" if view.by_load else tr("{test} was not detected at any site.", test=test)
    if first["estimated"]:
        amount = SIGNS[max(first["sign"], EXACT)] + format_amount(first["mean"], view.ranking.unit)
    else:
        amount = SIGNS[first["sign"]] + format_amount(first["measured_mean"], view.ranking.unit)
    count = first["measured"] + first["estimated"]
    basis = trn("{count} sample only", "{count} samples", count)
    if first["estimated"]:
        basis = tr("{samples}, {count} estimated", samples=basis, count=int(first["estimated"]))
    leaders = listed_sites(sites["name"][sites["rank"] == 1], 2)
    facts = {"test": test, "sites": leaders, "amount": amount, "basis": basis}
    if len(sites) == 1 and not first["name"]:
        parts = [tr("{quantity} is {amount} ({basis}).", quantity=view.axis, **facts)]
    elif view.by_load:
        parts = [tr("The highest average {test} load is at {sites}: {amount} ({basis}).", **facts)]
    elif lower_is_worse:
        parts = [tr("The lowest average {test} is at {sites}: {amount} ({basis}).", **facts)]
    else:
        parts = [tr("The highest average {test} is at {sites}: {amount} ({basis}).", **facts)]
    if queried := first["queried"]:
        parts.append(
            trn("{count} result there has an open query.", "{count} results there have open queries.", queried)
        )
    if first["chance_first"] < RANK_CONFIDENCE:
        chance = format_share(first["chance_first"])
        parts.append(tr("Its chance of staying first once the pending results are in is {chance}.", chance=chance))
    return sentences(*parts)


def _basis(measured: int, estimated: int) -> str:
    if not estimated:
        return tr("{count} measured", count=int(measured))
    if not measured:
        return tr("{count} estimated", count=int(estimated))
    return tr("{count} measured, {estimated_count} estimated", count=int(measured), estimated_count=int(estimated))


def _notices(ranking: SiteRanking) -> list[Notice]:
    notices = []
    if single := int(_is_single(ranking.sites).sum()):
        text = trn(
            "{count} of {site_count} sites is ranked on a single sample. Sample again, or choose a longer period.",
            "{count} of {site_count} sites are ranked on a single sample. Sample again, or choose a longer period.",
            single,
            site_count=len(ranking.sites),
        )
        is_near_top = _is_single(ranking.sites.head(CHARTED_SITES)).any()
        notices.append(Notice("single_sample", text, Severity.WARNING if is_near_top else Severity.INFO))
    if ranking.absent:
        text = tr(
            "These sites have no samples in this period and are not ranked: {sites}.",
            sites=listed_sites(ranking.absent, LISTED_SITES),
        )
        notices.append(Notice("not_ranked", text))
    if len(capped := ranking.sites["name"][ranking.sites["sign"] == ABOVE]):
        text = tr(
            "A result was over range at {sites}, so the true average and rank may be higher.",
            sites=listed_sites(capped, LISTED_SITES),
        )
        notices.append(Notice("above_range", text, Severity.WARNING))
    return notices


def _is_single(sites: pd.DataFrame) -> pd.Series:
    """Returns which sites are ranked on one sample."""
    return sites["measured"] + sites["estimated"] == 1


def _load_notices(strength: SiteRanking, load: SiteRanking, flow: Column) -> list[Notice]:
    notices = []
    if dry := sorted(set(load.absent) - set(strength.absent)):
        text = tr(
            "These sites have no flow reading and are not ranked by load: {sites}.",
            sites=listed_sites(dry, LISTED_SITES),
        )
        notices.append(Notice("no_flow", text))
    if load.unit != LOAD_UNIT:
        text = tr(
            'The unit of {flow} is unknown, so loads are not in kg/d. Set it under "Check how it was read".',
            flow=flow.name,
        )
        notices.append(Notice("flow_unit", text, column=flow.name))
    return notices


def _table(view: _View, confidence: float) -> Table:
    sites = view.ranking.sites
    unit = view.ranking.unit
    signs = np.maximum(sites["sign"], EXACT)

    def amount(name: str, column: str, help: str = "", *, is_capped: bool = False) -> Field:
        values = sites[column].to_numpy(float)
        own_signs = np.where(np.isnan(values), 0, signs).astype(np.int8) if is_capped else None
        return Field(with_unit(name, unit), values, help=help, signs=own_signs)

    fields = [Field(tr("Rank"), sites["rank"].to_numpy()), name_field(sites)]
    fields += note_fields(_is_single(sites), sites["queried"])
    notes = [tr("The ranking covers only the days sampled. The lowest and highest days show how much a site varies.")]
    if sites["estimated"].any():
        sites = sites.assign(with_estimates=sites["mean"].where(sites["estimated"] > 0))
        stand_ins = tr("Estimates stand in for pending results.")
        level = format_confidence(confidence)
        interval = tr("The {level} interval for the average, once all pending results are in.", level=level)
        fields += [
            amount(tr("Average with estimates"), "with_estimates", stand_ins, is_capped=True),
            amount(tr("Lower, {level}", level=level), "lower", interval),
            amount(tr("Upper, {level}", level=level), "upper", interval, is_capped=True),
            _possible_ranks(sites),
        ]
    if (sites["estimated"] > 0).sum() > MOST_SIMULATED:
        notes.append(tr("Only the worst {count} sites with estimates are given an interval.", count=MOST_SIMULATED))
    fields += [
        replace(amount(tr("Measured average"), "measured_mean", AVERAGE_METHOD), signs=sites["sign"].to_numpy()),
        amount(tr("Lowest day measured"), "lowest_day"),
        amount(tr("Highest day measured"), "highest_day", is_capped=True),
        Field(tr("Samples"), texts(list(map(_basis, sites["measured"], sites["estimated"])))),
    ]
    if sites["last_day"].notna().any():
        fields.append(Field(tr("Latest"), dates_of(sites["last_day"].to_numpy())))
    if sites["unusual"].any():
        unusual = [trn("{count} unusual sample", "{count} unusual samples", n) if n else "" for n in sites["unusual"]]
        fields.append(Field(tr("Estimates"), texts(unusual), tones=np.where(sites["unusual"], Tone.WATCH, Tone.PLAIN)))
    if view.by_load:
        notes.insert(0, tr("Load = concentration × flow."))
    return Table(view.title, tuple(fields), sentences(*notes))


def _possible_ranks(sites: pd.DataFrame) -> Field:
    def text(best: int, worst: int, is_known: bool) -> str:
        if not is_known:
            return ""
        return str(best) if best == worst else tr("{low} to {high}", low=best, high=worst)

    known = (sites["estimated"] == 0) | sites["lower"].notna()
    return Field(
        tr("Could rank"),
        texts(list(map(text, sites["best_rank"], sites["worst_rank"], known))),
        help=tr("The range of ranks that the site is 95% likely to end in, once all pending results are in."),
        sort_keys=sites["best_rank"].to_numpy(),
    )


def _chart(view: _View) -> Chart:
    first = view.ranking.sites.head(CHARTED_SITES)
    estimated = first["estimated"].to_numpy() > 0
    points = Series("", SeriesKind.POINTS, np.arange(len(first), dtype=float), first["mean"].to_numpy())
    ranged = replace(points, ranges=(first["lower"].to_numpy(), first["upper"].to_numpy()))
    series = (
        replace(points, mark=SeriesKind.BARS, tone=Tone.MUTED),
        ranged.take(estimated, tr("With estimates"), Tone.GOOD),
        points.take(~estimated, tr("Lab results only"), Tone.MEASURED),
    )
    title = view.title
    if len(view.ranking.sites) > CHARTED_SITES:
        title = tr("{title}, top {count}", title=title, count=CHARTED_SITES)
    names = tuple(
        tr("{site} (1 sample)", site=site_title(name)) if single else site_title(name)
        for name, single in zip(first["name"], _is_single(first), strict=True)
    )
    return Chart(title, "", with_unit(view.axis, view.ranking.unit), series, names)
