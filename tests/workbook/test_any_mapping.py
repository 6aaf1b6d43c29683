"""Whatever a user chooses on the mapping screen, a reading accounts for every cell, or is refused in words."""

import random
from contextlib import suppress

import pytest
from workbook.lab_sheets import day, save_book

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.workbook.options import EXPORT_PARTS, SHAPES, TABLE_USES, ReadOptions
from wqdesk.engine.workbook.reading import read

HEADERS = [
    ["Date", "Site", "Parameter", "Result", "Unit", "Flag", "QC type"],
    ["Date", "Station ID", "Sample type", "COD", "Units", "<", "BOD5"],
    ["Aa", "Bb", "Cc", "Dd", "Ee", "Ff", "Gg"],
    ["SAMP DATE", "FIELD PT NAME", "PARAMETER NAME", "VALUE", "UNITS", "PARVQ", "QCCODE"],
]
CELLS = [
    [day(1), day(2), day(3), "Average", None],
    ["Influent", "Effluent", "Field blank", None],
    ["BOD5", "COD", "Nitrate", "T9", None],
    [4, 12.5, 310, "<2", "6O", "n/a", None],
    ["mg/L", "ug/L", "NTU", None],
    ["<", "ND", "=", None],
    ["CS", "MS", 7, None],
]


def random_sheet(draw):
    weights = [[draw.choice([0.2, 1, 6]) for _ in cells] for cells in CELLS]
    rows = [[draw.choices(*own)[0] for own in zip(CELLS, weights, strict=True)] for _ in range(draw.randint(1, 25))]
    rows = [draw.choice(HEADERS), *rows]
    return list(zip(*rows, strict=True)) if draw.random() < 0.15 else rows


def changed(draw, reading):
    """Returns the options after one more answer, or one more choice on the mapping screen."""
    options = reading.options
    if reading.samples.questions and draw.random() < 0.5:
        question = draw.choice(reading.samples.questions)
        return options.settling(question, draw.choice(question.answers).value)
    field = draw.choice(reading.groups[0].tables[0].mapped.fields)
    choices = [
        {"shape": draw.choice(list(SHAPES))},
        {"shape": "results", "export": {**options.export, draw.choice(EXPORT_PARTS): draw.choice([field.name, ""])}},
        {"roles": options.with_role(field.name, draw.choice(["date", "site", "id", "note", "result"])).roles},
        {"left_out": {field.name: list(field.texts()[: draw.randint(0, 30)])}},
        {"tables": {**options.tables, draw.choice(reading.groups).key: draw.choice(list(TABLE_USES))}},
        {"sheets_are": draw.choice(["same", "sites"]), "no_site": draw.random() < 0.3},
    ]
    return ReadOptions(**vars(options) | draw.choice(choices))


def walk(folder, seed):
    """Returns how many readings were checked."""
    draw = random.Random(seed)
    names = draw.sample(["Sheet1", "COD", "BOD", "North", "Outfall 2"], draw.randint(1, 3))
    paths = [save_book(folder / "a.xlsx", {name: random_sheet(draw) for name in names})]
    paths += [save_book(folder / "b.xlsx", random_sheet(draw))] * (draw.random() < 0.3)
    reading, count = None, 0
    for _ in range(6):
        with suppress(UserError):
            reading = read(paths, changed(draw, reading) if reading else None, previous=reading)
            fates = reading.fates
            assert fates.filled == fates.results + fates.labels + sum(fates.left_out.values()), seed
            assert len({column.name for column in reading.samples.columns}) == len(reading.samples.columns), seed
            count += 1
    return count


@pytest.mark.parametrize("first", [0, 20])
def test_any_choices_give_a_reading_or_a_refusal(tmp_path, first):
    assert sum(walk(tmp_path, seed) for seed in range(first, first + 20)) > 60
