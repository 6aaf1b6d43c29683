"""Simulated lab records, as tables and as files."""

import json

import numpy as np
import pandas as pd

from wqdesk.cli import main
from wqdesk.engine.workbook.reading import read_text


def records(days=200, sites=("Inlet", "North", "South"), seed=0, awaiting=0, drift=0.02, noise=0.08):
    """BOD5 is a share of COD that differs by site and drifts. The last `awaiting` rows have none yet."""
    random = np.random.default_rng(seed)
    shape = days, len(sites)
    cod = np.exp(random.normal(5.2, 0.5, shape))
    ratio = 0.45 * np.exp(np.linspace(-0.2, 0.2, len(sites)) + drift * random.normal(size=shape).cumsum(0))
    table = pd.DataFrame(
        {
            "Date": np.repeat(pd.date_range("2025-01-01", periods=days), len(sites)),
            "Site": np.tile(sites, days),
            "COD (mg/L)": cod.round(0).ravel(),
            "NH4-N (mg/L)": (cod**0.6 * np.exp(random.normal(0.3, 0.25, shape))).round(1).ravel(),
            "TP (mg/L)": (cod**0.5 * np.exp(random.normal(-1.3, 0.25, shape))).round(2).ravel(),
            "BOD5 (mg/L)": (cod * ratio * np.exp(random.normal(0, noise, shape))).round(1).ravel(),
        }
    )
    table.loc[len(table) - awaiting :, "BOD5 (mg/L)"] = np.nan
    return table


def samples_of(table):
    return read_text(table.to_csv(sep="\t", index=False)).samples


def saved(table, path):
    if path.suffix == ".csv":
        table.to_csv(path, index=False)
    else:
        table.to_excel(path, index=False, engine="openpyxl")
    return path


def run_verb(capsys, *words):
    """The JSON that a verb printed, or the message that it refused with."""
    code = main([*map(str, words), "--json"])
    out, err = capsys.readouterr()
    assert code in (0, 2)
    return json.loads(out) if code == 0 else err
