"""How alike two headings are: whether they are the same test, taken at the same place."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import lru_cache

from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.headings import describe
from wqdesk.engine.samples.naming import named_test, tests_mentioned
from wqdesk.engine.samples.places import main_point, manner_words, point_of
from wqdesk.engine.samples.vocabulary import label, plain, squeezed

_DICHROMATE = re.compile(r"(?i)cr(?![a-z])|dichrom|dicrom|重铬|重鉻")


class HeadingMatch(IntEnum):
    """The greater, the more surely a column is the one that is wanted."""

    UNRELATED = 0
    OTHER_PLACE = 1
    OTHER_FORM = 2
    """A part, a load or a limit of the test, such as soluble COD."""
    OTHER_TEST = 3
    """A test that is easily taken for it, such as CBOD5 for BOD5."""
    DOUBTFUL = 4
    PLACE_UNSAID = 5
    MANNER_UNSAID = 6
    SAME_PLACE = 7
    SAME_LABEL = 8
    SAME_NAME = 9
    CONFIRMED = 10


@lru_cache(maxsize=4096)
def up_to_date(heading: Heading) -> Heading:
    """Returns a stored heading as its header is understood now. Release 1.0.1 took CBOD5 for BOD5, for one."""
    if heading.short_label:
        return heading
    today = describe([heading.name])
    if heading.unit is None and today.unit and heading.label == heading.name:
        heading = replace(heading, label=today.label, unit=today.unit, analyte=heading.analyte or today.analyte)
    key = named_test(heading.label, heading.unit).key
    mentioned = tests_mentioned(heading.label)
    is_outdated = heading.analyte in mentioned or (heading.analyte == "bod5" and key == "cbod5")
    return replace(heading, analyte=key) if is_outdated else heading


def match_headings(wanted: Heading, column: Heading, sheet: Sequence[Heading], for_limit: bool) -> HeadingMatch:
    """Returns how well a column of this sheet fits what a model or a limit wants."""
    column = up_to_date(column)
    if wanted.name == column.name and not for_limit:
        return HeadingMatch.SAME_NAME
    clash = _clash(wanted, column)
    labels = (column.label, column.short_label) if for_limit else (column.label,)
    if squeezed(wanted.label) in map(squeezed, filter(None, labels)):
        if not clash:
            return HeadingMatch.SAME_NAME if squeezed(column.name) == squeezed(wanted.name) else HeadingMatch.SAME_LABEL
        # A limit that the user put on "COD" is on the column headed so, whatever its method.
        if for_limit and "do_sat" not in (wanted.analyte, column.analyte):
            return HeadingMatch.SAME_LABEL
    if for_limit and squeezed(column.name) == squeezed(wanted.name) and column.stream != "influent" and not clash:
        return HeadingMatch.SAME_LABEL
    if not wanted.analyte:
        return HeadingMatch.UNRELATED
    if column.analyte != wanted.analyte and not clash and wanted.analyte not in tests_mentioned(column.label):
        return HeadingMatch.UNRELATED
    place = _by_place(wanted, column, sheet, for_limit)
    if column.analyte == wanted.analyte:
        return place
    if place is HeadingMatch.OTHER_PLACE:
        return HeadingMatch.UNRELATED
    if clash:
        return HeadingMatch.DOUBTFUL if is_bare_cod(wanted) or is_bare_cod(column) else HeadingMatch.OTHER_TEST
    may_be_it = not column.analyte and named_test(column.label, column.unit).key == wanted.analyte
    return HeadingMatch.DOUBTFUL if may_be_it else HeadingMatch.OTHER_FORM


def _clash(first: Heading, second: Heading) -> bool:
    """Returns whether two tests sound alike, but cannot be converted into each other."""
    return first.analyte in second.facts.not_for or second.analyte in first.facts.not_for


def is_bare_cod(heading: Heading) -> bool:
    """Returns whether its header says just "COD", which can be by dichromate or by permanganate."""
    return tests_mentioned(heading.label) == {"cod"} and not _DICHROMATE.search(plain(heading.label))


def _by_place(wanted: Heading, column: Heading, sheet: Sequence[Heading], for_limit: bool) -> HeadingMatch:
    if column.point and wanted.stream and column.stream != wanted.stream:
        return HeadingMatch.OTHER_PLACE
    wanted_point = point_of(wanted, sheet)
    own_point = point_of(column, sheet)
    streams = {wanted_point.stream, own_point.stream}
    if streams == {"influent", "effluent"} or wanted_point.partly_treated != own_point.partly_treated:
        return HeadingMatch.OTHER_PLACE
    wanted_manner = manner_words(wanted)
    own_manner = manner_words(column)
    if _differ(wanted_point.words, own_point.words) or _differ(wanted_manner, own_manner):
        return HeadingMatch.OTHER_PLACE
    # A limit on "the effluent" is on the sheet's only one, whatever that is called.
    may_be_any = for_limit and not wanted_point.words
    if wanted_point.words != own_point.words and not (
        may_be_any and own_point == main_point(own_point.stream or "", sheet)
    ):
        # A letter or a tank's number, with no stream, is a place of its own and not the outlet.
        unplaced = own_point if own_point.stream is None else wanted_point
        is_elsewhere = len(streams) > 1 and None in streams and unplaced.words
        return HeadingMatch.OTHER_PLACE if is_elsewhere and column.analyte else HeadingMatch.DOUBTFUL
    is_statistic = {label(each.label).has("statistic") for each in (wanted, column)}
    if len(is_statistic) > 1 and not for_limit:
        return HeadingMatch.DOUBTFUL
    if len(streams) == 1:
        return HeadingMatch.SAME_PLACE if wanted_manner == own_manner else HeadingMatch.MANNER_UNSAID
    if "influent" in streams:
        return HeadingMatch.DOUBTFUL
    # A limit is on the discharge. A model's effluent is a bare column only where no other column says effluent.
    is_plain_sheet = wanted_point.stream and not any(each.stream == "effluent" for each in sheet)
    return HeadingMatch.PLACE_UNSAID if for_limit or is_plain_sheet else HeadingMatch.DOUBTFUL


def _differ(first: frozenset[str], second: frozenset[str]) -> bool:
    return bool(first - second and second - first)
