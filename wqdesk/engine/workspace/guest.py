"""What is in use while the open records are not being kept as a plant's."""

from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TYPE_CHECKING

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.logbook.plant import Plant

if TYPE_CHECKING:
    from wqdesk.engine.models.model import Model


class Visit(Enum):
    PRACTICE = auto()
    """The simulated example is open."""
    UNASSIGNED = auto()
    """The records fit no plant, and the user has not said whose they are."""
    ONE_RUN = auto()
    """The records are the plant's, but a command has named its own models or limits."""


@dataclass(frozen=True)
class Guest:
    visit: Visit
    plant: Plant
    """A stand-in, which takes every change."""
    borrowed: Plant
    """The stand-in as it began."""
    question: Notice | None = None

    @property
    def added_models(self) -> tuple["Model", ...]:
        """Returns the real models that were put in use meanwhile."""
        return tuple(each for each in self.plant.models if each not in self.borrowed.models and not each.card.simulated)

    def handed_to(self, plant: Plant) -> Plant:
        """Returns a plant with what was made meanwhile. Limits and settings made on the example are dropped."""
        names = {model: name for model, name in self.plant.model_names.items() if model in self.added_models}
        made = Plant(models=self.added_models, model_names=names)
        if self.visit is not Visit.PRACTICE:
            limits = tuple(each for each in self.plant.limits if each not in self.borrowed.limits)
            made = replace(
                made, limits=limits, settings={**self.plant.settings, **plant.settings}, journal=self.plant.journal
            )
        return plant.joined_by(made)
