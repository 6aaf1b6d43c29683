"""What a user has said about how to read a file. Anything left unsaid is worked out from the file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, field, fields, replace
from typing import Any

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.questions import AUDIT, Question

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")
ORIENTATIONS = ("rows", "columns")
SHEET_MEANINGS = {"same": tr("The same site"), "sites": tr("Different sites")}
SHAPES = {
    "samples": tr("A row for each sample"),
    "results": tr("A row for each result"),
    "sites": tr("A column for each site"),
}
TABLE_USES = {"add": tr("Add to the main table"), "beside": tr("Read as separate columns"), "skip": tr("Leave out")}
EXPORT_PARTS = ("test", "result", "unit", "qualifier", "fraction", "statistic", "limit", "limit_unit", "basis")
_ANSWER_EACH = ("units", "tables")
"""The options that hold an answer for each subject."""
_AFTER_LAYOUT = ("date_order", "decimal", "year", "swapped_dates", "units", "tests", "matches", "sheets_are", "tables")
ENCODINGS = {
    "utf_8": tr("Unicode (UTF-8)"),
    "utf_16": tr("Unicode (UTF-16)"),
    "cp1252": tr("Western European"),
    "gb18030": tr("Simplified Chinese"),
    "cp949": tr("Korean"),
    "big5": tr("Traditional Chinese"),
    "cp932": tr("Japanese"),
}


@frozen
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
    shape: str | None = None
    """One of SHAPES."""
    export: Mapping[str, str] = field(default_factory=dict)
    """With a row for each result: one of EXPORT_PARTS to the header of its column, or to "" if there is none."""
    test_names: str | None = None
    """The sheet that gives each test code its name, or "" for none."""
    left_out: Mapping[str, list[str]] = field(default_factory=dict)
    """A column's name to those of its values that mark a row as no real sample. An empty list keeps every row."""
    splits: Mapping[str, str] = field(default_factory=dict)
    """A column's name to "site" or "test", where its values are part of that name."""
    findings: Mapping[str, str] = field(default_factory=dict)
    """The answer to each question from the audit, by its subject."""

    def answering(self, option: str, value: str) -> "ReadOptions":
        """Returns these options with one that holds a single answer set."""
        change: dict[str, Any] = {option: int(value) if option == "year" else value}
        return replace(self, **change)

    def settling(self, question: Question, value: str) -> "ReadOptions":
        """Returns these options with a question settled by the value of one of its answers."""
        if question.option.startswith(AUDIT):
            return self._settling_finding(question, value)
        if question.option in _ANSWER_EACH:
            change: dict[str, Any] = {question.option: {**getattr(self, question.option), question.subject: value}}
            return replace(self, **change)
        if question.option != "matches":
            return self.answering(question.option, value)
        names = [answer.value for answer in question.answers if answer.value]
        said = {name: {**self.matches.get(name, {}), question.subject: name == value} for name in names}
        return replace(self, matches={**self.matches, **said})

    def _settling_finding(self, question: Question, value: str) -> "ReadOptions":
        """Applies an answer, after taking back the one that was given before."""
        sets = {answer.value: answer.sets for answer in question.answers}
        stored = asdict(self)
        for name, entries in sets.get(self.findings.get(question.subject, ""), {}).items():
            is_mapping = isinstance(entries, Mapping)
            stored[name] = (
                {key: held for key, held in stored[name].items() if key not in entries}  # type: ignore[operator]
                if is_mapping
                else getattr(ReadOptions, name)
            )
        for name, entries in {**sets.get(value, {}), "findings": {question.subject: value}}.items():
            stored[name] = {**stored[name], **entries} if isinstance(entries, Mapping) else entries
        return ReadOptions(**stored)

    def with_role(self, name: str, role: str) -> "ReadOptions":
        """Returns these options with a column's role set. A date, site or ID that was set before gives way."""
        kept = {other: held for other, held in self.roles.items() if held != role or role in ("result", "note")}
        return replace(self, roles={**kept, name: str(role)}, no_site=self.no_site and role != "site")

    def with_test(self, name: str, analyte: str) -> "ReadOptions":
        """Returns these options with a column's test set."""
        return replace(self, tests={**self.tests, name: analyte})

    @property
    def for_layout(self) -> "ReadOptions":
        """Returns these options without those that only bear on the tables once they are cut out of their sheets."""
        return replace(self, **{name: getattr(ReadOptions(), name) for name in _AFTER_LAYOUT})

    def answer_to(self, question: Question) -> str | None:
        """Returns the value of the answer that was given to a question, or None."""
        if question.option.startswith(AUDIT):
            return self.findings.get(question.subject)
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
        "date_order": tr("The date order setting was not needed, because no date is ambiguous."),
        "decimal": tr("The decimal mark setting was not needed, because no number is ambiguous."),
        "year": tr("The year setting was not needed, because every date has a year."),
        "swapped_dates": tr("The setting for swapped days and months was not needed, so the dates are unchanged."),
        "encoding": tr("The encoding setting was not needed, because it applies only to text files."),
        "sheet": tr("The sheet setting was not needed, because a text file has no sheets."),
    }
    return Notice("option_unused", texts[name])
