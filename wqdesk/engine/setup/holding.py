"""Holding a file against a setup: each declared column gets its declared meaning, and each difference a question."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.samples.columns import Column, Role
from wqdesk.engine.samples.headings import describe, with_test
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import site_key
from wqdesk.engine.samples.unit_matching import NO_CHANGE, unit_change
from wqdesk.engine.samples.vocabulary import squeezed
from wqdesk.engine.setup.declaration import DeclaredColumn, Setup
from wqdesk.engine.setup.differences import declared_columns, differences, subdivided_sites
from wqdesk.engine.setup.proposal import GUESSES
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Reading


def options_for(setup: Setup, reading: Reading) -> ReadOptions:
    """Returns the options with which this file must be read to follow the setup. They are most often its own."""
    options = reading.options
    found = declared_columns(setup, reading.samples)
    # The answers about the layout are not for another kind of file, such as a contract lab's report.
    if setup.is_met_by(reading.samples) and not reading.remembered:
        options = overlaid(setup.reading, options)
    for column, declared in found.items():
        is_blank = column.role is Role.NOTE and not column.values.any()
        if column.role is not declared.role and not is_blank:
            options = options.with_role(column.name, declared.role)
    return options


def overlaid(options: ReadOptions, prevailing: ReadOptions) -> ReadOptions:
    """Returns options that say all that either does."""
    merged = json.loads(options.to_json())
    for name, value in json.loads(prevailing.to_json()).items():
        merged[name] = merged.get(name, {}) | value if isinstance(value, dict) else value
    return ReadOptions.from_json(json.dumps(merged))


def conformed(setup: Setup | None, reading: Reading, read_again: Callable[[ReadOptions], Reading]) -> Reading:
    """Returns the reading with the setup's layout and roles. The file is read again only if it has others."""
    if setup and (options := options_for(setup, reading)) != reading.options:
        with suppress(UserError):  # Then what differs is asked about.
            return replace(read_again(options), remembered=reading.remembered)
    return reading


def held_against(setup: Setup, reading: Reading) -> Samples:
    """Returns the reading's samples under the setup, with a question for each difference."""
    samples = reading.samples
    found = {column: each for column, each in declared_columns(setup, samples).items() if column.role is each.role}
    columns = []
    for column in samples.columns:
        declared = found.get(column)
        if declared and column.role is Role.RESULT:
            column = _as_declared(column, declared, setup, is_unit_told=column.name in reading.options.units)
        elif column.role is Role.SITE:
            column = _with_declared_sites(column, setup, samples)
        columns.append(column)
    names = {old.name: new.name for old, new in zip(samples.columns, columns, strict=True)}
    settled = {column.name for column in found}
    not_sites = {old.name for old, new in zip(samples.columns, columns, strict=True) if old.role is not new.role}
    asked = [difference.question for difference in differences(setup, samples)]
    # The setup knows which test is missing, so its question about a column replaces the reader's.
    replaced = {("unsure_test", question.notice.column) for question in asked}
    still_open = [
        replace(question, columns=tuple(names.get(name, name) for name in question.columns))
        for question in samples.questions
        if not _is_settled(question, setup, found)
        and (question.notice.code, question.notice.column) not in replaced
        and not (question.topic == "site" and question.notice.column in not_sites)
    ]
    closed = {question.notice for question in samples.questions} - {question.notice for question in still_open}
    notices = [
        notice
        for notice in samples.notices
        if notice not in closed
        and not (notice.code in GUESSES and notice.column in settled | not_sites)
        and notice.code != "option_unused"
    ]
    return replace(
        samples,
        columns=tuple(columns),
        notices=(*(question.notice for question in asked), *notices),
        questions=(*still_open, *asked),
    )


def _is_settled(question: Question, setup: Setup, found: Mapping[Column, DeclaredColumn]) -> bool:
    """Returns whether the setup answers the reader's question about which test a header names."""
    named = {column.name for column, declared in found.items() if declared.test and not column.heading.analyte}
    if question.notice.code == "unsure_test":
        return question.notice.column in named or question.subject in setup.reading.findings
    return question.notice.code == "unknown_tests" and bool(named)


def _as_declared(column: Column, declared: DeclaredColumn, setup: Setup, *, is_unit_told: bool) -> Column:
    """Returns a result column under its declared header, point and test, and in its declared unit."""
    read = column.heading
    point = setup.point(declared.point)
    heading = read if (read.analyte or "") == declared.test else with_test(read, declared.test or None)
    heading = replace(
        heading,
        name=declared.header,
        label=declared.label,
        short_label=declared.label,
        point=declared.point,
        unit=declared.unit or None,
        stream=point.stream if point else stream_of(declared.label),
    )
    other_units = {squeezed(header): unit for header, unit in declared.other_headers.items()}
    own_unit = other_units.get(squeezed(read.name), "") if read.name != declared.header else ""
    if not own_unit and read.unit and not is_unit_told and squeezed(read.unit) not in squeezed(read.name):
        # Where the cells say their unit and the header does not, it may differ from file to file.
        own_unit = "" if describe([read.name]).unit else read.unit
    values = column.values
    if own_unit and declared.unit:
        change = unit_change(replace(heading, name=read.name, unit=own_unit), heading, for_limit=False)
        if change is None:
            heading = replace(heading, unit=own_unit)
        elif change != NO_CHANGE:
            values = values * change[0] + change[1]
    earlier = dict.fromkeys(_earlier_labels(column, declared, setup), True)
    return replace(column, heading=heading, values=values, stands_for={**earlier, **column.stands_for})


def _earlier_labels(column: Column, declared: DeclaredColumn, setup: Setup) -> list[str]:
    """Returns the labels under which a limit or a model may have been made before the setup said what it does now."""
    point = setup.point(declared.point)
    labels = [f"{name} {declared.test_name}" for name in point.earlier_names] if point else []
    headed = column.heading if column.name == declared.header else describe([declared.header])
    # A header that the user has contradicted no longer speaks for its column.
    if headed.analyte in (None, declared.test) and (point is None or headed.stream in (None, point.stream)):
        labels.append(headed.label)
    return [label for label in labels if label not in setup.labels]


def _with_declared_sites(column: Column, setup: Setup, samples: Samples) -> Column:
    """Returns the site column with each site under its declared name, or as a note if the setup has no sites."""
    if setup.with_role(Role.SITE) is None:
        return replace(column, role=Role.NOTE)
    _, parts = subdivided_sites(setup, samples)
    if not (setup.other_site_names or parts):
        return column
    wholes = {site_key(part): site for part, site in parts.items()}
    names = {site_key(other): name for other, name in setup.other_site_names.items()}
    undivided = {site: wholes.get(site_key(site), site) for site in set(column.values)}
    renamed = {site: names.get(site_key(whole), whole) for site, whole in undivided.items()}
    return replace(column, values=texts([renamed[site] for site in column.values]))
