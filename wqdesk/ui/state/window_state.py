"""The workspace as the window sees it: its slow work goes into jobs, and each change is announced by a signal."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QAction

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.logbook.journal import entries_added
from wqdesk.engine.logbook.plant import Plant
from wqdesk.engine.setup import DIFFERENCE
from wqdesk.engine.workspace.workspace import LEFT_OUT_SETTING, Workspace
from wqdesk.ui.app.preferences import Preferences
from wqdesk.ui.state.jobs import Jobs
from wqdesk.ui.state.logbook_sync import ANSWER_JOB, LogbookSync
from wqdesk.ui.state.messages import MessageAction, Messages

if TYPE_CHECKING:
    from wqdesk.engine.compliance.verdicts import AssessedRows
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.samples.questions import Question
    from wqdesk.engine.samples.samples import Samples
    from wqdesk.engine.training.recipe import Recipe
    from wqdesk.engine.workbook.reading import Reading
    from wqdesk.engine.workspace.pipeline import SheetAssessment

LONGEST_PLANT_NAME = 80
ESTIMATE_JOB = "estimate"
PAGES_OF_ESTIMATES = ("today", "predict", "bottles")
"""The pages on which a model's failure to fit the sheet stays on show."""


class _Announced(NamedTuple):
    """The workspace as the signals last described it."""

    samples: "Samples | None"
    models: tuple["Model", ...]
    plant: Plant
    plants: tuple[object, ...]
    question: Notice | None


class WindowState(QObject, Workspace):
    samples_changed = Signal()
    models_changed = Signal()
    limits_changed = Signal()
    estimates_changed = Signal()
    logbook_changed = Signal()
    plants_changed = Signal()
    """The plant on show, or the lab's list of them."""
    settings_changed = Signal(str)
    """With the name of the setting."""
    journal_changed = Signal(str)
    """With the kind of entry that was added, or that differs because another plant is on show."""
    study_changed = Signal()
    """The shared recipe, or the samples left out."""
    page_wanted = Signal(str)
    open_wanted = Signal(object)
    """With a list of paths."""
    question_wanted = Signal(object)
    """With a Question on a column, for the preview to ask."""
    options_chosen = Signal(object)
    """With the ReadOptions by which the user has confirmed or corrected how the open workbook is read."""
    setup_changed = Signal()
    owner_wanted = Signal()
    """The user is to be asked whose records the open ones are."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)  # QObject passes the call on to Workspace.
        self.messages = Messages(self)
        self.settings_changed.connect(self.messages.changed)
        self.jobs = Jobs(self.messages.report, self)
        self.preferences = Preferences()
        self.commands: dict[str, QAction] = {}
        """The menu's actions, for the pages' buttons."""
        self.logbook_sync = LogbookSync(self, self.jobs, self.messages, self.preferences, self.commands)
        self.logbook_sync.setParent(self)
        self.logbook_sync.changed.connect(self.logbook_changed)
        self.logbook_sync.page_wanted.connect(self.page_wanted)
        self.logbook_sync.workspace_changed.connect(self.announce)
        self.model: Model | None = None
        """The one on show."""
        self.study: Recipe | None = None
        """The target, inputs and model that the study pages share. None until the user changes one."""
        self._announced = self._as_it_stands()

    @property
    def assessed(self) -> "dict[Model, AssessedRows]":
        """Returns the verdicts of each model that fits the sheet. Empty while they are being worked out."""
        return self.sheet.assessed if self.sheet else {}

    @property
    def shown_assessed(self) -> "AssessedRows | None":
        """Returns the verdicts of the model on show."""
        return self.assessed.get(self.model) if self.model else None

    @property
    def model_errors(self) -> "dict[Model, UserError]":
        """Returns why each of the other models does not fit the sheet."""
        return self.sheet.errors if self.sheet else {}

    def set_reading(self, reading: "Reading", *, again: bool = False) -> None:
        """Opens records. `again` is for a later save of the same workbook, to which the user's choices still apply."""
        before = self.samples
        was_asked = again and self.question is not None
        awaiting = {plant.key for plant in self.state.plants if plant.awaits_setup}
        practice = self.plant if self.practising else None
        self.open(reading, again=again)
        if not (again and before and _headings(before) == _headings(reading.samples)):
            self.study = None
        self.messages.forget_outcomes()
        for topic in ("logged", "matching", "differing", "track", "plant"):
            self.messages.post(topic, [])
        if practice and not self.practising:
            self._tell_of_practice(practice)
        elif self.plant.key in awaiting and self.plant.setup:
            text = tr("wqdesk now keeps a setup of your columns, which it has filled in from this workbook.")
            check = MessageAction(tr("Check the setup"), partial(self.page_wanted.emit, "setup"))
            self.messages.post("plant", [Notice("setup_adopted", text)], check)
        elif self.plant.key != self._announced.plant.key and not self.practising:
            text = tr(
                "This file belongs to {plant}, so its setup, models and limits are now in use.", plant=self.plant.title
            )
            self.messages.post("plant", [Notice("plant_changed", text)])
        self.announce()
        if self.question and not was_asked:
            self.owner_wanted.emit()

    def switch_plant(self, key: str) -> None:
        """Shows another plant, and opens its workbook."""
        self.jobs.cancel("read")
        super().switch_plant(key)
        self.study = None
        self.messages.forget_outcomes()
        for topic in ("refresh", "logged", "matching", "differing", "track", "plant"):
            self.messages.post(topic, [])
        self.announce()
        self.logbook_sync.workbook_remembered.emit(self.plant.paths, self.plant.year)

    def add_model(self, model: "Model") -> None:
        """Puts a model in use, and shows it."""
        super().add_model(model)
        if self.model is not model:
            self.show_model(model)

    def set_models(self, models: Sequence["Model"]) -> None:
        super().set_models(models)
        if self.unkept_models:
            self.owner_wanted.emit()

    def show_model(self, model: "Model") -> None:
        self.model = model
        self.models_changed.emit()

    def answer(self, question: "Question", value: str) -> None:
        """Settles any question about the open file with the value of one of its answers."""
        from wqdesk.engine.setup.differences import answered, is_about_setup

        if self.reading is None:
            return
        if not is_about_setup(question):
            self.options_chosen.emit(self.reading.options.settling(question, value))
        elif self.plant.setup:
            self.set_setup(answered(self.plant.setup, self.reading.samples, question, value))

    def set_study(self, recipe: "Recipe") -> None:
        self.study = recipe
        self.study_changed.emit()

    def start_estimating(self) -> None:
        """Assesses the open samples, in a job."""
        self.sheet = None
        self.jobs.cancel(ESTIMATE_JOB)
        if self.samples is None:
            self._post_errors({})
            self.messages.post("estimates", [])
        else:
            title = tr("Estimating") if self.models else ""
            stopped = self.estimates_changed.emit
            self.jobs.start(
                ESTIMATE_JOB, title, self.jobs.after(ANSWER_JOB, self.estimating()), self._estimated, stopped=stopped
            )
        self.estimates_changed.emit()

    def follow_page(self, key: str) -> None:
        """Shows why a model does not fit only where its estimates would be."""
        self._post_errors(self.model_errors if key in PAGES_OF_ESTIMATES else {})

    def announce(self) -> None:
        """Keeps whatever has changed in the workspace, estimates again if need be, and sends the signals."""
        before = self._announced
        now = self._announced = self._as_it_stands()
        if now.models != before.models:
            effluent = [model for model in now.models if model.schema.target.heading.stream == "effluent"]
            self.model = next(iter(effluent or now.models), None)
            notices = (notice for model in now.models for notice in model.card.notices)
            self.messages.post("models", [notice for notice in notices if notice.severity is not Severity.INFO])
        if now.samples is not before.samples:
            self._post_reading()
        if now.question != before.question:
            ask = MessageAction(tr("Choose where it belongs…"), self.owner_wanted.emit)
            self.messages.post("owner", [now.question] if now.question else [], ask)
        self.logbook_sync.save()
        if self.is_out_of_date:
            self.start_estimating()
        if now.samples is not before.samples:
            self.samples_changed.emit()
        if now.models != before.models or now.plant.model_names != before.plant.model_names:
            self.models_changed.emit()
        if now.plant.setup != before.plant.setup:
            self.setup_changed.emit()
        if now.plant.limits != before.plant.limits:
            self.limits_changed.emit()
        for name in {**before.plant.settings, **now.plant.settings}:
            if now.plant.settings.get(name) != before.plant.settings.get(name):
                self.settings_changed.emit(name)
                if name == LEFT_OUT_SETTING:
                    self.study_changed.emit()
        if now.plant.journal != before.plant.journal:
            old, new = before.plant.journal, now.plant.journal
            for kind in dict.fromkeys(entry.kind for entry in (*entries_added(old, new), *entries_added(new, old))):
                self.journal_changed.emit(kind)
        if now.plants != before.plants or now.question != before.question:
            self.plants_changed.emit()
            self.logbook_changed.emit()

    def _as_it_stands(self) -> _Announced:
        plants = (
            self.state.current,
            self.practising,
            self.kind,
            *((plant.key, plant.title, plant.archived) for plant in self.state.plants),
        )
        return _Announced(self.samples, self.models, self.plant, plants, self.question)

    def _estimated(self, sheet: "SheetAssessment") -> None:
        self.estimated(sheet)
        self._post_errors(sheet.errors)
        self.messages.post("estimates", sheet.notices)
        if sheet.assessed and self.model not in sheet.assessed and self.model not in sheet.errors:
            self.show_model(next(iter(sheet.assessed)))
        self.logbook_sync.record()
        self.announce()
        self.estimates_changed.emit()

    def _post_reading(self) -> None:
        notices = self.samples.notices if self.samples else ()
        if self.plant.setup:
            # The user has confirmed how the workbook is read, and the preview still lists the details.
            notices = tuple(notice for notice in notices if notice.severity is not Severity.INFO)
        settle = MessageAction(tr("Answer…"), partial(self.page_wanted.emit, "setup"))
        self.messages.post("reading", [notice for notice in notices if notice.code != DIFFERENCE])
        self.messages.post("setup", [notice for notice in notices if notice.code == DIFFERENCE], settle)

    def _post_errors(self, errors: "dict[Model, UserError]") -> None:
        def named(model: "Model", notice: Notice) -> Notice:
            unfit = tr("“{model}” has no estimates for this workbook.", model=self.model_name(model))
            return replace(notice, text=sentences(unfit, notice.text)) if len(self.models) > 1 else notice

        missing = frozenset(name for error in errors.values() for name in getattr(error, "names", ()))
        offer = MessageAction(tr("Estimate without it"), partial(self.do_without, missing)) if missing else None
        questions = (getattr(error, "question", None) for error in errors.values())
        if question := next(filter(None, questions), None):
            offer = MessageAction(tr("Choose the column…"), partial(self.question_wanted.emit, question))
        self.messages.post("unfit", [named(model, error.notice) for model, error in errors.items()], offer)

    def _tell_of_practice(self, practice: Plant) -> None:
        had_own_limits = any(limit not in self.limits for limit in practice.limits)
        if had_own_limits or any(model.card.simulated for model in practice.models):
            text = tr("The models and limits that you set up on the simulated example are not used on real samples.")
            self.messages.post("plant", [Notice("practice_ended", text)])


def _headings(samples: "Samples") -> list[object]:
    return [column.heading for column in samples.columns]
