"""One sample typed into the window, placed after the open sheet's results so that they inform it too."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.workbook.samples import EXACT, Column, Heading, Role, Samples, Source


def with_typed_sample(
    model: Model, sheet: Estimates | None, values: Sequence[tuple[float, int]], date: np.datetime64, site: str
) -> Samples:
    """`values` has a number and a qualifier for each input. The typed sample is the last."""
    known = np.flatnonzero(~sheet.awaiting) if sheet else np.zeros(0, int)
    nowhere = np.zeros(len(known) + 1, np.int32)

    def column(heading: Heading, role: Role, earlier: Column | None, typed: NDArray, qualifier: int = EXACT) -> Column:
        before = earlier.values[known] if earlier else np.repeat(_blank(typed), len(known))
        signs = earlier.qualifiers[known] if earlier else nowhere[1:]
        return Column(
            heading, role, np.append(before, typed), np.append(signs, qualifier).astype(np.int8), nowhere, nowhere
        )

    basis, samples = model.basis, sheet.samples if sheet else None
    columns = [
        column(
            Heading("Date", "Date"),
            Role.DATE,
            samples.with_role(Role.DATE) if samples else None,
            np.array([date], "M8[s]"),
        ),
        column(
            Heading("Site", "Site"),
            Role.SITE,
            samples.with_role(Role.SITE) if samples else None,
            np.array([site], object),
        ),
        column(basis.target.heading, Role.RESULT, sheet.measured if sheet else None, np.array([np.nan])),
    ]
    for index, (variable, (value, qualifier)) in enumerate(zip(basis.inputs, values, strict=True)):
        columns.append(
            column(variable.heading, Role.RESULT, sheet.inputs[index] if sheet else None, np.array([value]), qualifier)
        )
    return Samples(tuple(columns), nowhere, (Source(None),), nowhere)


def _blank(like: NDArray) -> NDArray:
    return np.array([{"M": "NaT", "O": "", "f": np.nan}[like.dtype.kind]], like.dtype)
