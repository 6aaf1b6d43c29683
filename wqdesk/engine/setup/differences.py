"""How a file differs from its setup. Each difference is one question, and each answer gives a changed setup."""

import difflib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.samples.columns import Column, Heading, Role
from wqdesk.engine.samples.questions import AnswerOption, Question
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.samples.units import conversion
from wqdesk.engine.setup import DIFFERENCE
from wqdesk.engine.setup.declaration import DeclaredColumn, Setup
from wqdesk.engine.setup.proposal import with_columns_as_read

MOST_CANDIDATES = 3
MOST_ASKED_SINGLY = 3
"""More new columns or new sites than this share one question."""
MOST_NAMED = 5

Answer = tuple[str, Callable[[], Setup]]
"""The text of a button, and the setup that follows from it."""


@frozen
class Difference:
    question: Question
    outcomes: tuple[Callable[[], Setup], ...]
    """One for each of the question's answers."""


def is_about_setup(question: Question) -> bool:
    """Returns whether a question is settled by `answered`, and not by the options for reading."""
    return question.notice.code == DIFFERENCE


def answered(setup: Setup, samples: Samples, question: Question, value: str) -> Setup:
    """Returns the setup with a difference settled. A question that no longer arises changes nothing."""
    for difference in differences(setup, samples):
        asked = difference.question
        if (asked.key, asked.answers) == (question.key, question.answers):
            return difference.outcomes[int(value)]()
    return setup


def declared_columns(setup: Setup, samples: Samples) -> dict[Column, DeclaredColumn]:
    """Returns the declaration of each of a file's columns that has one. No two columns get the same."""
    found: dict[str, tuple[Column, DeclaredColumn]] = {}
    for column in samples.columns:
        declared = setup.column(column.name)
        if declared and (declared.header not in found or declared.header == column.name):
            found[declared.header] = column, declared
    return dict(found.values())


def subdivided_sites(setup: Setup, samples: Samples) -> tuple[Column | None, dict[str, str]]:
    """Returns the text column by which the reader has divided declared sites, and the declared site of each part.

    The reader names such a part by the site and that column's value, as in "Mill, Station 2".
    """
    known = {site_key(name) for name in (*setup.sites, *setup.other_site_names)}
    parts = {name: name.rpartition(", ") for name in samples.site_names if site_key(name) not in known}
    parts = {name: part for name, part in parts.items() if site_key(part[0]) in known}
    for column in samples.columns if parts else ():
        is_text = column.role in (Role.NOTE, Role.ID)
        if is_text and {value for _, _, value in parts.values()} <= set(column.values):
            return column, {name: site for name, (site, _, _) in parts.items()}
    return None, {}


def differences(setup: Setup, samples: Samples) -> list[Difference]:
    """Returns what the user must settle about a file. `samples` are as read, before the setup is applied."""
    found = declared_columns(setup, samples)
    present = {declared.header for declared in found.values()}
    absent = [declared for declared in setup.results if declared.header not in present]
    # The reader already asks about a header that changes from one sheet to the next.
    asked = {name for question in samples.questions if question.option == "matches" for name in question.columns}
    new = [each for each in samples.results if each not in found and each.has_value.any() and each.name not in asked]
    candidates = {each.header: _candidates(setup, each, new) for each in absent if not each.optional}
    renamed = [each for each in absent if candidates.get(each.header)]
    missing = [each for each in absent if candidates.get(each.header) == []]
    offered = {column for columns in candidates.values() for column in columns}
    return [
        *_label_columns(setup, samples, found),
        *(_renamed(setup, each, candidates[each.header]) for each in renamed),
        *([_missing(setup, missing)] if missing else []),
        *_new_columns(setup, samples, [column for column in new if column not in offered], absent),
        *_new_sites(setup, samples),
    ]


def _difference(
    topic: str, subject: str, text: str, answers: Sequence[Answer], column: str | None = None
) -> Difference:
    notice = Notice(DIFFERENCE, text, Severity.WARNING, column=column, options="--setup")
    options = tuple(AnswerOption(str(number), title) for number, (title, _) in enumerate(answers))
    return Difference(Question(f"setup_{topic}", (), notice, text, options, subject), tuple(act for _, act in answers))


def short_name(declared: DeclaredColumn) -> str:
    """Returns what messages call a declared result column."""
    return Heading(declared.header, declared.label, declared.test or None, point=declared.point).short_name


def _candidates(setup: Setup, declared: DeclaredColumn, new: Sequence[Column]) -> list[Column]:
    """Returns the new columns that nothing rules out as a declared one. Any that name its test come alone."""
    stream = point.stream if (point := setup.point(declared.point)) else None

    def may_be_it(heading: Heading) -> bool:
        unit, usual_unit = heading.unit, declared.unit
        is_convertible = not (unit and usual_unit) or bool(conversion(unit, usual_unit, heading.facts.molar_mass))
        is_elsewhere = stream and heading.stream and heading.stream != stream
        return is_convertible and not is_elsewhere and (not declared.test or heading.analyte in (None, declared.test))

    possible = [column for column in new if may_be_it(column.heading)]
    named = [column for column in possible if declared.test and column.heading.analyte == declared.test]
    likeness = {each: difflib.SequenceMatcher(None, each.name, declared.header).ratio() for each in named or possible}
    return sorted(likeness, key=likeness.__getitem__, reverse=True)[:MOST_CANDIDATES]


def _with_header(setup: Setup, declared: DeclaredColumn, column: Column) -> Setup:
    headers = {**declared.other_headers, column.name: column.heading.unit or declared.unit}
    return setup.with_column(replace(declared, other_headers=headers))


def _as_optional(setup: Setup, columns: Sequence[DeclaredColumn]) -> Setup:
    for column in columns:
        setup = setup.with_column(replace(column, optional=True))
    return setup


def _renamed(setup: Setup, declared: DeclaredColumn, candidates: Sequence[Column]) -> Difference:
    name = short_name(declared)
    gone = tr("This file has no column “{header}”.", header=declared.header)
    first = candidates[0].heading
    if len(candidates) > 1:
        text = tr("Which column is your {name}?", name=name)
        titles = [column.name for column in candidates]
    elif first.unit and declared.unit and first.unit != declared.unit:
        text = tr(
            "Is “{header}” your {name}, now in {unit} instead of {usual_unit}?",
            header=first.name,
            name=name,
            unit=first.unit,
            usual_unit=declared.unit,
        )
        titles = [tr("Yes, convert it to {unit}", unit=declared.unit)]
    elif declared.unit and not first.unit:
        text = tr("Is “{header}” your {name}, in {unit}?", header=first.name, name=name, unit=declared.unit)
        titles = [tr("Yes")]
    else:
        text = tr("Is “{header}” your {name}?", header=first.name, name=name)
        titles = [tr("Yes")]
    answers: list[Answer] = [
        (title, partial(_with_header, setup, declared, column))
        for title, column in zip(titles, candidates, strict=True)
    ]
    answers.append((tr("No") if len(candidates) == 1 else tr("None of them"), partial(_as_optional, setup, [declared])))
    return _difference("test", declared.header, sentences(gone, text), answers, first.name)


def _missing(setup: Setup, columns: Sequence[DeclaredColumn]) -> Difference:
    names = listed([short_name(column) for column in columns], MOST_NAMED)
    text = tr("This file has no column for {names}. Is that expected? If not, correct the workbook.", names=names)
    return _difference("test", columns[0].header, text, [(tr("It is expected"), partial(_as_optional, setup, columns))])


def _as_notes(setup: Setup, columns: Sequence[Column]) -> Setup:
    for column in columns:
        setup = setup.with_column(DeclaredColumn(column.name, Role.NOTE))
    return setup


def _new_columns(
    setup: Setup, samples: Samples, new: Sequence[Column], absent: Sequence[DeclaredColumn]
) -> Iterator[Difference]:
    if len(new) > MOST_ASKED_SINGLY:
        headers = [column.name for column in new]
        text = tr("This file has new columns: {names}. Add them to the setup?", names=listed(headers, MOST_NAMED))
        add_all = tr("Add them"), partial(with_columns_as_read, setup, samples, headers)
        yield _difference("test", headers[0], text, [add_all, (tr("Ignore them"), partial(_as_notes, setup, new))])
        return
    for column in new:
        text = tr("This file has a new column, “{header}”. What is it?", header=column.name)
        add = tr("Add it as {name}", name=column.heading.short_name)
        answers: list[Answer] = [(add, partial(with_columns_as_read, setup, samples, [column.name]))]
        answers += [
            (tr("It is {name}", name=short_name(each)), partial(_with_header, setup, each, column))
            for each in [each for each in absent if _candidates(setup, each, [column])][:MOST_CANDIDATES]
        ]
        answers.append((tr("Ignore it"), partial(_as_notes, setup, [column])))
        yield _difference("test", column.name, text, answers, column.name)


def _label_columns(setup: Setup, samples: Samples, found: dict[Column, DeclaredColumn]) -> Iterator[Difference]:
    """Yields the differences in the date column and in the site column."""
    for role in (Role.DATE, Role.SITE):
        declared = setup.with_role(role)
        column = samples.with_role(role)
        if column is None and declared and not declared.optional:
            text = (
                tr("This file has no dates in a column “{header}”. Is that expected?", header=declared.header)
                if role is Role.DATE
                else tr("This file has no column “{header}” for the site. Is that expected?", header=declared.header)
            )
            yield _difference(
                role, declared.header, text, [(tr("It is expected"), partial(_as_optional, setup, [declared]))]
            )
        elif column and column not in found and (declared or role is Role.SITE):
            text = (
                tr("Does “{header}” hold the sampling dates?", header=column.name)
                if role is Role.DATE
                else tr("Does the new column “{header}” name the sampling sites?", header=column.name)
            )
            add = partial(with_columns_as_read, setup, samples, [column.name])
            yes = partial(_with_header, setup, declared, column) if declared else add
            answers: list[Answer] = [(tr("Yes"), yes), (tr("No"), partial(_as_notes, setup, [column]))]
            yield _difference(role, column.name, text, answers, column.name)


def _new_sites(setup: Setup, samples: Samples) -> Iterator[Difference]:
    if setup.with_role(Role.SITE) is None:
        return
    known = {site_key(name) for name in (*setup.sites, *setup.other_site_names)}
    divider, parts = subdivided_sites(setup, samples)
    new = [name for name in samples.site_names if name and site_key(name) not in known and name not in parts]

    def added(names: Sequence[str]) -> Setup:
        return replace(setup, sites=(*setup.sites, *names))

    def same_as(name: str, site: str) -> Setup:
        return replace(setup, other_site_names={**setup.other_site_names, name: site})

    if divider and setup.column(divider.name) is None:
        text = tr("Does the column “{header}” divide a site into separate sampling places?", header=divider.name)
        keep_whole = tr("No"), partial(_as_notes, setup, [divider])
        yield _difference(
            "site", divider.name, text, [(tr("Yes"), partial(added, list(parts))), keep_whole], divider.name
        )
    if len(new) > MOST_ASKED_SINGLY:
        text = tr("This file has new sites: {names}. Add them to the setup?", names=listed(new, MOST_NAMED))
        yield _difference("site", new[0], text, [(tr("Add them"), partial(added, new))])
        return
    present = {site_key(name) for name in samples.site_names}
    for name in new:
        absent = (site for site in setup.sites if site_key(site) not in present)
        likely = dict.fromkeys((*difflib.get_close_matches(name, setup.sites, MOST_CANDIDATES), *absent))
        answers: list[Answer] = [(tr("Yes, add it"), partial(added, [name]))]
        answers += [
            (tr("No, it is {name}", name=site), partial(same_as, name, site)) for site in list(likely)[:MOST_CANDIDATES]
        ]
        yield _difference("site", name, tr("Is “{site}” a new site?", site=name), answers)
