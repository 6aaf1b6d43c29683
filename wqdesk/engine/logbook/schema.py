"""The logbook's tables. docs/formats.md says what each holds."""

import sqlite3
from collections.abc import Collection

FORMAT = 3
FIRST_PLANT = "1"
"""The key of the plant that every logbook starts with."""

TABLES = {
    "settings": "name TEXT PRIMARY KEY, value TEXT NOT NULL",
    "layouts": "signature TEXT PRIMARY KEY, choices TEXT NOT NULL",
    "plants": "id TEXT PRIMARY KEY, name TEXT NOT NULL DEFAULT '', workbook TEXT NOT NULL DEFAULT '[[], null]'",
    "setups": "plant TEXT PRIMARY KEY REFERENCES plants, toml TEXT NOT NULL",
    "archived_plants": "plant TEXT PRIMARY KEY REFERENCES plants",
    "journal": """id INTEGER PRIMARY KEY, plant TEXT NOT NULL REFERENCES plants, kind TEXT NOT NULL,
        content TEXT NOT NULL, initials TEXT NOT NULL, made TEXT NOT NULL""",
    "plant_settings": """plant TEXT NOT NULL REFERENCES plants, name TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (plant, name)""",
    "profiles": """id INTEGER PRIMARY KEY, plant TEXT NOT NULL REFERENCES plants, file TEXT NOT NULL,
        content BLOB NOT NULL, UNIQUE (plant, file)""",
    "disowned_files": "plant TEXT NOT NULL REFERENCES plants, file TEXT NOT NULL, PRIMARY KEY (plant, file)",
    "targets": """id INTEGER PRIMARY KEY, plant TEXT NOT NULL REFERENCES plants, key TEXT NOT NULL,
        heading TEXT NOT NULL, UNIQUE (plant, key)""",
    "models": "id TEXT PRIMARY KEY, about TEXT NOT NULL",
    "model_files": "model TEXT PRIMARY KEY REFERENCES models, content BLOB NOT NULL",
    "plant_models": """plant TEXT NOT NULL REFERENCES plants, id TEXT NOT NULL REFERENCES models,
        target INTEGER NOT NULL REFERENCES targets, name TEXT NOT NULL DEFAULT '', kept TEXT NOT NULL,
        in_use INTEGER, withdrawn TEXT, UNIQUE (plant, id)""",
    "limits": """id INTEGER PRIMARY KEY, plant TEXT NOT NULL REFERENCES plants, terms TEXT NOT NULL,
        kept TEXT NOT NULL, in_use INTEGER, withdrawn TEXT, UNIQUE (plant, terms)""",
    "sources": "id INTEGER PRIMARY KEY, file TEXT NOT NULL, sheet TEXT NOT NULL, UNIQUE (file, sheet)",
    "imports": """id INTEGER PRIMARY KEY, plant TEXT NOT NULL REFERENCES plants, made TEXT NOT NULL,
        files TEXT NOT NULL, last_day INTEGER, cells INTEGER NOT NULL, checked INTEGER NOT NULL, undone TEXT""",
    "site_renames": "import_id INTEGER NOT NULL REFERENCES imports, old TEXT NOT NULL, new TEXT NOT NULL",
    "blocks": "id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, content BLOB NOT NULL",
    "runs": """id INTEGER PRIMARY KEY, import_id INTEGER NOT NULL REFERENCES imports, made TEXT NOT NULL,
        model TEXT NOT NULL REFERENCES models, program TEXT NOT NULL, blocks BLOB NOT NULL, left_out TEXT NOT NULL""",
    "samples": """id INTEGER PRIMARY KEY, target INTEGER NOT NULL REFERENCES targets, taken INTEGER,
        latest INTEGER NOT NULL, standing INTEGER NOT NULL, result INTEGER, mark INTEGER,
        incubating INTEGER NOT NULL DEFAULT 1""",
    "estimates": """id INTEGER PRIMARY KEY, sample INTEGER NOT NULL, revision INTEGER NOT NULL, reason TEXT NOT NULL,
        unscored TEXT NOT NULL, run INTEGER NOT NULL REFERENCES runs, source INTEGER NOT NULL REFERENCES sources,
        row INTEGER NOT NULL, cell TEXT NOT NULL, name TEXT NOT NULL, site TEXT NOT NULL, taken INTEGER,
        inputs TEXT NOT NULL, estimate REAL, lower REAL, upper REAL, limit_id INTEGER REFERENCES limits,
        limit_value REAL, verdict INTEGER NOT NULL, tone INTEGER NOT NULL, chance REAL, attention INTEGER NOT NULL,
        unusual INTEGER NOT NULL, note TEXT NOT NULL, UNIQUE (sample, revision)""",
    "results": """id INTEGER PRIMARY KEY, import_id INTEGER NOT NULL REFERENCES imports,
        sample INTEGER NOT NULL REFERENCES samples, seen TEXT NOT NULL, source INTEGER NOT NULL REFERENCES sources,
        row INTEGER NOT NULL, cell TEXT NOT NULL, value REAL, qualifier INTEGER""",
    "queried_results": "sample INTEGER PRIMARY KEY REFERENCES samples",
}
_INDEXES = {
    "samples": ("samples_by_date", "target, taken"),
    "estimates": ("estimates_by_run", "run"),
    "results": ("results_by_sample", "sample"),
}
_FROZEN = ("estimates", "results", "runs", "blocks", "model_files", "site_renames", "journal")


def create_tables(db: sqlite3.Connection, names: Collection[str] = tuple(TABLES)) -> None:
    """Creates these tables with their indexes and triggers, and the first plant."""
    for name in names:
        db.execute(f"CREATE TABLE {name} ({TABLES[name]})")
        if name in _INDEXES:
            index, columns = _INDEXES[name]
            db.execute(f"CREATE INDEX {index} ON {name} ({columns})")
        for change in ("update", "delete") if name in _FROZEN else ():
            refusal = "SELECT RAISE(ABORT, 'The logbook is only ever added to.')"
            db.execute(f"CREATE TRIGGER no_{change}_{name} BEFORE {change} ON {name} BEGIN {refusal}; END")
    db.execute("INSERT OR IGNORE INTO plants (id) VALUES (?)", [FIRST_PLANT])
    db.execute(f"PRAGMA user_version = {FORMAT}")
