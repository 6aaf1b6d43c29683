"""Acknowledging an alert. The journal keeps who did so, when, with what note, and of which findings."""

from collections.abc import Iterable, Sequence
from typing import Any

from wqdesk.engine.core.text import to_stored
from wqdesk.engine.logbook.journal import JournalEntry

ACKNOWLEDGMENT = "acknowledgment"


def acknowledgment(keys: Iterable[str], text: str, note: str) -> dict[str, Any]:
    """Returns the journal's content for acknowledging some findings. `text` is the alert as it was shown."""
    return {"keys": list(keys), "text": to_stored(text), "note": note}


def withdrawal(keys: Iterable[str], text: str) -> dict[str, Any]:
    """Returns the journal's content for taking an acknowledgment back."""
    return {**acknowledgment(keys, text, ""), "withdrawn": True}


def acknowledged(entries: Sequence[JournalEntry]) -> dict[str, JournalEntry]:
    """Returns the acknowledgment that stands for each finding's key."""
    latest = {key: entry for entry in entries for key in entry.content["keys"]}
    return {key: entry for key, entry in latest.items() if not entry.content.get("withdrawn")}
