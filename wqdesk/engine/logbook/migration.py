"""Bringing a logbook of an earlier format up to date."""

import sqlite3

from wqdesk.engine.logbook.schema import FIRST_PLANT, TABLES, create_tables

_UNCHANGED = ("settings", "layouts", "model_files", "sources", "blocks", "estimates")
_NEW_IN_FORMAT_3 = ("setups", "archived_plants", "journal", "queried_results")
_REBUILT = ("targets", "models", "limits", "runs", "samples", "results")
_COPYING = (
    "INSERT INTO targets SELECT id, :plant, key, heading FROM old_targets",
    "INSERT INTO models SELECT id, about FROM old_models",
    """INSERT INTO plant_models (plant, id, target, kept, in_use, withdrawn)
        SELECT :plant, id, target, kept, in_use, withdrawn FROM old_models ORDER BY rowid""",
    "INSERT INTO limits SELECT id, :plant, terms, kept, in_use, withdrawn FROM old_limits",
    "INSERT INTO samples SELECT id, target, taken, latest, standing, result, mark, 1 FROM old_samples",
    "UPDATE plants SET workbook = coalesce((SELECT value FROM settings WHERE name = 'workbook'), workbook)",
    "DELETE FROM settings WHERE name = 'workbook'",
    # What was entered at one moment was one import. A date after that moment was mistyped.
    """INSERT INTO imports (plant, made, files, last_day, cells, checked)
        SELECT :plant, made, json_group_array(DISTINCT file),
            max(CASE WHEN date(taken, 'unixepoch') <= substr(made, 1, 10) THEN taken / 86400 END), 0, 0
        FROM (SELECT u.made, e.source, e.taken FROM estimates e JOIN old_runs u ON u.id = e.run
            UNION ALL SELECT r.seen, r.source, s.taken FROM old_results r JOIN samples s ON s.id = r.sample)
        JOIN sources ON sources.id = source GROUP BY made ORDER BY made""",
    """INSERT INTO runs SELECT u.id, i.id, u.made, model, program, blocks, left_out
        FROM old_runs u JOIN imports i ON i.made = u.made""",
    """INSERT INTO results SELECT r.id, i.id, sample, seen, source, row, cell, value, qualifier
        FROM old_results r JOIN imports i ON i.made = r.seen""",
)


def migrate(db: sqlite3.Connection) -> None:
    """Converts a database of format 1 or 2, inside the caller's transaction."""
    if db.execute("PRAGMA user_version").fetchone() == (1,):
        _from_format_1(db)
    else:
        create_tables(db, _NEW_IN_FORMAT_3)
    # An empty setup is filled in from the plant's workbook, when that is next opened.
    db.execute("INSERT INTO setups SELECT plant, '' FROM (SELECT plant FROM targets UNION SELECT plant FROM limits)")


def _from_format_1(db: sqlite3.Connection) -> None:
    """Gives all that the logbook holds to the first plant, under the same numbers."""
    for table in _REBUILT:
        db.execute(f"CREATE TEMP TABLE old_{table} AS SELECT * FROM {table} ORDER BY rowid")
        db.execute(f"DROP TABLE {table}")
    create_tables(db, [name for name in TABLES if name not in _UNCHANGED])
    for statement in _COPYING:
        db.execute(statement, {"plant": FIRST_PLANT})
    for table in _REBUILT:
        db.execute(f"DROP TABLE old_{table}")
