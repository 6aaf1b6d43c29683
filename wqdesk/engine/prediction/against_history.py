"""Checking a sheet's numbers together with a model's training samples, where the sheet cannot speak for itself."""

from dataclasses import replace
from functools import cache

import numpy as np

from wqdesk.engine.core.arrays import median, texts
from wqdesk.engine.core.threads import in_parallel_if_long
from wqdesk.engine.models.model import TrainingData
from wqdesk.engine.prediction.same_sample import site_codes
from wqdesk.engine.quality.review import check_numbers
from wqdesk.engine.quality.screening import Screening, screen
from wqdesk.engine.quality.series import Series
from wqdesk.engine.quality.unit_changes import UnitChange
from wqdesk.engine.samples.columns import Column, Heading, Role
from wqdesk.engine.samples.samples import Samples

# A column with this many numbers is judged by itself, as it was at training...
ENOUGH_ALONE = 30
# ...unless its median is this many times the training samples', or as far below.
OTHER_LEVEL = 3.0


def screen_against(history: TrainingData, samples: Samples, columns: list[Column]) -> list[Screening]:
    """Returns the screenings of a model's target and inputs, which `columns` holds in that order."""
    past = np.column_stack([history.results, history.inputs])
    joined = cache(lambda: _after_history(history, past, samples, columns))

    def screened(index: int) -> Screening:
        alone = screen(samples, columns[index])
        if not _needs_history(alone, past[:, index]):
            return alone
        found = check_numbers(Series.of(joined(), joined().results[index], trusted_rows=len(history)))
        return screen(samples, columns[index], [replace(query, rows=query.rows - len(history)) for query in found])

    # The checks of the whole table come first, or every thread would start them.
    first = screened(0)
    return [first, *in_parallel_if_long(screened, range(1, len(columns)), len(samples))]


def _needs_history(alone: Screening, past: np.ndarray) -> bool:
    numbers = alone.column.values[~np.isnan(alone.column.values)]
    if len(numbers) < ENOUGH_ALONE:
        return len(numbers) > 0
    # Only the training samples can say which of two scales is the model's.
    if any(query.code == UnitChange.code for query in alone.queries):
        return True
    return bool(abs(np.log(median(numbers[numbers > 0]) / median(past[past > 0]))) > np.log(OTHER_LEVEL))


def _after_history(history: TrainingData, past: np.ndarray, samples: Samples, columns: list[Column]) -> Samples:
    """Returns a table of the training samples and then the sheet's, with the model's columns."""
    count = len(history)

    def padded(array: np.ndarray, fill: object = 0) -> np.ndarray:
        return np.concatenate([np.full(count, fill, array.dtype), array])

    def extended(column: Column, values: np.ndarray) -> Column:
        places = padded(column.cell_rows), padded(column.cell_columns)
        sheets = None if column.sheets is None else padded(column.sheets, "")
        return Column(
            column.heading, column.role, np.append(values, column.values), padded(column.qualifiers), *places, sheets
        )

    codes = site_codes(history, samples.sites)
    names = texts([*history.site_names, ""])
    own_sites = np.where(codes < len(history.site_names), names[codes.clip(max=len(names) - 1)], samples.sites)
    # The training samples have no fillers left, so their dates would hide a pattern of weekdays.
    labels = (
        Column.without_cells(Heading("", ""), Role.DATE, padded(samples.dates, "NaT")),
        Column.without_cells(Heading("", ""), Role.SITE, np.append(names[history.sites], own_sites)),
    )
    return Samples(
        (*labels, *map(extended, columns, past.T)),
        padded(samples.rows),
        samples.sources,
        padded(samples.source_of),
        marks=tuple(replace(mark, rows=mark.rows + count) for mark in samples.marks),
    )
