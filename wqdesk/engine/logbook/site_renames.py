"""Noticing that a sheet now has a site's samples under another name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from wqdesk.engine.logbook.same_sample import SampleRecord

# One day's samples under another site are more likely a corrected slip.
FEWEST_DAYS = 2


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
        if 2 * len(own) > comparable[old] and len({each.day or each.row for each in own}) >= FEWEST_DAYS
    ]
    choices = Counter(old for old, _ in found)
    return {old: new for old, new in found if choices[old] == 1}
