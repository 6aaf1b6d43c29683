"""Filling in bench forms as a technician would. The readings are simulated."""

import numpy as np
import openpyxl

from wqdesk.engine.bench.batches import BATCH_KIND
from wqdesk.engine.bench.bottle_batch import Batch, BatchSample
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_layout import ANALYST_COLUMN, FACTS_ROW, HEADER_ROW, FormColumn, Kind
from wqdesk.engine.bench.form_reading import read_form
from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.report.excel.bench_form import write_bench_form
from wqdesk.engine.samples.columns import Heading

SEED_ML = 2


def new_form(path, day, names, bench=None):
    """Writes a form for samples with these names, such as "Effluent BOD5" or "North, BOD5", with no volumes."""
    samples = tuple(BatchSample(Heading(name, name, "bod5", ready_days=5), "", "") for name in names)
    path.unlink(missing_ok=True)
    write_bench_form(path, Batch(bench or Bench(), day, samples))
    return path


def groups_of(sheet):
    """Each group's rows, by its name. The duplicate is "Duplicate"."""
    groups, name = {}, None
    for row in sheet.iter_rows(min_row=HEADER_ROW + 2, max_row=sheet.max_row - 1, max_col=len(FormColumn)):
        name = "Duplicate" if row[FormColumn.KIND].value == Kind.DUPLICATE else row[0].value or name
        groups.setdefault(name, []).append(row)
    return groups


def bottle(start, end, volume=None, seed=None, predilution=None):
    """What is typed on a bottle's row. None leaves a cell as it is."""
    columns = FormColumn.START, FormColumn.END, FormColumn.VOLUME, FormColumn.SEED, FormColumn.PREDILUTION
    return dict(zip(columns, (start, end, volume, seed, predilution), strict=True))


def type_in(path, typed):
    """Types each named group's bottles into a form, and saves it."""
    book = openpyxl.load_workbook(path)
    groups = groups_of(book.active)
    for name, bottles in typed.items():
        for row, readings in zip(groups[name], bottles, strict=False):
            for column, value in readings.items():
                row[column].value = row[column].value if value is None else value
    book.active.cell(FACTS_ROW + 1, ANALYST_COLUMN + 1, "AB")
    book.save(path)
    return path


def fill_form(path, results, *, gga=198.0, blank=0.1, seed_correction=0.8):
    """Fills a Standard Methods form so that it gives `results`, a BOD for each sample's name or for "Duplicate".

    The planned volumes are kept if one of them can read the result. Samples that are not named stay unread.
    """
    sheet = openpyxl.load_workbook(path).active
    groups = groups_of(sheet)
    random = np.random.default_rng(sheet.cell(FACTS_ROW + 1, 1).value.toordinal())

    def using(oxygen, **amounts):
        start = round(random.uniform(8.3, 8.6), 2)
        return bottle(start, round(max(start - oxygen, 0.1), 4), **amounts)

    def dilutions(name, bod):
        planned = [(row[FormColumn.VOLUME].value or 0, row[FormColumn.PREDILUTION].value or 1) for row in groups[name]]
        if not any(2.1 < bod * volume / parts / 300 < 6 for volume, parts in planned):
            planned = [(min(300, round(300 * used / max(bod, 0.1), 2)), 1) for used in (2.5, 4, 6)]
        return [
            using(bod * volume / parts / 300, volume=volume, seed=0, predilution=parts) for volume, parts in planned
        ]

    typed = {
        tr("Blank"): [using(blank), using(blank / 2)],
        tr("Seed control"): [using(used, seed=used * SEED_ML / seed_correction) for used in (2.4, 3.2, 4.8)],
        tr("GGA"): [using(gga / 50 + seed_correction, seed=SEED_ML) for _ in range(3)],
    }
    return type_in(path, typed | {name: dilutions(name, bod) for name, bod in results.items()})


def filled_form(folder, day, results, bench=None, **controls):
    """Writes a form for one sample date, fills it in as `fill_form` does, and returns its path."""
    names = [name for name in results if name != "Duplicate"]
    return fill_form(new_form(folder / f"BOD {day}.xlsx", day, names, bench), results, **controls)


def journal_entry(path):
    """The journal entry that opening a filled form makes."""
    return JournalEntry(BATCH_KIND, read_form(path, Bench()).to_content())
