"""A lab's plants, each with the models, limits and settings that were made for its records."""

import secrets
from collections.abc import Mapping
from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.journal import JournalEntry, entries_added
from wqdesk.engine.logbook.schema import FIRST_PLANT

if TYPE_CHECKING:
    from wqdesk.engine.compliance.limits import Limit
    from wqdesk.engine.logbook.profiles import FileProfile
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.setup.declaration import Setup
    from wqdesk.engine.workbook.options import ReadOptions

MOST_PROFILES = 30


@frozen
class Plant:
    """One set of records: a treatment plant, a river network, or whatever else the lab keeps apart."""

    key: str = FIRST_PLANT
    name: str = ""
    paths: tuple[Path, ...] = ()
    """The workbook to come back to."""
    year: int | None = None
    """Of the workbook's first date, where that has none. No layout remembers this, since it belongs to one file."""
    models: tuple["Model", ...] = ()
    """Those in use, the newest first."""
    model_names: Mapping["Model", str] = field(default_factory=dict)
    """The names that the user has given."""
    limits: tuple["Limit", ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    setup: "Setup | None" = None
    awaits_setup: bool = False
    """It comes from an older logbook, and gets its setup when its workbook is next opened."""
    archived: bool = False
    """It is kept, but no longer listed or offered."""
    journal: tuple[JournalEntry, ...] = ()
    """The oldest entry first."""
    profiles: tuple["FileProfile", ...] = ()
    """Of its latest files, the newest last."""
    disowned_files: frozenset[str] = frozenset()
    """Files whose import was undone, or that the user gave to another plant."""
    has_history: bool = False
    """The logbook holds entries or model versions for it."""

    @property
    def title(self) -> str:
        """Returns its name, or failing that its workbook's."""
        return plant_title(self.name, self.paths or tuple(Path(each.file) for each in self.profiles if each.file))

    @property
    def is_idle(self) -> bool:
        """Returns whether it has nothing that could be misapplied to another plant's records."""
        return not (self.setup or self.models or self.limits or self.journal or self.has_history)

    @property
    def is_blank(self) -> bool:
        """Returns whether nothing has been made for it yet, so that any records may become its own."""
        return self.is_idle and not self.settings

    def with_profile(self, profile: "FileProfile") -> "Plant":
        """Returns the plant with a file taken as its own."""
        if profile in self.profiles:
            return self
        others = [each for each in self.profiles if each.file != profile.file]
        # The first file stays, since it is most often the long record that the models came from.
        del others[1 : max(1, len(others) + 2 - MOST_PROFILES)]
        return replace(self, profiles=(*others, profile))

    def joined_by(self, other: "Plant") -> "Plant":
        """Returns the plant with what another has in use, which prevails."""
        from wqdesk.engine.prediction.routing import with_models

        plant = replace(
            self,
            name=other.name or self.name,
            models=with_models(self.models, other.models),
            model_names={**self.model_names, **other.model_names},
            limits=tuple(dict.fromkeys((*self.limits, *other.limits))),
            settings={**self.settings, **other.settings},
            setup=other.setup or self.setup,
            archived=other.archived or self.archived,
            journal=(*self.journal, *entries_added(self.journal, other.journal)),
        )
        for profile in other.profiles:
            plant = plant.with_profile(profile)
        return replace(plant, paths=other.paths, year=other.year) if other.paths else plant

    def made_since(self, earlier: "Plant") -> "Plant":
        """Returns a plant with this one's setup, settings and journal, and the real models and the limits it gained."""
        models = tuple(each for each in self.models if each not in earlier.models and not each.card.simulated)
        return Plant(
            models=models,
            model_names={model: name for model, name in self.model_names.items() if model in models},
            limits=tuple(each for each in self.limits if each not in earlier.limits),
            settings=self.settings,
            setup=self.setup,
            journal=self.journal,
        )

    def without_files(self, files: frozenset[str]) -> "Plant":
        """Returns the plant with these files no longer taken as its own."""
        profiles = tuple(each for each in self.profiles if each.file not in files)
        plant = replace(self, profiles=profiles, disowned_files=self.disowned_files | (files - {""}))
        if files.isdisjoint(map(str, self.paths)):
            return plant
        earlier = tuple(Path(each.file) for each in profiles[-1:] if each.file)
        return replace(plant, name=str(self.title), paths=earlier, year=None)


@frozen
class SavedState:
    """What the program comes back with."""

    lab: str = ""
    plants: tuple[Plant, ...] = (Plant(),)
    current: str = FIRST_PLANT
    """The key of the plant that is on show."""
    layouts: Mapping[str, "ReadOptions"] = field(default_factory=dict)
    """Those settled since the logbook was loaded."""
    simulated: bool = False
    """The logbook is for the simulated example only."""

    def plant(self, key: str) -> Plant:
        """Returns the plant with this key, or a blank one."""
        return next((each for each in self.plants if each.key == key), Plant(key))

    def with_plant(self, plant: Plant) -> "SavedState":
        """Returns the state with this plant added, or in place of the one with its key."""
        by_key = {each.key: each for each in (*self.plants, plant)}
        return replace(self, plants=tuple(by_key.values()))

    def named(self, name: str) -> Plant | None:
        """Returns the plant with this name, in any case."""
        return next((each for each in self.plants if each.title.casefold() == name.strip().casefold()), None)

    def free_name(self, paths: tuple[Path, ...]) -> str:
        """Returns a name, not yet taken, for a new plant with these files."""
        stem = paths[0].stem if paths else tr("Pasted samples")
        names = (f"{stem} ({number})" if number > 1 else stem for number in range(1, len(self.plants) + 2))
        return next(name for name in names if not self.named(name))

    def with_new_plant(self, name: str) -> tuple["SavedState", str]:
        """Returns the state with a blank plant, and that plant's key. Raises UserError if the name is taken."""
        self._check_name(name, key="")
        current = self.plant(self.current)
        if current.is_blank and not current.profiles and not current.name:
            return self.with_plant(Plant(current.key, name.strip())), current.key
        # Among several, a plant must not change its name with each year's workbook.
        named = tuple(replace(plant, name=str(plant.title)) for plant in self.plants)
        key = secrets.token_hex(4)
        return replace(self, plants=(*named, Plant(key, name.strip()))), key

    def with_name(self, key: str, name: str) -> "SavedState":
        """Returns the state with a plant renamed. Raises UserError if the name is taken."""
        self._check_name(name, key)
        return self.with_plant(replace(self.plant(key), name=name.strip()))

    def with_archived(self, key: str) -> tuple["SavedState", str]:
        """Returns the state with a plant archived, and the key of another to show, which is new if there is none."""
        plant = self.plant(key)
        state = self.with_plant(replace(plant, name=str(plant.title), archived=True))
        other = next((each for each in state.plants if not each.archived), Plant(secrets.token_hex(4)))
        return state.with_plant(other), other.key

    def with_history(self, key: str) -> "SavedState":
        """Returns the state with the note that the logbook now has entries for a plant."""
        plant = self.plant(key)
        return self if plant.has_history else self.with_plant(replace(plant, has_history=True))

    def joined_by(self, other: "SavedState") -> "SavedState":
        """Returns the state with what is in use in another copy of the logbook, which prevails."""
        state = replace(self, lab=other.lab or self.lab, layouts=other.layouts, current=other.current)
        for plant in other.plants:
            state = state.with_plant(state.plant(plant.key).joined_by(plant))
        return state

    def _check_name(self, name: str, key: str) -> None:
        if not name.strip():
            raise UserError("bad_setting", tr("Enter a name."))
        if (other := self.named(name)) and other.key != key and (other.name or not other.is_blank):
            raise UserError("bad_setting", tr("The name {name} is already in use.", name=other.title))


def plant_title(name: str, paths: tuple[Path, ...]) -> str:
    """Returns what to call a plant."""
    return name or (paths[0].stem if paths else tr("My plant"))
