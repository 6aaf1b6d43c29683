"""Works a simulated lab with release 1.1, and installs the new one over it: check_upgrade.py DIST EARLIER.exe

Run it on a build machine only, since it empties wqdesk's data folder.
"""

import datetime as dt
import json
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from check_windows import DATA, expect, expect_same_estimates, install, run, use_window, verb

DAYS = 120
INCUBATING = 5
THEME = "theme=dark"
TRACK_RECORD = ("matched", "pending", "mae", "bias", "coverage")
PERIOD = ("limit", "start", "end", "results", "measured")
PERMIT_FILE = 'limits = [{ test = "BOD5", value = 135, period = "sunday_week" }]'
# As release 1.1 stores them. Only its window can put these in a logbook.
STORED_LIMIT = {
    "value": 140.0,
    "target": "BOD5",
    "site": "",
    "is_maximum": True,
    "period": "calendar_month",
    "first_day": None,
    "last_day": None,
    "source": "",
    "unit": "mg/L",
}
BENCH = {
    "bottles": 4,
    "bottle_ml": 250.0,
    "start_oxygen": 8.0,
    "seed_oxygen": 0.0,
    "seed_ml": 0.0,
    "method_key": "hj505",
}


def main(dist: Path, earlier_installer: Path, scratch: Path) -> None:
    folder = scratch / "wqdesk"
    program = folder / "wqdesk.com"
    sheet = scratch / "lab.csv"
    model = scratch / "bod.wqmodel"
    logbook = DATA / "logbook.sqlite"
    permit = scratch / "permit.toml"
    settings = DATA / "window.ini"
    title = f"{sheet.name} – wqdesk"

    def estimates() -> list[dict]:
        return verb(program, "predict", model, sheet, "--limit", "150")["rows"][-INCUBATING:]

    def track_record() -> list[float]:
        review = verb(program, "review", logbook)
        return [review[name] for name in TRACK_RECORD]

    def periods(*options: str | Path) -> list[list[object]]:
        """Returns the permit's periods, by the model and the limits in the logbook unless `options` give others."""
        found = verb(program, "today", sheet, "--logbook", logbook, "--date", str(day_of(DAYS - 1)), *options)[
            "periods"
        ]
        expect(any(period["outlook"] for period in found), "the logbook's model projects the open period")
        return sorted(
            [round(value, 1) if type(value) is float else value for value in map(each.get, PERIOD)] for each in found
        )

    shutil.rmtree(DATA, ignore_errors=True)
    DATA.mkdir()
    settings.write_text(f"[General]\n{THEME}\n")
    install(earlier_installer, folder)
    write_sheet(sheet, DAYS - INCUBATING)
    verb(program, "train", sheet, "--target", "BOD5", "--out", model)
    verb(program, "predict", model, sheet, "--limit", "150", "--logbook", logbook)
    write_sheet(sheet, DAYS)
    command = f'"{folder / "wqdesk.exe"}" "{sheet}" "{model}"'
    use_window(command, title, "the earlier release opens the lab's files", dist / "before upgrade.png")
    store_permit_and_bench(logbook)
    permit.write_text(PERMIT_FILE)
    earlier_months = periods()
    earlier_weeks = periods("--permit", permit)
    earlier_estimates = estimates()
    earlier_record = track_record()
    expect(earlier_record[:2] == [INCUBATING, INCUBATING], "its logbook has results, and samples that are pending")

    (installer,) = dist.glob("wqdesk-*-setup.exe")
    install(installer, folder)
    expect_same_estimates(earlier_estimates, estimates(), "the earlier release's model gives the same numbers")
    use_window(f'"{folder / "wqdesk.exe"}"', title, "the window comes back to the workbook", dist / "after upgrade.png")
    expect(track_record() == earlier_record, "the logbook has the same track record")
    expect(periods() == earlier_months, "the logbook's permit gives the same monthly averages")
    expect(periods("--permit", permit) == earlier_weeks, "the permit file gives the same weekly averages")
    expect(stored_bench(logbook) == BENCH, "the plant's settings are kept")
    expect(THEME in settings.read_text(), "the window's settings are kept")


def store_permit_and_bench(logbook: Path) -> None:
    """Gives the logbook's one plant a monthly limit and its own way of setting bottles."""
    with closing(sqlite3.connect(logbook)) as db, db:
        (plant,) = db.execute("SELECT id FROM plants").fetchone()
        limit = plant, json.dumps(STORED_LIMIT), dt.datetime.now().astimezone().isoformat(timespec="seconds")
        db.execute("INSERT INTO limits (plant, terms, kept, in_use) VALUES (?, ?, ?, 1)", limit)
        db.execute("REPLACE INTO plant_settings VALUES (?, 'bench', ?)", [plant, json.dumps(BENCH)])


def stored_bench(logbook: Path) -> object:
    with closing(sqlite3.connect(logbook)) as db:
        return json.loads(db.execute("SELECT value FROM plant_settings WHERE name = 'bench'").fetchone()[0])


def day_of(number: int) -> dt.date:
    return dt.date(2025, 1, 1) + dt.timedelta(number)


def write_sheet(file: Path, days: int) -> None:
    """Writes the first days of one simulated record. The last few BOD5 results are pending."""
    draw = random.Random(0).lognormvariate
    lines = ["Date,COD (mg/L),TP (mg/L),BOD5 (mg/L)"]
    for day in range(days):
        cod = 250 * draw(0, 0.2)
        tp = cod / 60 * draw(0, 0.1)
        bod = f"{cod / 2 * draw(0, 0.08):.0f}"
        lines.append(f"{day_of(day)},{cod:.0f},{tp:.2f},{bod if day < days - INCUBATING else ''}")
    file.write_text("\n".join(lines))


if __name__ == "__main__":
    run(main)
