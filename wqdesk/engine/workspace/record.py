"""The record: a reading under a plant's setup, with what people have said about its results and sampling days."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import cached_property

from wqdesk.engine.bench.batches import BATCH_KIND, batches_of
from wqdesk.engine.bench.comparison import mark_failed_qc
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.logbook.plant import Plant
from wqdesk.engine.quality.answers import ANSWER, apply_answers
from wqdesk.engine.samples.exclusions import Exclusion, left_out_rows
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.schedule import apply_schedules
from wqdesk.engine.samples.schedule_corrections import SCHEDULE_SETTING
from wqdesk.engine.setup.holding import held_against
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.setup.proposal import propose, proposed_kind
from wqdesk.engine.workbook.reading import Reading


@frozen(eq=False)
class Record:
    reading: Reading
    samples: Samples
    made_from: tuple[object, ...]
    """All that `samples` follows from, beside the reading."""
    _left_out: dict[tuple[Exclusion, ...], frozenset[int]] = field(default_factory=dict)

    @cached_property
    def proposed_kind(self) -> Kind:
        return proposed_kind(self.reading.samples)

    def left_out(self, exclusions: Sequence[Exclusion]) -> frozenset[int]:
        """Returns the places of the samples that these exclusions cover."""
        key = tuple(exclusions)
        if key and key not in self._left_out:
            self._left_out[key] = frozenset(left_out_rows(self.samples, key).tolist())
        return self._left_out.get(key, frozenset())


def record_of(reading: Reading, plant: Plant, known: Record | None = None) -> Record:
    """Returns the record of a reading for a plant. It is `known` itself if nothing that bears on it has changed."""
    schedules = plant.settings.get(SCHEDULE_SETTING) or None
    batches = tuple(entry for entry in plant.journal if entry.kind == BATCH_KIND)
    answers = tuple(entry for entry in plant.journal if entry.kind == ANSWER)
    made_from = plant.setup, schedules, answers, batches
    if known and known.reading is reading and known.made_from == made_from:
        return known
    samples = held_against(plant.setup, reading) if plant.setup else reading.samples
    if answers:
        samples = apply_answers(samples, answers)
    if batches:
        samples = mark_failed_qc(samples, batches_of(batches))
    return Record(reading, apply_schedules(samples, schedules), made_from)


def with_adopted_setup(plant: Plant, reading: Reading) -> Plant:
    """Returns a plant of an older logbook with the setup of its workbook, for which its models and limits were made.

    Another of its files may hold only some columns, and one with an open question may be misread, so neither will do.
    """
    if (plant.paths and reading.paths != plant.paths) or any(
        question.columns for question in reading.samples.questions
    ):
        return plant
    return replace(plant, setup=propose(reading), awaits_setup=False)
