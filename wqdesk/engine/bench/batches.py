"""A batch of BOD bottles that has been read, and how the plant's journal keeps it."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

from wqdesk.engine.bench.arithmetic import Outcome
from wqdesk.engine.bench.bod_methods import BOD_METHODS, RULES, BodMethod
from wqdesk.engine.bench.form_layout import Kind, Readings
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.logbook.journal import JournalEntry

BATCH_KIND = "qc_batch"


@frozen
class FilledBatch:
    """A filled form, as it was judged when it was read. A later change of the rules does not rewrite it."""

    key: str
    """The same for each later version of the form."""
    day: dt.date
    """The sample date."""
    method: BodMethod
    analyst: str
    file_name: str
    saved: float
    """When the file was saved, in seconds since 1970."""
    outcomes: tuple[Outcome, ...]
    bottles: tuple[Readings, ...]
    """Every bottle that has both readings, for an auditor."""
    is_removed: bool = False

    def control(self, kind: Kind) -> Outcome | None:
        """Returns the outcome of a control or of the duplicate, if it was read."""
        return next((outcome for outcome in self.outcomes if outcome.kind is kind), None)

    @property
    def samples(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.kind is Kind.SAMPLE]

    @property
    def seed_correction(self) -> float | None:
        """Returns the average seed correction of the seeded samples and the GGA, under Standard Methods."""
        corrections = [each.seed_correction for each in self.outcomes if each.seed_correction]
        return fmean(corrections) if corrections else None

    def is_version_of(self, other: "FilledBatch") -> bool:
        """Returns whether two readings are of one form: saved again, copied, or with its date corrected."""
        if self.day != other.day:
            return self.file_name == other.file_name and self.bottles == other.bottles
        shares_sample = bool({each.name for each in self.samples} & {each.name for each in other.samples})
        shared_bottles = sum(bottle in self.bottles for bottle in other.bottles)
        is_copy = shares_sample and 2 * shared_bottles > len(other.bottles)
        return self.file_name == other.file_name or is_copy or self.bottles == other.bottles

    def to_content(self) -> dict[str, Any]:
        """Returns the batch as the content of a journal entry."""
        return {
            "key": self.key,
            "day": self.day.isoformat(),
            "method": self.method.key,
            "rules": {name: getattr(self.method, name) for name in RULES},
            "analyst": self.analyst,
            "file": self.file_name,
            "saved": self.saved,
            "outcomes": [asdict(outcome) for outcome in self.outcomes],
            "bottles": self.bottles,
            "removed": self.is_removed,
        }

    @classmethod
    def from_content(cls, content: Mapping[str, Any]) -> "FilledBatch":
        outcomes = (
            Outcome(**{**each, "kind": Kind(each["kind"]), "span": tuple(each["span"])}) for each in content["outcomes"]
        )
        return cls(
            key=content["key"],
            day=dt.date.fromisoformat(content["day"]),
            method=replace(BOD_METHODS[content["method"]], **content["rules"]),
            analyst=content["analyst"],
            file_name=content["file"],
            saved=content["saved"],
            outcomes=tuple(outcomes),
            bottles=tuple(map(tuple, content["bottles"])),
            is_removed=content["removed"],
        )


_loaded: dict[int, tuple[JournalEntry, FilledBatch]] = {}
"""The last journal's batches, by the identity of their entries. Each save of the workbook asks for them all."""


def batches_of(entries: Iterable[JournalEntry], *, with_removed: bool = False) -> tuple[FilledBatch, ...]:
    """Returns the latest version of each batch among a journal's entries, by sample date. Other kinds are skipped."""
    global _loaded
    latest = {entry.content["key"]: entry for entry in entries if entry.kind == BATCH_KIND}.values()
    loaded = {id(entry): _loaded.get(id(entry)) or (entry, FilledBatch.from_content(entry.content)) for entry in latest}
    _loaded = loaded
    batches = (batch for _, batch in loaded.values() if with_removed or not batch.is_removed)
    return tuple(sorted(batches, key=lambda batch: batch.day))


def to_record(batch: FilledBatch, known: Sequence[FilledBatch], *, was_chosen: bool) -> FilledBatch | None:
    """Returns a form as the journal should keep it, or None if the journal has it already.

    `known` includes the removed batches. A form that the user chose always stands. One that was found in a folder
    does not replace a version that was saved later, and so does not bring back a removed batch.
    """
    earlier = next((each for each in reversed(known) if batch.is_version_of(each)), None)
    if earlier is None:
        return batch
    if not was_chosen and batch.saved <= earlier.saved:
        return None
    is_unchanged = replace(earlier, key=batch.key, file_name=batch.file_name, saved=batch.saved) == batch
    return None if is_unchanged else replace(batch, key=earlier.key)
