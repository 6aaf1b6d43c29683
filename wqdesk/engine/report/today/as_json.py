"""The briefing as plain data, for `wqdesk today --json` and for Python."""

import datetime as dt
import math
from typing import Any

from wqdesk.engine.briefing.alert import Alert
from wqdesk.engine.briefing.briefing import Briefing
from wqdesk.engine.briefing.lab import Lab
from wqdesk.engine.compliance.period_status import PeriodStatus, Reason
from wqdesk.engine.compliance.series import CURRENT_DAYS
from wqdesk.engine.quality.queries import Query
from wqdesk.engine.quality.review import review
from wqdesk.engine.report.today.alert_words import alert_words
from wqdesk.engine.report.today.answer import answer_of
from wqdesk.engine.report.today.task_words import task_words
from wqdesk.engine.samples.columns import SIGNS
from wqdesk.engine.samples.days import day_number


def briefing_json(briefing: Briefing) -> dict[str, Any]:
    """Returns the keys that docs/command-line.md lists for `today`."""
    lab = briefing.lab
    oldest = lab.samples.today_number - CURRENT_DAYS
    current = set(briefing.queries)
    return {
        "date": _iso(lab.day),
        "level": briefing.level.key,
        "answer": answer_of(briefing).text,
        "alerts": [_alert_json(alert, lab) for alert in briefing.alerts],
        "reservations": [_alert_json(alert, lab) for alert in briefing.reservations],
        "acknowledged": [_alert_json(alert, lab) for alert in briefing.acknowledged],
        "tasks": [
            {"kind": task.kind.value, "date": _iso(task.date), "text": task_words(task, lab).text}
            for task in briefing.tasks
        ],
        "queries": [_query_json(query) for query in briefing.queries],
        "other_queries": [_query_json(query) for query in review(lab.samples).queries if query not in current],
        "questions": [{"topic": str(each.topic), "text": each.text} for each in lab.samples.questions],
        "periods": [_period_json(period) for period in briefing.status.periods if day_number(period.end) > oldest],
    }


def _iso(day: dt.date | None) -> str | None:
    return day.isoformat() if day else None


def _alert_json(alert: Alert, lab: Lab) -> dict[str, Any]:
    return {
        "kind": alert.kind.value,
        "date": _iso(alert.date),
        "column": alert.column,
        "site": alert.site or None,
        "text": alert_words(alert, lab).text,
    }


def _query_json(query: Query) -> dict[str, Any]:
    return {"code": query.code, "column": query.column, "cells": list(query.cells), "text": query.text}


def _period_json(period: PeriodStatus) -> dict[str, Any]:
    """Its numbers are not rounded."""

    def number(value: float) -> float | None:
        return None if math.isnan(value) else value

    corrected = period.corrected
    return {
        "test": period.limit.target or period.heading.label,
        "column": period.series.candidate.name,
        "site": period.site or None,
        "quantity": period.limit.quantity.value,
        "period": period.limit.period.value,
        "limit": number(period.limit.value),
        "unit": period.unit,
        "start": period.start.isoformat(),
        "end": period.end.isoformat(),
        "month": period.month,
        "measured": number(period.shown),
        "qualifier": SIGNS[period.qualifier] or None,
        "results": period.results,
        "incubating": period.incubating,
        "planned": period.planned,
        "rest_may_average": number(period.rest_may_average),
        "outlook": period.outlook._asdict() if period.outlook else None,
        "status": period.status.value,
        "reason": None if period.reason is Reason.NONE else period.reason.name.lower(),
        "failures_allowed": period.failures_allowed,
        "overdue": period.overdue,
        "chance": number(period.chance),
        "corrected": corrected and {"measured": number(corrected.measured), "status": corrected.status.value},
    }
