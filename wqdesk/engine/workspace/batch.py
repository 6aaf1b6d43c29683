"""A workspace for one run of a command, where nobody can be asked."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.logbook import repository
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.imports import undo_import
from wqdesk.engine.logbook.ownership import Ownership, is_example, why_foreign
from wqdesk.engine.logbook.plant import SavedState
from wqdesk.engine.models.model import Model
from wqdesk.engine.setup.holding import conformed
from wqdesk.engine.workbook.reading import Reading, read
from wqdesk.engine.workspace.keeping import OpenLogbook
from wqdesk.engine.workspace.setup_file import SetUpReading
from wqdesk.engine.workspace.workspace import Workspace


def open_workspace(
    reading: Reading,
    progress: Progress = SILENT,
    *,
    logbook: Path | None = None,
    plant: str | None = None,
    models: Sequence[Model] | None = None,
    limits: Sequence[Limit] | None = None,
) -> Workspace:
    """Returns a workspace with these records open. The models, limits and setup given are for this run only.

    Records that fit no plant of the logbook are left unlogged, unless `plant` names theirs, which may be a new one.
    They never get another plant's models or limits: where those are needed, UserError says why.
    """
    workspace = Workspace()
    setup = None
    if isinstance(reading, SetUpReading):
        setup = reading.setup_file
        reading = reading.as_read
    if logbook is None:
        if plant:
            raise UserError(
                "bad_setting", tr("Plants are stored in a logbook, so give a logbook too."), options="--logbook"
            )
        workspace.open_alone(reading)
    else:
        store = _load(logbook, reading, models or (), progress)
        _open_in_logbook(workspace, reading, store, plant, models or (), setup is None, progress)
    if (question := workspace.question) and models is None:
        raise UserError(question.code, question.text, options=question.options)
    workspace.keep_nothing()
    if workspace.question:
        workspace.set_limits(())
    if setup:
        setup.put_in_use(workspace)
    if models is not None:
        workspace.set_models(models)
    if limits is not None:
        workspace.set_limits(limits)
    return workspace


def undo_in_logbook(path: Path, number: int, progress: Progress = SILENT) -> None:
    """Undoes an import of any plant. Its files are left unlogged from then on, until a plant is named for them."""
    store = OpenLogbook.load(path, progress)
    with store.logbook.reading(progress) as db:
        found = db.execute("SELECT plant FROM imports WHERE id = ?", [min(abs(number), 2**62)]).fetchone()
    plant = store.saved.plant(found[0] if found else store.saved.current)
    undone = undo_import(store.logbook.for_plant(plant.key), number, progress)
    store.save(store.saved.with_plant(plant.without_files(frozenset(undone.files))), progress)


def _load(path: Path, reading: Reading, models: Sequence[Model], progress: Progress) -> OpenLogbook:
    """Returns the logbook at a path. A new one is not written until there is something to enter."""
    if models and not (path.exists() and path.stat().st_size):
        simulated = is_example(reading.samples) or any(model.card.simulated for model in models)
        return OpenLogbook(Logbook(path), SavedState(simulated=simulated), [])
    return OpenLogbook.load(path, progress)


def _open_in_logbook(
    workspace: Workspace,
    reading: Reading,
    store: OpenLogbook,
    name: str | None,
    models: Sequence[Model],
    follows_plant: bool,
    progress: Progress,
) -> None:
    workspace.store = store
    workspace.practice.logbook = store.logbook
    workspace.load(store.saved)
    owner, _ = workspace.examine(reading)
    known = store.saved.named(name) if name else store.saved.plant(owner.plant or "")
    if known and follows_plant and reading.paths:
        reading = conformed(known.setup, reading, partial(read, reading.paths, progress=progress, previous=reading))
    workspace.open(reading, may_add_plant=False)
    if workspace.practising:
        return
    if name:
        # What `open` made of the file must leave no trace in a plant that it guessed.
        workspace.load(store.saved)
        workspace.assign(_plant_called(workspace, name, owner))
    elif workspace.question and not store.saved.simulated:
        plants = listed([plant.title for plant in store.saved.plants])
        advice = tr("Give the name of its plant, or a new name. The logbook has {plants}.", plants=plants)
        workspace.set_aside(sentences(owner.reason, advice))
    elif reason := _foreign_model(workspace, store, models):
        workspace.set_aside(sentences(reason, tr("To enter it anyway, give the name of its plant.")))
    # The window comes back to the plant that it showed last, whatever a scheduled run has done.
    store.saved = replace(store.saved, current=workspace.state.current)


def _plant_called(workspace: Workspace, name: str, owner: Ownership) -> str:
    if named := workspace.state.named(name):
        return named.key
    if owner.plant is None or not owner.is_certain:
        return workspace.add_plant(name)
    # A slip in the name must not split a plant's records in two.
    if known := workspace.state.plant(owner.plant).name:
        text = tr("The logbook has no plant named {name}. This file belongs to {plant}.", name=name, plant=known)
        raise UserError("other_records", text, options="--plant")
    workspace.state = workspace.state.with_name(owner.plant, name)
    return owner.plant


def _foreign_model(workspace: Workspace, store: OpenLogbook, models: Sequence[Model]) -> str:
    """Returns why a model that is new to the plant seems to be another plant's, or "" if none does."""
    assert workspace.samples is not None
    known = {}
    if workspace.plant.has_history:
        with store.logbook.for_plant(workspace.state.current).reading() as db:
            known = repository.versions(db)
    new = (model for model in models if repository.version_id(model) not in known)
    return next(filter(None, (why_foreign(model, workspace.samples) for model in new)), "")
