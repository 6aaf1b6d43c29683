"""Pairs a sheet's rows with logged samples: the unchanged ones first, then by the rules of same_sample.py."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import groupby

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.logbook.same_sample import Days, SampleRecord, likeness

MOST_CANDIDATES = 100


def pair(
    rows: dict[int, SampleRecord], logged: dict[int, SampleRecord], days: Days, progress: Progress
) -> tuple[dict[int, int], list[int]]:
    """Returns each row's sample, and the rows that fit several samples equally well."""
    rows = dict(rows)
    logged = dict(logged)
    pairs: dict[int, int] = {}
    tests = sorted(set.intersection(*map(set, {tuple(each.inputs) for each in logged.values()} or [()])))

    def anchor(record: SampleRecord) -> str:
        # With no ID, no date and one input, equal values say little unless the file is the same.
        return "" if record.name or record.taken is not None or len(record.inputs) > 1 else record.file

    def unchanged(record: SampleRecord) -> Hashable:
        return record.identity, tuple(record.inputs.get(test) for test in tests), anchor(record)

    def whole(record: SampleRecord) -> Hashable:
        return record.identity, frozenset(record.inputs.items()), anchor(record)

    for strength in (whole, unchanged) if tests else (whole,):
        for detail in (lambda record: record.result, lambda record: record.row, lambda record: None):
            if not (rows and logged):
                return pairs, []
            progress.check()
            _pair_equal(rows, logged, pairs, strength, detail)
    return pairs, _pair_alike(rows, logged, pairs, days, progress)


def _pair_equal(
    rows: dict[int, SampleRecord],
    logged: dict[int, SampleRecord],
    pairs: dict[int, int],
    likeness_of: Callable[[SampleRecord], Hashable],
    detail: Callable[[SampleRecord], Hashable],
) -> None:
    """Repeats pair off from the end, since new samples are added at the foot of a sheet."""
    waiting = defaultdict(list)
    # Every strength includes the identity, which rules out most of a long logbook at a glance.
    identities = {record.identity for record in rows.values()}
    for key, record in logged.items():
        if record.identity in identities:
            waiting[likeness_of(record), detail(record)].append(key)
    for row in reversed(list(rows)) if logged else ():
        if rows[row].inputs and (keys := waiting.get((likeness_of(rows[row]), detail(rows[row])))):
            pairs[row] = keys.pop()
            del rows[row], logged[pairs[row]]


def _pair_alike(
    rows: dict[int, SampleRecord],
    logged: dict[int, SampleRecord],
    pairs: dict[int, int],
    days: Days,
    progress: Progress,
) -> list[int]:
    """Pairs the likeliest first, and returns the rows left in doubt."""
    by_label = defaultdict(list)
    for key, old in logged.items():
        for label in (*_labels(old), ("day", old.day, None), _inputs_label(old, old.inputs)):
            by_label[label].append(key)
    test_sets = {tuple(old.inputs) for old in logged.values() if len(old.inputs) > 1}
    offers = []
    for count, (row, record) in enumerate(rows.items() if logged else ()):
        if not count % 500:
            progress.check()
        labels = [*_labels(record), ("day", record.day, "" if record.site else None)]
        labels += [_inputs_label(record, tests) for tests in test_sets]
        near = {key for label in labels if label[1] not in ("", None) for key in by_label[label][-MOST_CANDIDATES:]}
        offers += [(score, row, key) for key in near if (score := likeness(record, logged[key], days))]
    taken: set[int] = set()
    doubtful: set[int] = set()
    for _, group in groupby(sorted(offers, reverse=True), lambda offer: offer[0]):
        free = [(row, key) for _, row, key in group if row not in pairs and row not in doubtful and key not in taken]
        row_counts = Counter(row for row, _ in free)
        key_counts = Counter(key for _, key in free)
        for row, key in free:
            if row_counts[row] == key_counts[key] == 1:
                pairs[row] = key
            else:
                doubtful.add(row)
            taken.add(key)
    return sorted(doubtful)


def _labels(record: SampleRecord) -> Iterable[tuple[object, ...]]:
    return (
        ("name", record.name),
        ("day", record.day, record.site),
        ("time", record.taken, record.site),
        ("place", record.file, record.row),
    )


def _inputs_label(record: SampleRecord, tests: Iterable[str]) -> tuple[object, ...]:
    return "inputs", frozenset((test, record.inputs.get(test)) for test in tests)
