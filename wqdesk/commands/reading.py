"""The options that every verb has for reading a lab's files."""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.workbook.options import DATE_ORDERS, DECIMAL_MARKS, ORIENTATIONS, SHEET_MEANINGS, ReadOptions

if TYPE_CHECKING:
    from wqdesk.engine.samples.questions import Question
    from wqdesk.engine.workbook.reading import Reading

_ROLES = ("date", "site", "id", "result", "note")
_ABOUT_THE_FILE = (
    *("sheet", "header_row", "samples_in", "sheets_are", "encoding"),
    *("date_order", "decimal", "year", "swapped_dates", "no_site"),
)


def add_reading_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the files")
    group.add_argument("--setup", type=Path, metavar="SETUP.toml", help="hold the files against this setup")
    group.add_argument("--answer", action="append", type=_answer, metavar="N=VALUE", help="to question N of inspect")
    group.add_argument("--sheets-are", choices=SHEET_MEANINGS, help="what tells apart sheets with the same columns")
    group.add_argument("--no-site", action="store_true", help="no column names the sites")
    group.add_argument("--sheet", metavar="NAME", help="read only this sheet")
    group.add_argument("--header-row", type=int, metavar="N", help="the row that names the columns")
    group.add_argument("--samples-in", choices=ORIENTATIONS, help="columns, where the tests are named down the side")
    group.add_argument("--encoding", metavar="NAME", help="of a text file, such as utf-8, cp1252, gb18030 or cp949")
    group.add_argument("--date-order", choices=list(DATE_ORDERS), help="for dates such as 03/04/2026")
    group.add_argument("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, for numbers such as 1,250")
    group.add_argument("--year", type=parse_year, help="of the first date that is written without one")
    group.add_argument("--swapped-dates", choices=("yes", "no"), help="whether Excel exchanged days and months")
    group.add_argument("--role", action="append", type=_role, metavar="COL=ROLE", help=f"one of {', '.join(_ROLES)}")
    group.add_argument("--unit", action="append", type=_pair, metavar="COL=UNIT", help="the unit that a column is in")
    pairs: dict[str, Any] = {"action": "append", "type": _pair}
    group.add_argument(
        "--is-test", **pairs, metavar="COL=TEST", help="the test that a column is, such as CODMn or none"
    )
    group.add_argument(
        "--match", **pairs, metavar="COL=NAME", help="it is what a model, limit or other sheet calls NAME"
    )
    group.add_argument("--no-match", **pairs, metavar="COL=NAME", help="it is not")


def read_files(arguments: argparse.Namespace, progress: Progress) -> "Reading":
    """Returns the reading of the files that a verb was given, with its options and under any setup."""
    from wqdesk.engine.workbook.reading import read

    paths = [Path(file) for file in arguments.files]
    options = ReadOptions(**{name: getattr(arguments, name) for name in _ABOUT_THE_FILE})
    if arguments.setup:
        return _read_under_setup(arguments, paths, options, progress)
    logbook = getattr(arguments, "logbook", None)
    reading = read(paths, None if options == ReadOptions() else options, progress, _recall_from(logbook))
    options = _with_columns(arguments, reading)
    for question, value in _answers(arguments, reading):
        options = options.settling(question, value)
    return reading if options == reading.options else read(paths, options, progress, previous=reading)


def _read_under_setup(
    arguments: argparse.Namespace, paths: list[Path], options: ReadOptions, progress: Progress
) -> "Reading":
    from wqdesk.engine.setup.differences import answered, is_about_setup
    from wqdesk.engine.setup.holding import overlaid
    from wqdesk.engine.workspace.setup_file import load_setup_file, read_under_setup

    file = load_setup_file(arguments.setup)
    reading = read_under_setup(paths, file, options, progress)
    setup = file.setup
    told = _with_columns(arguments, replace(reading.as_read, options=options))
    for question, value in _answers(arguments, reading):
        if is_about_setup(question):
            setup = answered(setup, reading.as_read.samples, question, value)
        else:
            told = overlaid(reading.options, told).settling(question, value)
    if (setup, told) == (file.setup, options):
        return reading
    return read_under_setup(paths, replace(file, setup=setup), told, progress)


def _recall_from(logbook: Path | None) -> "Callable[[str], ReadOptions | None] | None":
    """Returns the way to the answers about layouts that were given in the window."""
    if logbook is None:
        return None
    from wqdesk.engine.logbook.database import Logbook
    from wqdesk.engine.logbook.plant import SavedState
    from wqdesk.engine.workspace.keeping import OpenLogbook

    return OpenLogbook(Logbook(logbook), SavedState(), []).recall_layout


def _with_columns(arguments: argparse.Namespace, reading: "Reading") -> ReadOptions:
    """Returns the reading's options with what the arguments say about columns, which may be named without a unit."""
    from wqdesk.engine.samples.matching import find_column

    def by_column(pairs: list[tuple[str, str]] | None) -> list[tuple[str, str]]:
        return [(find_column(reading.samples, name).name, value) for name, value in pairs or ()]

    options = reading.options
    matches = {name: dict(said) for name, said in options.matches.items()}
    for pairs, is_same in ((arguments.match, True), (arguments.no_match, False)):
        for name, other in by_column(pairs):
            matches.setdefault(name, {})[other] = is_same
    return replace(
        options,
        roles={**options.roles, **dict(by_column(arguments.role))},
        units={**options.units, **dict(by_column(arguments.unit))},
        tests={**options.tests, **{name: _test_key(test) for name, test in by_column(arguments.is_test)}},
        matches=matches,
    )


def _answers(arguments: argparse.Namespace, reading: "Reading") -> "Iterator[tuple[Question, str]]":
    """Yields each question that --answer names by its number, with the answer's value."""
    questions = reading.samples.questions
    for number, value in arguments.answer or ():
        if not (number.isdecimal() and 1 <= int(number) <= len(questions)):
            text = tr("There is no question {number}. “wqdesk inspect” lists the open ones.", number=number)
            raise UserError("bad_setting", text, options="--answer")
        question = questions[int(number) - 1]
        values = [answer.value for answer in question.answers]
        if value not in values:
            choices = listed([f"“{each}”" for each in values])
            text = tr("The answers to question {number} are {choices}.", number=number, choices=choices)
            raise UserError("bad_setting", text, options="--answer")
        yield question, value


def _test_key(name: str) -> str:
    from wqdesk.engine.samples.naming import analyte_of
    from wqdesk.engine.samples.vocabulary import analytes

    if name.casefold() in ("", "none"):
        return ""
    if key := name if name in analytes() else analyte_of(name):
        return key
    text = tr('"{name}" is not a known test. Give one such as BOD5, CBOD5, CODCr, CODMn or TP, or "none".', name=name)
    raise UserError("bad_setting", text)


def parse_year(text: str) -> int:
    if not (text.isdecimal() and 1930 <= int(text) < 2200):
        raise argparse.ArgumentTypeError(tr("{text} is not a year. Give four digits, such as 2026.", text=text))
    return int(text)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(tr('"{text}" has no "=". Give the column, "=" and the value.', text=text))
    return name, value.strip()


def _answer(text: str) -> tuple[str, str]:
    number, _, value = text.partition("=")
    return number.strip(), value


def _role(text: str) -> tuple[str, str]:
    name, role = _pair(text)
    if role.lower() not in _ROLES:
        raise argparse.ArgumentTypeError(
            tr('"{role}" is not a role. The roles are {roles}.', role=role, roles=listed(_ROLES))
        )
    return name, role.lower()
