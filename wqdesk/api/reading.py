"""Samples from files and DataFrames, and the setup that they are held against."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from wqdesk.api.notices import warn_of
from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.samples.columns import EXACT, SIGNS, Role
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.workbook import reading
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workspace.setup_file import SetupFile, load_setup_file, read_under_setup, under_setup

FilePath = str | os.PathLike[str]
Source: TypeAlias = FilePath | Sequence[FilePath] | pd.DataFrame
FIRST_ROW_OF_A_FRAME = 2
NAMES_IN_A_REPR = 4


class Samples:
    """A lab's samples as wqdesk read them. `read` makes one."""

    def __init__(self, as_read: reading.Reading, frame_index: pd.Index | None = None) -> None:
        self._reading = as_read
        self._samples = as_read.samples
        self._frame_index = frame_index

    @property
    def columns(self) -> list[str]:
        """Returns the columns' names."""
        return [column.name for column in self._samples.columns]

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Returns what was assumed or left out in reading, each with a `code`, a `text` and perhaps a `cell`."""
        return self._samples.notices

    @property
    def questions(self) -> list[str]:
        """Returns what is in doubt about how the file was read. While any is open, `today` gives no all-clear."""
        return [str(question.text) for question in self._samples.questions]

    def to_frame(self) -> pd.DataFrame:
        """Returns a row for each sample. A column with results such as <2 is followed by one that holds their signs."""
        columns: dict[str, Any] = {}
        for column in self._samples.columns:
            columns[column.name] = column.values
            if column.role is Role.RESULT and (column.qualifiers != EXACT).any():
                columns[f"{column.heading.label} qualifier"] = [SIGNS[each] for each in column.qualifiers.tolist()]
        return self._frame(columns)

    def _frame(self, columns: Mapping[str, Any]) -> pd.DataFrame:
        """A frame that lines up with the one that these samples came from, if they came from one."""
        if self._frame_index is None:
            return pd.DataFrame(columns)
        frame = pd.DataFrame(columns, index=self._samples.rows - FIRST_ROW_OF_A_FRAME)
        return frame.reindex(range(len(self._frame_index))).set_axis(self._frame_index)

    def __len__(self) -> int:
        return len(self._samples)

    def __repr__(self) -> str:
        tests = listed([column.heading.label for column in self._samples.results], most=NAMES_IN_A_REPR)
        return f"<Samples: {trn('{count} sample of {tests}', '{count} samples of {tests}', len(self), tests=tests)}>"


class Setup:
    """A plant's or network's columns, points and units, as declared once. `setup` and `load_setup` make one."""

    def __init__(self, file: SetupFile) -> None:
        self._file = file

    def save(self, path: FilePath) -> None:
        """Saves a TOML file, which can be edited, and which the window and the command line open too."""
        self._file.save(Path(path))

    def __str__(self) -> str:
        return self._file.text()


def read(source: Source, *, setup: Setup | FilePath | None = None, **options: Any) -> Samples:
    """Reads a workbook or CSV file, several of them, or a DataFrame, as the window would.

    With a `setup`, each difference from it becomes a question. The options are sheet, header_row, samples_in, encoding,
    date_order, decimal, year and swapped_dates, and roles, units, tests and matches, which are dicts by column.
    """
    known = [field.name for field in fields(ReadOptions)]
    if unknown := [name for name in options if name not in known]:
        raise TypeError(
            tr("There is no option “{name}”. The options are {names}.", name=unknown[0], names=listed(known))
        )
    whole_sheet = {name: value for name, value in options.items() if not isinstance(value, Mapping)}
    declared = setup if setup is None or isinstance(setup, Setup) else load_setup(setup)
    samples = _read(source, ReadOptions(**whole_sheet), declared)
    # A column may be named without its unit, so the names are looked up in that first reading.
    by_column: dict[str, Any] = {
        option: {find_column(samples._samples, name).name: value for name, value in options[option].items()}
        for option in options.keys() - whole_sheet.keys()
    }
    if by_column:
        samples = _read(source, ReadOptions(**options | by_column), declared)
    warn_of(samples.notices)
    return samples


def setup(samples: Samples | Source) -> Setup:
    """Proposes a setup from samples, or from files that it reads. Check it before you rely on it."""
    return Setup(SetupFile(propose((samples if isinstance(samples, Samples) else read(samples))._reading)))


def load_setup(path: FilePath) -> Setup:
    """Opens a setup that the window, the command line or `Setup.save` wrote."""
    return Setup(load_setup_file(Path(path)))


def as_samples(samples: Samples | pd.DataFrame) -> Samples:
    """Returns the samples, reading them first if they are a DataFrame."""
    if isinstance(samples, Samples):
        return samples
    if isinstance(samples, pd.DataFrame):
        read_frame = _read(samples, ReadOptions(), None)
        warn_of(read_frame.notices, calls_deep=2)
        return read_frame
    raise TypeError(
        tr("Give a DataFrame, or the samples that wqdesk.read returns, and not a {type}.", type=type(samples).__name__)
    )


def _read(source: Source, options: ReadOptions, declared: Setup | None) -> Samples:
    if isinstance(source, pd.DataFrame):
        as_read = _read_frame(source, options)
        return Samples(under_setup(as_read, declared._file) if declared else as_read, source.index)
    paths = [Path(path) for path in ([source] if isinstance(source, str | os.PathLike) else source)]
    return Samples(read_under_setup(paths, declared._file, options) if declared else reading.read(paths, options))


def _read_frame(frame: pd.DataFrame, options: ReadOptions) -> reading.Reading:
    """Goes through text, so that "<2", units in headers and everything else mean what they mean in a workbook."""
    if frame.empty:
        raise UserError("no_samples", tr("The DataFrame is empty."))
    if not all(isinstance(name, str) for name in frame.columns):
        text = tr("Name each column of the DataFrame after its test, such as “COD (mg/L)”. One name is not text.")
        raise UserError("no_header", text)
    table = frame.reset_index(drop=True)
    for level in range(frame.index.nlevels):
        values = frame.index.get_level_values(level)
        is_date = isinstance(values, pd.DatetimeIndex)
        name = values.name or "Date"
        if (is_date or (values.name and not pd.api.types.is_numeric_dtype(values))) and name not in table:
            table.insert(level, str(name), values)
    table = table.astype(dict.fromkeys(table.select_dtypes("bool"), int))
    text = table.to_csv(sep="\t", index=False, date_format="%Y-%m-%d %H:%M:%S", lineterminator="\n")
    options = replace(options, header_row=1, samples_in="rows", decimal=options.decimal or "point")
    return reading.read_text(text, options)
