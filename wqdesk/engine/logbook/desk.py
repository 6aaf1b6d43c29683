"""What the window comes back with: the lab's name, workbook, models and limits."""

from dataclasses import dataclass, field
from pathlib import Path

from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.logbook import shelf
from wqdesk.engine.logbook.store import Logbook
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.assigning import with_model
from wqdesk.engine.prediction.limits import Limit
from wqdesk.engine.workbook.choices import Choices


@dataclass(frozen=True)
class Desk:
    lab: str = ""
    paths: tuple[Path, ...] = ()
    year: int | None = None
    """Of its first date, where it has none. No layout remembers this, since it belongs to one file."""
    models: tuple[Model, ...] = ()
    """The newest first."""
    limits: tuple[Limit, ...] = ()
    layouts: dict[str, Choices] = field(default_factory=dict)
    """Those settled since the desk was loaded."""


def load_desk(logbook: Logbook, progress: Progress = SILENT) -> tuple[Desk, list[Notice]]:
    """Reads no estimate, so it takes no longer as the logbook grows. The notices are on models that would not load."""
    models, notices = tuple[Model, ...](), []
    with logbook.reading(progress) as db:
        if shelf.setting(db, "simulated"):
            raise UserError("simulated", f"{logbook.path} holds the simulated example, so the lab cannot use it.")
        for key in shelf.versions_in_use(db):
            try:
                models = with_model(models, shelf.load_version(db, key))
            except UserError as error:
                notices.append(error.notice)
        paths, year = shelf.setting(db, "workbook", ([], None))
        limits = tuple(shelf.limits(db, in_use=True).values())
        return Desk(shelf.setting(db, "lab", ""), tuple(map(Path, paths)), year, models, limits), notices


def save_desk(logbook: Logbook, before: Desk, after: Desk, progress: Progress = SILENT) -> None:
    """Writes only what changed, so that another running copy's work stays."""
    with logbook.writing(progress) as db:
        if after.lab != before.lab:
            shelf.set_setting(db, "lab", after.lab)
        if (after.paths, after.year) != (before.paths, before.year):
            shelf.set_setting(db, "workbook", [[*map(str, after.paths)], after.year])
        for signature, choices in after.layouts.items():
            if before.layouts.get(signature) != choices:
                shelf.keep_layout(db, signature, choices)
        shelf.change_models(db, before.models, after.models)
        shelf.change_limits(db, before.limits, after.limits)
