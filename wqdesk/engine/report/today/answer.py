"""The day's answer in one line."""

import datetime as dt
from typing import NamedTuple

from wqdesk.engine.briefing.alert import Alert, AlertKind, Level
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.core.text import sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.today.alert_words import LEVEL_TONES, alert_words
from wqdesk.engine.report.today.links import TO_PERMIT, Link
from wqdesk.engine.report.views.compliance import chance_text


class Answer(NamedTuple):
    headline: str
    tone: Tone
    detail: str = ""
    alert: Alert | None = None
    """The alert that it tells in full, if it is one."""
    link: Link = TO_PERMIT

    @property
    def text(self) -> str:
        return sentences(self.headline, self.detail)


def answer_of(briefing: Briefing) -> Answer:
    """Returns the worst alert itself, or on a day with none, the all-clear or what withholds it."""
    tone = LEVEL_TONES[briefing.level]
    if briefing.level is Level.CLEAR:
        count = sum(len(alert.findings) for alert in briefing.acknowledged if alert.kind is AlertKind.MEASURED_BREACH)
        if not count:
            return Answer(tr("All is well: every limit is met, or likely to be."), tone)
        detail = trn(
            "{count} recent exceedance has been acknowledged.",
            "{count} recent exceedances have been acknowledged.",
            count,
        )
        return Answer(tr("No new exceedances. Every limit is now met, or likely to be."), tone, detail)
    unseen = (*briefing.alerts, *briefing.reservations)
    worst = next((each for each in unseen if each.level is briefing.level), briefing.every_alert[0])
    words = alert_words(worst, briefing.lab)
    if worst.acknowledgment:
        return Answer(words.finding, tone, acknowledged_text(worst), worst, words.link)
    if worst.level is Level.INCOMPLETE and not worst.is_about_the_record:
        headline = tr("No new exceedances, but some limits cannot be checked yet.")
        if all(each.first.chance for each in briefing.every_alert if each.level):
            headline = tr(
                "No new exceedances. The highest risk of one is {chance}.", chance=chance_text(worst.first.chance)
            )
        return Answer(headline, tone, words.text, worst, words.link)
    return Answer(words.finding, tone, words.advice, worst, words.link)


def acknowledged_text(alert: Alert) -> str:
    """Returns who acknowledged an alert and when, with their note."""
    entry = alert.acknowledgment
    assert entry
    day = dt.date.fromisoformat(entry.made[:10])
    who = tr("Acknowledged by {initials} on {day}.", initials=entry.initials, day=day)
    note = entry.content["note"]
    return sentences(
        who if entry.initials else tr("Acknowledged on {day}.", day=day), note and tr("Note: {note}", note=note)
    )
