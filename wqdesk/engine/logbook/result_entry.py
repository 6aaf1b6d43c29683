"""Entering a sheet's results beside the logged estimates. A result gives way only to a later file."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.notice import Severity
from wqdesk.engine.core.text import trn
from wqdesk.engine.logbook.lookup import LoggedSample, Lookup, values_at
from wqdesk.engine.logbook.same_sample import SampleRecord
from wqdesk.engine.logbook.sheet_import import SheetImport

RESULT_DIFFERS = "result_differs"


def enter_results(sheet: SheetImport, found: Lookup, *, replace_results: bool) -> None:
    """Enters new and corrected results, and reports the rest. With `replace_results`, the sheet has the last word."""
    if found.measured is None:
        return
    reused = set() if replace_results else _with_reused_ids(found)
    differing = []
    entering = []
    standing = {}
    marks = []
    for index, key in found.pairs.items():
        row = found.rows[index]
        old = found.logged[key]
        if index in reused or not (row.result or old.record.result):
            continue
        if row.result != old.record.result:
            if not ((replace_results and row.result) or _may_enter(sheet, found, index)):
                differing += [index] if row.result else []
                continue
            entering.append(index)
            sheet.recorded.corrections += old.record.result is not None
            sheet.recorded.results += old.record.result is None
        standing[index] = key
        if row.result and row.identity == old.record.identity and _same_inputs(found, row, old):
            marks.append((int(found.marks[index]), key))
    add_results(sheet, found, {index: found.pairs[index] for index in entering})
    sheet.db.executemany("UPDATE samples SET mark = ? WHERE id = ?", marks)
    _note_queries(sheet, found, standing)
    _report(sheet, found, sorted(differing), sorted({*reused, *found.strays} - set(found.doubtful)))


def add_results(sheet: SheetImport, found: Lookup, keys: dict[int, int]) -> None:
    """Adds the results of some rows, as typed, to the logged samples that `keys` gives for them."""
    if not keys or found.measured is None:
        return
    rows = np.array(list(keys))
    values, qualifiers = zip(*(result or (None, None) for result in values_at(found.measured, rows)), strict=True)
    numbers = sheet.insert_many(
        "results",
        import_id=[sheet.number()] * len(rows),
        sample=list(keys.values()),
        seen=[sheet.moment] * len(rows),
        source=sheet.sources(rows),
        row=sheet.samples.rows[rows].tolist(),
        cell=found.measured.addresses(rows),
        value=values,
        qualifier=qualifiers,
    )
    changes = zip(numbers, keys.values(), strict=True)
    sheet.db.executemany("UPDATE samples SET result = ?, mark = NULL WHERE id = ?", changes)
    _note_queries(sheet, found, keys)


def _note_queries(sheet: SheetImport, found: Lookup, keys: dict[int, int]) -> None:
    """Notes which of these rows' logged results are not to be scored while their query is open."""
    noted = {key for (key,) in sheet.db.execute("SELECT sample FROM queried_results")}
    doubted = {keys[index] for index in np.flatnonzero(found.doubted).tolist() if index in keys}
    sheet.db.executemany("INSERT INTO queried_results VALUES (?)", zip(doubted - noted))
    sheet.db.executemany(
        "DELETE FROM queried_results WHERE sample = ?", zip(noted.intersection(keys.values()) - doubted)
    )


def _same_inputs(found: Lookup, row: SampleRecord, old: LoggedSample) -> bool:
    inputs, logged = row.inputs, old.record.inputs
    return inputs == logged or all(inputs.get(test) == logged.get(test) for test in found.tests[old.model])


def _may_enter(sheet: SheetImport, found: Lookup, index: int) -> bool:
    row = found.rows[index]
    key = found.pairs[index]
    old = found.logged[key]
    origin = old.result_origin
    if origin is None:
        return True
    is_older = sheet.extent.ends_before(origin.extent)
    if row.result is None:
        # A result is taken back only if its very cell was cleared, or a person has left it out.
        return ((row.file, row.row) == (origin.file, origin.row) or bool(found.answered[index])) and not is_older
    if old.record.result is None and not origin.extent.is_past(sheet.extent) and not _only_by_id(found, index):
        # Release 1.1.0 cleared results that it took for slips. Any copy that is as new brings them back.
        return True
    query = """SELECT 1 FROM results r JOIN imports i ON i.id = r.import_id
        WHERE r.sample = ? AND r.value IS ? AND r.qualifier IS ? AND i.undone IS NULL"""
    was_replaced = sheet.db.execute(query, [key, *row.result]).fetchone() is not None
    if row.file == origin.file:
        return not (is_older and was_replaced)
    if _only_by_id(found, index):
        return False
    is_known_file = sheet.was_read_from(key, row.file)
    if is_known_file and (not origin.checked or sheet.extent.is_past(origin.extent)):
        return True
    if was_replaced and old.record.result is not None:
        return False
    return sheet.extent.is_past(origin.extent) or (is_known_file and not origin.extent.is_past(sheet.extent))


def _only_by_id(found: Lookup, index: int) -> bool:
    row = found.rows[index]
    old = found.logged[found.pairs[index]].record
    return None in (row.taken, old.taken) and not row.inputs.keys() & old.inputs.keys()


def _with_reused_ids(found: Lookup) -> set[int]:
    """Rows with only an ID to go by, in a file that is mostly about other samples with the same IDs."""
    by_id = {index: found.logged[key].record for index, key in found.pairs.items() if _only_by_id(found, index)}
    answered = [index for index, old in by_id.items() if old.result and found.rows[index].result]
    contradicting = sum(found.rows[index].result != by_id[index].result for index in answered)
    if 2 * contradicting <= len(answered):
        return set()
    # Where the logbook already has the ID's next round, that is the sample that is meant.
    first_round: dict[str, int] = {}
    for key, each in found.logged.items():
        first_round.setdefault(each.record.name, key)
    return {
        index
        for index, old in by_id.items()
        if found.rows[index].result and (old.result or first_round[old.name] == found.pairs[index])
    }


def _report(sheet: SheetImport, found: Lookup, differing: list[int], unmatched: list[int]) -> None:
    def warn(code: str, rows: list[int], text: str, options: str = "") -> None:
        notice = sheet.samples.notice_at(found.measured, rows[-1], code, text, Severity.WARNING)
        sheet.recorded.notices.append(replace(notice, options=options))

    describe = sheet.samples.describe
    if doubtful := [index for index in found.doubtful if found.rows[index].result]:
        text = trn(
            "The result for {sample} fits more than one logged sample, so it was not matched. Give it an ID or a time.",
            "{count} results fit more than one logged sample, so they were not matched, such as {sample}. "
            "Give each an ID or a time.",
            len(doubtful),
            sample=describe(doubtful[-1]),
        )
        warn("unmatched", doubtful, text)
    if unmatched:
        text = trn(
            "The result for {sample} matches no logged sample, so it was not entered. Check its ID, site and date.",
            "{count} results match no logged sample, so they were not entered, such as {sample}. "
            "Check their IDs, sites and dates.",
            len(unmatched),
            sample=describe(unmatched[-1]),
        )
        warn("unmatched", unmatched, text)
    if differing:
        text = trn(
            "The logbook has a different result for {sample}. It was kept, because this file may be an older copy.",
            "The logbook has different results for {count} samples, such as {sample}. They were kept, because "
            "this file may be an older copy.",
            len(differing),
            sample=describe(differing[-1]),
        )
        warn(RESULT_DIFFERS, differing, text, "--replace-results")
