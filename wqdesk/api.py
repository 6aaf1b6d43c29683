"""The Python interface: the engine's one pipeline, taking and giving DataFrames. docs/python.md is its manual."""

import datetime as dt
import math
import numbers
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.compliance.limits import Limit
from wqdesk.engine.compliance.permit_file import load_permit
from wqdesk.engine.compliance.verdicts import Verdict
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.core.text import format_amount, listed, tr, trn
from wqdesk.engine.models import model as engine_model
from wqdesk.engine.models.model_file import load_model, save_model
from wqdesk.engine.prediction.routing import with_model
from wqdesk.engine.report.today.as_json import briefing_json
from wqdesk.engine.report.views.compliance import permit_notices
from wqdesk.engine.report.views.site_findings import survey_notices
from wqdesk.engine.report.views.site_frames import grades_frame, sites_frame
from wqdesk.engine.samples.columns import EXACT, SIGNS, Role
from wqdesk.engine.samples.matching import find_column
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.sites.grades import grading_for, standard_named
from wqdesk.engine.sites.survey import request_for, survey_sites
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE, SELECTION_METHODS
from wqdesk.engine.studies.selection.selection import Search, parse_sizes, rank_inputs
from wqdesk.engine.training import train as training
from wqdesk.engine.training.recipe import CONFIDENCE, DELAY, SEED, Recipe
from wqdesk.engine.workbook import reading
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workspace.batch import open_workspace
from wqdesk.engine.workspace.lab_day import lab_on
from wqdesk.engine.workspace.pipeline import assess_samples
from wqdesk.engine.workspace.setup_file import SetupFile, load_setup_file, read_under_setup, under_setup

__all__ = ["Answer", "Model", "Samples", "Setup", "UserError", "WqdeskWarning"]
__all__ += ["grades", "load", "load_setup", "read", "select", "setup", "sites", "today", "train"]

FilePath = str | os.PathLike[str]
Source: TypeAlias = FilePath | Sequence[FilePath] | pd.DataFrame
FIRST_ROW_OF_A_FRAME = 2
NAMES_IN_A_REPR = 4
# The columns that a frame of the day's answer has even while it is empty.
_KEYS = {
    "alerts": "kind date column site text",
    "reservations": "kind date column site text",
    "tasks": "kind date text",
    "queries": "code column cells text",
    "questions": "topic text",
    "periods": "test quantity limit start end month measured results incubating planned "
    "rest_may_average outlook status",
}


class WqdeskWarning(UserWarning):
    """What the window would show as a warning: the work was done, but something about it is in doubt."""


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


class Model:
    """A trained model with its intervals. `train` and `load` make one."""

    def __init__(self, model: engine_model.Model) -> None:
        self._model = model

    @property
    def target(self) -> str:
        """Returns the name of the column that it estimates."""
        return self._model.schema.target.heading.name

    @property
    def inputs(self) -> list[str]:
        """Returns the names of the columns that it estimates from."""
        return [variable.heading.name for variable in self._model.schema.inputs]

    @property
    def metrics(self) -> dict[str, float]:
        """Returns its count, r2, rmse, mae, mape, bias and coverage on samples that it had not seen."""
        return asdict(self._model.card.held_out.scores())

    @property
    def advice(self) -> str:
        """Returns "use", "use_simpler" or "do_not_use", from how it did on samples that it had not seen."""
        return self._model.card.advice.value

    @property
    def notices(self) -> tuple[Notice, ...]:
        """Returns what its card says: columns left out, and doubts about its skill."""
        return self._model.card.notices

    def predict(
        self, samples: Samples | pd.DataFrame, limit: float | None = None, *, without: Iterable[str] = ()
    ) -> pd.DataFrame:
        """Returns each sample's estimate, lower, upper, verdict, chance, unusual and note, in the samples' order.

        `limit` is a maximum, in the target's unit. `without` names inputs to do without.
        Results among the samples correct the estimates of later ones, as they do in the window.
        """
        if limit is not None and not (isinstance(limit, numbers.Real) and math.isfinite(limit)):
            raise UserError("bad_setting", tr("The limit is “{given}”, which is not a number.", given=str(limit)))
        given = _as_samples(samples)
        limits: list[Limit] = [] if limit is None else [Limit(float(limit))]
        assessment = assess_samples(self._model, given._samples, limits, without=_names(without)).assessment
        estimates = assessment.estimates
        _warn_of(estimates.notices)
        return given._frame(
            {
                "estimate": estimates.estimate,
                "lower": estimates.lower,
                "upper": estimates.upper,
                "verdict": [Verdict(verdict).key for verdict in assessment.verdicts.tolist()],
                "chance": assessment.chances,
                "unusual": estimates.unusual,
                "note": [str(note) for note in estimates.notes],
            }
        )

    def save(self, path: FilePath) -> None:
        """Saves the model, which holds its training samples too. It replaces no file but another wqdesk model."""
        save_model(self._model, Path(path))

    def __repr__(self) -> str:
        schema = self._model.schema
        text = tr(
            "{target} from {inputs}, mean error {error}",
            target=schema.target.heading.label,
            inputs=listed([variable.heading.label for variable in schema.inputs], most=NAMES_IN_A_REPR),
            error=format_amount(self.metrics["mae"], schema.target.heading.unit),
        )
        return f"<Model: {text}>"


class Setup:
    """A plant's or network's columns, points and units, as declared once. `setup` and `load_setup` make one."""

    def __init__(self, file: SetupFile) -> None:
        self._file = file

    def save(self, path: FilePath) -> None:
        """Saves a TOML file, which can be edited, and which the window and the command line open too."""
        self._file.save(Path(path))

    def __str__(self) -> str:
        return self._file.text()


@dataclass(frozen=True, eq=False)
class Answer:
    """The day's answer. Each frame has the keys of `wqdesk today --json` as its columns."""

    date: dt.date | None
    level: str
    """One of exceeded, likely_exceeded, attention, incomplete and clear."""
    text: str
    alerts: pd.DataFrame
    reservations: pd.DataFrame
    """What stands in the way of an all-clear."""
    tasks: pd.DataFrame
    queries: pd.DataFrame
    questions: pd.DataFrame
    periods: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Answer, {self.level}: {self.text}>"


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
    _warn_of(samples.notices)
    return samples


def train(
    samples: Samples | pd.DataFrame,
    target: str,
    inputs: Iterable[str] = (),
    *,
    model: str = "auto",
    confidence: float = 0.95,
    delay: float | None = None,
    seed: int = 0,
    **settings: Any,
) -> Model:
    """Trains a model of `target`, scores it on held-out samples, and calibrates its intervals.

    With no `inputs`, it chooses them, and leaves out any that give the target away or are not ready in time.
    `delay` is the days until a result is known. Other keywords are the settings of `wqdesk train --set`.
    """
    recipe = Recipe(
        target=str(target),
        inputs=_names(inputs),
        model=model,
        confidence=float(CONFIDENCE.parse(confidence)),
        delay=None if delay is None else float(DELAY.parse(delay)),
        seed=int(SEED.parse(seed)),
    )
    trained = Model(training.train(_as_samples(samples)._samples, recipe.with_settings(settings)))
    _warn_of(trained.notices)
    return trained


def load(path: FilePath) -> Model:
    """Opens a model that the window, the command line or `Model.save` wrote. No code in the file is run."""
    model = Model(load_model(Path(path)))
    _warn_of(model.notices)
    return model


def setup(samples: Samples | Source) -> Setup:
    """Proposes a setup from samples, or from files that it reads. Check it before you rely on it."""
    return Setup(SetupFile(propose((samples if isinstance(samples, Samples) else read(samples))._reading)))


def load_setup(path: FilePath) -> Setup:
    """Opens a setup that the window, the command line or `Setup.save` wrote."""
    return Setup(load_setup_file(Path(path)))


def sites(
    samples: Samples | pd.DataFrame,
    test: str,
    *,
    grades: str | None = None,
    period: int | None = None,
    permit: FilePath | None = None,
    dichromate_cod: bool = False,
) -> pd.DataFrame:
    """Returns each site's mean, grade, change and trend in one test, the worst first, as `wqdesk sites` does.

    `grades` names a standard, and `period` a year. Trends always cover the whole record.
    """
    request = request_for(_as_samples(samples)._samples, test, grades, period, assume_method=not dichromate_cod)
    survey = survey_sites(replace(request, limits=load_permit(Path(permit)) if permit else ()))
    _warn_of(survey_notices(survey))
    return sites_frame(survey).set_index("site")


def grades(
    samples: Samples | pd.DataFrame, standard: str, *, period: int | None = None, dichromate_cod: bool = False
) -> pd.DataFrame:
    """Returns each site's mean and grade in every test of a standard, over a year or the whole record."""
    record = _as_samples(samples)._samples
    tests = grading_for(record, standard_named(standard), not dichromate_cod).tests
    if not tests:
        raise UserError("not_graded", tr("No column could be matched to this standard's tests."))
    survey = survey_sites(request_for(record, tests[0].column.name, standard, period, assume_method=not dichromate_cod))
    _warn_of(survey_notices(survey))
    return grades_frame(survey).set_index(["site", "test"])


def select(
    samples: Samples | pd.DataFrame,
    target: str,
    inputs: Iterable[str] = (),
    *,
    method: str = EXHAUSTIVE,
    model: str = "auto",
    sizes: int | tuple[int, int] | None = None,
    full: bool = False,
    seed: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Returns the `inputs` and `score` of each input or subset, the best first, as `wqdesk select` does.

    `method` is pearson, pca, mi or exhaustive. `sizes` is the number of inputs in a subset, or the least and the most.
    """
    if method not in SELECTION_METHODS:
        text = tr("There is no method “{name}”. The methods are {names}.", name=method, names=listed(SELECTION_METHODS))
        raise UserError("bad_setting", text)
    extent = parse_sizes("" if sizes is None else "-".join(map(str, sizes)) if isinstance(sizes, tuple) else str(sizes))
    recipe = Recipe(str(target), _names(inputs), model=model, seed=int(SEED.parse(seed))).with_settings(settings)
    asked = Search((method,), extent if method == EXHAUSTIVE else None, full)
    selection = rank_inputs(_as_samples(samples)._samples, recipe, asked)
    _warn_of(selection.notices)
    rows = [(list(selection.names(entry.inputs)), entry.score) for entry in selection.rankings[0].entries]
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="rank"), ["inputs", "score"])


def today(
    samples: Samples | pd.DataFrame,
    models: Model | Iterable[Model] = (),
    *,
    permit: FilePath | None = None,
    date: dt.date | str | None = None,
) -> Answer:
    """Returns the day's answer, as `wqdesk today` gives it. With no `permit`, the limits are those of the setup.

    The day is the clock's unless `date` names another. No logbook is read or written.
    """
    try:
        day = None if date is None else dt.date.fromisoformat(str(date)[:10])
    except ValueError:
        raise UserError("bad_setting", tr("{text} is not a day such as 2026-06-20.", text=str(date))) from None
    in_use: tuple[engine_model.Model, ...] = ()
    for each in [models] if isinstance(models, Model) else models:
        in_use = with_model(in_use, each._model)
    limits = load_permit(Path(permit)) if permit else None
    workspace = open_workspace(_as_samples(samples)._reading, models=in_use, limits=limits)
    briefing = daily_briefing(lab_on(workspace, day)(SILENT))
    _warn_of(
        [*permit_notices(briefing.status), *(notice for each in briefing.lab.estimates for notice in each.notices)]
    )
    data = briefing_json(briefing)
    frames = {
        name: pd.DataFrame(data[name], columns=None if data[name] else keys.split()) for name, keys in _KEYS.items()
    }
    return Answer(briefing.lab.day, data["level"], str(data["answer"]), **frames)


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


def _as_samples(samples: Samples | pd.DataFrame) -> Samples:
    if isinstance(samples, Samples):
        return samples
    if isinstance(samples, pd.DataFrame):
        read_frame = _read(samples, ReadOptions(), None)
        _warn_of(read_frame.notices, calls_deep=2)
        return read_frame
    raise TypeError(
        tr("Give a DataFrame, or the samples that wqdesk.read returns, and not a {type}.", type=type(samples).__name__)
    )


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _warn_of(notices: Iterable[Notice], calls_deep: int = 1) -> None:
    for notice in notices:
        if notice.severity is not Severity.INFO:
            warnings.warn(notice.text, WqdeskWarning, stacklevel=2 + calls_deep)
