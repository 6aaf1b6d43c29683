"""A sheet's samples as a table, and as the points of a chart."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Floats, Ints, texts
from wqdesk.engine.core.text import format_day, tr, trc, trn, with_unit
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Series, SeriesKind
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.samples.columns import Column, Heading, Role
from wqdesk.engine.samples.exclusions import Exclusion
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key


def in_own_language(header: str) -> str:
    """Returns a header as written, or translated if it is the one that dates with no header of their own are given."""
    return tr("Date") if header == "Date" else header


def axis_title(test: Heading) -> str:
    """Returns a test's short name with its unit, such as "Effluent BOD5 (mg/L)"."""
    return with_unit(test.short_name, test.unit)


def column_field(column: Column, rows: Ints | slice = slice(None), name: str = "", help: str = "") -> Field:
    """Returns a sheet's column as a table column, with its numbers as they were typed."""
    signs = column.qualifiers[rows] if column.role is Role.RESULT else None
    return Field(name or in_own_language(column.heading.title), column.values[rows], AS_TYPED, help, signs)


def identity_fields(samples: Samples, rows: Ints) -> list[Field]:
    """Returns whichever of the ID, date and site columns the sheet has."""
    columns = (samples.with_role(role) for role in (Role.ID, Role.DATE, Role.SITE))
    return [column_field(column, rows) for column in columns if column]


def origin_fields(samples: Samples, rows: Ints) -> list[Field]:
    """Returns the table columns that say where each sample is: its row, and its sheet if there are several."""
    row = Field(tr("Row"), samples.rows[rows], help=tr("The sample's row in your sheet."))
    if len(samples.sources) == 1:
        return [row]
    return [Field(tr("Sheet"), texts([source.label for source in samples.sources])[samples.source_of[rows]]), row]


def sample_points(samples: Samples, x: np.ndarray, y: Floats, ranges: tuple[Floats, Floats] | None = None) -> Series:
    """Returns a point for each sample, which can be named and picked in a plot. `Series.take` chooses among them."""
    return Series(
        "", SeriesKind.POINTS, x, y, ranges=ranges, describe=samples.describe, samples=np.arange(len(samples))
    )


def shown_columns(samples: Samples) -> list[Column]:
    """Returns what names a sample, then its results, and last what the program does not use."""
    ranks = {Role.ID: 0, Role.DATE: 0, Role.SITE: 0, Role.RESULT: 1}
    return sorted(samples.columns, key=lambda column: ranks.get(column.role, 2))


def samples_table(samples: Samples, exclusions: Sequence[Exclusion] = ()) -> Table:
    """Returns every sample as it was read, with the reason beside any that is left out of training."""
    fields = origin_fields(samples, np.arange(len(samples)))
    reasons = np.full(len(samples), "", object)
    tones = np.full(len(samples), Tone.PLAIN)
    for exclusion in exclusions:
        covered = exclusion.covers(samples)
        reasons[covered] = exclusion.reason
        tones[covered] = Tone.MUTED
    if tones.any():
        fields.append(Field(tr("Left out of training"), reasons, tones=tones))
    return Table(trc("which samples", "Samples"), (*fields, *map(column_field, shown_columns(samples))))


def samples_summary(samples: Samples) -> str:
    """Returns where the samples come from, how many there are, and the dates that they span."""
    if len(samples.sources) == 1:
        origin = samples.sources[0].label or tr("Pasted cells")
    else:
        origin = trn("{count} sheet", "{count} sheets", len(samples.sources))
    # A row with only a date typed ahead is not a sample yet.
    taken = samples.was_sampled if samples.was_sampled.any() else np.ones(len(samples), bool)
    counted = trn("{count} sample", "{count} samples", int(taken.sum()))
    if site_count := len({site_key(name) for name in set(samples.sites[taken])} - {""}):
        counted = trn("{samples} from {count} site", "{samples} from {count} sites", site_count, samples=counted)
    days = samples.dates[taken & ~np.isnat(samples.dates)]
    if not len(days):
        return tr("{origin}: {samples}, with no dates", origin=origin, samples=counted)
    first, last = (format_day(day, year=True) for day in (days.min(), days.max()))
    return tr("{origin}: {samples}, {first} to {last}", origin=origin, samples=counted, first=first, last=last)
