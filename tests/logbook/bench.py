"""A lab with a workbook, a model and a logbook, all simulated."""

from functools import cache

import numpy as np
from simulated import records, samples_of, saved

from wqdesk.engine.logbook import database, repository
from wqdesk.engine.logbook.database import Logbook
from wqdesk.engine.logbook.entries import all_entries, track_entries
from wqdesk.engine.logbook.recording import record
from wqdesk.engine.monitoring.track_record import Track
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.engine.workbook.reading import read
from wqdesk.engine.workspace.pipeline import assess_samples

BOD, COD, NH4, TP = "BOD5 (mg/L)", "COD (mg/L)", "NH4-N (mg/L)", "TP (mg/L)"
TRAINED = 300


def truth(days=110, ids=True, **options):
    table = records(days, drift=0, **options)
    if ids:
        table.insert(0, "Sample ID", [f"S{number:04d}" for number in range(len(table))])
    return table


@cache
def trained(seed=0, dropping=()):
    table = truth(400)[:TRAINED].drop(columns=list(dropping))
    return train(samples_of(table), Recipe(BOD, (COD, NH4, TP), "linear", confidence=0.9, seed=seed))


def upto(end, table=None):
    return (truth(400) if table is None else table)[:end].copy()


def awaiting(table, start=TRAINED):
    table = table.copy()
    table.loc[start:, BOD] = np.nan
    return table


def set_day(monkeypatch, day):
    monkeypatch.setattr(database, "now", lambda: f"{day}T09:00:00+00:00")


class Lab:
    def __init__(self, folder, model=None):
        self.folder, self.model, self.limits = folder, model or trained(), []
        self.without = []
        self.logbook = Logbook(folder / "log.sqlite")
        self.logbook.create()

    def open(self, table, name="lab.csv", estimating=True, **options):
        self.reading = read([saved(table, self.folder / name)])
        samples = self.reading.samples
        self.assessed = [assess_samples(self.model, samples, self.limits, without=self.without)] if estimating else []
        return record(self.logbook, self.reading, self.assessed, **options)

    def entries(self, load=all_entries):
        with self.logbook.reading() as db:
            return load(db, next(iter(repository.targets(db))))

    def track(self):
        return Track(self.entries(track_entries))

    def dump(self):
        with self.logbook.reading() as db:
            return [line for line in db.iterdump() if not line.startswith('INSERT INTO "profiles"')]


def counts(done):
    return done.estimates, done.revisions, done.results, done.corrections
