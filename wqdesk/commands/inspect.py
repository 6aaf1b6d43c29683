"""wqdesk inspect: show how a file is read."""

import argparse
from itertools import starmap
from pathlib import Path

import numpy as np

from wqdesk.commands.outcome import Outcome
from wqdesk.commands.reading import add_reading_options, read_files
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import in_english
from wqdesk.engine.samples.columns import SIGNS, Column, Role
from wqdesk.engine.samples.questions import Question

_MOST_ANSWERS = 8


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    add_reading_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Reads the files, and returns each column's meaning and the rows that were skipped."""
    reading = read_files(options, progress)
    samples = reading.samples
    data = {
        "samples": len(samples),
        "rows": samples.rows.tolist(),
        "columns": [_described(column) for column in samples.columns] if options.json else [],
        "questions": [
            {"topic": each.topic, "text": each.text, "answers": {answer.value: answer.text for answer in each.answers}}
            for each in samples.questions
        ],
        "cells": {**vars(reading.fates), "left_out": {in_english(why): n for why, n in reading.fates.left_out.items()}},
        "skipped": [
            {**vars(run), "source": run.source.label, "reason": in_english(run.reason)} for run in reading.skipped
        ],
    }
    return Outcome(
        data,
        "\n".join(
            [
                reading.accounting,
                reading.fates.text,
                *map(_line, samples.columns),
                *starmap(_asked, enumerate(samples.questions, 1)),
            ]
        ),
        samples.notices,
    )


def _asked(number: int, question: Question) -> str:
    answers = (f'  --answer "{number}={answer.value}"  {answer.text}' for answer in question.answers[:_MOST_ANSWERS])
    return "\n".join([f"{number}. {question.text}", *answers])


def _values(column: Column) -> list[object]:
    values = column.values
    if column.role is Role.RESULT:
        return np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
    if column.role is Role.DATE:
        texts = np.datetime_as_string(values).tolist()
        return [None if text == "NaT" else text.removesuffix("T00:00:00") for text in texts]
    return [text or None for text in values]


def _described(column: Column) -> dict[str, object]:
    heading = column.heading
    return {
        "name": heading.name,
        "role": column.role.value,
        "analyte": heading.analyte,
        "unit": heading.unit,
        "stream": heading.stream,
        "values": _values(column),
        "qualifiers": [SIGNS[qualifier] or None for qualifier in column.qualifiers.tolist()],
    }


def _line(column: Column) -> str:
    heading = column.heading
    first = column.take(np.arange(min(len(column.values), 4)))
    shown = [
        SIGNS[qualifier] + ("" if value is None else f"{value:g}" if isinstance(value, float) else str(value)[:24])
        for value, qualifier in zip(_values(first), first.qualifiers.tolist(), strict=True)
    ]
    meaning = ", ".join(filter(None, (column.role.value, heading.analyte, heading.stream, heading.unit)))
    return f"{heading.name} [{meaning}]: {' | '.join(shown)}"
