"""The search that pairs a sheet's rows with logged samples. same_sample.py says what makes a pair."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.logbook.same_sample import Days, ExactKey, SampleRecord, exact_keys, likeness

MOST_CANDIDATES = 100


def pair(
    rows: dict[int, SampleRecord], logged: dict[int, SampleRecord], days: Days, progress: Progress
) -> tuple[dict[int, int], list[int]]:
    """Returns each row's sample, and the rows that fit several samples equally well."""
    rows = dict(rows)
    logged = dict(logged)
    pairs: dict[int, int] = {}
    for key_of in exact_keys(logged.values()):
        if not (rows and logged):
            return pairs, []
        progress.check()
        _pair_equal(rows, logged, pairs, key_of)
    return pairs, _pair_alike(rows, logged, pairs, days, progress)


def _pair_equal(
    rows: dict[int, SampleRecord], logged: dict[int, SampleRecord], pairs: dict[int, int], key_of: ExactKey
) -> None:
    """Moves those with equal keys into `pairs`. Repeats pair off from the end, where a sheet gets its new samples."""
    waiting = defaultdict(list)
    # Every key includes the identity, which rules out most of a long logbook at a glance.
    identities = {record.identity for record in rows.values()}
    for key, record in logged.items():
        if record.identity in identities:
            waiting[key_of(record)].append(key)
    for row in reversed(list(rows)):
        if rows[row].inputs and (keys := waiting.get(key_of(rows[row]))):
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
