"""The workspace: the open records, the plant that they belong to, and that plant's models, limits and settings.

It belongs to one thread. Slow work is handed out as functions of a Progress that touch nothing of the workspace, so
that a window can run them on a worker. The engine is imported late, so that a window opens before it has loaded.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.logbook.plant import Plant, SavedState
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.workspace.guest import Guest, Visit

if TYPE_CHECKING:
    from wqdesk.engine.compliance.limits import Limit
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.prediction.estimates import Estimates
    from wqdesk.engine.samples.exclusions import Exclusion
    from wqdesk.engine.samples.samples import Samples
    from wqdesk.engine.workbook.reading import Reading
    from wqdesk.engine.workspace.pipeline import SheetAssessment

LEFT_OUT_SETTING = "left_out"


class Workspace:
    def __init__(self) -> None:
        self.state = SavedState()
        """All that is to be kept."""
        self.reading: Reading | None = None
        self.samples: Samples | None = None
        """The reading's, under the plant's settings."""
        self.sheet: SheetAssessment | None = None
        """None as soon as anything that it follows from changes."""
        self.is_out_of_date = False
        """Something has changed since `estimating` was last called."""
        self._guest: Guest | None = None
        self._simulated: tuple[Model, ...] = ()
        """Models of the example that are on show beside real records. They are never kept."""
        self._without: frozenset[str] = frozenset()
        self._estimates: dict[Model, Estimates] = {}
        self._left_out: tuple[object, object, frozenset[int]] = (None, None, frozenset())

    @property
    def plant(self) -> Plant:
        """Returns the plant on show. For records that are no plant's, it is a stand-in that is never kept."""
        return self._guest.plant if self._guest else self.state.plant(self.state.current)

    @property
    def practising(self) -> bool:
        """Returns whether the open records are the simulated example."""
        return self._guest is not None and self._guest.visit is Visit.PRACTICE

    @property
    def question(self) -> Notice | None:
        """Returns why the open records are no plant's yet. Until `assign` settles that, nothing of them is kept."""
        return self._guest.question if self._guest else None

    @property
    def models(self) -> tuple["Model", ...]:
        """Returns the models in use, the newest first."""
        if not self._simulated:
            return self.plant.models
        from wqdesk.engine.prediction.routing import with_models

        return with_models(self.plant.models, self._simulated)

    @property
    def limits(self) -> tuple["Limit", ...]:
        return self.plant.limits

    @property
    def unkept_models(self) -> tuple["Model", ...]:
        """Returns the real models that were added while the open records were no plant's."""
        return self._guest.added_models if self._guest and self.question else ()

    def setting(self, name: str, default: Any = None) -> Any:
        """Returns what `set_setting` has kept under this name for the plant."""
        value = self.plant.settings.get(name)
        return default if value is None else value

    def set_setting(self, name: str, value: object) -> None:
        """Keeps a JSON value for the plant."""
        self._change(settings={**self.plant.settings, name: json.loads(json.dumps(value))})
        self._apply_settings()

    @property
    def kind(self) -> Kind:
        """Returns the kind of work: a treatment plant, a sewer network or a river network."""
        if self.reading is None:
            return Kind.PLANT
        from wqdesk.engine.setup.proposal import proposed_kind

        return proposed_kind(self.reading.samples)

    @property
    def initials(self) -> str:
        """Returns the initials that were last used in the plant's journal."""
        return next((entry.initials for entry in reversed(self.plant.journal) if entry.initials), "")

    def journal(self, kind: str) -> tuple[JournalEntry, ...]:
        """Returns the plant's journal entries of one kind, the oldest first."""
        return tuple(entry for entry in self.plant.journal if entry.kind == kind)

    def add_to_journal(self, kind: str, content: Mapping[str, Any], initials: str = "") -> None:
        """Adds an entry with JSON content to the plant's journal, timed now."""
        entry = JournalEntry(kind, json.loads(json.dumps(dict(content))), initials.strip())
        self._change(journal=(*self.plant.journal, entry))
        self._apply_settings()

    @property
    def exclusions(self) -> tuple["Exclusion", ...]:
        """Returns what the user leaves out of training."""
        if not (stored := self.setting(LEFT_OUT_SETTING)):
            return ()
        from wqdesk.engine.samples.exclusions import Exclusion

        return tuple(map(Exclusion.from_stored, stored))

    @property
    def left_out(self) -> frozenset[int]:
        """Returns the places of the open samples that the exclusions cover."""
        stored = self.setting(LEFT_OUT_SETTING)
        if not stored or self.samples is None:
            return frozenset()
        if self._left_out[0] is not self.samples or self._left_out[1] is not stored:
            from wqdesk.engine.samples.exclusions import left_out_rows

            self._left_out = self.samples, stored, frozenset(left_out_rows(self.samples, self.exclusions).tolist())
        return self._left_out[2]

    def add_model(self, model: "Model") -> None:
        """Puts a model in use, in place of any that it supersedes."""
        from wqdesk.engine.prediction.routing import with_model

        self.set_models(with_model(self.models, model))

    def set_models(self, models: Sequence["Model"]) -> None:
        """Puts just these models in use. One of the example hides a real one, and never replaces it."""
        from wqdesk.engine.prediction.routing import with_models

        if self._guest:
            self._simulated = ()
            self._change(models=tuple(models))
        else:
            simulated = tuple(model for model in models if model.card.simulated)
            real = [model for model in models if model not in simulated]
            visible = with_models(self.plant.models, (*simulated, *self._simulated))
            hidden = [model for model in self.plant.models if model not in visible]
            self._change(models=(*real, *(model for model in with_models(hidden, real) if model not in real)))
            self._simulated = simulated
        self._forget_estimates()

    def model_name(self, model: "Model") -> str:
        """Returns the user's name for a model, or else its own."""
        return self.plant.model_names.get(model) or model.name

    def rename_model(self, model: "Model", name: str) -> None:
        """Names a model. With an empty name, it goes back to its own."""
        if self._guest or not model.card.simulated:
            self._change(model_names={**self.plant.model_names, model: name.strip()})

    def set_limits(self, limits: Sequence["Limit"]) -> None:
        self._change(limits=tuple(limits))
        self.sheet = None
        self.is_out_of_date = True

    def do_without(self, inputs: Collection[str]) -> None:
        """Estimates without these inputs, until other records are opened."""
        self._without |= frozenset(inputs)
        self._forget_estimates()

    def use_once(self, models: Sequence["Model"] | None, limits: Sequence["Limit"] | None) -> None:
        """Uses these for the open records, while the plant keeps its own. None stands for the plant's."""
        self._guest = self._guest or Guest(Visit.ONE_RUN, self.plant, self.plant)
        if models is not None:
            self.set_models(models)
        if limits is not None:
            self.set_limits(limits)

    def estimating(self) -> Callable[[Progress], "SheetAssessment"]:
        """Returns the work of assessing the open samples. Give its outcome to `estimated`."""
        self.is_out_of_date = False
        samples = self.samples
        models = self.models
        limits = self.limits
        without = self._without
        known = self._estimates

        def work(progress: Progress) -> "SheetAssessment":
            from wqdesk.engine.workspace.pipeline import SheetAssessment, assess_sheet

            if samples is None:
                return SheetAssessment()
            return assess_sheet(models, samples, limits, progress, without=without, known=known)

        return work

    def estimated(self, sheet: "SheetAssessment") -> None:
        """Takes the outcome of `estimating`."""
        self.sheet = sheet
        self._estimates = sheet.estimates

    def estimate(self, progress: Progress = SILENT) -> "SheetAssessment":
        """Assesses the open samples with every model, here and now."""
        sheet = self.estimating()(progress)
        self.estimated(sheet)
        return sheet

    def open_alone(self, reading: "Reading") -> None:
        """Opens records without asking whose they are, for work that no logbook keeps."""
        self.reading = reading
        self._apply_settings()

    def _change(self, **changes: Any) -> None:
        plant = replace(self.plant, **changes)
        if plant == self.plant:
            return
        if self._guest:
            self._guest = replace(self._guest, plant=plant)
        else:
            self.state = self.state.with_plant(plant)

    def _apply_settings(self) -> None:
        if self.reading is None:
            self.samples = None
            return
        from wqdesk.engine.samples.schedule import apply_schedules
        from wqdesk.engine.samples.schedule_corrections import SCHEDULE_SETTING

        is_same_sheet = self.samples is not None and self.samples.columns is self.reading.samples.columns
        before = self.samples if self.samples is not None and is_same_sheet else self.reading.samples
        samples = apply_schedules(before, self.setting(SCHEDULE_SETTING))
        if samples is not self.samples:
            self.samples = samples
            self._forget_estimates()

    def _forget_estimates(self) -> None:
        self.sheet = None
        self.is_out_of_date = True
        self._estimates = {}
