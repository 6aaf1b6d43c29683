"""A simulated treatment plant, and its workbook of monthly sheets under merged headers."""

import numpy as np
import openpyxl
import pandas as pd

FLOW, IN_BOD, IN_COD = "Flow (MGD)", "Influent BOD5 (mg/L)", "Influent COD (mg/L)"
PH, BOD, COD, TSS = "Effluent pH", "Effluent BOD5 (mg/L)", "Effluent COD (mg/L)", "Effluent TSS (mg/L)"


def works(days=200, seed=0):
    """BOD is set on four days a week, and the last five days' is pending."""
    dates, random = pd.date_range(end="2026-06-20", periods=days), np.random.default_rng(seed)
    raw, final = np.exp(random.normal(0, 0.2, (2, days)))
    levels = {
        FLOW: 4.2,
        IN_BOD: 220 * raw,
        IN_COD: 480 * raw,
        PH: 7.3,
        BOD: 12 * final,
        COD: 52 * final,
        TSS: 14 * final,
    }
    table = pd.DataFrame(
        {name: (level * np.exp(random.normal(0, 0.04, days))).round(1) for name, level in levels.items()}
    )
    table.loc[~dates.day_of_week.isin([0, 2, 3, 4]) | (table.index >= days - 5), [IN_BOD, BOD]] = np.nan
    table.insert(0, "Date", dates)
    return table


def monthly_sheets(table, path):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for month, rows in table.groupby(table["Date"].dt.to_period("M")):
        sheet = book.create_sheet(month.strftime("%b %y").upper())
        sheet.append(["Monthly operating report", None, None, None, None, month.strftime("%B %Y")])
        sheet.append(["Day", "RAW INFLUENT", None, None, "FINAL EFFLUENT 001"])
        sheet.append([None, "Flow", "BOD5", "COD", "pH", "BOD5", "COD", "TSS"])
        sheet.append([None, "MGD", "mg/L", "mg/L", "S.U.", "mg/L", "mg/L", "mg/L"])
        for cells in ("A2:A4", "B2:D2", "E2:H2"):
            sheet.merge_cells(cells)
        for date, *values in rows.itertuples(index=False):
            sheet.append([date.day, *(None if pd.isna(value) else value for value in values)])
    book.save(path)
    return path


def rivers(sites=("Bridge", "Mill", "Weir", "Ford", "Mouth"), bod=2.0):
    random = np.random.default_rng(0)
    table = pd.MultiIndex.from_product(
        [pd.date_range("2025-01-06", periods=30, freq="14D"), list(sites)], names=["Date", "Site"]
    ).to_frame(index=False)
    load = np.exp(random.normal(0, 0.4, len(table)))
    return table.assign(
        **{
            "TOC (mg/L)": (3 * load).round(2),
            "BOD5 (mg/L)": (bod * load * np.exp(random.normal(0, 0.1, len(table)))).round(1),
        }
    )
