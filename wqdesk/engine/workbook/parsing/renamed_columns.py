"""A header that was renamed in some of the sheets or files, which would leave two columns, each half blank."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.samples.heading_match import HeadingMatch, match_headings
from wqdesk.engine.samples.questions import which_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.unit_matching import unit_change
from wqdesk.engine.samples.vocabulary import squeezed


def with_renamed_columns(samples: Samples) -> Samples:
    """Returns the samples with the columns joined that the user said are one, and a question about each likely pair."""
    partial = [column for column in samples.results if not column.cell_rows.all() and column.cell_rows.any()]
    columns = {column.name: column for column in samples.columns}
    questions = []
    for index, later in enumerate(partial):
        earlier = [columns[each.name] for each in partial[:index] if each.name in columns]
        apart = [first for first in earlier if not ((first.cell_rows > 0) & (later.cell_rows > 0)).any()]
        same = next((first for first in apart if _answer(first, later)), None)
        change = unit_change(later.heading, same.heading, for_limit=False) if same else None
        if same and change:
            columns[same.name] = _joined(same, later, change)
            del columns[later.name]
            continue
        likely = [first for first in apart if _answer(first, later) is None and _may_be_renamed(samples, first, later)]
        if likely and later.has_value.any():
            source = samples.sources[samples.source_of[_first_sample(later)]].label
            reason = tr(
                "{source} has a {name} column, but no {other} column.",
                source=source,
                name=later.name,
                other=likely[0].name,
            )
            question = which_column(likely[0].name, [later.name], reason)
            notice = replace(question.notice, code="renamed_column", cell=later.address(_first_sample(later)))
            names = (likely[0].name, later.name)
            questions.append(replace(question, columns=names, notice=replace(notice, source=source)))
    settled = {column.name for column in partial if column.name not in columns or columns[column.name] is not column}
    settled.update(name for question in questions for name in question.columns)
    notices = [notice for notice in samples.notices if notice.code != "column_missing" or notice.column not in settled]
    return replace(
        samples,
        columns=tuple(columns.values()),
        notices=(*(question.notice for question in questions), *notices),
        questions=(*samples.questions, *questions),
    )


def _answer(first: Column, later: Column) -> bool | None:
    for one, other in ((later, first), (first, later)):
        names = (squeezed(other.name), squeezed(other.heading.label))
        for name, is_same in one.stands_for.items():
            if squeezed(name) in names:
                return is_same
    return None


def _may_be_renamed(samples: Samples, first: Column, later: Column) -> bool:
    """Returns whether the two may be one test by their names, or else stand in one place under an unknown name."""
    sheet = [column.heading for column in samples.results]
    if match_headings(first.heading, later.heading, sheet, for_limit=False) >= HeadingMatch.OTHER_FORM:
        return True
    are_other_tests = first.heading.analyte and later.heading.analyte not in (None, first.heading.analyte)
    return not are_other_tests and _position(samples, first) == _position(samples, later)


def _first_sample(column: Column) -> int:
    return int((column.cell_rows > 0).argmax())


def _position(samples: Samples, column: Column) -> int:
    """Returns the number of its column in its sheet, or of its row where the tests are named down the side."""
    sample = _first_sample(column)
    is_upright = column.cell_rows[sample] == samples.rows[sample]
    return int(column.cell_columns[sample] if is_upright else column.cell_rows[sample])


def _joined(first: Column, later: Column, change: tuple[float, float]) -> Column:
    factor, offset = change
    is_later = later.cell_rows > 0
    texts = ["" if column.unread is None else column.unread for column in (later, first)]
    unread = np.where(is_later, *texts).astype(object)
    return replace(
        first,
        values=np.where(is_later, later.values * factor + offset, first.values),
        qualifiers=np.where(is_later, later.qualifiers, first.qualifiers),
        cell_rows=np.where(is_later, later.cell_rows, first.cell_rows),
        cell_columns=np.where(is_later, later.cell_columns, first.cell_columns),
        unread=unread if unread.astype(bool).any() else None,
    )
