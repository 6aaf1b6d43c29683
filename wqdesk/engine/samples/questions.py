"""What a file leaves open, and the user must settle."""

from collections.abc import Mapping, Sequence
from dataclasses import field

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, sentences, tr

TOPICS = ("layout", "samples", "site", "date", "test")
AUDIT = "audit_"
"""Starts the option of a question from the audit. The topic follows."""
_TOPIC_OF_OPTION = {
    **dict.fromkeys(("date_order", "year", "swapped_dates"), "date"),
    **dict.fromkeys(("decimal", "units", "matches"), "test"),
    "sheets_are": "site",
}


@frozen
class AnswerOption:
    value: str
    text: str
    sets: Mapping[str, object] = field(default_factory=dict, compare=False)
    """For a question from the audit, the fields of ReadOptions that this answer sets, or adds entries to."""


@frozen
class Question:
    """Something the file leaves open. Until it is answered, the `columns` that it names are not used."""

    option: str
    """The field of ReadOptions that settles it, or else a name that ends in its topic, such as "audit_site"."""
    columns: tuple[str, ...]
    notice: Notice
    """Names a cell or a column, and the command-line option that settles it."""
    text: str
    """The question as the window asks it."""
    answers: tuple[AnswerOption, ...]
    subject: str = ""
    """The name that it is about, where the option holds an answer for each name."""

    @property
    def topic(self) -> str:
        """Returns which of TOPICS the question puts in doubt."""
        ending = self.option.rpartition("_")[2]
        return _TOPIC_OF_OPTION.get(self.option, ending if ending in TOPICS else "layout")

    @property
    def key(self) -> tuple[str, ...]:
        """Returns what tells it from the other questions about a file."""
        return (self.option, self.subject, self.answers[0].value) if self.subject else (self.option,)


def which_column(wanted: str, candidates: Sequence[str], reason: str = "") -> Question:
    """Returns the question whether one of a sheet's columns is the one that is wanted under another name."""
    if len(candidates) == 1:
        doubt = tr("{name} may be your {wanted}. Please confirm whether it is.", name=candidates[0], wanted=wanted)
        text = tr("Is {name} your {wanted}?", name=candidates[0], wanted=wanted)
        answers = [AnswerOption(candidates[0], tr("Yes")), AnswerOption("", tr("No"))]
    else:
        doubt = tr(
            "{wanted} could be any of these columns: {names}. Please choose one.",
            wanted=wanted,
            names=listed(candidates, 8),
        )
        text = tr("Which column is your {wanted}?", wanted=wanted)
        answers = [*(AnswerOption(name, name) for name in candidates), AnswerOption("", tr("None of them"))]
    pair = f'"{candidates[0] if len(candidates) == 1 else "COL"}={wanted}"'
    options = f"--match {pair} | --no-match {pair}"
    notice = Notice(
        "ambiguous_column", sentences(reason, doubt), Severity.WARNING, column=candidates[0], options=options
    )
    return Question("matches", tuple(candidates), notice, sentences(reason, text), tuple(answers), subject=wanted)


def audit_question(
    topic: str,
    key: str,
    finding: str,
    asking: str,
    answers: Sequence[AnswerOption],
    cell: str | None = None,
    column: str | None = None,
) -> Question:
    """Returns a question about something that a reading leaves unexplained. Its answer is kept under `key`."""
    notice = Notice(key.partition(":")[0], finding, Severity.WARNING, cell, column, options="--answer")
    return Question(AUDIT + topic, (), notice, sentences(finding, asking), tuple(answers), subject=key)
