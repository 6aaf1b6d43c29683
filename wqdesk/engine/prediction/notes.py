"""A reason to doubt some estimates, and how such reasons become notes and notices."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import Bools, Floats, Ints, Texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import sentences, trn
from wqdesk.engine.quality.wording import sample_name
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.samples import Samples


@frozen(eq=False)
class Doubt:
    rows: Ints
    note: str = ""
    """The sentence that each of these samples keeps."""
    code: str = ""
    """With a code, the samples that will be acted on are summed up in one notice for each code and column."""
    column: Column | None = None
    summary: str = ""
    """What the notice says after the note."""
    severity: Severity = Severity.WARNING
    stands_alone: bool = False
    """The summary is the whole notice, with no sample named before it."""
    forbids_all_clear: bool = False
    shifts: Floats | None = None
    """For every sample: its interval is stretched to hold what it would if the estimate were moved this far."""


def notes_of(doubts: Iterable[Doubt], count: int) -> Texts:
    """Returns each sample's note."""
    notes = np.full(count, "", object)
    for doubt in (doubt for doubt in doubts if doubt.note):
        joined = {note: sentences(note, doubt.note) for note in set(notes[doubt.rows])}
        for row in doubt.rows.tolist():
            notes[row] = joined[notes[row]]
    return notes


def notices_of(doubts: Iterable[Doubt], samples: Samples, current: Bools, first_input: Column) -> list[Notice]:
    """Returns a notice for each code and column that touches a `current` sample."""
    groups: dict[tuple[str, Column | None], list[Doubt]] = {}
    for doubt in doubts:
        if doubt.code and current[doubt.rows].any():
            groups.setdefault((doubt.code, doubt.column), []).append(doubt)
    notices = []
    for (code, column), (first, *others) in groups.items():
        rows = np.unique(np.concatenate([each.rows[current[each.rows]] for each in (first, *others)]))
        which = _about_samples(samples, rows)
        parts = (first.note, which, first.summary) if first.note else (first.summary, which)
        text = first.summary if first.stands_alone else sentences(*parts)
        notice = samples.notice_at(column or first_input, int(rows[-1]), code, text, first.severity)
        notices.append(notice if column else replace(notice, column=None))
    return notices


def _about_samples(samples: Samples, rows: Ints) -> str:
    """Returns the sentence that says which samples are meant. It names the last, the likeliest to be acted on."""
    last = sample_name(samples, int(rows[-1]))
    return trn("Sample: {sample}.", "This applies to {count} samples, including {sample}.", len(rows), sample=last)
