"""A plant's setup: its kind of work, its sampling points and sites, and what each column holds."""

from collections.abc import Mapping
from dataclasses import field, replace
from functools import cached_property

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import in_english, tr
from wqdesk.engine.samples.columns import USUAL_POINTS, Role
from wqdesk.engine.samples.naming import tests_mentioned
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import analytes, label, squeezed
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.workbook.options import ReadOptions


@frozen
class Point:
    """A sampling point that has its own columns, such as the effluent."""

    name: str
    stream: str | None = None
    """"influent" or "effluent". None for a point within the process."""
    earlier_names: tuple[str, ...] = ()
    """Limits and models made before it was renamed still use these."""

    @property
    def title(self) -> str:
        """Returns its name, in the user's language if it is one of the usual two."""
        usual = {USUAL_POINTS["influent"]: tr("Influent"), USUAL_POINTS["effluent"]: tr("Effluent")}
        return usual.get(self.name, self.name)


@frozen
class DeclaredColumn:
    header: str
    role: Role = Role.RESULT
    point: str = ""
    """The name of a Point. Empty where the site column says where, or all samples come from one place."""
    test: str = ""
    """A key of analytes.toml. Empty for any other test."""
    name: str = ""
    """What the lab calls the test, such as "TSS" or "pH min"."""
    unit: str = ""
    optional: bool = False
    """A file may lack it without a question."""
    other_headers: Mapping[str, str] = field(default_factory=dict)
    """The headers that it has in other files, each with the unit that it is in there."""

    @property
    def test_name(self) -> str:
        """Returns the lab's name for the test, or the usual one where that does not name the declared test."""
        if not self.test:
            return self.name or self.header
        return self.name if self.test in tests_mentioned(self.name) else in_english(analytes()[self.test].title)

    @property
    def label(self) -> str:
        """Returns the point and the test, by which models and limits refer to the column."""
        return f"{self.point} {self.test_name}".strip()


@frozen
class Setup:
    kind: Kind = Kind.PLANT
    points: tuple[Point, ...] = ()
    columns: tuple[DeclaredColumn, ...] = ()
    """A column of text is listed only if it is the date, the site or the ID, or the user has called it a note."""
    sites: tuple[str, ...] = ()
    """The names in the site column."""
    other_site_names: Mapping[str, str] = field(default_factory=dict)
    """Each other spelling of a site, with that site's name."""
    reading: ReadOptions = field(default_factory=ReadOptions)
    """The user's answers about the layout."""

    @property
    def results(self) -> tuple[DeclaredColumn, ...]:
        return tuple(column for column in self.columns if column.role is Role.RESULT)

    @cached_property
    def labels(self) -> frozenset[str]:
        return frozenset(column.label for column in self.results)

    def with_role(self, role: Role) -> DeclaredColumn | None:
        return next((column for column in self.columns if column.role is role), None)

    def point(self, name: str) -> Point | None:
        return next((point for point in self.points if point.name == name), None)

    def column(self, header: str) -> DeclaredColumn | None:
        """Returns the column that has this header in any file. Case and spacing count only to break a tie."""
        return self._by_header.get(header) or self._by_header.get(squeezed(header))

    @cached_property
    def _by_header(self) -> dict[str, DeclaredColumn]:
        exact = {header: column for column in self.columns for header in column.other_headers}
        exact |= {column.header: column for column in self.columns}
        return {squeezed(header): column for header, column in exact.items()} | exact

    def is_met_by(self, samples: Samples) -> bool:
        """Returns whether a file has most of the declared tests, and so is the plant's usual kind of file."""
        present = {declared.header for each in samples.columns if (declared := self.column(each.name))}
        needed = [column.header in present for column in self.results if not column.optional]
        return 2 * sum(needed) > len(needed)

    def with_column(self, column: DeclaredColumn) -> "Setup":
        """Returns the setup with a column added or replaced. No other column keeps one of its headers or its role."""
        is_unique = column.role not in (Role.RESULT, Role.NOTE)
        headers = {column.header, *column.other_headers}
        kept = {}
        for each in self.columns:
            if each.header == column.header or not (each.header in headers or (is_unique and each.role is column.role)):
                others = {header: unit for header, unit in each.other_headers.items() if header not in headers}
                kept[each.header] = replace(each, other_headers=others)
        others = {header: unit for header, unit in column.other_headers.items() if header != column.header}
        kept[column.header] = replace(column, other_headers=others)
        return replace(self, columns=tuple(kept.values()))

    def with_column_at(self, column: DeclaredColumn, point: str) -> "Setup":
        """Returns the setup with a column moved to a point, which may be new. A point with no column is dropped."""
        setup = self.with_column(replace(column, point=point))
        if point and not setup.point(point):
            setup = setup.with_point(Point(point, None if label(point).has("partly_treated") else stream_of(point)))
        used = {each.point for each in setup.columns}
        return replace(setup, points=tuple(each for each in setup.points if each.name in used))

    def with_point(self, point: Point) -> "Setup":
        """Returns the setup with a point added, or in place of the one with its name."""
        return replace(self, points=tuple({each.name: each for each in (*self.points, point)}.values()))

    def with_point_renamed(self, old: str, new: str) -> "Setup":
        """Returns the setup with a point renamed. If there is a point with the new name, the two become one."""
        renamed = self.point(old)
        assert renamed
        usual = {name: stream for stream, name in USUAL_POINTS.items()}
        kept = self.point(new) or Point(new, usual.get(new, renamed.stream))
        earlier = dict.fromkeys((*kept.earlier_names, *renamed.earlier_names, old))
        kept = replace(kept, earlier_names=tuple(name for name in earlier if name != new))
        points = dict.fromkeys(kept if each.name in (old, new) else each for each in self.points)
        columns = (replace(column, point=new) if column.point == old else column for column in self.columns)
        return replace(self, points=tuple(points), columns=tuple(columns))
