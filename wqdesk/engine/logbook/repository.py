"""Queries on settings, layouts, model versions and limits, for the connection's plant. Nothing is ever removed."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from wqdesk.engine.compliance.limits import Limit, limit_from_stored, limit_to_stored
from wqdesk.engine.core.arrays import Floats
from wqdesk.engine.core.buffers import packed, unpacked
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import from_stored, to_stored, tr
from wqdesk.engine.logbook import database
from wqdesk.engine.logbook.database import Database, insert
from wqdesk.engine.logbook.plant import plant_title
from wqdesk.engine.models.model import Model
from wqdesk.engine.models.model_file import model_from_bytes, model_id, model_to_bytes
from wqdesk.engine.models.transforms import Scale, Variable
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.workbook.options import ReadOptions

ERROR_LEVELS = (np.arange(50) + 0.5) / 50
"""The probabilities at which a version keeps the quantiles of its held-out errors."""
_known_ids: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


@frozen(eq=False)
class Version:
    """What the track record needs to know of a model, without loading it."""

    id: str
    target: int
    name: str
    """The user's name for it, or else its own."""
    given_name: str
    sources: tuple[str, ...]
    """The files and sheets that it learned from, where known."""
    variable: Variable
    inputs: tuple[Heading, ...]
    scale: Scale
    confidence: float
    error_quantiles: Floats
    """The held-out errors at ERROR_LEVELS, where -1 and 1 are the ends of the interval."""
    mae: float
    kept: str
    in_use: bool
    withdrawn: str


def setting(db: Database, name: str, default: Any = None) -> Any:
    """Returns a setting of the whole logbook."""
    found = db.execute("SELECT value FROM settings WHERE name = ?", [name]).fetchone()
    return json.loads(found[0]) if found else default


def set_setting(db: Database, name: str, value: object) -> None:
    """Keeps a setting of the whole logbook."""
    if setting(db, name) != value:
        db.execute("REPLACE INTO settings VALUES (?, ?)", [name, json.dumps(value)])


def plant_keys(db: Database) -> list[str]:
    """Returns the key of every plant, the oldest first."""
    return [key for (key,) in db.execute("SELECT id FROM plants ORDER BY rowid")]


def plant_titles(db: Database) -> dict[str, str]:
    """Returns what each plant is called, by its key."""
    query = """SELECT id, name, coalesce(json_extract(workbook, '$[0][0]'),
        (SELECT file FROM profiles WHERE plant = plants.id AND file != '' ORDER BY id)) FROM plants ORDER BY rowid"""
    return {key: plant_title(name, (Path(file),) if file else ()) for key, name, file in db.execute(query)}


def plant_name(db: Database) -> str:
    """Returns the plant's name, for a report. Empty if it was never given one."""
    found = db.execute("SELECT name FROM plants WHERE id = ?", [db.plant]).fetchone()
    return str(found[0]) if found else ""


def recall_layout(db: Database, signature: str) -> ReadOptions | None:
    """Returns how files with this layout are read, if the user has said."""
    found = db.execute("SELECT choices FROM layouts WHERE signature = ?", [signature]).fetchone()
    return ReadOptions.from_json(found[0]) if found else None


def keep_layout(db: Database, signature: str, options: ReadOptions) -> None:
    """Keeps how files with this layout are read."""
    db.execute("REPLACE INTO layouts VALUES (?, ?)", [signature, options.to_json()])


def targets(db: Database) -> dict[int, Heading]:
    """Returns the tests for which the plant has had a model, by their numbers."""
    found = db.execute("SELECT id, heading FROM targets WHERE plant = ? ORDER BY id", [db.plant])
    return {key: Heading(**json.loads(text)) for key, text in found}


def target_key(heading: Heading) -> str:
    """Returns the key under which the logbook knows a test, as a model's target or as its input."""
    return heading.stored_title.casefold()


def is_same_target(first: Heading, second: Heading) -> bool:
    """Returns whether the models of two headings share a track record, as they do from before and after a setup."""
    return target_key(first) == target_key(second) or (first.is_same_column(second) and first.unit == second.unit)


def version_id(model: Model) -> str:
    """Returns a model's version, which is the start of its file's hash."""
    if model not in _known_ids:
        _known_ids[model] = model_id(model_to_bytes(model))
    return _known_ids[model]


def known_id(model: Model) -> str | None:
    """Returns at once the version of a model that has been in a logbook."""
    return _known_ids.get(model)


def keep_model(db: Database, model: Model) -> str:
    """Adds a model to the plant's versions if it is not there, and returns its version."""
    content = cache(partial(model_to_bytes, model))
    key = _known_ids[model] = known_id(model) or model_id(content())
    if not db.execute("SELECT 1 FROM models WHERE id = ?", [key]).fetchone():
        insert(db, "models", id=key, about=json.dumps(_about(model)))
        # A bound value would be copied whole, with the window waiting.
        parts = packed(content())
        row = db.execute("INSERT INTO model_files VALUES (?, zeroblob(?))", [key, sum(map(len, parts))]).lastrowid or 0
        with db.blobopen("model_files", "content", row) as blob:
            for part in parts:
                blob.write(part)
    if not db.execute("SELECT 1 FROM plant_models WHERE plant = ? AND id = ?", [db.plant, key]).fetchone():
        target = _keep_target(db, model.schema.target.heading)
        insert(db, "plant_models", plant=db.plant, id=key, target=target, kept=database.now())
    return key


def name_model(db: Database, model: Model, name: str) -> None:
    """Keeps the user's name for a model."""
    key = keep_model(db, model)
    db.execute("UPDATE plant_models SET name = ? WHERE plant = ? AND id = ?", [name, db.plant, key])


def _keep_target(db: Database, heading: Heading) -> int:
    for number, known in targets(db).items():
        if is_same_target(known, heading):
            return number
    return insert(db, "targets", plant=db.plant, key=target_key(heading), heading=json.dumps(asdict(heading)))


def _about(model: Model) -> dict[str, object]:
    schema = model.schema
    intervals = model.predictor.intervals
    errors = intervals.quantiles(ERROR_LEVELS)
    low, high = intervals.bounds(model.confidence)
    scaled_errors = errors / np.maximum(np.where(errors < 0, -low, high), 1e-12)
    return {
        "name": to_stored(model.name),
        "provisional": model.card.provisional,
        "sources": list(model.card.sources),
        "variable": {
            "heading": asdict(schema.target.heading),
            "share_of_limit": schema.target.nondetect_factor,
            "usual_limit": schema.target.default_detection_limit,
        },
        "inputs": [asdict(variable.heading) for variable in schema.inputs],
        "scale": [bool(schema.target_scale.logarithmic), schema.target_scale.offset, schema.target_scale.floor],
        "confidence": model.confidence,
        "reaches": scaled_errors.round(5).tolist(),
        "mae": model.card.held_out.scores().mae,
    }


def versions(db: Database) -> dict[str, Version]:
    """Returns the plant's model versions, the oldest first."""
    found = {}
    query = """SELECT id, target, name, about, kept, in_use, withdrawn FROM plant_models p JOIN models USING (id)
        WHERE plant = ? ORDER BY p.rowid"""
    for key, target, given_name, text, kept, in_use, withdrawn in db.execute(query, [db.plant]):
        about = json.loads(text)
        name = given_name or from_stored(about["name"])
        variable = about["variable"]
        logarithmic, offset, floor = about["scale"]
        found[key] = Version(
            id=key,
            target=target,
            name=tr("{name} (provisional)", name=name) if about.get("provisional") and not given_name else name,
            given_name=given_name,
            sources=tuple(about.get("sources", ())),
            variable=Variable(Heading(**variable["heading"]), variable["share_of_limit"], variable["usual_limit"]),
            inputs=tuple(Heading(**each) for each in about["inputs"]),
            scale=Scale(logarithmic, offset, floor),
            confidence=about["confidence"],
            error_quantiles=np.array(about["reaches"]),
            mae=about["mae"],
            kept=kept,
            in_use=bool(in_use),
            withdrawn=withdrawn or "",
        )
    return found


def load_version(db: Database, key: str) -> Model:
    """Returns the model of a version. Raises UserError if it is damaged."""
    (row,) = db.execute("SELECT rowid FROM model_files WHERE model = ?", [key]).fetchone()
    try:
        with db.blobopen("model_files", "content", row, readonly=True) as blob:
            content = unpacked(blob.read())
    except zlib.error:
        content = b""
    if model_id(content) != key:
        text = tr("Model version {version} is damaged in the logbook. Open a backup, or train again.", version=key)
        raise UserError("bad_model", text)
    model = model_from_bytes(content, tr("Model version {version}", version=key))
    _known_ids[model] = key
    return model


def versions_in_use(db: Database) -> dict[str, str]:
    """Returns the versions that the plant uses, the oldest first, each with the user's name for it if any."""
    return dict(db.execute("SELECT id, name FROM plant_models WHERE plant = ? AND in_use ORDER BY in_use", [db.plant]))


def change_models(db: Database, before: Sequence[Model], after: Sequence[Model]) -> None:
    """Writes a change of the models in use, so that another running copy's stay. Both have the newest first."""
    old = [keep_model(db, model) for model in reversed(before)]
    new = [keep_model(db, model) for model in reversed(after)]
    _change_use(db, "plant_models", old, new)


def keep_limit(db: Database, limit: Limit) -> int:
    """Adds a limit to the plant's if it is not there, and returns its number."""
    terms = json.dumps(limit_to_stored(limit))
    found = db.execute("SELECT id FROM limits WHERE plant = ? AND terms = ?", [db.plant, terms]).fetchone()
    return int(found[0]) if found else insert(db, "limits", plant=db.plant, terms=terms, kept=database.now())


def limits(db: Database, *, in_use: bool = False) -> dict[int, Limit]:
    """Returns every limit that the plant has had, or only those in use, by their numbers."""
    condition = "AND in_use ORDER BY in_use" if in_use else "ORDER BY id"
    found = db.execute(f"SELECT id, terms FROM limits WHERE plant = ? {condition}", [db.plant])
    return {key: limit_from_stored(json.loads(terms)) for key, terms in found}


def change_limits(db: Database, before: Sequence[Limit], after: Sequence[Limit]) -> None:
    """Writes a change of the limits in use, so that another running copy's stay."""
    old = [keep_limit(db, limit) for limit in before]
    new = [keep_limit(db, limit) for limit in after]
    _change_use(db, "limits", old, new)


def _change_use(db: Database, table: str, before: Sequence[object], after: Sequence[object]) -> None:
    own = "plant = ? AND id = ?"
    for key in set(before) - set(after):
        db.execute(f"UPDATE {table} SET in_use = NULL, withdrawn = ? WHERE {own}", [database.now(), db.plant, key])
    last = f"(SELECT coalesce(max(in_use), 0) FROM {table})"
    for key in after:
        if key not in before:
            db.execute(f"UPDATE {table} SET in_use = {last} + 1, withdrawn = NULL WHERE {own}", [db.plant, key])
