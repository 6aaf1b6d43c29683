"""The standing messages: what each is about, their order and groups, and which of them the user has dismissed."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from PySide6.QtCore import QObject, Signal

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_date, listed, to_stored, tr, trn
from wqdesk.ui.app.error_handler import notice_for
from wqdesk.ui.app.preferences import Preferences

if TYPE_CHECKING:
    from wqdesk.engine.briefing.alert import Alert
    from wqdesk.engine.compliance.verdicts import AssessedRows
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.samples.samples import Samples

PROBLEM = "problem"
DONE = "done"
"""The topics that answer what the user has just done."""
LOGGED = "logged"
DISMISSED_SETTING = "dismissed messages"
FIRST_SEEN_PREFERENCE = "messages/first seen"
MOST_REMEMBERED = 500
OLD_NEWS_DAYS = 7


class OpenWork(Protocol):
    """What the list needs to know of the window's state."""

    @property
    def samples(self) -> "Samples | None": ...
    @property
    def models(self) -> "tuple[Model, ...]": ...
    @property
    def assessed(self) -> "Mapping[Model, AssessedRows]": ...
    def setting(self, name: str, default: Any) -> Any: ...
    def set_setting(self, name: str, value: Any) -> None: ...


@frozen
class MessageAction:
    text: str
    accept: Callable[[], object]


@frozen
class PostedMessage:
    topic: str
    notice: Notice
    offer: MessageAction | None
    subject: str = ""
    """The models, or the column, and the site that it is about."""
    sample_age: int = 0
    """Days from the sample that it names to the sheet's latest."""

    @cached_property
    def key(self) -> str:
        """Returns what tells it from other messages, in any language and in the next run."""
        facts = [self.notice.code, self.notice.cell, self.notice.column, to_stored(self.notice.text)]
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def is_outcome(self) -> bool:
        """Returns whether it answers an action or stops the work, and so must be shown each time it happens."""
        return self.topic in (PROBLEM, DONE, LOGGED) or self.notice.severity is Severity.ERROR


class Messages(QObject):
    changed = Signal()
    list_wanted = Signal()
    cell_wanted = Signal(object)
    """With the Notice whose cell is to be shown."""

    def __init__(self, work: OpenWork) -> None:
        super().__init__()
        self._work = work
        self._posted: list[PostedMessage] = []
        """The newest first."""
        self._alerts: Sequence[Alert] = ()
        self._first_seen: dict[str, str] = {}
        """The sheet's latest day when each message first appeared."""
        for line in Preferences().get(FIRST_SEEN_PREFERENCE, "").split():
            key, _, day = line.partition("=")
            self._first_seen[key] = day

    @property
    def notices(self) -> list[Notice]:
        """Returns those that are not dismissed, in the order of the list."""
        return [message.notice for group in self.groups() for message in group]

    def post(self, topic: str, notices: Iterable[Notice], offer: MessageAction | None = None) -> None:
        """Replaces a topic's earlier messages with these."""
        new = [self._described(topic, notice, offer) for notice in notices]
        if new == [message for message in self._posted if message.topic == topic]:
            return
        self._posted = new + [message for message in self._posted if message.topic != topic]
        if unseen := [each.key for each in new if not each.is_outcome and each.key not in self._first_seen]:
            self._first_seen.update(dict.fromkeys(unseen, self._latest_day))
            lines = [f"{key}={day}" for key, day in self._first_seen.items()]
            Preferences().set(FIRST_SEEN_PREFERENCE, " ".join(lines[-MOST_REMEMBERED:]))
        self.changed.emit()

    def report(self, error: BaseException, offer: MessageAction | None = None) -> None:
        """Says that what the user has just done failed."""
        self.post(DONE, [])
        self.post(PROBLEM, [notice_for(error)], offer)

    def confirm(self, text: str, offer: MessageAction | None = None) -> None:
        """Says that what the user has just done went well."""
        self.post(PROBLEM, [])
        self.post(DONE, [Notice("done", text)], offer)

    def forget_outcomes(self) -> None:
        self.post(PROBLEM, [])
        self.post(DONE, [])

    def groups(self) -> list[list[PostedMessage]]:
        """Returns the messages that are not dismissed, with like ones together, the newest and worst first."""
        dismissed = set(self._dismissed_keys)
        groups: dict[tuple[str, Severity, bool], list[PostedMessage]] = {}
        for message in sorted(self._posted, key=self._rank):
            if message.is_outcome or message.key not in dismissed:
                kind = message.notice.code, message.notice.severity, self.is_old(message)
                groups.setdefault(kind, []).append(message)
        return list(groups.values())

    def set_alerts_on_page(self, alerts: "Sequence[Alert]") -> None:
        """Notes the alerts that the page on show has."""
        if alerts or self._alerts:
            self._alerts = alerts
            self.changed.emit()

    def is_on_page(self, notice: Notice) -> bool:
        """Returns whether an alert on show says the same. The message then stays in the list, but does not lead it."""
        return any(alert.retells(notice) for alert in self._alerts)

    def is_old(self, message: PostedMessage) -> bool:
        """Returns whether it was already standing before the latest day's samples came."""
        first_seen = self._first_seen.get(message.key, "")
        return not message.is_outcome and bool(first_seen) and first_seen < self._latest_day

    @property
    def dismissed_count(self) -> int:
        dismissed = set(self._dismissed_keys)
        return sum(message.key in dismissed for message in self._posted)

    def dismiss(self, messages: Iterable[PostedMessage] | None = None) -> None:
        """Hides these, or all, for as long as they say the same. An outcome comes back whenever it happens again."""
        messages = list(self._posted if messages is None else messages)
        self._posted = [each for each in self._posted if not (each.is_outcome and each in messages)]
        if keys := [message.key for message in messages if not message.is_outcome]:
            remembered = list(dict.fromkeys([*self._dismissed_keys, *keys]))
            self._work.set_setting(DISMISSED_SETTING, remembered[-MOST_REMEMBERED:])
        self.changed.emit()

    def restore(self) -> None:
        """Shows the dismissed messages that still stand."""
        standing = {message.key for message in self._posted}
        self._work.set_setting(DISMISSED_SETTING, [key for key in self._dismissed_keys if key not in standing])
        self.changed.emit()

    @property
    def _dismissed_keys(self) -> list[str]:
        return list(self._work.setting(DISMISSED_SETTING, []))

    @property
    def _latest_day(self) -> str:
        return format_date(self._work.samples.latest_sampled) if self._work.samples else ""

    def _rank(self, message: PostedMessage) -> tuple[bool, ...]:
        """Lower comes first. Among equals, the order of posting stands."""
        return (
            not (message.topic == DONE and message is self._posted[0]),
            message.notice.severity is not Severity.ERROR,
            self.is_old(message),
            message.notice.severity is Severity.INFO,
            message.sample_age > OLD_NEWS_DAYS,
        )

    def _described(self, topic: str, notice: Notice, offer: MessageAction | None) -> PostedMessage:
        if topic in (PROBLEM, DONE):
            return PostedMessage(topic, notice, offer)
        samples = self._work.samples
        subject = ("" if notice.cell else _models_named(self._work, notice)) or _column_named(samples, notice)
        sample = _sample_at(samples, notice) if samples else None
        if samples is None or sample is None:
            return PostedMessage(topic, notice, offer, subject)
        if site := samples.sites[sample]:
            subject = tr("{subject}, {site}", subject=subject, site=site) if subject else site
        age = (samples.latest_sampled - samples.dates[sample].astype("datetime64[D]")).item()
        return PostedMessage(topic, notice, offer, subject, age.days if age else 0)


def _models_named(work: OpenWork, notice: Notice) -> str:
    """Returns the models that gave a notice, by their targets, which name the stream."""
    models = [
        model
        for model in work.models
        if notice in model.card.notices
        or (model in work.assessed and notice in work.assessed[model].assessment.estimates.notices)
    ]
    if not models:
        return ""
    from wqdesk.engine.report.views.model import distinct_name

    targets = listed([distinct_name(model, work.models) for model in models])
    return trn("{target} model", "{target} models", len(models), target=targets)


def _column_named(samples: "Samples | None", notice: Notice) -> str:
    """Returns the short name of the column that a notice is about."""
    names = {column.name: column.heading.short_name for column in samples.columns} if samples else {}
    return names.get(notice.column or "", notice.column or "")


def _sample_at(samples: "Samples", notice: Notice) -> int | None:
    """Returns the sample whose cell a notice names, if there is one."""
    from wqdesk.engine.samples.columns import cell_place

    column = next((column for column in samples.columns if column.name == notice.column), None)
    if column is None or notice.cell is None:
        return None
    row, across = cell_place(notice.cell)
    for sample in ((column.cell_rows == row) & (column.cell_columns == across)).nonzero()[0][::-1].tolist():
        if notice.source in (None, samples.sources[samples.source_of[sample]].label):
            return int(sample)
    return None
