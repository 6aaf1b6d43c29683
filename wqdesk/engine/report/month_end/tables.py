"""A month's form as tables, for the window and for the pages."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.document import Form
from wqdesk.engine.report.month_end.codes import NOTHING_OWED, no_data_text
from wqdesk.engine.report.month_end.form import QUANTITY_BOXES, Figure, FormLine, TextColumn
from wqdesk.engine.report.month_end.records import QUALIFIED_MARK
from wqdesk.engine.report.tables import Cell, Field, Table, field_of_cells, table_of_rows
from wqdesk.engine.report.views.limits import at_named_site

MOST_SITES_IN_FULL = 10


def is_network(lines: Sequence[FormLine]) -> bool:
    """Returns whether there are too many sites to print a line for each."""
    return len({line.site for line in lines}) > MOST_SITES_IN_FULL


def figure_list(lines: Sequence[FormLine]) -> Table:
    """Returns the form with a row for each figure, which fits a window, or for a network its summary."""
    if is_network(lines):
        return network_table(lines)
    rows: list[list[Cell]] = []
    for line in lines:
        boxes = [(place, each) for place, each in enumerate(line.figures) if each.statistic]
        for count, (place, figure) in enumerate(boxes):
            unit = line.quantity_unit if place < QUANTITY_BOXES else line.unit
            result = _no_data(line) or _measured_cell(figure)
            once = ("", "", "") if count else (_excursions(line), _samples_cell(line), line.sample_type)
            rows.append([_parameter(line), line.code, figure.statistic, result, unit, figure.limit, *once])
    names = [tr("Parameter"), tr("Code"), tr("Statistic"), tr("Result"), tr("Units"), tr("Limit")]
    return table_of_rows("", [*names, tr("Excursions"), tr("Samples taken"), tr("Sample type")], rows)


def _no_data(line: FormLine) -> str:
    return no_data_text(line.no_data) if line.no_data else ""


def _excursions(line: FormLine) -> Cell:
    return "" if line.exceedances is None else str(line.exceedances), Tone.ALARM if line.exceedances else Tone.PLAIN


def form_table(lines: Sequence[FormLine]) -> Form:
    """Returns two rows for each line, as the regulator's form has them: what was measured, and the permit's terms."""

    def field(name: str, cells: Callable[[FormLine], tuple[Cell, str]], group: str = "") -> Field:
        toned = [cell for above, below in map(cells, lines) for cell in (above, (below, Tone.MUTED))]
        return replace(field_of_cells(name, toned), group=group, align="center", is_figure=True)

    def label(name: str, cells: Callable[[FormLine], tuple[Cell, str]]) -> Field:
        return replace(field(name, cells), align="left", is_figure=False)

    def box(name: str, place: int, group: str) -> Field:
        return field(name, lambda line: (_measured_cell(line.figures[place]), _terms(line.figures[place])), group)

    quantity, quality = tr("Quantity or loading"), tr("Quality or concentration")
    fields = [
        label(tr("Parameter"), lambda line: (_parameter(line), "")),
        label(tr("Code"), lambda line: (line.code, "")),
        label("", lambda _: (tr("Result"), tr("Permit"))),
        box(tr("Average"), 0, quantity),
        box(tr("Maximum"), 1, quantity),
        field(tr("Units"), lambda line: (line.quantity_unit, ""), quantity),
        box(tr("Minimum"), 2, quality),
        box(tr("Average"), 3, quality),
        box(tr("Maximum"), 4, quality),
        field(tr("Units"), lambda line: (line.unit, ""), quality),
        field(tr("Excursions"), lambda line: (_excursions(line), "")),
        field(tr("Samples taken"), lambda line: (_samples_cell(line), line.frequency)),
        field(tr("Sample type"), lambda line: (line.sample_type, "")),
    ]
    if not all(line.has_results for line in lines):
        fields.append(field(tr("No-data reason"), lambda line: (_no_data(line), "")))
    return Form("", tuple(fields), handwritten=False)


def _parameter(line: FormLine) -> str:
    name = at_named_site(line.parameter, line.site)
    return f"{name} ({QUALIFIED_MARK})" if line.is_qualified else name


def _measured_cell(figure: Figure) -> Cell:
    measured = f"{figure.measured or '–'} [{figure.proposed}]" if figure.proposed else figure.measured
    return measured, Tone.ALARM if figure.is_exceeded else Tone.WATCH if figure.proposed else Tone.PLAIN


def _terms(figure: Figure) -> str:
    return f"{figure.limit} {figure.statistic}".strip()


def _samples_cell(line: FormLine) -> Cell:
    if line.taken is None or line.required is None:
        return "" if line.taken is None else str(line.taken)
    taken = tr("{taken} of {required}", taken=line.taken, required=line.required)
    if line.missed and line.taken + line.missed != line.required:
        taken = trn("{taken}, {count} missed", "{taken}, {count} missed", line.missed, taken=taken)
    return taken, Tone.WATCH if line.missed and line.no_data not in NOTHING_OWED else Tone.PLAIN


def text_table(title: str, columns: Sequence[TextColumn], note: str = "") -> Table:
    """Returns a table of texts. Those of a column with tones are results, which Excel gets as numbers."""
    fields = (
        Field(
            each.name, texts(each.texts), tones=np.array(each.tones) if each.tones else None, is_figure=bool(each.tones)
        )
        for each in columns
    )
    return Table(title, tuple(fields), note)


def network_table(lines: Sequence[FormLine]) -> Table:
    """Returns a row for each parameter, over all of a network's sites."""
    by_parameter: dict[str, list[FormLine]] = {}
    for line in lines:
        by_parameter.setdefault(line.parameter, []).append(line)
    rows = []
    for parameter, own in by_parameter.items():
        limits = dict.fromkeys(_terms(each) for line in own for each in line.figures if each.limit)
        sampled = len({line.site for line in own if line.has_results})
        counts = [len({line.site for line in own if line.exceedances}), sum(line.exceedances or 0 for line in own)]
        # A zero where nothing was checked would read as an all-clear.
        is_checked = any(line.exceedances is not None for line in own)
        unit = own[0].unit or own[0].quantity_unit
        rows.append([parameter, listed(list(limits), 4), unit, str(sampled), *(str(n) * is_checked for n in counts)])
    names = [tr("Parameter"), tr("Limits"), tr("Units"), tr("Sites sampled")]
    return table_of_rows("", [*names, tr("Sites with exceedances"), tr("Exceedances")], rows)
