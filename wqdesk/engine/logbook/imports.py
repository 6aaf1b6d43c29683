"""Imports: all that one opening of a file added to the logbook. One can be undone, and then stays on record as such."""

import datetime as dt
import json

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook import database
from wqdesk.engine.logbook.database import Database, Logbook
from wqdesk.engine.logbook.repository import plant_name
from wqdesk.engine.samples.days import day_number
from wqdesk.engine.samples.sites import site_key

# A sample may be dated a day ahead of a computer in another time zone.
CLOCK_SLACK_DAYS = 1


@frozen
class Import:
    number: int
    plant: str
    """Its name, if it has one."""
    made: str
    files: tuple[str, ...]
    estimates: int
    """New ones and revisions."""
    results: int
    """New ones and corrections."""
    undone: str
    """When, or empty."""


def list_imports(db: Database) -> list[Import]:
    """Returns the plant's imports, the latest first."""
    query = "SELECT u.import_id, count(*) FROM estimates e JOIN runs u ON u.id = e.run GROUP BY 1"
    estimates = dict(db.execute(query))
    results = dict(db.execute("SELECT import_id, count(*) FROM results GROUP BY 1"))
    lines = db.execute("SELECT id, made, files, undone FROM imports WHERE plant = ? ORDER BY id DESC", [db.plant])
    return [
        Import(
            number=number,
            plant=plant_name(db),
            made=made,
            files=tuple(json.loads(files)),
            estimates=estimates.get(number, 0),
            results=results.get(number, 0),
            undone=undone or "",
        )
        for number, made, files, undone in lines
    ]


def undo_import(logbook: Logbook, number: int, progress: Progress = SILENT) -> Import:
    """Takes an import's estimates and results out of use, and brings back what they replaced. Nothing is removed."""
    with logbook.writing(progress) as db:
        found = next((each for each in list_imports(db) if each.number == number), None)
        if found is None or found.undone:
            text = tr("The logbook has no import {number} that can be undone.", number=number)
            raise UserError("no_such_import", text)
        db.execute("UPDATE imports SET undone = ? WHERE id = ?", [database.now(), number])
        live = """FROM estimates e JOIN runs u ON u.id = e.run JOIN imports i ON i.id = u.import_id
            WHERE e.sample = samples.id AND i.undone IS NULL"""
        touched = """id IN (SELECT e.sample FROM estimates e JOIN runs u ON u.id = e.run WHERE u.import_id = :number
            UNION SELECT sample FROM results WHERE import_id = :number)"""
        db.execute(
            f"""UPDATE samples SET mark = NULL,
                latest = coalesce((SELECT max(e.id) {live}), 0),
                standing = coalesce((SELECT max(e.id) {live} AND e.unscored = ''), (SELECT min(e.id) {live}), 0),
                taken = coalesce((SELECT e.taken {live} ORDER BY e.id DESC LIMIT 1), taken),
                result = (SELECT max(r.id) FROM results r JOIN imports i ON i.id = r.import_id
                    WHERE r.sample = samples.id AND i.undone IS NULL)
            WHERE {touched}""",
            {"number": number},
        )
    return found


def latest_sampled_day(db: Database) -> int | None:
    """Returns the logbook's "today", in days since 1970: the last day that any of the plant's sheets has reached.

    A day that had not come when the latest import was made is a slip. Since only that import's clock counts, one
    morning's wrong clock is forgotten by the next.
    """
    own = "FROM imports WHERE plant = ? AND undone IS NULL"
    latest = db.execute(f"SELECT made {own} ORDER BY id DESC LIMIT 1", [db.plant]).fetchone()
    if latest is None:
        return None
    clock = day_number(dt.date.fromisoformat(latest[0][:10])) + CLOCK_SLACK_DAYS
    day: int | None = db.execute(f"SELECT max(last_day) {own} AND last_day <= ?", [db.plant, clock]).fetchone()[0]
    return day


def renamed_sites(db: Database) -> dict[str, str]:
    """Returns the present name of each renamed site, by the key of its earlier names."""
    query = """SELECT old, new FROM site_renames r JOIN imports i ON i.id = r.import_id
        WHERE i.plant = ? AND i.undone IS NULL ORDER BY r.rowid"""
    names: dict[str, str] = {}
    for old, new in db.execute(query, [db.plant]):
        names = {key: new if site_key(name) == site_key(old) else name for key, name in names.items()}
        names[site_key(old)] = new
    return names
