"""The check before signing, the month's exceedances in words, and its one-line answer."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from wqdesk.engine.bench.batches import batches_of
from wqdesk.engine.bench.qualifiers import qualifiers_of
from wqdesk.engine.compliance.gaps import Gap, GapKind
from wqdesk.engine.compliance.limits import Period
from wqdesk.engine.compliance.period_status import PeriodStatus, Reason, Status
from wqdesk.engine.compliance.periods import judged_period
from wqdesk.engine.compliance.sampling import last_sample_if_stale
from wqdesk.engine.core.text import format_day, format_month, listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.quality.answers import Decision, answered_rows, answers_in
from wqdesk.engine.quality.queries import Change
from wqdesk.engine.report.month_end.codes import NO_DISCHARGE, NOTHING_OWED
from wqdesk.engine.report.month_end.entries import Entry
from wqdesk.engine.report.month_end.figures import figure_of
from wqdesk.engine.report.month_end.form import Check, CheckKind, FormLine
from wqdesk.engine.report.month_end.judged import JudgedMonth, is_exceeded
from wqdesk.engine.report.month_end.lines import line_key
from wqdesk.engine.report.views import compliance
from wqdesk.engine.report.views.limits import amount_text, unplaced_notices
from wqdesk.engine.report.views.queries import NAMED_CELLS, decision_text
from wqdesk.engine.samples.days import day_number

NAMED_DAYS = 6
_GAP_CHECKS = {
    GapKind.MISSED: CheckKind.MISSED,
    GapKind.STOPPED: CheckKind.MISSED,
    GapKind.OVERDUE: CheckKind.PENDING,
    GapKind.UNREAD: CheckKind.UNCOUNTED,
    GapKind.UNDATED: CheckKind.UNCOUNTED,
    GapKind.OTHER_SITE: CheckKind.UNCOUNTED,
}
# Another check tells of these.
_TOLD_ELSEWHERE = (Reason.NO_RESULTS, Reason.UNREAD, Reason.OVERDUE, Reason.NO_OUTLOOK, Reason.UNUSUAL_SAMPLE)


def checks_of(judged: JudgedMonth, lines: Sequence[FormLine]) -> tuple[Check, ...]:
    """Returns all that whoever signs should know, first what could still change a figure."""
    lab = judged.lab
    checks = [
        *_unfinished(judged),
        *_queries(judged),
        *_pending(judged),
        *_gaps(judged, lines),
        *_doubts(judged),
        *_changes(judged),
    ]
    checks += [Check(CheckKind.QUESTION, each.text) for each in (lab.unassigned, *lab.samples.questions) if each]
    checks += [Check(CheckKind.UNCHECKED, notice.text) for notice in unplaced_notices(judged.unplaced)]
    is_waiting = any(check.kind in (CheckKind.UNFINISHED, CheckKind.PENDING) for check in checks)
    for line in () if is_waiting else lines:
        if not (line.has_results or line.no_data):
            name = compliance.at_site(line.parameter, line.site, lab.samples)
            checks.append(
                Check(CheckKind.NO_DATA, tr("{test} has no result, and no reason is given.", test=name), line.key)
            )
    qualifiers = qualifiers_of(batches_of(lab.journal), judged.first_day_used, judged.last_day_used)
    checks += [Check(CheckKind.QC, each.text) for each in qualifiers]
    return tuple(sorted(dict.fromkeys(checks), key=lambda check: list(CheckKind).index(check.kind)))


def exceedance_texts(judged: JudgedMonth, entries: Iterable[Entry]) -> tuple[str, ...]:
    """Returns a sentence on each exceedance, with its figure as the form shows it."""
    texts = []
    for entry in (each for each in entries if each.exceedances):
        for period in sorted(filter(is_exceeded, entry.periods), key=lambda each: each.start):
            texts.append(_period_text(judged, entry, period))
        texts += [compliance.breach_text(result) for result in reversed(entry.beyond)]
    return tuple(texts)


def headline_of(judged: JudgedMonth, lines: Sequence[FormLine], checks: Sequence[Check]) -> tuple[str, Tone]:
    """Returns the month in one line. It says "No exceedances" alone only if nothing is open or missing."""
    kinds = {check.kind for check in checks}
    is_draft = any(kind.makes_draft for kind in kinds)
    if count := sum(line.exceedances or 0 for line in lines):
        if is_draft:
            return trn("{count} exceedance so far.", "{count} exceedances so far.", count), Tone.ALARM
        return trn("{count} exceedance.", "{count} exceedances.", count), Tone.ALARM
    has_results = any(column.has_value[judged.in_month].any() for column in judged.lab.samples.results)
    if not (has_results or CheckKind.RISK in kinds or any(line.no_data for line in lines)):
        return tr("The workbook has no results for {month}.", month=format_month(judged.first_day)), Tone.WATCH
    if not (judged.placements or judged.permit.unplaced):
        return tr("No permit limits apply to this month, so nothing was checked."), Tone.MUTED
    if CheckKind.RISK in kinds:
        return tr("No exceedances so far, but a limit is at risk."), Tone.WATCH
    if is_draft:
        return tr("No exceedances so far, but the figures are not final."), Tone.WATCH
    if kinds & {CheckKind.UNCHECKED, CheckKind.NO_DATA}:
        return tr("No exceedances were measured, but not every limit could be checked."), Tone.WATCH
    if all(line.no_data == NO_DISCHARGE for line in lines if line.taken is not None):
        return tr("No discharge."), Tone.GOOD
    if CheckKind.MISSED in kinds:
        return tr("No exceedances were measured, but samples were missed."), Tone.WATCH
    if all(line.exceedances is None for line in lines):
        return tr("There are no results to compare with the limits."), Tone.MUTED
    return tr("No exceedances."), Tone.GOOD


def _period_text(judged: JudgedMonth, entry: Entry, period: PeriodStatus) -> str:
    name = compliance.period_name(period)
    if period.over_cap:
        return trn(
            "{period}: {count} sample has been beyond the cap that no sample may pass.",
            "{period}: {count} samples have been beyond the cap that no sample may pass.",
            period.over_cap,
            period=name,
        )
    if period.failures_allowed is not None:
        return trn(
            "{period}: {count} sample has failed, and the permit allows {allowed}.",
            "{period}: {count} samples have failed, and the permit allows {allowed}.",
            int(period.measured),
            period=name,
            allowed=period.failures_allowed,
        )
    measured = figure_of(judged, Entry(entry.limit, entry.series, entry.unit, [period])).measured
    figure = amount_text(measured, None if period.is_bare else entry.unit)
    side = compliance.side_text(entry.limit, entry.unit)
    return tr("{period} was {figure}, {side}.", period=name, figure=figure, side=side)


def _unfinished(judged: JudgedMonth) -> Iterator[Check]:
    today = judged.lab.day
    samples = judged.lab.samples
    last_sample = last_sample_if_stale(samples)
    month = format_month(judged.first_day)
    if today and today < judged.last_day:
        yield Check(CheckKind.UNFINISHED, tr("{month} is not over yet.", month=month))
    elif today and today < judged.last_day_used:
        text = tr("The last week that is reported in {month} ends on {day}.", month=month, day=judged.last_day_used)
        yield Check(CheckKind.UNFINISHED, text)
    elif (
        last_sample
        and judged.first_day <= last_sample <= judged.last_day
        and last_sample_if_stale(samples.as_of(judged.last_day))
    ):
        text = tr("The workbook has no samples after {day}. Enter the rest of the month.", day=last_sample)
        yield Check(CheckKind.UNCOUNTED, text)


def _queries(judged: JudgedMonth) -> Iterator[Check]:
    for query in (*judged.permit.queries, *judged.reported.queries):
        cells = listed(query.cells, NAMED_CELLS)
        yield Check(CheckKind.QUERY, tr("{text} ({cell})", text=query.text, cell=cells) if cells else query.text)


def _pending(judged: JudgedMonth) -> Iterator[Check]:
    """Yields a check for each test and site, on the samples of any period that is reported in this month."""
    periods: dict[tuple[str, str], list[PeriodStatus]] = {}
    for period in (*judged.permit.periods, *judged.reported.periods):
        if (
            period.incubating
            and judged_period(period.limit) is not Period.CALENDAR_YEAR
            and not period.placement.influent
        ):
            periods.setdefault((period.series.candidate.name, period.site), []).append(period)
    for (_, site), own in periods.items():
        samples = own[0].series.samples
        rows = {row for each in own for row in each.rows[each.series.incubating[each.rows]].tolist()}
        rows = {row for row in rows if samples.days[row] <= samples.today_number}
        count = max(each.incubating for each in own)
        test = compliance.at_site(own[0].heading.short_name, site, samples)
        if len(rows) >= count and all(own[0].series.schedule.chances[row] == 1 for row in rows):
            days = [format_day(day) for day in np.unique(samples.dates[list(rows)].astype("datetime64[D]"))]
            text = trn(
                "The {test} result for {days} is pending.",
                "The {test} results for {days} are pending.",
                len(rows),
                test=test,
                days=listed(days, NAMED_DAYS),
            )
        else:
            text = trn(
                "{count} {test} result may be pending.", "{count} {test} results may be pending.", count, test=test
            )
        yield Check(CheckKind.PENDING, text)


def _gaps(judged: JudgedMonth, lines: Sequence[FormLine]) -> Iterator[Check]:
    """Yields the gaps in sampling. A test with no limit has none, unless the permit states its frequency."""
    queried = {
        (query.column, row)
        for query in (*judged.permit.queries, *judged.reported.queries)
        for row in query.rows.tolist()
    }
    excused = {line.key for line in lines if line.no_data in NOTHING_OWED}
    reported = [each for each in judged.reported.gaps if each.rows or each.required]
    for gap in (*judged.permit.gaps, *reported):
        is_told = bool(gap.queries) or any((gap.series.candidate.name, row) in queried for row in gap.rows)
        is_excused = not gap.rows and line_key(gap.series.candidate.name, gap.site) in excused
        if not (is_told or is_excused) and _belongs(gap, judged):
            yield Check(_GAP_CHECKS[gap.kind], compliance.gap_text(gap))


def _belongs(gap: Gap, judged: JudgedMonth) -> bool:
    """Returns whether a gap is this month's. Missed samples count in the month in which their week or quarter ends."""
    if gap.kind is not GapKind.MISSED or gap.end is None:
        return True
    last_day = judged.last_day if gap.required else judged.last_day_used
    return judged.first_day <= gap.end <= last_day


def _changes(judged: JudgedMonth) -> Iterator[Check]:
    """Yields each answer that leaves out or changes a result in the figures, or moves one out of the month."""
    samples = judged.lab.samples
    in_effect = answered_rows(samples)
    first, last = day_number(judged.first_day_used), day_number(judged.last_day_used)
    unreported = {column.name for column in samples.results if column not in judged.columns}
    names = {column.name: column.heading.short_name for column in samples.columns}
    for answer in answers_in(judged.lab.journal):
        rows = in_effect.get(answer.id, np.empty(0, int))
        if answer.decision is Decision.RIGHT or answer.column in unreported or not len(rows):
            continue
        typed = [cell.sample.sampled for cell in answer.cells] if answer.proposal.change is Change.DATE else []
        days = np.unique(np.append(samples.dates[rows], np.array(typed, "M8[s]")).astype("M8[D]"))
        if own := [format_day(day) for day in days if first <= day.astype(int) <= last]:
            text = tr(
                "{test} for {days}, typed as {typed}.",
                test=names.get(answer.column, answer.column),
                days=listed(own, NAMED_DAYS),
                typed=listed(list(dict.fromkeys(cell.typed.removesuffix("T00:00:00") for cell in answer.cells)), 3),
            )
            by = tr("Answered by {initials}.", initials=answer.initials) if answer.initials else ""
            yield Check(CheckKind.CHANGED, sentences(text, decision_text(answer), by))


def _doubts(judged: JudgedMonth) -> Iterator[Check]:
    """Yields what cannot be assessed, and what is expected to end beyond a limit."""
    for period in judged.permit.periods:
        is_at_risk = period.status is Status.AT_RISK and period.is_a_real_risk
        if not is_exceeded(period) and (is_at_risk or period.status in (Status.EXCEEDED, Status.LIKELY_EXCEEDED)):
            yield Check(CheckKind.RISK, compliance.period_finding(period))
        elif period.status is Status.CANNOT_ASSESS and period.reason not in _TOLD_ELSEWHERE:
            finding = tr("{period} cannot be assessed.", period=compliance.period_name(period))
            yield Check(CheckKind.UNCHECKED, sentences(finding, compliance.DOUBT_TEXTS[period.reason]))
    for result in judged.permit.breaches:
        if result.is_proposed:
            yield Check(CheckKind.RISK, compliance.breach_text(result))
    for tally in judged.permit.singles:
        if tally.unclear:
            yield Check(CheckKind.UNCHECKED, compliance.unclear_text(tally))
