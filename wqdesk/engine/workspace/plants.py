"""A workspace for a lab with several plants: opening records takes it to the plant that they belong to."""

import secrets
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.logbook.plant import Plant, SavedState
from wqdesk.engine.workspace.guest import Guest, Visit
from wqdesk.engine.workspace.workspace import Workspace

if TYPE_CHECKING:
    from wqdesk.engine.logbook.ownership import Ownership
    from wqdesk.engine.logbook.profiles import FileProfile
    from wqdesk.engine.workbook.reading import Reading


class PlantsWorkspace(Workspace):
    def __init__(self) -> None:
        super().__init__()
        self.recognised = True
        """False if the open records are the plant's only on the user's word."""
        self._examined: WeakKeyDictionary[Reading, tuple[SavedState, Ownership, FileProfile]] = WeakKeyDictionary()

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
        from wqdesk.engine.logbook.example_data import is_example

        if not again:
            self._without = frozenset()
        self.reading = reading
        self.recognised = True
        if is_example(reading.samples):
            if not self.practising:
                self._receive(Visit.PRACTICE)
        else:
            self._find_plant(reading, keep_guest=again and self.question is not None, may_add_plant=may_add_plant)
        self._forget_estimates()
        self._apply_settings()

    def assign(self, key: str) -> None:
        """Takes the open records as this plant's, on the user's word, with whatever was made for them meanwhile."""
        from wqdesk.engine.logbook.overlap import SheetIndex
        from wqdesk.engine.logbook.ownership import PlantMatch, fit_of
        from wqdesk.engine.logbook.profiles import files_of

        assert self.reading and not self.practising
        samples = self.reading.samples
        _, profile = self.examine(self.reading)
        files = frozenset(files_of(samples))
        if not self.question and key != self.state.current:
            self.disown(files)
        plant = self.state.plant(key)
        self.recognised = fit_of(SheetIndex(samples), plant).fit is not PlantMatch.NONE
        if self._guest:
            plant = self._guest.handed_to(plant)
        self._settle(replace(plant, disowned_files=plant.disowned_files - files).with_profile(profile))
        self._forget_estimates()
        self._apply_settings()

    def disown(self, files: Iterable[str]) -> None:
        """Stops taking these files as the plant's. Each is asked about when it is next opened, or now if it is open."""
        from wqdesk.engine.logbook.profiles import files_of

        files = frozenset(files)
        if self.practising:
            return
        self.state = self.state.with_plant(self.state.plant(self.state.current).without_files(files))
        if self.reading and not self._guest and not files.isdisjoint(files_of(self.reading.samples)):
            self.set_aside(tr("It was taken out of the records of {plant}.", plant=self.plant.title))

    def set_aside(self, reason: str) -> None:
        """Keeps the open records out of the logbook until they are assigned. `reason` is a whole sentence."""
        assert self.reading
        if self.reading.paths:
            kept_out = tr("Nothing from {file} is entered in the logbook.", file=self.reading.paths[0].name)
        else:
            kept_out = tr("Nothing from the pasted sheet is entered in the logbook.")
        text = sentences(kept_out, reason)
        self._receive(Visit.UNASSIGNED, Notice("other_records", text, Severity.WARNING, options="--plant"))
        self._apply_settings()

    def add_plant(self, name: str) -> str:
        """Adds a plant with nothing in it, and returns its key. Raises UserError if the name is taken."""
        self._check_name(name, key="")
        current = self.state.plant(self.state.current)
        if current.is_blank and not current.profiles and not current.name:
            key = current.key
        else:
            key = secrets.token_hex(4)
            # Among several, a plant must not change its name with each year's workbook.
            named = tuple(replace(plant, name=str(plant.title)) for plant in self.state.plants)
            self.state = replace(self.state, plants=named)
        self.state = self.state.with_plant(Plant(key, name.strip()))
        return key

    def rename_plant(self, key: str, name: str) -> None:
        """Raises UserError if the name is taken."""
        self._check_name(name, key)
        self.state = self.state.with_plant(replace(self.state.plant(key), name=name.strip()))

    def plant_named(self, name: str) -> Plant | None:
        """Returns the plant with this name, in any case."""
        return next((each for each in self.state.plants if each.title.casefold() == name.strip().casefold()), None)

    def suggested_name(self) -> str:
        """Returns a name, not yet taken, for a new plant with the open records."""
        stem = self.reading.paths[0].stem if self.reading and self.reading.paths else tr("Pasted samples")
        names = (f"{stem} ({number})" if number > 1 else stem for number in range(1, len(self.state.plants) + 2))
        return next(name for name in names if not self.plant_named(name))

    def switch_plant(self, key: str) -> None:
        """Shows another plant's models, limits and settings, and closes the open records."""
        self._settle(self.state.plant(key))
        self.reading = None
        self._forget_estimates()
        self._apply_settings()

    def load(self, state: SavedState) -> None:
        """Takes a logbook's state in place of its own. The open records are not entered in it unasked."""
        self.state = state
        if not self.practising:
            self._guest = None
            if self.reading:
                self.set_aside(tr("It was opened before this logbook was."))
        self._forget_estimates()

    def merge(self, state: SavedState, *, same_plants: bool) -> None:
        """Takes a logbook's state, and adds to it what is in use. `same_plants` is for another copy of the logbook."""
        own = self.state
        self.state = replace(state, lab=own.lab or state.lab, layouts=own.layouts)
        if same_plants or all(plant.is_blank and not plant.profiles for plant in state.plants):
            for plant in own.plants:
                self.state = self.state.with_plant(self.state.plant(plant.key).joined_by(plant))
            self.state = replace(self.state, current=own.current)
        elif not self.practising:
            made = self.plant
            self._guest = Guest(Visit.UNASSIGNED, made, Plant())
            if self.reading:
                self._find_plant(self.reading, keep_guest=True)
            else:
                self._settle(self._guest.handed_to(self.state.plant(state.current)))
        self._forget_estimates()
        self._apply_settings()

    def note_logged(self, key: str) -> None:
        """Notes that the logbook now has entries for a plant."""
        if not (plant := self.state.plant(key)).has_history:
            self.state = self.state.with_plant(replace(plant, has_history=True))

    def remember_workbook(self) -> None:
        """Makes the open file the one that the plant comes back to, unless no model fits it, as with results alone."""
        fits = not self.models or (self.sheet is not None and self.sheet.assessed)
        if self.reading and self.reading.paths and fits and not self._guest:
            self._change(paths=self.reading.paths, year=self.reading.options.year)

    def _find_plant(self, reading: "Reading", *, keep_guest: bool, may_add_plant: bool = True) -> None:
        from wqdesk.engine.logbook.ownership import PlantMatch

        owner, profile = self.examine(reading)
        guest = self._guest
        key = owner.plant
        current = self.state.plant(self.state.current)
        is_idle = not (current.models or current.limits or current.journal or current.has_history)
        if owner.fits_none and is_idle and may_add_plant:
            # Nothing could be misapplied, so there is no need to ask. The earlier records keep their settings.
            key = self.add_plant(self.suggested_name())
        if key is None:
            self.set_aside(owner.reason)
            if guest and keep_guest and self._guest:
                self._guest = replace(guest, question=self._guest.question)
            return
        plant = self.state.plant(key)
        if owner.fit is PlantMatch.UNCLAIMED:
            plant = Plant(plant.key, plant.name)
        if guest and (keep_guest or guest.visit is Visit.PRACTICE):
            plant = guest.handed_to(plant)
        self._settle(plant.with_profile(profile))

    def _check_name(self, name: str, key: str) -> None:
        if not name.strip():
            raise UserError("bad_setting", tr("Give the plant a name."))
        if (other := self.plant_named(name)) and other.key != key and (other.name or not other.is_blank):
            raise UserError("bad_setting", tr("There is a plant called {name} already.", name=other.title))

    def _receive(self, visit: Visit, question: Notice | None = None) -> None:
        """The stand-in borrows the plant's models and limits, but not its settings, which name its sites and days."""
        self._guest = None
        borrowed = replace(self.plant, models=self.models, settings={}, journal=())
        self._guest = Guest(visit, borrowed, borrowed, question)
        self._simulated = ()

    def _settle(self, plant: Plant) -> None:
        if plant.key != self.state.current:
            self._simulated = ()
        self._guest = None
        self.state = replace(self.state.with_plant(plant), current=plant.key)
