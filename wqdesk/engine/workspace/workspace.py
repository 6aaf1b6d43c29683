"""The workspace: the open records, the plant that they belong to, and that plant's setup, models and limits.

It belongs to one thread. Slow work is handed out as functions of a Progress that touch nothing of the workspace, so
that a window can run them on a worker. The engine is imported late, so that a window opens before it has loaded.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import SILENT, Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.logbook.plant import Plant, SavedState
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.workspace.keeping import OpenLogbook, PracticeLogbook

if TYPE_CHECKING:
    from wqdesk.engine.compliance.limits import Limit
    from wqdesk.engine.logbook.ownership import Ownership
    from wqdesk.engine.logbook.profiles import FileProfile
    from wqdesk.engine.logbook.sheet_import import Recorded
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.prediction.estimates import Estimates
    from wqdesk.engine.samples.exclusions import Exclusion
    from wqdesk.engine.samples.samples import Samples
    from wqdesk.engine.setup.declaration import Setup
    from wqdesk.engine.workbook.options import ReadOptions
    from wqdesk.engine.workbook.reading import Reading
    from wqdesk.engine.workspace.pipeline import SheetAssessment
    from wqdesk.engine.workspace.record import Record

LEFT_OUT_SETTING = "left_out"


class Workspace:
    def __init__(self) -> None:
        self.state = SavedState()
        """All that is to be kept."""
        self.store: OpenLogbook | None = None
        """The lab's logbook."""
        self.practice = PracticeLogbook()
        self.reading: Reading | None = None
        self.sheet: SheetAssessment | None = None
        """None as soon as anything that it follows from changes."""
        self.is_out_of_date = False
        """Something has changed since `estimating` was last called."""
        self.practising = False
        """The open records are the simulated example."""
        self.question: Notice | None = None
        """Why the open records are no plant's yet. Until `assign` settles that, nothing of them is kept."""
        self.recognised = True
        """False if the open records are the plant's only on the user's word."""
        self.without: frozenset[str] = frozenset()
        """The inputs to estimate without."""
        self._draft: Plant | None = None
        """Takes the plant's place, and every change, while nothing is to be kept."""
        self._borrowed = Plant()
        """The draft as it began."""
        self._simulated: tuple[Model, ...] = ()
        """Models of the example that are on show beside real records. They are never kept."""
        self._record: Record | None = None
        self._estimates: dict[Model, Estimates] = {}
        self._examined: WeakKeyDictionary[Reading, tuple[SavedState, Ownership, FileProfile]] = WeakKeyDictionary()

    def announce(self) -> None:
        """Is called after each change to the plant's setup, models, limits, settings or journal. It does nothing."""

    # What is in use.

    @property
    def plant(self) -> Plant:
        """Returns the plant on show. For records that are no plant's, it is a draft that is never kept."""
        return self._draft or self.state.plant(self.state.current)

    @property
    def lab(self) -> str:
        return self.state.lab

    @property
    def samples(self) -> "Samples | None":
        """Returns the open records under the plant's setup: as typed, with only what a person has changed."""
        return self._record.samples if self._record else None

    @property
    def kind(self) -> Kind:
        """Returns the kind of work, as declared or else as the open records suggest."""
        if self.plant.setup:
            return self.plant.setup.kind
        return self._record.proposed_kind if self._record else Kind.PLANT

    @property
    def needs_setup(self) -> bool:
        """Returns whether records are open for a plant that has neither a setup nor anything made without one."""
        return bool(self.reading) and not (self.question or self.plant.setup or self.plant.models or self.limits)

    @property
    def models(self) -> tuple["Model", ...]:
        """Returns the models in use, the newest first."""
        if not self._simulated:
            return self.plant.models
        from wqdesk.engine.prediction.routing import with_models

        return with_models(self.plant.models, self._simulated)

    @property
    def unkept_models(self) -> tuple["Model", ...]:
        """Returns the real models that were added while the open records were no plant's."""
        return self.plant.made_since(self._borrowed).models if self.question else ()

    @property
    def limits(self) -> tuple["Limit", ...]:
        return self.plant.limits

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
        return self._record.left_out(self.exclusions) if self._record else frozenset()

    @property
    def initials(self) -> str:
        """Returns the initials that were last used in the plant's journal."""
        return next((entry.initials for entry in reversed(self.plant.journal) if entry.initials), "")

    def journal(self, kind: str) -> tuple[JournalEntry, ...]:
        """Returns the plant's journal entries of one kind, the oldest first."""
        return tuple(entry for entry in self.plant.journal if entry.kind == kind)

    def setting(self, name: str, default: Any = None) -> Any:
        """Returns what `set_setting` has kept under this name for the plant."""
        value = self.plant.settings.get(name)
        return default if value is None else value

    def model_name(self, model: "Model") -> str:
        """Returns the user's name for a model, or else its own."""
        return self.plant.model_names.get(model) or model.name

    # Changing it.

    def set_setup(self, setup: "Setup") -> None:
        self._change(setup=setup, awaits_setup=False)

    def set_limits(self, limits: Sequence["Limit"]) -> None:
        self.sheet = None
        self.is_out_of_date = True
        self._change(limits=tuple(limits))

    def set_setting(self, name: str, value: object) -> None:
        """Keeps a JSON value for the plant."""
        self._change(settings={**self.plant.settings, name: json.loads(json.dumps(value))})

    def set_exclusions(self, exclusions: Iterable["Exclusion"]) -> None:
        self.set_setting(LEFT_OUT_SETTING, [each.to_stored() for each in exclusions])

    def add_to_journal(self, kind: str, content: Mapping[str, Any], initials: str = "") -> None:
        """Adds an entry with JSON content to the plant's journal, timed now."""
        entry = JournalEntry(kind, json.loads(json.dumps(dict(content))), initials.strip())
        self._change(journal=(*self.plant.journal, entry))

    def add_model(self, model: "Model") -> None:
        """Puts a model in use, in place of any that it supersedes."""
        from wqdesk.engine.prediction.routing import with_model

        self.set_models(with_model(self.models, model))

    def set_models(self, models: Sequence["Model"]) -> None:
        """Puts just these models in use. One of the example hides a real one, and never replaces it."""
        from wqdesk.engine.prediction.routing import with_models

        simulated = () if self._draft else tuple(model for model in models if model.card.simulated)
        kept = [model for model in models if model not in simulated]
        visible = with_models(self.plant.models, (*simulated, *self._simulated))
        hidden = [] if self._draft else [model for model in self.plant.models if model not in visible]
        self._simulated = simulated
        self._forget_estimates()
        self._change(models=(*kept, *(model for model in with_models(hidden, kept) if model not in kept)))

    def rename_model(self, model: "Model", name: str) -> None:
        """Names a model. With an empty name, it goes back to its own."""
        if self._draft or not model.card.simulated:
            self._change(model_names={**self.plant.model_names, model: name.strip()})

    def do_without(self, inputs: Collection[str]) -> None:
        """Estimates without these inputs, until other records are opened."""
        self.without |= frozenset(inputs)
        self._forget_estimates()
        self.announce()

    def keep_nothing(self) -> None:
        """Lets later changes hold for the open records only, while the plant keeps its own."""
        self._draft = self.plant

    # Estimating.

    def estimating(self) -> Callable[[Progress], "SheetAssessment"]:
        """Returns the work of assessing the open samples. Give its outcome to `estimated`."""
        self.is_out_of_date = False
        samples = self.samples
        models = self.models
        limits = self.limits
        without = self.without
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

    # Opening records, under the plant that they belong to.

    def examine(self, reading: "Reading") -> tuple["Ownership", "FileProfile"]:
        """Returns whose records these are, and their profile. A worker may call it ahead, to spare `open` the time."""
        from wqdesk.engine.logbook.ownership import find_owner
        from wqdesk.engine.logbook.profiles import profile_of

        state = self.state
        known = self._examined.get(reading)
        if known is None or known[0] is not state:
            owner = find_owner(reading.samples, state.plants, state.current)
            known = self._examined[reading] = state, owner, profile_of(reading.samples)
        return known[1], known[2]

    def open(self, reading: "Reading", *, again: bool = False, may_add_plant: bool = True) -> None:
        """Opens records, under the plant that they belong to. `again` is for a later save of the same workbook."""
        from wqdesk.engine.logbook.ownership import is_example

        if not again:
            self.without = frozenset()
        self.reading = reading
        self.recognised = True
        if not is_example(reading.samples):
            self._find_plant(keep_draft=again and self.question is not None, may_add_plant=may_add_plant)
        elif not self.practising:
            self._start_draft(question=None)
        self._update(afresh=True)

    def open_alone(self, reading: "Reading") -> None:
        """Opens records without asking whose they are, for work that no logbook keeps."""
        self.reading = reading
        self._update()

    def assign(self, key: str) -> None:
        """Takes the open records as this plant's, on the user's word, with whatever was made for them meanwhile."""
        from wqdesk.engine.logbook.ownership import belongs_to
        from wqdesk.engine.logbook.profiles import files_of

        assert self.reading and not self.practising
        _, profile = self.examine(self.reading)
        files = frozenset(files_of(self.reading.samples))
        if not self.question and key != self.state.current:
            self.disown(files)
        plant = self.state.plant(key)
        self.recognised = belongs_to(self.reading.samples, plant)
        plant = self._with_draft(plant)
        self._settle(replace(plant, disowned_files=plant.disowned_files - files).with_profile(profile))
        self._update(afresh=True)

    def disown(self, files: Iterable[str]) -> None:
        """Stops taking these files as the plant's. Each is asked about when it is next opened, or now if it is open."""
        from wqdesk.engine.logbook.profiles import files_of

        files = frozenset(files)
        if self.practising:
            return
        self.state = self.state.with_plant(self.state.plant(self.state.current).without_files(files))
        if self.reading and not self._draft and not files.isdisjoint(files_of(self.reading.samples)):
            self.set_aside(tr("It was removed from the records of {plant}.", plant=self.plant.title))

    def set_aside(self, reason: str) -> None:
        """Keeps the open records out of the logbook until they are assigned. `reason` is a whole sentence."""
        assert self.reading
        if self.reading.paths:
            kept_out = tr("Nothing from {file} is entered in the logbook.", file=self.reading.paths[0].name)
        else:
            kept_out = tr("Nothing from the pasted cells is entered in the logbook.")
        self._start_draft(Notice("other_records", sentences(kept_out, reason), Severity.WARNING, options="--plant"))
        self._update()

    def add_plant(self, name: str) -> str:
        """Adds a plant with nothing in it, and returns its key. Raises UserError if the name is taken."""
        self.state, key = self.state.with_new_plant(name)
        return key

    def switch_plant(self, key: str) -> None:
        """Shows another plant's models, limits and settings, and closes the open records."""
        self._settle(self.state.plant(key))
        self.reading = None
        self._update(afresh=True)

    def remember_workbook(self) -> None:
        """Makes the open file the one that the plant comes back to, unless no model fits it, as with results alone."""
        fits = not self.models or (self.sheet is not None and self.sheet.assessed)
        if self.reading and self.reading.paths and fits and not self._draft:
            self._put(replace(self.plant, paths=self.reading.paths, year=self.reading.options.year))

    # The logbook.

    @property
    def logbook(self) -> Logbook | None:
        """Returns the logbook of the plant on show, or the practice one, or None if none is open."""
        if self.practising:
            return self.practice.logbook
        return self.store.logbook.for_plant(self.state.current) if self.store else None

    def use_logbook(self, store: OpenLogbook, *, bring_along: bool) -> None:
        """Works in a logbook from now on. With `bring_along`, what is in use is added to what it holds."""
        if store.saved.simulated:
            text = tr("{path} holds the simulated example, so the lab cannot use it.", path=str(store.logbook.path))
            raise UserError("simulated", text)
        own = self.state
        if not bring_along:
            self.load(store.saved)
        elif self.store or all(plant.is_blank and not plant.profiles for plant in store.saved.plants):
            self.state = store.saved.joined_by(own)
        else:
            made = self.plant
            self.state = replace(store.saved, lab=own.lab or store.saved.lab, layouts=own.layouts)
            if not self.practising:
                self._draft, self._borrowed = made, Plant()
                if self.reading:
                    self._find_plant(keep_draft=True)
                else:
                    self._settle(self._with_draft(self.state.plant(self.state.current)))
        self.store = store
        self._update(afresh=True)

    def load(self, state: SavedState) -> None:
        """Takes a logbook's state in place of its own. The open records are not entered in it unasked."""
        self.state = state
        if not self.practising:
            self._draft = self.question = None
            if self.reading:
                self.set_aside(tr("It was opened before this logbook was."))
        self._forget_estimates()

    def recall_layout(self, signature: str) -> "ReadOptions | None":
        """Returns how files with this layout are read, if the user has said. A worker may call it."""
        store = self.store
        return self.state.layouts.get(signature) or (store.recall_layout(signature) if store else None)

    def saving(self) -> Callable[[Progress], bool]:
        """Returns the work of keeping the state as it is now, which tells whether anything was written."""
        store = self.store
        state = self.state
        return lambda progress: store is not None and store.save(state, progress)

    def logging(self, *, replace_results: bool = False) -> Callable[[Progress], tuple[Logbook, "Recorded"]] | None:
        """Returns the work of entering the assessed sheet, which tells where it went, or None if it stays out."""
        if self._record is None or self.sheet is None or self.question or not (self.store or self.practising):
            return None
        store = None if self.practising else self.store
        reading = replace(self._record.reading, samples=self._record.samples)
        assessed = list(self.sheet.assessed.values())
        plant = self.state.current
        checked = self.recognised

        def work(progress: Progress) -> tuple[Logbook, "Recorded"]:
            from wqdesk.engine.logbook.recording import record

            logbook = store.logbook.for_plant(plant) if store else self.practice.start()
            return logbook, record(
                logbook, reading, assessed, progress, checked=checked, replace_results=replace_results
            )

        return work

    def log(self, progress: Progress = SILENT, *, replace_results: bool = False) -> "Recorded":
        """Keeps the state and enters the assessed sheet, here and now. The notices say why anything was not entered."""
        from wqdesk.engine.logbook.sheet_import import Recorded

        if self.store:
            self.store.logbook.create(simulated=self.store.saved.simulated)
        work = self.logging(replace_results=replace_results)
        if work is None:
            return Recorded(notices=[self.question] if self.question and self.store else [])
        self.saving()(progress)
        _, recorded = work(progress)
        if recorded.number and not self.practising:
            self.state = self.state.with_history(self.state.current)
        return recorded

    def _find_plant(self, *, keep_draft: bool, may_add_plant: bool = True) -> None:
        assert self.reading
        owner, profile = self.examine(self.reading)
        key = owner.plant
        if owner.fits_none and may_add_plant and self.state.plant(self.state.current).is_idle:
            # Nothing could be misapplied, so there is no need to ask. The earlier records keep their settings.
            key = self.add_plant(self.state.free_name(self.reading.paths))
        if key is None:
            draft, borrowed = self._draft, self._borrowed
            self.set_aside(owner.reason)
            if draft and keep_draft:
                self._draft, self._borrowed = draft, borrowed
            return
        plant = self.state.plant(key)
        if plant.is_blank and not owner.is_certain and not owner.fits_none:
            plant = Plant(plant.key, plant.name)
        if keep_draft or self.practising:
            plant = self._with_draft(plant)
        if plant.awaits_setup and owner.is_certain:
            from wqdesk.engine.workspace.record import with_adopted_setup

            plant = with_adopted_setup(plant, self.reading)
        self._settle(plant.with_profile(profile))

    def _start_draft(self, question: Notice | None) -> None:
        """Starts a draft for unassigned records, or for the example if there is no question."""
        self._draft = None
        plant = self.plant
        # The rest of the plant names its own columns, sites and days.
        borrowed = Plant(plant.key, plant.name, plant.paths, plant.year, self.models, plant.model_names, plant.limits)
        self._draft = self._borrowed = borrowed
        self._simulated = ()
        self.question = question
        self.practising = question is None

    def _with_draft(self, plant: Plant) -> Plant:
        """Returns a plant with what was made in the draft. Of what was made on the example, only real models count."""
        if self._draft is None:
            return plant
        made = self._draft.made_since(self._borrowed)
        if self.practising:
            return plant.joined_by(Plant(models=made.models, model_names=made.model_names))
        return plant.joined_by(
            replace(made, settings={**made.settings, **plant.settings}, setup=plant.setup or made.setup)
        )

    def _settle(self, plant: Plant) -> None:
        if plant.key != self.state.current:
            self._simulated = ()
        self._draft = self.question = None
        self.practising = False
        self.state = replace(self.state.with_plant(plant), current=plant.key)

    def _change(self, **changes: Any) -> None:
        self._put(replace(self.plant, **changes))
        self._update()
        self.announce()

    def _put(self, plant: Plant) -> None:
        if self._draft:
            self._draft = plant
        elif plant != self.plant:
            self.state = self.state.with_plant(plant)

    def _update(self, *, afresh: bool = False) -> None:
        """Brings the record up to date with the reading and the plant, and drops the estimates if it has changed."""
        before = self._record
        self._record = None
        if self.reading:
            from wqdesk.engine.workspace.record import record_of

            self._record = record_of(self.reading, self.plant, before)
        if afresh or self._record is not before:
            self._forget_estimates()

    def _forget_estimates(self) -> None:
        self.sheet = None
        self.is_out_of_date = True
        self._estimates = {}
