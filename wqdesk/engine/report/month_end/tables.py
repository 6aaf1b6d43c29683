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
from wqdesk.engine.report.tables import Field, Table

MOST_SITES_IN_FULL = 10
Cell = tuple[str, Tone]


def is_network(lines: Sequence[FormLine]) -> bool:
    """Returns whether there are too many sites to print a line for each."""
    return len({line.site for line in lines}) > MOST_SITES_IN_FULL


def figures_table(lines: Sequence[FormLine]) -> Table:
    """Returns the form to print, or for a network its summary."""
    return _network_table(lines) if is_network(lines) else form_table(lines)


def figure_list(lines: Sequence[FormLine]) -> Table:
    """Returns the form with a row for each figure, which fits a window, or for a network its summary."""
    if is_network(lines):
        return _network_table(lines)
    rows: list[list[Cell]] = []
    for line in lines:
        boxes = [(place, each) for place, each in enumerate(line.figures) if each.statistic]
        for count, (place, figure) in enumerate(boxes):
            unit = line.quantity_unit if place < QUANTITY_BOXES else line.unit
            once = [_excursions(line), _sample_cells(line)[0], _plain(line.sample_type)]
            named = [_plain(text) for text in (_parameter(line), line.code, figure.statistic)]
            result = _plain(_no_data(line)) if line.no_data else _figure_cells(figure)[0]
            rows.append(
                [*named, result, _plain(unit), _plain(figure.limit), *([_plain("")] * len(once) if count else once)]
            )
    names = [tr("Parameter"), tr("Code"), tr("Statistic"), tr("Result"), tr("Units"), tr("Limit")]
    names += [tr("Excursions"), tr("Samples taken"), tr("Sample type")]
    fields = []
    for name, cells in zip(names, zip(*rows, strict=True), strict=False):
        words, tones = zip(*cells, strict=True)
        if any(words):
            fields.append(Field(name, texts(words), tones=None if set(tones) == {Tone.PLAIN} else np.array(tones)))
    return Table("", tuple(fields))


def _plain(text: str) -> Cell:
    return text, Tone.PLAIN


def _no_data(line: FormLine) -> str:
    return no_data_text(line.no_data) if line.no_data else ""


def _excursions(line: FormLine) -> Cell:
    return "" if line.exceedances is None else str(line.exceedances), Tone.ALARM if line.exceedances else Tone.PLAIN


def form_table(lines: Sequence[FormLine]) -> Form:
    """Returns two rows for each line, as the regulator's form has them: what was measured, and the permit's terms."""

    def field(
        name: str, cells: Callable[[FormLine], tuple[Cell, str]], group: str = "", *, is_figure: bool = True
    ) -> Field:
        pairs = [cells(line) for line in lines]
        values = texts([text for (measured, _), required in pairs for text in (measured, required)])
        tones = np.array([each for (_, tone), _ in pairs for each in (tone, Tone.MUTED)])
        return Field(
            name, values, tones=tones, group=group, align="center" if is_figure else "left", is_figure=is_figure
        )

    def box(name: str, place: int, group: str) -> Field:
        return field(name, lambda line: _figure_cells(line.figures[place]), group)

    def plain(text: str, below: str = "") -> tuple[Cell, str]:
        return (text, Tone.PLAIN), below

    quantity, quality = tr("Quantity or loading"), tr("Quality or concentration")
    fields = [
        field(tr("Parameter"), lambda line: plain(_parameter(line)), is_figure=False),
        field(tr("Code"), lambda line: plain(line.code), is_figure=False),
        field("", lambda _: plain(tr("Result"), tr("Permit")), is_figure=False),
        box(tr("Average"), 0, quantity),
        box(tr("Maximum"), 1, quantity),
        field(tr("Units"), lambda line: plain(line.quantity_unit), quantity),
        box(tr("Minimum"), 2, quality),
        box(tr("Average"), 3, quality),
        box(tr("Maximum"), 4, quality),
        field(tr("Units"), lambda line: plain(line.unit), quality),
        field(tr("Excursions"), lambda line: (_excursions(line), "")),
        field(tr("Samples taken"), _sample_cells),
        field(tr("Sample type"), lambda line: plain(line.sample_type)),
    ]
    if not all(line.has_results for line in lines):
        fields.append(field(tr("No-data reason"), lambda line: plain(_no_data(line))))
    return Form("", tuple(fields), handwritten=False)


def _parameter(line: FormLine) -> str:
    name = tr("{test} at {site}", test=line.parameter, site=line.site) if line.site else line.parameter
    return f"{name} ({QUALIFIED_MARK})" if line.is_qualified else name


def _figure_cells(figure: Figure) -> tuple[Cell, str]:
    measured = f"{figure.measured or '–'} [{figure.proposed}]" if figure.proposed else figure.measured
    tone = Tone.ALARM if figure.is_exceeded else Tone.WATCH if figure.proposed else Tone.PLAIN
    return (measured, tone), f"{figure.limit} {figure.statistic}".strip()


def _sample_cells(line: FormLine) -> tuple[Cell, str]:
    if line.taken is None:
        return ("", Tone.PLAIN), ""
    if line.required is None:
        return (str(line.taken), Tone.PLAIN), line.frequency
    taken = tr("{taken} of {required}", taken=line.taken, required=line.required)
    if line.missed and line.taken + line.missed != line.required:
        taken = trn("{taken}, {count} missed", "{taken}, {count} missed", line.missed, taken=taken)
    return (taken, Tone.WATCH if line.missed and line.no_data not in NOTHING_OWED else Tone.PLAIN), line.frequency


def text_table(title: str, columns: Sequence[TextColumn], note: str = "") -> Table:
    """Returns a table of texts. Those of a column with tones are results, which Excel gets as numbers."""
    fields = [
        Field(each.name, texts(each.texts), tones=np.array(each.tones), is_figure=True)
        if each.tones
        else Field(each.name, texts(each.texts))
        for each in columns
    ]
    return Table(title, tuple(fields), note)


def plain_table(title: str, names: Sequence[str], rows: Sequence[Sequence[str]], note: str = "") -> Table:
    """Returns a table of these rows of text."""
    return text_table(title, list(map(TextColumn, names, zip(*rows, strict=True))), note)


def _network_table(lines: Sequence[FormLine]) -> Table:
    """Returns a row for each parameter, over all of a network's sites."""
    by_parameter: dict[str, list[FormLine]] = {}
    for line in lines:
        by_parameter.setdefault(line.parameter, []).append(line)
    rows = []
    for parameter, own in by_parameter.items():
        limits = dict.fromkeys(f"{each.limit} {each.statistic}" for line in own for each in line.figures if each.limit)
        sampled = len({line.site for line in own if line.has_results})
        counts = [len({line.site for line in own if line.exceedances}), sum(line.exceedances or 0 for line in own)]
        # A zero where nothing was checked would read as an all-clear.
        is_checked = any(line.exceedances is not None for line in own)
        unit = own[0].unit or own[0].quantity_unit
        rows.append([parameter, listed(list(limits), 4), unit, str(sampled), *(str(n) * is_checked for n in counts)])
    names = [tr("Parameter"), tr("Limits"), tr("Units"), tr("Sites sampled")]
    table = plain_table("", [*names, tr("Sites with exceedances"), tr("Exceedances")], rows)
    return replace(table, fields=tuple(each for each in table.fields if any(each.values)))
