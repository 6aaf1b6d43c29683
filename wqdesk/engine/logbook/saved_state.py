"""Loading and saving what the program comes back with: the lab's name, and its plants."""

import json
from dataclasses import replace
from pathlib import Path

from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Database, Logbook
from wqdesk.engine.logbook.journal import append_to_journal, entries_added, load_journal
from wqdesk.engine.logbook.plant import Plant, SavedState, plant_title
from wqdesk.engine.logbook.profiles import FileProfile
from wqdesk.engine.logbook.schema import FIRST_PLANT
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.routing import with_model
from wqdesk.engine.setup.document import setup_document, setup_from_document
from wqdesk.engine.setup.toml_text import parse_toml, toml_text


def load_saved_state(logbook: Logbook, progress: Progress = SILENT) -> tuple[SavedState, list[Notice]]:
    """Returns the state, and notices on models that would not load. It reads no estimate, so it is always quick."""
    notices: list[Notice] = []
    plants = []
    with logbook.reading(progress) as db:
        for key in repository.plant_keys(db):
            db.plant = key
            plants.append(_load_plant(db, notices))
        state = SavedState(
            lab=repository.setting(db, "lab", ""),
            plants=tuple(plants),
            current=repository.setting(db, "plant", FIRST_PLANT),
            simulated=repository.setting(db, "simulated", False),
        )
    return state, notices


def _load_plant(db: Database, notices: list[Notice]) -> Plant:
    models: tuple[Model, ...] = ()
    names = {}
    for key, given_name in repository.versions_in_use(db).items():
        try:
            models = with_model(models, repository.load_version(db, key))
        except UserError as error:
            notices.append(error.notice)
            continue
        if given_name:
            names[models[0]] = given_name
    name, workbook = db.execute("SELECT name, workbook FROM plants WHERE id = ?", [db.plant]).fetchone()
    paths, year = json.loads(workbook)
    settings = db.execute("SELECT name, value FROM plant_settings WHERE plant = ?", [db.plant])
    profiles = db.execute("SELECT file, content FROM profiles WHERE plant = ? ORDER BY id", [db.plant])
    disowned = db.execute("SELECT file FROM disowned_files WHERE plant = ?", [db.plant])
    stored = db.execute("SELECT toml FROM setups WHERE plant = ?", [db.plant]).fetchone()
    setup = None
    try:
        setup = setup_from_document(parse_toml(stored[0])) if stored and stored[0] else None
    except UserError as error:
        lost = tr("The saved setup of {plant} cannot be used. Set it up again.", plant=plant_title(name, ()))
        notices.append(replace(error.notice, text=sentences(lost, error.notice.text)))
    return Plant(
        key=db.plant,
        name=name,
        paths=tuple(map(Path, paths)),
        year=year,
        models=models,
        model_names=names,
        limits=tuple(repository.limits(db, in_use=True).values()),
        settings={setting: json.loads(value) for setting, value in settings},
        setup=setup,
        awaits_setup=stored == ("",),
        archived=db.execute("SELECT 1 FROM archived_plants WHERE plant = ?", [db.plant]).fetchone() is not None,
        journal=load_journal(db),
        profiles=tuple(FileProfile(file, content) for file, content in profiles),
        disowned_files=frozenset(file for (file,) in disowned),
        has_history=bool(repository.targets(db)),
    )


def save_state(logbook: Logbook, before: SavedState, after: SavedState, progress: Progress = SILENT) -> None:
    """Writes only what changed, so that another running copy's work stays."""
    with logbook.writing(progress) as db:
        if after.lab != before.lab:
            repository.set_setting(db, "lab", after.lab)
        if after.current != before.current:
            repository.set_setting(db, "plant", after.current)
        for signature, options in after.layouts.items():
            if before.layouts.get(signature) != options:
                repository.keep_layout(db, signature, options)
        for plant in after.plants:
            db.plant = plant.key
            db.execute("INSERT OR IGNORE INTO plants (id) VALUES (?)", [plant.key])
            _save_plant(db, before.plant(plant.key), plant)


def _save_plant(db: Database, before: Plant, after: Plant) -> None:
    if after.name != before.name:
        db.execute("UPDATE plants SET name = ? WHERE id = ?", [after.name, db.plant])
    if (after.paths, after.year) != (before.paths, before.year):
        workbook = json.dumps([[str(path) for path in after.paths], after.year])
        db.execute("UPDATE plants SET workbook = ? WHERE id = ?", [workbook, db.plant])
    repository.change_models(db, before.models, after.models)
    for model, name in after.model_names.items():
        if name != before.model_names.get(model):
            repository.name_model(db, model, name)
    repository.change_limits(db, before.limits, after.limits)
    for name, value in after.settings.items():
        if value != before.settings.get(name):
            db.execute("REPLACE INTO plant_settings VALUES (?, ?, ?)", [db.plant, name, json.dumps(value)])
    if after.setup and after.setup != before.setup:
        db.execute("REPLACE INTO setups VALUES (?, ?)", [db.plant, toml_text(setup_document(after.setup))])
    if after.archived and not before.archived:
        db.execute("REPLACE INTO archived_plants VALUES (?)", [db.plant])
    elif before.archived and not after.archived:
        db.execute("DELETE FROM archived_plants WHERE plant = ?", [db.plant])
    append_to_journal(db, entries_added(before.journal, after.journal))
    for profile in before.profiles:
        if profile not in after.profiles:
            db.execute("DELETE FROM profiles WHERE plant = ? AND file = ?", [db.plant, profile.file])
    for profile in after.profiles:
        if profile not in before.profiles:
            values = db.plant, profile.file, profile.content
            db.execute("REPLACE INTO profiles (plant, file, content) VALUES (?, ?, ?)", values)
    for file in before.disowned_files - after.disowned_files:
        db.execute("DELETE FROM disowned_files WHERE plant = ? AND file = ?", [db.plant, file])
    for file in after.disowned_files - before.disowned_files:
        db.execute("REPLACE INTO disowned_files VALUES (?, ?)", [db.plant, file])
