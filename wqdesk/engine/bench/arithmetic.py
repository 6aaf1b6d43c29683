"""The arithmetic of the BOD test, by Standard Methods 5210 B or HJ 505.

Each rule is written in Terms, so it gives both the form's formula and the value that wqdesk reads from a filled form.
A formula never compares words, which change with the language. It looks at a bottle's State, in a hidden column.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum, auto

from wqdesk.engine.bench import bod_methods
from wqdesk.engine.bench.bod_methods import BodMethod
from wqdesk.engine.bench.form_layout import (
    BOTTLE_ML_COLUMN,
    FACTS_ROW,
    HEADER_ROW,
    RULE_COLUMNS,
    TYPED_COLUMNS,
    FormColumn,
    Kind,
    TypedGroup,
)
from wqdesk.engine.bench.terms import (
    ERROR,
    Operand,
    Term,
    all_of,
    any_of,
    average,
    choose,
    count,
    count_of,
    first_of,
    is_not,
    is_number,
    joined,
    largest,
    number_or_zero,
    rounded,
    rounded_down,
    rounded_up,
    smallest,
    term,
    trimmed,
)
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import column_letters


class State(IntEnum):
    UNREAD = 0
    VALID = auto()
    USED_TOO_LITTLE = auto()
    KEPT_TOO_LITTLE = auto()
    NO_VOLUME = auto()
    NO_CORRECTION = auto()
    GAINED_OXYGEN = auto()


@frozen
class Outcome:
    """What the bottles of one sample or one control came to."""

    kind: Kind
    name: str
    result: float | str
    """A number, a bound such as "<2", or "" if no bottle counts. A blank's is the oxygen that it used."""
    failed: bool
    """A control is outside its limits, or a sample's bottles disagree."""
    judged: float | None = None
    """What was held against the limit: a blank's depletion, the GGA, or a duplicate's relative percent difference."""
    limit: float | None = None
    """The most that a blank or a duplicate may be."""
    span: tuple[float, ...] = ()
    """The lowest and highest BOD that a sample's bottles show, if they disagree."""
    seed_correction: float | None = None
    seed_is_off: bool = False
    """The seed correction is outside its usual range."""
    lacks_volume: bool = False
    """A bottle was read, but its volume of sample or seed was not typed."""


class Worksheet:
    """A form, worked out from the top. The groups start with CONTROLS, and take a row for each bottle."""

    def __init__(self, method: BodMethod, bottle_ml: float, is_seeded: bool, groups: Sequence[TypedGroup]) -> None:
        self.formulas: dict[tuple[int, FormColumn], Term] = {}
        self.outcomes: list[Outcome] = []
        """One for each group that has a bottle with both readings."""
        self._method = method
        self._is_seeded = is_seeded
        self._bottle_ml = _fixed(FACTS_ROW, BOTTLE_ML_COLUMN, float(bottle_ml))
        self._rules = {
            name: _fixed(FACTS_ROW, column, float(getattr(method, name))) for name, column in RULE_COLUMNS.items()
        }
        self._values: dict[tuple[int, FormColumn], object] = {}
        self._controls: dict[Kind, range] = {}
        self._results: dict[str, Term] = {}
        first = HEADER_ROW + 1
        for group in groups:
            self._add_group(group, range(first, first + len(group.bottles)))
            first += len(group.bottles)

    def _add_group(self, group: TypedGroup, rows: range) -> None:
        is_seeded_blank = group.kind is Kind.SEED_CONTROL and self._method.subtracts_blank
        if group.kind is Kind.BLANK or is_seeded_blank:
            add_bottle, sum_up = self._add_blank_bottle, self._sum_up_blanks
        elif group.kind is Kind.SEED_CONTROL:
            add_bottle, sum_up = self._add_seed_bottle, self._sum_up_seed_control
        else:
            add_bottle = self._add_diluted_bottle
            sum_up = self._sum_up_gga if group.kind is Kind.GGA else self._sum_up_sample
        for row, readings in zip(rows, group.bottles, strict=True):
            for column, value in zip(TYPED_COLUMNS, readings, strict=True):
                self._values[row, column] = "" if value is None else float(value)
            start, end = self._cell(row, FormColumn.START), self._cell(row, FormColumn.END)
            self._put(row, FormColumn.USED, first_of((count(start, end).equals(2), _exact(start - end))))
            add_bottle(group.kind, row)
            self._put(row, FormColumn.CHECK, self._state_in_words(group.kind, row))
        self._controls.setdefault(group.kind, rows)
        outcome = sum_up(group, rows)
        if self._was_read(rows).value:
            states = self._cells(rows, FormColumn.STATE).value
            lacks_seed = not self._method.subtracts_blank and "" in self._cells(rows, FormColumn.SEED).value
            lacks_volume = State.NO_VOLUME in states or (State.NO_CORRECTION in states and lacks_seed)
            self.outcomes.append(replace(outcome, lacks_volume=lacks_volume))

    def _add_blank_bottle(self, kind: Kind, row: int) -> None:
        is_valid = self._put_state(row).equals(State.VALID)
        self._put(row, FormColumn.BLANK_USED, first_of((is_valid, self._cell(row, FormColumn.USED))))

    def _add_seed_bottle(self, kind: Kind, row: int) -> None:
        seed = self._cell(row, FormColumn.SEED)
        faults = self._oxygen_faults(row, self._rules["least_used"])
        is_valid = self._put_state(row, (number_or_zero(seed) <= 0, State.NO_VOLUME), *faults).equals(State.VALID)
        self._put(row, FormColumn.CORRECTION, first_of((is_valid, self._cell(row, FormColumn.USED) / seed)))

    def _add_diluted_bottle(self, kind: Kind, row: int) -> None:
        used = self._cell(row, FormColumn.USED)
        volume = number_or_zero(self._cell(row, FormColumn.VOLUME))
        predilution = largest(1, self._cell(row, FormColumn.PREDILUTION))
        fits = all_of(volume > 0, volume <= self._bottle_ml)
        factor = self._put(row, FormColumn.FACTOR, first_of((fits, self._bottle_ml * predilution / volume)))
        has_data = count(used, factor).equals(2)
        correction = self._put(row, FormColumn.CORRECTION, first_of((has_data, self._correction(kind, row))))
        least_used = self._rules["least_used"]
        least_read = least_used * factor
        if self._method.subtracts_blank:  # An undiluted bottle reads down to the detection limit.
            limit = self._method.detection_limit
            least_used = first_of((factor.equals(1), _exact(number_or_zero(correction) + limit)), otherwise=least_used)
            least_read = first_of((factor.equals(1), limit), otherwise=least_read)
        state = self._put_state(
            row,
            (is_not(is_number(factor)), State.NO_VOLUME),
            *self._oxygen_faults(row, least_used),
            (is_not(is_number(correction)), State.NO_CORRECTION),
            (_exact(used - correction) <= 0, State.USED_TOO_LITTLE),
        )
        available = self._cell(row, FormColumn.START) - self._rules["least_left"] - number_or_zero(correction)
        most_read = first_of((_exact(available) > 0, available * factor))
        self._put(row, FormColumn.BOD, first_of((state.equals(State.VALID), (used - correction) * factor)))
        self._put(row, FormColumn.AT_LEAST, first_of((state.equals(State.KEPT_TOO_LITTLE), most_read)))
        self._put(row, FormColumn.AT_MOST, first_of((state.equals(State.USED_TOO_LITTLE), least_read)))

    def _correction(self, kind: Kind, row: int) -> Term:
        """Returns the oxygen that is subtracted from a bottle's depletion, or "" while a control lacks its result."""
        seed = self._cell(row, FormColumn.SEED)
        is_seeded = first_of((is_number(seed), seed > 0), otherwise=kind is Kind.GGA or self._is_seeded)
        seed_use = self._of_control(Kind.SEED_CONTROL, FormColumn.RESULT)
        if not self._method.subtracts_blank:
            return first_of((is_not(is_seeded), 0), (count(seed, seed_use).equals(2), seed * seed_use))
        # ((r1 - r2) - (r3 - r4) f1) / f2, where f2 is 1 / factor. An undiluted bottle has no f1.
        factor = self._cell(row, FormColumn.FACTOR)
        blank_use = first_of((is_seeded, seed_use), otherwise=self._of_control(Kind.BLANK, FormColumn.RESULT))
        water_share = first_of((factor.equals(1), 1), otherwise=(factor - 1) / factor)
        return first_of(
            (all_of(factor.equals(1), is_not(is_seeded)), 0), (is_number(blank_use), blank_use * water_share)
        )

    def _oxygen_faults(self, row: int, least_used: Term) -> list[tuple[Term, State]]:
        """Returns the method's two tests of a bottle. Depletion is judged before any seed is subtracted."""
        return [
            (self._cell(row, FormColumn.END) < self._rules["least_left"], State.KEPT_TOO_LITTLE),
            (self._cell(row, FormColumn.USED) < least_used, State.USED_TOO_LITTLE),
        ]

    def _put_state(self, row: int, *faults: tuple[Term, State]) -> Term:
        used = self._cell(row, FormColumn.USED)
        unread = is_not(is_number(used)), State.UNREAD
        gained = used < -bod_methods.MOST_OXYGEN_GAINED, State.GAINED_OXYGEN
        return self._put(row, FormColumn.STATE, first_of(unread, gained, *faults, otherwise=State.VALID))

    def _state_in_words(self, kind: Kind, row: int) -> Term:
        start = self._cell(row, FormColumn.START)
        doubts = []
        if not self._method.subtracts_blank:
            doubts.append((number_or_zero(start) > bod_methods.MOST_AT_START, tr("Valid, but initial DO is high")))
        elif kind is Kind.BLANK:
            is_unaerated = number_or_zero(start) < bod_methods.LEAST_IN_DILUTION_WATER
            doubts.append((is_unaerated, tr("Valid, but initial DO is low")))
        words: dict[State, Operand] = {
            State.UNREAD: "",
            State.VALID: first_of(*doubts, otherwise=tr("Valid")),
            State.USED_TOO_LITTLE: tr("Too little depletion"),
            State.KEPT_TOO_LITTLE: tr("Too little DO left"),
            State.NO_VOLUME: tr("Enter the seed volume") if kind is Kind.SEED_CONTROL else tr("Enter the volume"),
            State.NO_CORRECTION: tr("Needs seed volume or control"),
            State.GAINED_OXYGEN: tr("DO went up: check the readings"),
        }
        return choose(self._cell(row, FormColumn.STATE) + 1, *words.values())

    def _sum_up_blanks(self, group: TypedGroup, rows: range) -> Outcome:
        depletions = self._cells(rows, FormColumn.BLANK_USED)
        limit = self._rules["most_in_blank"] if group.kind is Kind.BLANK else term(bod_methods.MOST_IN_SEEDED_BLANK)
        result = self._put_average(rows, FormColumn.BLANK_USED)
        by_rule = first_of((self._rules["averages_blanks"] > 0, _exact(result)), otherwise=largest(depletions))
        judged = first_of((is_number(result), by_rule))
        remark = first_of((judged > limit, tr("Failed: over the blank limit")), otherwise=tr("Passed"))
        failed = self._put_verdict(rows, judged > limit, remark)
        return Outcome(group.kind, group.name, result.value, failed, judged.number, limit.number)

    def _sum_up_seed_control(self, group: TypedGroup, rows: range) -> Outcome:
        result = self._put_average(rows, FormColumn.CORRECTION)
        failed = self._put_verdict(rows, term(False), tr("mg/L for each mL of seed"))
        return Outcome(group.kind, group.name, result.value, failed)

    def _sum_up_gga(self, group: TypedGroup, rows: range) -> Outcome:
        result = self._put_average(rows, FormColumn.BOD)
        is_out = any_of(_exact(result) < self._rules["gga_low"], _exact(result) > self._rules["gga_high"])
        correction, is_off, seed_remark = self._seed_check(rows)
        verdict = first_of((is_out, tr("Failed: outside the GGA range.")), otherwise=tr("Passed."))
        failed = self._put_verdict(rows, is_out, _sentences(verdict, seed_remark))
        return Outcome(
            group.kind, group.name, result.value, failed, result.number, seed_correction=correction, seed_is_off=is_off
        )

    def _put_average(self, rows: range, column: FormColumn) -> Term:
        cells = self._cells(rows, column)
        return self._put(rows[0], FormColumn.RESULT, first_of((count(cells) > 0, average(cells))))

    def _put_verdict(self, rows: range, is_out: Term, remark: Operand) -> bool:
        """Fills a control's first row, and returns whether it failed. It does if it was read and no bottle counts."""
        has_result = is_number(self._cell(rows[0], FormColumn.RESULT))
        was_read = self._was_read(rows)
        self._put(rows[0], FormColumn.REMARK, first_of((has_result, remark), (was_read, tr("Failed: no valid bottle"))))
        return self._put_failed(rows, first_of((has_result, is_out), otherwise=was_read))

    def _sum_up_sample(self, group: TypedGroup, rows: range) -> Outcome:
        result = self._put(rows[0], FormColumn.RESULT, self._sample_result(rows))
        bods = self._cells(rows, FormColumn.BOD)
        # A bottle that does not count still bounds the result, and so can contradict one that does.
        uppers = bods, self._cells(rows, FormColumn.AT_MOST)
        lowest = largest(smallest(*uppers), self._method.detection_limit)
        highest = largest(bods, self._cells(rows, FormColumn.AT_LEAST))
        disagree = first_of((count(*uppers) > 0, self._disagree(rows, lowest, highest)), otherwise=False)
        difference = limit = term("")
        is_out = disagree
        remarks = [first_of((disagree, tr("Possible toxicity: the dilutions disagree.")))]
        if group.kind is Kind.DUPLICATE and group.name in self._results:
            difference, limit = self._duplicate_check(result, self._results[group.name])
            is_out = first_of((all_of(is_number(difference), is_number(limit)), difference > limit), otherwise=False)
            remarks.append(first_of((is_out, tr("Failed: too far from the first result."))))
        self._results.setdefault(group.name, result)
        failed = self._put_failed(rows, is_out)
        correction, is_off, seed_remark = self._seed_check(rows)
        remark = _sentences(*remarks, self._remark_on_controls(), seed_remark)
        self._put(rows[0], FormColumn.REMARK, first_of((self._was_read(rows), remark)))
        return Outcome(
            kind=group.kind,
            name=group.name,
            result="" if result.value == tr("No result") else result.value,
            failed=failed,
            judged=difference.number,
            limit=limit.number,
            span=(lowest.value, highest.value) if disagree.value else (),
            seed_correction=correction,
            seed_is_off=is_off,
        )

    def _sample_result(self, rows: range) -> Term:
        """Returns the average of the valid bottles. With none, the tightest bound, if all failed in the same way."""
        bods, at_least, at_most = (
            self._cells(rows, column) for column in (FormColumn.BOD, FormColumn.AT_LEAST, FormColumn.AT_MOST)
        )
        read = count(self._cells(rows, FormColumn.USED))
        limit = self._method.detection_limit
        of_valid = first_of((_exact(average(bods)) < limit, joined("<", limit)), otherwise=average(bods))
        return first_of(
            (read.equals(0), ""),
            (count_of(self._cells(rows, FormColumn.STATE), State.VALID) > 0, of_valid),
            (count(at_most).equals(read), joined("<", rounded_up(_exact(largest(smallest(at_most), limit)), 1))),
            (count(at_least).equals(read), joined(">", rounded_down(_exact(largest(at_least)), 1))),
            otherwise=tr("No result"),
        )

    def _disagree(self, rows: range, lowest: Term, highest: Term) -> Term:
        too_far = _exact((highest / lowest - 1) * 100) > self._rules["toxic_percent"]
        if not self._method.subtracts_blank:
            return too_far
        # HJ 505 has a rule of its own for bottles that count.
        has_bounds = count(self._cells(rows, FormColumn.AT_LEAST), self._cells(rows, FormColumn.AT_MOST)) > 0
        differ = _percent_difference(highest, lowest) > _hj_505_difference((highest + lowest) / 2)
        return first_of((has_bounds, too_far), (highest > lowest, differ), otherwise=False)

    def _duplicate_check(self, result: Term, first: Term) -> tuple[Term, Term]:
        """Returns the relative percent difference of two results, and its limit. Each is "" where there is none."""
        both = count(result, first).equals(2)
        own = self._rules["duplicate_percent"]
        of_method = first_of((both, _hj_505_difference((result + first) / 2))) if self._method.subtracts_blank else ""
        return first_of((both, _percent_difference(result, first))), first_of((own > 0, own), otherwise=of_method)

    def _seed_check(self, rows: range) -> tuple[float | None, bool, Term]:
        """Returns a group's largest seed correction, whether that is outside the usual range, and the remark."""
        if self._method.subtracts_blank:
            return None, False, term("")
        low, high = bod_methods.SEED_CORRECTION_RANGE
        correction = _exact(largest(self._cells(rows, FormColumn.CORRECTION)))
        is_off = all_of(correction > 0, any_of(correction < low, correction > high))
        remark = tr("Seed correction is outside {low} to {high} mg/L.", low=f"{low:.1f}", high=f"{high:.1f}")
        return correction.value or None, is_off.value, first_of((is_off, remark))

    def _remark_on_controls(self) -> Term:
        failures = [self._of_control(kind, FormColumn.FAILED) for kind in (Kind.BLANK, Kind.SEED_CONTROL, Kind.GGA)]
        all_read = all_of(*(self._was_read(self._controls[kind]) for kind in (Kind.BLANK, Kind.GGA)))
        return first_of(
            (largest(*failures) > 0, tr("A control failed.")), (is_not(all_read), tr("A control was not read."))
        )

    def _put_failed(self, rows: range, failed: Term) -> bool:
        return bool(self._put(rows[0], FormColumn.FAILED, first_of((failed, 1), otherwise=0)).value)

    def _was_read(self, rows: range) -> Term:
        return count(self._cells(rows, FormColumn.USED)) > 0

    def _of_control(self, kind: Kind, column: FormColumn) -> Term:
        """Returns an absolute reference, so that a bottle's row can be copied."""
        row = self._controls[kind][0]
        return _fixed(row, column, self._values[row, column])

    def _put(self, row: int, column: FormColumn, formula: Term) -> Term:
        """Gives a cell its formula, and returns a reference to the cell."""
        assert formula.value is not ERROR, formula.formula
        self.formulas[row, column] = formula
        self._values[row, column] = formula.value
        return self._cell(row, column)

    def _cell(self, row: int, column: FormColumn) -> Term:
        return Term(f"{column_letters(column + 1)}{row + 1}", self._values[row, column])

    def _cells(self, rows: range, column: FormColumn) -> Term:
        ends = self._cell(rows[0], column), self._cell(rows[-1], column)
        return Term(f"{ends[0].formula}:{ends[1].formula}", [self._values[row, column] for row in rows])


def _fixed(row: int, column: FormColumn, value: object) -> Term:
    return Term(f"${column_letters(column + 1)}${row + 1}", value)


def _exact(value: Term) -> Term:
    """Returns a value without the noise of binary fractions, by which 8.2 - 6.2 would fall short of 2."""
    return rounded(value, 6)


def _percent_difference(first: Term, second: Term) -> Term:
    return _exact((largest(first, second) - smallest(first, second)) * 200 / (first + second))


def _hj_505_difference(bod: Term) -> Term:
    """Returns HJ 505's limit on |a - b| / (a + b), doubled to make it a relative percent difference."""
    return first_of((bod < 3, 30), (bod <= 100, 40), otherwise=50)


def _sentences(first: Term, *others: Term) -> Term:
    return trimmed(joined(first, *(part for each in others for part in (" ", each))))
