"""A returned bench form in words: whether its controls passed, and each result beside the workbook's."""

from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.bod_methods import SEED_CORRECTION_RANGE
from wqdesk.engine.bench.comparison import FormResult, form_results, paste_runs, paste_text
from wqdesk.engine.bench.form_layout import Kind
from wqdesk.engine.bench.qualifiers import qualifiers_of
from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_day, listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.tables import Cell, Field, Table, field_of_cells, filled
from wqdesk.engine.samples.samples import Samples

CONTROL_FIGURES = {
    Kind.GGA: (tr("GGA (mg/L)"), 1),
    Kind.BLANK: (tr("Blank depletion (mg/L)"), 2),
    Kind.SEED_CONTROL: (tr("Seeded blank (mg/L)"), 2),
    Kind.DUPLICATE: (tr("Duplicate difference (% RPD)"), 0),
}
"""The title and the decimal places of the figure by which each control is judged."""


@frozen
class Paste:
    """Results for adjacent cells of the workbook."""

    title: str
    text: str
    advice: str


@frozen(eq=False)
class BatchSection(Section):
    pastes: tuple[Paste, ...] = ()


def batch_title(batch: FilledBatch) -> str:
    """Returns a batch's name in a list of them."""
    if qualifiers_of([batch]):
        return tr("{day} (qualified)", day=batch.day)
    return format_day(batch.day)


def batch_section(batch: FilledBatch, samples: Samples) -> BatchSection:
    """Returns a batch's finding, its controls as key figures, and its results in the workbook's order."""
    results = form_results([batch], samples)
    runs = paste_runs(results, samples)
    ordered = [*(result for run in runs for result in run), *(result for result in results if not result.has_result)]
    summary, tone = _finding(batch, results)
    source = tr("Read from {file}.", file=batch.file_name)
    note = sentences(source, tr("Analyst: {name}.", name=batch.analyst) if batch.analyst else "")
    return BatchSection(
        tr("BOD batch of {day}", day=format_day(batch.day, year=True)),
        summary,
        (Table(tr("BOD results"), _result_fields(ordered), note),) if results else (),
        notices=_notices(batch, results),
        tone=tone,
        figures=_control_figures(batch),
        pastes=tuple(_paste(run) for run in runs if not all(each.is_typed and not each.differs for each in run)),
    )


def _finding(batch: FilledBatch, results: list[FormResult]) -> tuple[str, Tone]:
    qualifiers = qualifiers_of([batch])
    faults = [each.text for each in qualifiers]
    if qualifiers:
        faults.append(tr("Report these with a QC qualifier. They count in averages, but are not used for estimates."))
    if differing := [result.outcome.name for result in results if result.differs]:
        faults.append(tr("The workbook does not match the form for {names}.", names=listed(differing, 3)))
    untyped = sum(result.has_result and not result.is_typed for result in results)
    to_enter = trn(
        "{count} result is not in the workbook yet.", "{count} results are not in the workbook yet.", untyped
    )
    if faults:
        return sentences(*faults, to_enter if untyped else ""), Tone.CONCERN
    entered = to_enter if untyped else tr("The workbook matches the form.") if results else ""
    if not (batch.control(Kind.BLANK) and batch.control(Kind.GGA)):
        return sentences(tr("The {day} batch lacks a blank or a GGA check.", day=batch.day), entered), Tone.PLAIN
    return sentences(tr("The {day} batch passed its QC checks.", day=batch.day), entered), Tone.GOOD


def _notices(batch: FilledBatch, results: list[FormResult]) -> tuple[Notice, ...]:
    notices = []
    if lost := [result.outcome.name for result in results if result.column is None]:
        text = tr(
            "No cell in the workbook matches {names} on {day}. Add the row, or check the name and date on the form.",
            names=listed(lost, 4),
            day=batch.day,
        )
        notices.append(Notice("form_unmatched", text, Severity.WARNING))
    if unfinished := [each.name for each in batch.outcomes if each.lacks_volume]:
        text = tr("A volume is missing for {names}. Enter it on the form and save again.", names=listed(unfinished, 4))
        notices.append(Notice("form_lacks_volume", text, Severity.WARNING))
    if off := [each.seed_correction for each in batch.outcomes if each.seed_is_off]:
        text = tr(
            "The seed correction was {value} mg/L, outside the usual {low} to {high}. Adjust the seed next time.",
            value=f"{off[0]:.2f}",
            low=f"{SEED_CORRECTION_RANGE[0]:.1f}",
            high=f"{SEED_CORRECTION_RANGE[1]:.1f}",
        )
        notices.append(Notice("seed_correction", text, Severity.WARNING))
    return tuple(notices)


def _control_figures(batch: FilledBatch) -> tuple[tuple[str, str], ...]:
    def figure(kind: Kind) -> tuple[str, str]:
        name, decimals = CONTROL_FIGURES[kind]
        control = batch.control(kind)
        if control is None:
            return name, tr("Not run")
        value = "–" if control.judged is None else f"{control.judged:.{decimals}f}"
        return tr("{control}: failed", control=name) if control.failed else name, value

    figures = [figure(Kind.GGA), figure(Kind.BLANK)]
    if batch.method.subtracts_blank:
        figures.append(figure(Kind.SEED_CONTROL))
    elif batch.seed_correction:
        figures.append((tr("Seed correction (mg/L)"), f"{batch.seed_correction:.2f}"))
    return (*figures, figure(Kind.DUPLICATE))


def _result_fields(results: list[FormResult]) -> tuple[Field, ...]:
    fields = (
        Field(tr("Sample"), texts([result.outcome.name for result in results])),
        Field(tr("On the form"), texts([result.text or tr("No result") for result in results])),
        Field(tr("In the workbook"), texts([result.typed_text for result in results])),
        Field(tr("Cell"), texts([_address(result) for result in results])),
        field_of_cells(tr("Status"), list(map(_status, results))),
    )
    marks = field_of_cells(tr("QC"), [(tr("Qualified"), Tone.CONCERN) if each.qualifiers else "" for each in results])
    return (*fields, *filled([marks]))


def _status(result: FormResult) -> Cell:
    if not result.has_result:
        return ""
    if result.differs:
        return tr("Does not match"), Tone.CONCERN
    return tr("Matches") if result.is_typed else (tr("Not entered yet"), Tone.WATCH)


def _address(result: FormResult) -> str:
    return (result.column.address(result.row) if result.column else None) or ""


def _paste(run: list[FormResult]) -> Paste:
    first = run[0]
    cell = _address(first)
    if not cell:
        title = tr("Copy {name}", name=first.outcome.name)
        return Paste(title, first.text, tr("Copied {value}. Paste it into your workbook.", value=first.text))
    title = trn("Copy {count} result for cell {cell}", "Copy {count} results for cell {cell}", len(run), cell=cell)
    if len(run) == 1:
        title = tr("Copy {name} for cell {cell}", name=first.outcome.name, cell=cell)
    advice = tr("Copied. In your workbook, select cell {cell} ({day}) and paste.", cell=cell, day=first.day)
    return Paste(title, paste_text(run), advice)
