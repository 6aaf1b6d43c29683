"""A simulated plant's morning, through the one pipeline."""

import datetime as dt
from dataclasses import replace

import numpy as np
import pandas as pd
from simulated import samples_of

from wqdesk.engine.briefing.acknowledgments import ACKNOWLEDGMENT, acknowledgment
from wqdesk.engine.briefing.briefing import daily_briefing
from wqdesk.engine.compliance.frequency import parse_frequency
from wqdesk.engine.compliance.limits import Limit, Period
from wqdesk.engine.core.progress import SILENT
from wqdesk.engine.logbook.journal import JournalEntry
from wqdesk.engine.report.today.as_json import briefing_json
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read_text
from wqdesk.engine.workspace.lab_day import lab_on
from wqdesk.engine.workspace.workspace import Workspace

FLOW, PH = "Flow (MGD)", "Effluent pH"
COD, TSS, BOD = "Effluent COD (mg/L)", "Effluent TSS (mg/L)", "Effluent BOD5 (mg/L)"
IN_BOD = "Influent BOD5 (mg/L)"
TODAY = pd.Timestamp("2026-03-20")
"""A Friday."""
TSS_MAX, BOD_MAX = Limit(45, "Effluent TSS"), Limit(40, "Effluent BOD5")
TSS_MONTH = Limit(30, "Effluent TSS", period=Period.CALENDAR_MONTH)
BOD_MONTH = replace(TSS_MONTH, target="Effluent BOD5")
BOD_WEEK = Limit(45, "Effluent BOD5", period=Period.SUNDAY_WEEK)


def ago(days):
    return TODAY - pd.Timedelta(days=days)


def sampled(limit, frequency):
    return replace(limit, frequency=parse_frequency(frequency))


def plant(seed=0, days=200, weekdays=(0, 2, 4), today=TODAY):
    """Same-day tests every day, and BOD5 on some weekdays. The last five days' BOD5 is incubating."""
    random = np.random.default_rng(seed)
    dates = pd.date_range(end=today, periods=days, name="Date")
    strength = random.lognormal(0, 0.14, days)
    levels = {FLOW: 3, IN_BOD: 210, COD: 50 * strength, TSS: 12 * strength, BOD: 11 * strength}
    table = pd.DataFrame({name: level * random.lognormal(0, 0.08, days) for name, level in levels.items()}, dates)
    table[PH] = random.normal(7.2, 0.12, days)
    table.loc[~dates.day_of_week.isin(weekdays) | (dates > today - pd.Timedelta(days=5)), [IN_BOD, BOD]] = np.nan
    return table.round(1)


def bod_model(table):
    return train(samples_of(table.reset_index()), Recipe(BOD, (COD,), model="linear"))


def morning(table, *limits, day=TODAY, model=None, journal=(), schedules=None):
    """The briefing on a table that is indexed by date."""
    workspace = Workspace()
    workspace.open_alone(read_text(table.rename_axis("Date").reset_index().to_csv(sep="\t", index=False)))
    workspace.set_limits(limits)
    workspace.set_models([model] if model else [])
    if schedules:
        workspace.set_setting("schedules", schedules)
    for entry in journal:
        workspace.add_to_journal(entry.kind, entry.content, entry.initials)
    return daily_briefing(lab_on(workspace, day and dt.date.fromisoformat(str(day)[:10]))(SILENT))


def acknowledging(*alerts):
    keys = [finding.key for alert in alerts for finding in alert.findings]
    return [JournalEntry(ACKNOWLEDGMENT, acknowledgment(keys, "", "Seen"), "AB")]


def kinds(briefing):
    return [str(alert.kind) for alert in briefing.alerts]


def level(briefing):
    """The level's key. Every alert and task is worded on the way, so that none can fail to be."""
    return briefing_json(briefing)["level"]


def period(briefing, start, limit=None):
    (found,) = [each for each in briefing.status.periods if str(each.start) == start and limit in (None, each.limit)]
    return found
