"""The setup that a workbook's first reading suggests, and what to look at before confirming it."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.setup_names import proposed_names
from wqdesk.engine.setup.declaration import DeclaredColumn, Point, Setup
from wqdesk.engine.setup.kind import FEWEST_NETWORK_SITES, Kind
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.reading import Reading

MOST_SITES_LOOKED_AT = 50
GUESSES = ("site_from_values", "streams_from_values", "cod_method", "bod_method")
"""The codes of the reader's notices on what it has guessed about a column. A setup settles each of them."""
_ODD_VALUES = ("impossible_values", "unit_doubt")


def propose(reading: Reading) -> Setup:
    """Returns the setup that says what this reading found."""
    samples = reading.samples
    # A note is left out unless the user has said that it is one: a column that is blank now may hold results later.
    headers = [
        each.name for each in samples.columns if each.role is not Role.NOTE or each.name in reading.options.roles
    ]
    empty = Setup(proposed_kind(samples), reading=layout_options(reading.options))
    return with_columns_as_read(empty, samples, headers)


def with_columns_as_read(setup: Setup, samples: Samples, headers: Collection[str]) -> Setup:
    """Returns the setup with these columns declared as the samples have them, and with the sites of a site column."""
    results = samples.results
    names = dict(zip(results, proposed_names([column.heading for column in results]), strict=True))
    for column in (each for each in samples.columns if each.name in headers):
        declared = DeclaredColumn(column.name, column.role)
        if name := names.get(column):
            declared = replace(
                declared,
                point=name.point,
                test=column.heading.analyte or "",
                name=name.test,
                unit=column.heading.unit or "",
                optional=not column.has_value.any(),
            )
            if name.point and not setup.point(name.point):
                setup = setup.with_point(Point(name.point, name.stream))
        elif column.role is Role.SITE:
            setup = replace(setup, sites=tuple(filter(None, samples.site_names)), other_site_names={})
        setup = setup.with_column(declared)
    return setup


def corrected(setup: Setup, before: ReadOptions, after: Reading) -> Setup:
    """Returns the setup with what the user has just said about columns, while correcting how a file is read."""
    options = after.options
    for column in after.samples.columns:
        header = column.name
        declared = setup.column(header)
        changed = {
            said
            for said in ("roles", "tests", "units")
            if getattr(options, said).get(header) != getattr(before, said).get(header)
        }
        if changed and (declared is None or declared.role is not column.role):
            setup = with_columns_as_read(setup, after.samples, [header])
        elif changed and declared:
            unit = column.heading.unit or ""
            if "tests" in changed:
                declared = replace(declared, test=column.heading.analyte or "")
            if "units" in changed and header in declared.other_headers:
                declared = replace(declared, other_headers={**declared.other_headers, header: unit})
            elif "units" in changed:
                declared = replace(declared, unit=unit)
            setup = setup.with_column(declared)
    if options.no_site and not before.no_site:
        setup = replace(setup, columns=tuple(each for each in setup.columns if each.role is not Role.SITE))
    return replace(setup, reading=layout_options(options)) if setup.is_met_by(after.samples) else setup


def layout_options(options: ReadOptions) -> ReadOptions:
    """Returns the options that a setup keeps beside its columns. A year belongs to one file."""
    return replace(options, year=None, roles={}, units={}, tests={})


def proposed_kind(samples: Samples) -> Kind:
    """Returns a network for many sites that are not mostly influents and effluents, and else a treatment plant."""
    sites = [name for name in samples.site_names if name]
    if len(sites) < FEWEST_NETWORK_SITES:
        return Kind.PLANT
    has_stream_columns = any(column.heading.stream and column.heading.analyte for column in samples.results)
    looked_at = sites[:MOST_SITES_LOOKED_AT]
    if has_stream_columns or 2 * sum(stream_of(site) is not None for site in looked_at) >= len(looked_at):
        return Kind.PLANT
    strong = [
        np.nanmedian(column.values) > column.heading.facts.above_rivers
        for column in samples.results
        if column.heading.facts.above_rivers and not np.isnan(column.values).all()
    ]
    return Kind.SEWER if 2 * sum(strong) > len(strong) else Kind.RIVER


def doubts(samples: Samples) -> list[Notice]:
    """Returns the reader's notices on its guesses and on values that do not suit their column, as warnings."""
    return [
        replace(each, severity=Severity.WARNING) for each in samples.notices if each.code in (*GUESSES, *_ODD_VALUES)
    ]
