"""Writes resources/example.xlsx: simulated sewer samples that match Table 1 of the sewer paper (docs/methods.md)."""

import datetime as dt
from pathlib import Path

import numpy as np
import xlsxwriter
from numpy.typing import NDArray
from scipy import signal, stats

# Header: mean, standard deviation, least, greatest, decimals. The paper's figures before it removed outliers.
TABLE_1 = {
    "COD (mg/L)": (196.62, 130.97, 4, 693, 0),
    "NH4-N (mg/L)": (39.91, 26.81, 0.02, 133, 2),
    "TP (mg/L)": (3.84, 2.59, 0.01, 26.4, 2),
    "BOD5 (mg/L)": (88.53, 66.41, 0.39, 438, 1),
}
SITES = [f"Sewer {letter}" for letter in "ABCDEFGH"]
MONDAYS = [dt.date(2024, 1, 1) + dt.timedelta(weeks=week) for week in range(156)]
DAYS = [monday + dt.timedelta(days=later) for monday in MONDAYS for later in (0, 3)]
AWAITING_DAYS = 2


def simulate() -> NDArray[np.float64]:
    random = np.random.default_rng(1)
    shape = len(DAYS), len(SITES)

    def standard(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return (values - values.mean()) / values.std()

    def varying() -> NDArray[np.float64]:
        """A lasting difference between sites, a slow drift at each, and day-to-day scatter."""
        drift = signal.lfilter([1], [1, -0.97], random.normal(size=shape), axis=0)
        return standard(
            0.5 * standard(random.normal(size=shape[1])) + 0.4 * standard(drift) + 0.75 * random.normal(size=shape)
        )

    season = np.cos([[2 * np.pi * day.timetuple().tm_yday / 365] for day in DAYS])
    sources = np.column_stack([standard(varying() + 0.3 * season).ravel(), *(varying().ravel() for _ in range(3))])
    sources = np.linalg.solve(np.linalg.cholesky(np.corrcoef(sources.T)), sources.T)
    # Set so that, after the shaping below, the correlations are the paper's.
    correlations = [[1, 0.72, 0.745, 0.98], [0.72, 1, 0.916, 0.732], [0.745, 0.916, 1, 0.754], [0.98, 0.732, 0.754, 1]]
    columns = []
    for latent, (mean, sd, least, greatest, decimals) in zip(
        np.linalg.cholesky(correlations) @ sources, TABLE_1.values(), strict=True
    ):
        centre, variance = (mean - least) / (greatest - least), (sd / (greatest - least)) ** 2
        weight = centre * (1 - centre) / variance - 1
        shares = (stats.rankdata(latent) - 1) / (len(latent) - 1)
        values = stats.beta.ppf(shares, centre * weight, (1 - centre) * weight, least, greatest - least)
        columns.append(np.where(values < 1, values.round(2), values.round(decimals)))
    return np.column_stack(columns)


def main() -> None:
    results = simulate()
    with xlsxwriter.Workbook(Path(__file__).resolve().parent.parent / "resources" / "example.xlsx") as book:
        book.set_properties({"title": "Simulated example", "created": dt.datetime(2027, 1, 1)})
        sheet = book.add_worksheet("Simulated samples")
        bold, date = book.add_format({"bold": True}), book.add_format({"num_format": "yyyy-mm-dd"})
        sheet.write("A1", "SIMULATED example data. No value here was measured.", bold)
        sheet.write_row("A3", ["Sample ID", "Date", "Site", *TABLE_1], bold)
        sheet.set_column(0, 6, 14)
        sheet.freeze_panes(3, 0)
        for index, values in enumerate(results):
            day, site = divmod(index, len(SITES))
            sheet.write_string(index + 3, 0, f"S{index + 1:04d}")
            sheet.write_datetime(index + 3, 1, DAYS[day], date)
            sheet.write_row(index + 3, 2, [SITES[site], *values[: 3 if day >= len(DAYS) - AWAITING_DAYS else 4]])


if __name__ == "__main__":
    main()
