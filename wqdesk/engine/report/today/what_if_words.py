"""The outcome of trying values for a period's remaining samples, in words."""

from wqdesk.engine.compliance.period_status import REAL_RISK, PeriodStatus, Reason
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.views import compliance


def outcome_words(period: PeriodStatus) -> tuple[str, str, Tone]:
    """Returns a headline, its detail and its tone, for the period that WhatIf.outcome gave."""
    if period.outlook is None:
        return tr("Type a value for each remaining sample."), compliance.DOUBT_TEXTS[Reason.NO_OUTLOOK], Tone.MUTED
    limit = period.limit
    estimate, lower, upper = (compliance.mean_text(each, limit.value) for each in period.outlook)
    words = {
        "figure": compliance.with_unit(estimate, period.unit),
        "limit": compliance.limit_amount(limit, period.unit),
    }
    fails = period.chance > 0.5
    if fails:
        headline = tr(
            "It would end at {figure}, {side}.", figure=words["figure"], side=compliance.side_text(limit, period.unit)
        )
    else:
        headline = tr("It would end at {figure}, which meets the limit of {limit}.", **words)
    spread = ""
    if lower != upper:
        spread = tr(
            "Depending on the other samples, it could be {lower} to {upper}. The chance of an exceedance is {chance}.",
            lower=lower,
            upper=upper,
            chance=compliance.chance_text(period.chance),
        )
    doubt = "" if period.reason is Reason.UNUSUAL_SAMPLE and not spread else compliance.DOUBT_TEXTS[period.reason]
    tone = Tone.CONCERN if fails else Tone.WATCH if period.chance >= REAL_RISK else Tone.MUTED if doubt else Tone.GOOD
    return headline, sentences(spread, doubt), tone
