"""What a user has said about how to read a file. Anything left unsaid is worked out from the file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.questions import Question

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")
ORIENTATIONS = ("rows", "columns")
SHEET_MEANINGS = ("same", "sites", "tests")
TABLE_USES = {"add": tr("Add to the main table"), "beside": tr("Read as separate columns"), "skip": tr("Leave out")}
EXPORT_PARTS = ("test", "result", "unit", "qualifier", "fraction", "statistic", "limit", "limit_unit", "basis")
_ANSWER_EACH = ("units", "tables", "tests", "export")
"""The options that hold an answer for each subject."""
ENCODINGS = {
    "utf_8": tr("Unicode (UTF-8)"),
    "utf_16": tr("Unicode (UTF-16)"),
    "cp1252": tr("Western European"),
    "gb18030": tr("Simplified Chinese"),
    "cp949": tr("Korean"),
    "big5": tr("Traditional Chinese"),
    "cp932": tr("Japanese"),
}


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    header_row: int | None = None
    """From 1. With samples in columns, the number of the column that names the tests."""
    samples_in: str | None = None
    """One of ORIENTATIONS."""
    encoding: str | None = None
    date_order: str | None = None
    """One of DATE_ORDERS. Like `decimal`, it settles only what the file leaves open."""
    decimal: str | None = None
    """One of DECIMAL_MARKS."""
    year: int | None = None
    """The year of the first date that is written without one."""
    swapped_dates: str | None = None
    """"yes" if Excel exchanged day and month in the dates it converted, "no" if it did not."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """A column's name to the value of a Role."""
    units: Mapping[str, str] = field(default_factory=dict)
    """A column's name to the unit that its numbers are in."""
    tests: Mapping[str, str] = field(default_factory=dict)
    """A column's name to its test: a key of analytes.toml, or "" for none of them."""
    matches: Mapping[str, Mapping[str, bool]] = field(default_factory=dict)
    """A column's name to whether it is the same as each name in a model, a limit or another month's sheet."""
    no_site: bool = False
    """Whether no column names the sites, whatever its header or its values suggest."""
    sheets_are: str | None = None
    """One of SHEET_MEANINGS: what tells apart the sheets or files that have the same columns."""
    tables: Mapping[str, str] = field(default_factory=dict)
    """A table's key to one of TABLE_USES."""
    export: Mapping[str, str] = field(default_factory=dict)
    """For a row for each result: one of EXPORT_PARTS to the header of its column, or to "" if there is none."""
    test_names: str | None = None
    """The sheet that gives each test code its name, or "" for none."""
    left_out: Mapping[str, list[str]] = field(default_factory=dict)
    """A column's name to those of its values that mark a row as no real sample. An empty list keeps every row."""
    sample_keys: Mapping[str, bool] = field(default_factory=dict)
    """A column's name to whether it tells apart samples that have the same site and date."""
    confirmed: list[str] = field(default_factory=list)
    """The findings of the audit that the user has said are right as they were read."""

    def answering(self, option: str, value: str) -> "ReadOptions":
        """Returns these options with one that holds a single answer set."""
        change: dict[str, Any] = {option: int(value) if option == "year" else value}
        return replace(self, **change)

    def settling(self, question: Question, value: str) -> "ReadOptions":
        """Returns these options with a question settled by the value of one of its answers."""
        if question.option in _ANSWER_EACH:
            return replace(self, **{question.option: {**getattr(self, question.option), question.subject: value}})
        if question.option != "matches":
            return self.answering(question.option, value)
        names = [answer.value for answer in question.answers if answer.value]
        said = {name: {**self.matches.get(name, {}), question.subject: name == value} for name in names}
        return replace(self, matches={**self.matches, **said})

    def with_role(self, name: str, role: str) -> "ReadOptions":
        """Returns these options with a column's role set. A date, site or ID that was set before gives way."""
        kept = {other: held for other, held in self.roles.items() if held != role or role in ("result", "note")}
        return replace(self, roles={**kept, name: str(role)}, no_site=self.no_site and role != "site")

    def with_test(self, name: str, analyte: str) -> "ReadOptions":
        """Returns these options with a column's test set."""
        return replace(self, tests={**self.tests, name: analyte})

    @property
    def shape_the_layout(self) -> bool:
        """Returns whether they bear on where the tables are, and not only on what their cells mean."""
        about_sheets = self.sheet or self.header_row or self.samples_in or self.encoding or self.sheets_are
        about_rows = self.roles or self.no_site or self.export or self.left_out or self.sample_keys
        return bool(about_sheets or about_rows)

    def answer_to(self, question: Question) -> str | None:
        """Returns the value of the answer that was given to a question, or None."""
        if question.option in _ANSWER_EACH:
            answers: Mapping[str, str] = getattr(self, question.option)
            return answers.get(question.subject)
        if question.option != "matches":
            given = getattr(self, question.option)
            return None if given is None else str(given)
        said = {each.value: self.matches.get(each.value, {}).get(question.subject) for each in question.answers}
        return next((name for name in said if said[name]), "" if False in said.values() else None)

    def to_json(self) -> str:
        return json.dumps(
            {key: value for key, value in asdict(self).items() if value or value == ""}, ensure_ascii=False
        )

    @classmethod
    def from_json(cls, text: str) -> "ReadOptions":
        """Returns stored options. Keys that a later version wrote are passed over."""
        stored = json.loads(text)
        return cls(**{known.name: stored[known.name] for known in fields(cls) if known.name in stored})


def unused_option(name: str) -> Notice:
    """Returns the notice that a field of ReadOptions was given, and changed nothing."""
    texts = {
        "date_order": tr("The order of day and month that was given had no effect: no date can be read two ways."),
        "decimal": tr("The decimal mark that was given had no effect: no number can be read two ways."),
        "year": tr("The year that was given had no effect: no date lacks one."),
        "swapped_dates": tr("The answer about exchanged days and months had no effect: the dates stay as they are."),
        "encoding": tr("The encoding that was given had no effect: only text files have one."),
        "sheet": tr("The sheet that was named had no effect: a text file has no sheets."),
    }
    return Notice("option_unused", texts[name])
