"""The day's answer, and the figures of a network's sites."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from wqdesk.api.modeling import Model
from wqdesk.api.notices import warn_of
from wqdesk.api.reading import FilePath, Samples, as_samples
from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.compliance.permit_file import load_permit
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.core.text import tr
from wqdesk.engine.models import model as engine_model
from wqdesk.engine.prediction.routing import with_model
from wqdesk.engine.report.today.as_json import briefing_json
from wqdesk.engine.report.views.limits import unplaced_notices
from wqdesk.engine.report.views.site_findings import survey_notices
from wqdesk.engine.report.views.site_frames import grades_frame, sites_frame
from wqdesk.engine.sites.grades import grading_for, standard_named
from wqdesk.engine.sites.survey import request_for, survey_sites
from wqdesk.engine.workspace.batch import open_workspace
from wqdesk.engine.workspace.lab_day import lab_on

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


@frozen(eq=False)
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
    workspace = open_workspace(as_samples(samples)._reading, models=in_use, limits=limits)
    briefing = daily_briefing(lab_on(workspace, day)(SILENT))
    warn_of(
        [
            *unplaced_notices(briefing.status.unplaced),
            *(notice for each in briefing.lab.estimates for notice in each.notices),
        ]
    )
    data = briefing_json(briefing)
    frames = {
        name: pd.DataFrame(data[name], columns=None if data[name] else keys.split()) for name, keys in _KEYS.items()
    }
    return Answer(briefing.lab.day, data["level"], str(data["answer"]), **frames)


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
    request = request_for(as_samples(samples)._samples, test, grades, period, assume_method=not dichromate_cod)
    survey = survey_sites(replace(request, limits=load_permit(Path(permit)) if permit else ()))
    warn_of(survey_notices(survey))
    return sites_frame(survey).set_index("site")


def grades(
    samples: Samples | pd.DataFrame, standard: str, *, period: int | None = None, dichromate_cod: bool = False
) -> pd.DataFrame:
    """Returns each site's mean and grade in every test of a standard, over a year or the whole record."""
    record = as_samples(samples)._samples
    tests = grading_for(record, standard_named(standard), not dichromate_cod).tests
    if not tests:
        raise UserError("not_graded", tr("No column could be matched to this standard's tests."))
    survey = survey_sites(request_for(record, tests[0].column.name, standard, period, assume_method=not dichromate_cod))
    warn_of(survey_notices(survey))
    return grades_frame(survey).set_index(["site", "test"])
