"""A lab's plants, each with the models, limits and settings that were made for its records."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.journal import JournalEntry, entries_added
from wqdesk.engine.logbook.schema import FIRST_PLANT

if TYPE_CHECKING:
    from wqdesk.engine.compliance.limits import Limit
    from wqdesk.engine.logbook.profiles import FileProfile
    from wqdesk.engine.models.model import Model
    from wqdesk.engine.workbook.options import ReadOptions

MOST_PROFILES = 30


@dataclass(frozen=True)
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
    def is_blank(self) -> bool:
        """Returns whether nothing has been made for it yet, so that any records may become its own."""
        return not (self.models or self.limits or self.settings or self.journal or self.has_history)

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
            journal=(*self.journal, *entries_added(self.journal, other.journal)),
        )
        for profile in other.profiles:
            plant = plant.with_profile(profile)
        return replace(plant, paths=other.paths, year=other.year) if other.paths else plant

    def without_files(self, files: frozenset[str]) -> "Plant":
        """Returns the plant with these files no longer taken as its own."""
        profiles = tuple(each for each in self.profiles if each.file not in files)
        plant = replace(self, profiles=profiles, disowned_files=self.disowned_files | (files - {""}))
        if files.isdisjoint(map(str, self.paths)):
            return plant
        earlier = tuple(Path(each.file) for each in profiles[-1:] if each.file)
        return replace(plant, name=str(self.title), paths=earlier, year=None)


@dataclass(frozen=True)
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


def plant_title(name: str, paths: tuple[Path, ...]) -> str:
    """Returns what to call a plant."""
    return name or (paths[0].stem if paths else tr("My plant"))
