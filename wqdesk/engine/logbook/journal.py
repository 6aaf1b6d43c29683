"""A plant's journal: what people have answered, acknowledged, recorded and signed. It is only ever added to."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.logbook import database
from wqdesk.engine.logbook.database import Database, insert


@frozen
class JournalEntry:
    """One act of a person. To take one back, add a later entry that says so."""

    kind: str
    """A stored code, such as "answer". The code that writes a kind defines its content."""
    content: Mapping[str, Any]
    """JSON data."""
    initials: str = ""
    made: str = field(default_factory=lambda: database.now())
    """The local time in ISO form, with its offset."""


def load_journal(db: Database) -> tuple[JournalEntry, ...]:
    """Returns the journal of the connection's plant, the oldest entry first."""
    found = db.execute("SELECT kind, content, initials, made FROM journal WHERE plant = ? ORDER BY id", [db.plant])
    return tuple(JournalEntry(kind, json.loads(content), initials, made) for kind, content, initials, made in found)


def append_to_journal(db: Database, entries: Sequence[JournalEntry]) -> None:
    """Adds entries to the journal of the connection's plant."""
    for entry in entries:
        content = json.dumps(entry.content)
        insert(
            db, "journal", plant=db.plant, kind=entry.kind, content=content, initials=entry.initials, made=entry.made
        )


def entries_added(before: Sequence[JournalEntry], after: Sequence[JournalEntry]) -> tuple[JournalEntry, ...]:
    """Returns the entries of `after` that `before` lacks."""
    shared = min(len(before), len(after))
    if after[:shared] == before[:shared]:
        return tuple(after[shared:])
    return tuple(entry for entry in after if entry not in before)
