"""A site is one place. The questions when a column that was not taken for the site says otherwise."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from wqdesk.engine.core.arrays import Dates, Floats, Ints
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.samples.questions import AnswerOption, Question, audit_question
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.audit_cells import MOST_OFFERED, some_values
from wqdesk.engine.workbook.files.sheet import CLOCK, DATE, TEXT
from wqdesk.engine.workbook.layout.table import RawColumn, combinations, count_combinations
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.purposes import purpose
from wqdesk.engine.workbook.parsing.roles import Roles
from wqdesk.engine.workbook.parsing.site_column import is_in_blocks, may_be_site, site_by_values, times_of_day

LEAST_REPEATED = 0.05
"""The share of the samples that must repeat a site and date, or lie far from their site. Fewer are taken for slips."""
FEWEST_REPEATS = 3
_LEAST_EXPLAINED = 0.8
"""The share of those repeats that a column must tell apart."""
FARTHEST_DEGREES = 0.005
"""From the middle of a site: about 500 m, which is far more than a GPS errs."""
FARTHEST_METERS = 500
_MOST_DEGREES = 360


class SiteAudit:
    def __init__(
        self, roles: Roles, dates: Dates | None, site_of: Ints, unused: list[RawColumn], options: ReadOptions
    ) -> None:
        self.roles = roles
        self.site = roles.holder(Role.SITE)
        self.site_of = site_of
        self.options = options
        self.dates = dates
        self.unused = [field for field in unused if field.name not in options.splits]
        self.coordinates = [f for f in self.unused if purpose(f.heading) == "coordinate" and f.distinct > 1]
        self.names = [f for f in self.unused if f.is_text and f.distinct >= FEWEST_REPEATS and may_tell_apart(f)]
        self.occasions = [site_of, *(field.groups for field in times_of_day(list(roles.of)))]
        """What tells the samples apart as they were read."""
        if dates is not None:
            self.occasions.append(np.unique(dates, return_inverse=True)[1])

    def questions(self) -> list[Question]:
        if self.options.no_site:
            return []
        return self._no_site() or self._unidentified() or self._unused_names() or self._several_places()

    def _is_settled(self, *codes: str) -> bool:
        return any(key.startswith(codes) for key in self.options.findings)

    def _no_site(self) -> list[Question]:
        """No column is the site, though coordinates or names of stations vary, or undated rows have names."""
        if self.site or self._is_settled("no_site"):
            return []
        # Names such as "Station 6" say what they are, whatever their header.
        says_site = any(field.share(lambda text: label(text).has("site")) > 0.5 for field in self.names)
        if not self.coordinates and not says_site and (self.dates is not None or not self.names):
            return []
        answers = [AnswerOption(f"column {f.name}", f.name, self._as_site([f])) for f in self.names[:MOST_OFFERED]]
        if self.coordinates:
            answers.insert(0, AnswerOption("coordinates", tr("The coordinates"), self._as_site(self.coordinates)))
        answers.insert(1, AnswerOption("none", tr("All are from one place"), {"no_site": True}))
        finding = tr("No column was recognized as the site.")
        return [audit_question("site", "no_site", finding, tr("What says where each sample was taken?"), answers)]

    def _unidentified(self) -> list[Question]:
        """Site and date do not identify a sample, though an unused column would."""
        if self.dates is None or not len(rows := np.flatnonzero(~np.isnat(self.dates))):
            return []
        # Numbers, and words that are new on every row, tell any rows apart. Only a survey's sites are like that.
        candidates = [
            field.take(rows)
            for field in self.unused
            if may_tell_apart(field) and purpose(field.heading) not in ("counter", "id")
            if field.distinct <= len(rows) / 2 or (field.is_text and not self.site and not purpose(field.heading))
        ]
        field = telling_column([key[rows] for key in self.occasions], candidates) or self._on_one_round(rows)
        return self._ask_about_repeats(field)

    def _on_one_round(self, rows: Ints) -> RawColumn | None:
        """Sites are visited one after another, so a time of day does not explain away a column that recurs daily."""
        if not self._recurring:
            return None
        visits = combinations(self.site_of[rows], self._days[rows])
        longest = np.bincount(visits).max()
        # A measurement or a sample's number also differs within a day.
        fields = [
            field.take(rows)
            for field in self._recurring
            if field.is_text or (field.distinct <= longest and not label(field.heading.label).has("sample"))
        ]
        return (
            site_by_values(fields, [visits]) if _is_enough(len(rows) - count_combinations(visits), len(rows)) else None
        )

    @cached_property
    def _days(self) -> Ints:
        return day_numbers(self.dates) if self.dates is not None else self.site_of * 0

    @cached_property
    def _recurring(self) -> list[RawColumn]:
        """Returns the columns whose few values could be sites. Their numbers may have been read as results or IDs."""
        told = {*self.options.roles, *self.options.splits, *self.options.tests}
        return [
            field
            for field, role in self.roles.of.items()
            if field in self.unused or (role in (Role.RESULT, Role.ID) and not field.role and field.name not in told)
            if may_be_site(field) and (field.is_text or field.is_whole)
            if 1 < field.distinct <= len(field.codes) / 2 and may_tell_apart(field)
        ]

    def _unused_names(self) -> list[Question]:
        """No header says "site", and names under an unknown one separate samples that are otherwise alike."""
        site = self.site
        is_sure = site and (site.role or site.name in self.options.roles or purpose(site.heading) != "place")
        if is_sure or self._is_settled("same_site_and_date", "no_site"):
            return []
        names = [field for field in self.names if purpose(field.heading) in (None, "sample") and field.codes.all()]
        counts = {field: count_combinations(*self.occasions, field.groups) for field in names}
        field = max(counts, key=counts.__getitem__, default=None)
        is_telling = field and _is_enough(counts[field] - count_combinations(*self.occasions), len(self.site_of))
        return self._ask_about_repeats(field) if is_telling else []

    def _several_places(self) -> list[Question]:
        """One site's coordinates lie far apart, or a column divides it into places that are sampled side by side."""
        site_of = self.site_of
        if (self.site and self.site.role) or self._is_settled("several_places", "same_site_and_date"):
            return []
        finer = [field for field in self.unused if self.site and _divides_sites(field, site_of)]
        if self.site and _are_scattered(self.coordinates, site_of):
            keys = [field.groups for field in self.coordinates]
            positions = count_combinations(site_of, *keys)
            fields = [f for f in finer if count_combinations(f.groups, *keys) == positions][:1] or self.coordinates
        elif self.dates is not None:
            # Where the dates start again with each new value of a column, the table was sorted by place.
            finer += [field for field in self._recurring if _is_sorted_by(field, site_of)]
            fields = [field for field in finer if _are_in_use_together(field, site_of, self._days)][:1]
        else:
            return []
        if not fields:
            return []
        shown = max(fields, key=lambda field: count_combinations(site_of, field.groups))
        finding = tr(
            "Some samples have the same site, but differ in {column} ({values}).",
            column=shown.name,
            values=some_values(shown),
        )
        return self._ask("several_places", finding, fields, shown)

    def _ask_about_repeats(self, field: RawColumn | None) -> list[Question]:
        if not field or are_repeats_of_one_place(field):
            return []
        finding = tr(
            "Some samples have the same site and date, and differ only in {column} ({values}).",
            column=field.name,
            values=some_values(field),
        )
        key = f"same_site_and_date:{field.name}"
        return [] if key in self.options.findings else self._ask(key, finding, [field], field)

    def _ask(self, key: str, finding: str, fields: list[RawColumn], shown: RawColumn) -> list[Question]:
        answers = [
            AnswerOption("site", tr("Yes, different sites"), self._as_site(fields)),
            AnswerOption("same", tr("No, the same site")),
        ]
        return [audit_question("site", key, finding, tr("Are those different sites?"), answers, column=shown.name)]

    def _as_site(self, fields: list[RawColumn]) -> dict[str, object]:
        option = "splits" if self.site or fields[0] in self.coordinates else "roles"
        return {option: dict.fromkeys((field.name for field in fields), "site")}


def day_numbers(dates: Dates) -> Ints:
    """Returns the same number for the dates of one day, rising with time."""
    return np.unique(dates.astype("datetime64[D]"), return_inverse=True)[1]


def _is_enough(count: int, total: int) -> bool:
    return count >= max(FEWEST_REPEATS, LEAST_REPEATED * total)


def may_tell_apart(field: RawColumn) -> bool:
    """Returns whether a column could name sites or kinds of sample, which times, remarks and measurements do not."""
    is_when = field.counts[DATE] + field.counts[CLOCK] > field.counts[TEXT]
    is_when |= purpose(field.heading) in ("time", "date")
    return field.distinct > 0 and not is_when and not label(field.heading.label).has("remark")


def telling_column(keys: Sequence[Ints], fields: Sequence[RawColumn]) -> RawColumn | None:
    """Returns the column with the fewest values that tells apart most of the rows that have the same keys."""
    count = len(keys[0])
    repeats = count - count_combinations(*keys)
    if not _is_enough(repeats, count):
        return None
    most_left = (1 - _LEAST_EXPLAINED) * repeats
    telling = [field for field in fields if count - count_combinations(*keys, field.groups) <= most_left]
    return min(telling, key=lambda field: (not field.is_text, field.distinct), default=None)


def are_repeats_of_one_place(field: RawColumn) -> bool:
    return (
        label(field.heading.label).has("replicate", "depth")
        or field.share(lambda text: label(text).only("manner")) == 1
    )


def _are_scattered(coordinates: list[RawColumn], site_of: Ints) -> bool:
    is_far = np.zeros(len(site_of), bool)
    for field in coordinates:
        rows = np.flatnonzero(np.abs(field.values) > 0)
        if len(rows):
            values = field.values[rows]
            farthest = FARTHEST_DEGREES if np.median(np.abs(values)) <= _MOST_DEGREES else FARTHEST_METERS
            is_far[rows] |= np.abs(values - _middle_of_site(values, site_of[rows])) > farthest
    return _is_enough(int(is_far.sum()), len(is_far))


def _middle_of_site(values: Floats, site_of: Ints) -> Floats:
    """Returns, for each row, the middle one of its site's values."""
    sizes = np.bincount(site_of)
    middles = np.cumsum(sizes) - sizes + sizes // 2
    return values[np.lexsort((values, site_of))[middles[site_of]]]


def _divides_sites(field: RawColumn, site_of: Ints) -> bool:
    """Returns whether a column holds recurring codes or places, each within one site, and more than there are sites."""
    rows = np.flatnonzero(field.codes)
    if purpose(field.heading) not in ("code", "id", "site", "place") or not 1 < field.distinct <= len(rows) / 2:
        return False
    is_nested = count_combinations(site_of[rows], field.groups[rows]) == field.distinct
    return is_nested and 1 < count_combinations(site_of[rows]) < field.distinct


def _is_sorted_by(field: RawColumn, site_of: Ints) -> bool:
    """Returns whether each of a site's values has one block of rows, and more than a few lie outside the largest."""
    if not is_in_blocks(site_of, field.groups):
        return False
    largest = np.bincount(combinations(site_of, field.groups)).max()
    return _is_enough(len(site_of) - int(largest), len(site_of))


def _are_in_use_together(field: RawColumn, site_of: Ints, days: Ints) -> bool:
    """Returns whether a site's codes come again after others, which a batch's or a renamed station's do not."""
    rows = np.flatnonzero(field.codes)
    visits = np.unique(np.column_stack((site_of, days, field.groups))[rows], axis=0)
    runs = np.count_nonzero(np.diff(visits[:, [0, 2]], axis=0).any(1)) + 1
    places = count_combinations(visits[:, 0], visits[:, 2])
    return bool(runs - places >= places / 2)
