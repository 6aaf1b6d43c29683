"""The one matcher: finding the column that a user names, that a model was trained on, or that a limit is on.

A column is converted if it surely is the same test at the same place, asked about if it may be, and else refused.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.samples.columns import Column, Heading, Role, headings_of
from wqdesk.engine.samples.heading_match import HeadingMatch, match_headings, up_to_date
from wqdesk.engine.samples.headings import describe, unit_of
from wqdesk.engine.samples.places import point_of, repeats_test_of
from wqdesk.engine.samples.questions import Question, which_column
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.unit_matching import NO_CHANGE, basis_question, unit_change, unit_question
from wqdesk.engine.samples.vocabulary import squeezed


class ColumnQuestion(UserError):
    """A column may be the one that is needed, and only the user can say."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.notice.code, question.notice.text)
        self.notice = replace(question.notice, severity=Severity.ERROR)
        self.question = question


@frozen
class Match:
    """The column that was found, or else the reason why none was."""

    heading: Heading | None = None
    change: tuple[float, float] = NO_CHANGE
    """The factor and the offset that take the column's numbers to the wanted unit."""
    problem: Notice | None = None
    """Names the cause, where a column comes close. None where the sheet has nothing like it."""
    question: Question | None = None
    """Given with a problem that the user can settle."""

    def in_column_unit(self, wanted_value: float) -> float:
        """Returns a number in the wanted unit, such as a limit, in the unit of the column."""
        factor, offset = self.change
        return float(f"{(wanted_value - offset) / factor:.12g}")


def find_column(samples: Samples, name: str) -> Column:
    """Returns the column with this header, with or without its unit; failing that, the only one with this test."""
    key = squeezed(name)
    found = (
        [column for column in samples.columns if column.name == name]
        or [
            column
            for column in samples.columns
            if key in (squeezed(column.name), squeezed(column.heading.stored_title))
        ]
        or [column for column in samples.columns if key in map(squeezed, _names_of(column))]
        or _with_test(samples, describe([name.strip()]))
    )
    if len(found) == 1:
        return found[0]
    names = listed([column.name for column in found or samples.columns])
    if found:
        text = tr('"{name}" could be any of: {names}. Give the whole name.', name=name, names=names)
        raise UserError("ambiguous_column", text)
    text = tr('There is no column "{name}". The columns are: {names}.', name=name, names=names)
    raise UserError("no_such_column", text)


def _names_of(column: Column) -> list[str]:
    """Returns the names without a unit by which a user may know a column."""
    heading = column.heading
    earlier = [name for name, is_same in column.stands_for.items() if is_same]
    return [heading.label, heading.short_label or heading.label, heading.short_name, *earlier]


def match_column(samples: Samples, heading: Heading) -> Column | None:
    """Returns the column that holds what a model was trained on, in the model's unit, or None if there is none.

    It has the model's heading with the sheet's names. Raises ColumnQuestion for a doubt, and UserError for a refusal.
    """
    found = _match(heading, samples.results, for_limit=False)
    if found.question:
        raise ColumnQuestion(found.question)
    if found.problem and found.problem.code == "cannot_convert":
        raise UserError(
            found.problem.code, found.problem.text, column=found.problem.column, options=found.problem.options
        )
    if found.heading is None:
        return None
    column = samples.result_named(found.heading.name)
    factor, offset = found.change
    values = column.values if found.change == NO_CHANGE else column.values * factor + offset
    return replace(
        column, heading=replace(heading, name=column.name, short_label=column.heading.short_label), values=values
    )


def match_limit(test: str, unit: str, columns: Sequence[Column | Heading]) -> Match:
    """Returns the column that a limit or a grade is on. `test` is a column's label, or such as "Effluent BOD5".

    An empty unit is the column's own. Only a Column, and not a bare Heading, carries the user's answers.
    """
    return _match(_limited(test, unit), columns, for_limit=True)


def match_limit_columns(test: str, unit: str, columns: Sequence[Column | Heading]) -> tuple[Match, ...]:
    """Returns every column of a limit's test at its point, such as "Effluent pH min" beside "Effluent pH".

    The first is the one that fits best. Where there is none, it is the only one, and says why. A later one may also
    have a problem in place of a heading, such as a unit that cannot be converted.
    """
    best = match_limit(test, unit, columns)
    sheet = headings_of(columns)
    tied = best.question.columns if best.question and len(best.question.columns) > 1 else ()
    found = [best.heading] if best.heading else [heading for heading in sheet if heading.name in tied]
    places = {(heading.analyte, point_of(heading, sheet)) for heading in found}
    if len(places) != 1:
        return (best,)
    wanted = _limited(test, unit or unit_of(found[0]) or "")
    if not best.heading and match_headings(wanted, found[0], sheet, for_limit=True) <= HeadingMatch.DOUBTFUL:
        return (best,)
    refused = {name for name, is_same in _answers(wanted, columns) if not is_same}
    alike = [
        each
        for each in sheet
        if ((each.analyte, point_of(each, sheet)) in places or repeats_test_of(each, found[0], sheet))
        and each.name not in refused
    ]
    others = (_converted(each, wanted, for_limit=True, confirmed=False) for each in alike if each != best.heading)
    return (best, *others) if best.heading else tuple(others)


def explain_missing(samples: Samples, heading: Heading) -> Question | None:
    """Returns the question to ask where `match_column` found nothing, in case the header was renamed."""
    if asked := next((question for question in samples.questions if question.subject == heading.name), None):
        return asked
    unknown = [column.name for column in samples.results if not column.heading.analyte and column.has_value.any()]
    problem = _match(heading, samples.results, for_limit=False).problem
    reason = problem.text if problem else ""
    if problem and problem.column and problem.column not in unknown:
        unknown.insert(0, problem.column)
    return which_column(heading.name, unknown, reason) if unknown else None


def require_settled(samples: Samples, columns: Iterable[Column | Heading | None], *, with_dates: bool = True) -> None:
    """Raises the notice of any open question about these columns, or `with_dates` about the date column."""
    names = {each.name for each in (*columns, samples.with_role(Role.DATE) if with_dates else None) if each}
    for question in samples.questions:
        if names.intersection(question.columns):
            raise ColumnQuestion(question)


@lru_cache(maxsize=1024)
def _limited(test: str, unit: str) -> Heading:
    heading = describe([test])
    return replace(heading, unit=unit or heading.unit)


def _with_test(samples: Samples, wanted: Heading) -> list[Column]:
    """Returns the columns that a user may mean by a test's name. What they leave unsaid, any column fits."""
    sheet = tuple(column.heading for column in samples.results)
    alike = {
        column: match_headings(wanted, column.heading, sheet, for_limit=False)
        for column in samples.results
        if wanted.analyte and column.heading.analyte == wanted.analyte and wanted.unit in (None, column.heading.unit)
    }
    same = [column for column, found in alike.items() if found >= HeadingMatch.SAME_PLACE]
    return same or [column for column, found in alike.items() if found >= HeadingMatch.DOUBTFUL]


def _match(wanted: Heading, columns: Sequence[Column | Heading], for_limit: bool) -> Match:
    return _best_match(wanted, tuple(headings_of(columns)), _answers(wanted, columns), for_limit)


def _answers(wanted: Heading, columns: Sequence[Column | Heading]) -> tuple[tuple[str, bool], ...]:
    """Returns each column of which the user has said whether it is the wanted one, and what was said."""
    names = {squeezed(wanted.name), squeezed(wanted.label)}
    return tuple(
        (each.name, answer)
        for each in columns
        if isinstance(each, Column)
        for name, answer in each.stands_for.items()
        if squeezed(name) in names
    )


@lru_cache(maxsize=1024)
def _best_match(
    wanted: Heading, sheet: tuple[Heading, ...], answers: tuple[tuple[str, bool], ...], for_limit: bool
) -> Match:
    wanted = up_to_date(wanted)
    said = dict(answers)
    fits = {each: match_headings(wanted, each, sheet, for_limit) for each in sheet if said.get(each.name, True)}
    fits |= {each: HeadingMatch.CONFIRMED for each in sheet if said.get(each.name)}
    best = max(fits.values(), default=HeadingMatch.UNRELATED)
    found = [each for each, fit in fits.items() if fit == best]
    if best is HeadingMatch.UNRELATED:
        return Match()
    if best <= HeadingMatch.OTHER_TEST:
        return Match(problem=_refusal(wanted, up_to_date(found[0]), best))
    if len(found) > 1 and best is not HeadingMatch.DOUBTFUL:
        found = [each for each in found if unit_change(each, wanted, for_limit)] or found
        found = [each for each in found if unit_of(each) == unit_of(wanted)] or found
    if len(found) > 1 or best is HeadingMatch.DOUBTFUL:
        return _asking(which_column(wanted.name, [each.name for each in found]))
    return _converted(found[0], wanted, for_limit, confirmed=best is HeadingMatch.CONFIRMED)


def _converted(column: Heading, wanted: Heading, for_limit: bool, confirmed: bool) -> Match:
    """Returns the match with a column of the right test, unless its unit is in doubt or cannot be converted."""
    own = up_to_date(column)
    if question := basis_question(own, wanted, confirmed):
        return _asking(question)
    if for_limit and (question := unit_question(own, wanted)):
        return _asking(question)
    if change := unit_change(own, wanted, for_limit):
        return Match(column, change)
    text = tr(
        "{name} is in {unit}, which cannot be converted to {needed}. If the unit was misread, correct it.",
        name=own.name,
        unit=unit_of(own) or "",
        needed=unit_of(wanted) or "",
    )
    return Match(problem=Notice("cannot_convert", text, Severity.WARNING, column=own.name, options="--unit"))


def _asking(question: Question) -> Match:
    return Match(problem=question.notice, question=question)


def _refusal(wanted: Heading, own: Heading, fit: HeadingMatch) -> Notice:
    text: str
    if fit is HeadingMatch.OTHER_PLACE:
        text = tr("{name} is from a different sampling point than {needed}.", name=own.name, needed=wanted.name)
        return Notice("other_place", text, Severity.WARNING, column=own.name)
    if fit is HeadingMatch.OTHER_FORM or not (own.test and wanted.test):
        text = tr("{name} is not the same test as {needed}.", name=own.name, needed=wanted.name)
        return Notice("other_test", text, Severity.WARNING, column=own.name)
    text = sentences(
        tr(
            "{name} is {test}, but {needed} is {needed_test}.",
            name=own.name,
            test=own.test.title,
            needed=wanted.name,
            needed_test=wanted.test.title,
        ),
        tr("They are different tests, and one cannot be converted into the other."),
    )
    return Notice("cannot_convert", text, Severity.WARNING, column=own.name)
