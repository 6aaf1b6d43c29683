"""What a file leaves open, and the user must settle."""

from collections.abc import Sequence
from dataclasses import dataclass

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, sentences, tr

_TOPICS = {
    "date": ("date_order", "year", "swapped_dates", "date_column"),
    "site": ("site_column", "sheets_are"),
    "samples": ("kept_values", "sample_keys", "repeats"),
    "test": ("decimal", "units", "matches", "tests", "signs"),
}
"""The options of each topic. Any other option is about the layout."""


@dataclass(frozen=True)
class AnswerOption:
    value: str
    text: str


@dataclass(frozen=True)
class Question:
    """Something the file leaves open. Until it is answered, the `columns` that it names are not used."""

    option: str
    """The field of ReadOptions that settles it."""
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
        """Returns what the question puts in doubt: "layout", "samples", "site", "date" or "test"."""
        return next((topic for topic, options in _TOPICS.items() if self.option in options), "layout")

    @property
    def key(self) -> tuple[str, ...]:
        """Returns what tells it from the other questions about a file."""
        return (self.option, self.subject, self.answers[0].value) if self.subject else (self.option,)


def which_column(wanted: str, candidates: Sequence[str], reason: str = "") -> Question:
    """Returns the question whether one of a sheet's columns is the one that is wanted under another name."""
    if len(candidates) == 1:
        doubt = tr("{name} may not be the same as {wanted}. Say whether it is.", name=candidates[0], wanted=wanted)
        text = tr("Is {name} the same test, at the same place, as {wanted}?", name=candidates[0], wanted=wanted)
        answers = [AnswerOption(candidates[0], tr("Yes")), AnswerOption("", tr("No"))]
    else:
        doubt = tr("{wanted} could be any of: {names}. Say which.", wanted=wanted, names=listed(candidates, 8))
        text = tr("Which column is {wanted}?", wanted=wanted)
        answers = [*(AnswerOption(name, name) for name in candidates), AnswerOption("", tr("None of them"))]
    pair = f'"{candidates[0] if len(candidates) == 1 else "COL"}={wanted}"'
    options = f"--match {pair} | --no-match {pair}"
    notice = Notice(
        "ambiguous_column", sentences(reason, doubt), Severity.WARNING, column=candidates[0], options=options
    )
    return Question("matches", tuple(candidates), notice, sentences(reason, text), tuple(answers), subject=wanted)
