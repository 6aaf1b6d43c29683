"""Queries that depend on how a workbook was read."""

import datetime as dt

from workbook.lab_sheets import day, save_book

from wqdesk.engine.quality.review import review
from wqdesk.engine.workbook.reading import read

HEADER = ["Date", "Effluent COD", "Effluent TSS"]


def rows():
    return [[day(n + 1), 40 + n, 10 + n] for n in range(6)]


def reviewed(tmp_path, sheets):
    path = save_book(tmp_path / "lab.xlsx", {name: [HEADER, *own] for name, own in sheets.items()})
    return review(read([path]).samples)


def test_results_that_two_sheets_disagree_on_each_propose_the_other(tmp_path):
    lab = [*rows(), [day(6), 47, 19]]
    lab[3][2] = 30
    found = reviewed(tmp_path, {"Lab": lab, "Lab (2)": rows()})
    assert [(each.code, each.cells, each.proposal.values[0]) for each in found.queries] == [
        ("sheets_disagree", ("C5",), 13),
        ("sheets_disagree", ("C5",), 30),
    ]
    assert "Lab (2) has 13" in found.queries[0].text
    assert not review(found.with_proposals(found.queries[1:])).queries


def test_dates_that_hang_on_a_question_are_not_queried_as_missing(tmp_path):
    days = [dt.datetime(2014, 9, 13) + dt.timedelta(3 * n) for n in range(36)]
    typed = [each.replace(month=each.day, day=each.month) if each.day <= 12 else f"{each:%d/%m/%Y}" for each in days]
    found = reviewed(tmp_path, {"Lab": [[each, 40 + n % 7, 10 + n % 5] for n, each in enumerate(typed)]})
    assert [question.option for question in found.typed.questions] == ["swapped_dates"] and not found.queries
