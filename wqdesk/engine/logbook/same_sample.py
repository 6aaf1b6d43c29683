"""When a sheet's row is a sample that the logbook already has, and its site a logged site under a new name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from enum import Flag, IntEnum, auto
from functools import partial
from typing import NamedTuple

DAY = 86_400
# So many equal inputs show one sample under another site or date. One fewer will do within a week.
TELLING_INPUTS = 3
NEARBY_DAYS = 7
Value = tuple[float | None, int]
"""A number and its qualifier. A bare ND has no number."""
# One day's samples under another site are more likely a corrected slip.
FEWEST_DAYS_FOR_RENAME = 2


class SampleRecord(NamedTuple):
    """A row of the sheet, or a sample of the logbook."""

    name: str
    site: str
    taken: int | None
    """Seconds since 1970."""
    file: str
    row: int
    inputs: Mapping[str, Value]
    """By the test's name, with no blanks."""
    result: Value | None

    @property
    def identity(self) -> tuple[str, str, int | None]:
        return self.name, self.site, self.taken

    @property
    def day(self) -> int | None:
        return None if self.taken is None else self.taken // DAY

    @property
    def time(self) -> int | None:
        """Returns `taken` if it has a time of day."""
        return self.taken if self.taken and self.taken % DAY else None


class Days(NamedTuple):
    """Counted from 1970."""

    of_sheet: range
    today: int


class Fact(Flag):
    """What a row and a logged sample have in common. A label "fits" unless both have one and they differ."""

    SAME_ID = auto()
    SAME_DAY = auto()
    OTHER_DAY = auto()
    SAME_FILE = auto()
    SAME_ROW = auto()
    ID_FITS = auto()
    DAY_FITS = auto()
    SITE_FITS = auto()
    TIME_FITS = auto()
    RESULT_FITS = auto()
    HAS_RESULT = auto()
    NO_RESULT = auto()
    DAY_GIVEN_UP = auto()
    """The sheet covers the logged day, or that day has not come yet."""
    TELLING = auto()
    """Enough inputs are plain numbers for their agreement to be no chance."""
    ONE_INPUT = auto()
    # Of the inputs that both have, exactly one of these holds.
    ALL_AGREE = auto()
    HALF_AGREE = auto()
    FEW_AGREE = auto()
    NONE_SHARED = auto()


class Strength(IntEnum):
    SAME_SLOT = 1
    MOST_INPUTS = 2
    ALL_INPUTS = 3
    SAME_ID_AND_DAY = 4


class Rule(NamedTuple):
    case: str
    strength: Strength
    needs: Fact
    one_of: Fact | None = None


F = Fact
LABELS_FIT = F.ID_FITS | F.DAY_FITS | F.SITE_FITS | F.TIME_FITS
IN_PLACE = F.SAME_FILE | F.SAME_ROW
ID_OR_DAY = F.SAME_ID | F.SAME_DAY
RELABELED = F.ALL_AGREE | F.TELLING | F.RESULT_FITS | F.ID_FITS
RULES = (
    Rule("the same ID and day", Strength.SAME_ID_AND_DAY, F.SAME_ID | F.SAME_DAY | LABELS_FIT),
    Rule(
        "a label corrected in place",
        Strength.ALL_INPUTS,
        F.ALL_AGREE | F.RESULT_FITS | F.SAME_FILE,
        F.SAME_ROW | F.SAME_ID,
    ),
    Rule("the site or time corrected", Strength.ALL_INPUTS, F.ALL_AGREE | F.SAME_DAY | F.SAME_ID),
    Rule("the ID corrected", Strength.ALL_INPUTS, F.ALL_AGREE | F.SAME_DAY | F.SITE_FITS | F.TIME_FITS),
    Rule("a blank label filled in", Strength.ALL_INPUTS, F.ALL_AGREE | F.SAME_ID | LABELS_FIT),
    Rule("the site corrected, with no ID", Strength.ALL_INPUTS, RELABELED | F.SAME_DAY | F.TIME_FITS),
    Rule(
        "the date corrected",
        Strength.ALL_INPUTS,
        RELABELED | F.OTHER_DAY | F.SITE_FITS,
        F.SAME_FILE | F.SAME_ID | F.DAY_GIVEN_UP,
    ),
    Rule("an input corrected", Strength.MOST_INPUTS, F.HALF_AGREE | LABELS_FIT, ID_OR_DAY),
    Rule("an input corrected in place", Strength.MOST_INPUTS, F.HALF_AGREE | LABELS_FIT | IN_PLACE | F.RESULT_FITS),
    Rule("a file of results", Strength.SAME_SLOT, F.NONE_SHARED | LABELS_FIT | F.HAS_RESULT, ID_OR_DAY),
    Rule("the inputs cleared or filled in", Strength.SAME_SLOT, F.NONE_SHARED | LABELS_FIT | IN_PLACE, ID_OR_DAY),
    Rule(
        "the row typed again",
        Strength.SAME_SLOT,
        F.FEW_AGREE | LABELS_FIT | F.SAME_DAY | F.SAME_FILE,
        F.SAME_ROW | F.NO_RESULT,
    ),
    Rule(
        "the only input corrected",
        Strength.SAME_SLOT,
        F.FEW_AGREE | LABELS_FIT | F.ONE_INPUT | F.RESULT_FITS | F.SAME_ROW,
        ID_OR_DAY,
    ),
)
"""The strongest first. A rule holds if all that it `needs` is so, and at least `one_of` some further facts."""


ExactKey = Callable[[SampleRecord], Hashable]


def exact_keys(logged: Iterable[SampleRecord]) -> list[ExactKey]:
    """Returns the keys that are equal for a row and its logged sample if nothing was corrected, the strictest first.

    The labels and the inputs must agree: all inputs, or those that every logged sample has. Among several such
    samples, the one with the same result goes first, and then the one from the same row.
    """
    common = sorted(set.intersection(*map(set, {tuple(each.inputs) for each in logged} or [()])))

    def key(record: SampleRecord, all_inputs: bool, tie_break: str) -> Hashable:
        inputs = frozenset(record.inputs.items()) if all_inputs else tuple(map(record.inputs.get, common))
        # With no ID, no date and one input, equal values say little unless the file is the same.
        file = "" if record.name or record.taken is not None or len(record.inputs) > 1 else record.file
        return record.identity, inputs, file, tie_break and getattr(record, tie_break)

    return [
        partial(key, all_inputs=all_inputs, tie_break=tie_break)
        for all_inputs in ((True, False) if common else (True,))
        for tie_break in ("result", "row", "")
    ]


def likeness(row: SampleRecord, old: SampleRecord, days: Days) -> tuple[int, ...] | None:
    """Returns a score that is higher for a likelier pair, or None for two different samples."""
    shared = row.inputs.keys() & old.inputs.keys()
    agreeing = sum(row.inputs[test] == old.inputs[test] for test in shared)
    facts = _label_facts(row, old, days) | _agreement(agreeing, len(shared))
    is_near = (
        row.day is not None
        and old.day is not None
        and old.day in days.of_sheet
        and 0 < abs(row.day - old.day) <= NEARBY_DAYS
    )
    # Non-detects are alike in many samples, so they tell nothing.
    if sum(not row.inputs[test][1] for test in shared) + is_near >= TELLING_INPUTS:
        facts |= F.TELLING
    rule = next((rule for rule in RULES if rule.needs in facts and (rule.one_of is None or rule.one_of & facts)), None)
    if rule is None:
        return None
    same_result = row.result == old.result
    return (
        rule.strength,
        F.SAME_ID in facts,
        agreeing,
        same_result,
        F.RESULT_FITS in facts,
        F.SAME_DAY in facts,
        IN_PLACE in facts,
    )


def _agreement(agreeing: int, shared: int) -> Fact:
    if not shared:
        return F.NONE_SHARED
    if agreeing == shared > 1:
        return F.ALL_AGREE
    share = F.HALF_AGREE if 2 * agreeing >= shared else F.FEW_AGREE
    return share | F.ONE_INPUT if shared == 1 else share


def _label_facts(row: SampleRecord, old: SampleRecord, days: Days) -> Fact:
    day, old_day = row.day, old.day
    holding = (
        (F.SAME_ID, row.name == old.name != ""),
        (F.SAME_DAY, day is not None and day == old_day),
        (F.OTHER_DAY, not _fits(day, old_day)),
        (F.SAME_FILE, row.file == old.file),
        (F.SAME_ROW, row.row == old.row),
        (F.ID_FITS, _fits(row.name or None, old.name or None)),
        (F.DAY_FITS, _fits(day, old_day)),
        (F.SITE_FITS, _fits(row.site or None, old.site or None)),
        (F.TIME_FITS, _fits(row.time, old.time)),
        (F.RESULT_FITS, old.result in (None, row.result)),
        (F.HAS_RESULT, row.result is not None),
        (F.NO_RESULT, row.result is None),
        (F.DAY_GIVEN_UP, old_day is not None and (old_day in days.of_sheet or old_day > days.today)),
    )
    return Fact(sum(fact.value for fact, holds in holding if holds))


def _fits(first: object, second: object) -> bool:
    return first is None or second is None or first == second


def find_renames(
    rows: Iterable[SampleRecord], logged: Iterable[SampleRecord], sheet_sites: Collection[str]
) -> dict[str, str]:
    """Returns the new key of each logged site that the sheet lacks, if its samples are there under one other name."""
    vanished = [each for each in logged if each.site and each.site not in sheet_sites and each.inputs]
    if not vanished:
        return {}
    by_cell = defaultdict(list)
    days = set()
    for row in rows:
        days.add(row.day)
        for cell in row.inputs.items():
            by_cell[row.day, cell].append(row)
    votes: defaultdict[tuple[str, str], list[SampleRecord]] = defaultdict(list)
    for old in vanished:
        candidates = by_cell[old.day, next(iter(old.inputs.items()))]
        for site in {row.site for row in candidates if row.site and old.inputs.items() <= row.inputs.items()}:
            votes[old.site, site].append(old)
    comparable = Counter(old.site for old in vanished if old.day in days)
    found = [
        (old, new)
        for (old, new), own in votes.items()
        if 2 * len(own) > comparable[old] and len({each.day or each.row for each in own}) >= FEWEST_DAYS_FOR_RENAME
    ]
    choices = Counter(old for old, _ in found)
    return {old: new for old, new in found if choices[old] == 1}
