"""Arithmetic that gives a spreadsheet formula and its value together, so that a rule is written only once.

Terms are stricter than a spreadsheet. To add or compare something that is not a number gives ERROR, because Excel and
LibreOffice differ on what that means.
"""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Context, Decimal
from statistics import fmean
from typing import Any

ERROR = None


def _operator(sign: str, apply: Callable[[Any, Any], Any]) -> Callable[["Term", "Operand"], "Term"]:
    def method(left: "Term", other: "Operand") -> "Term":
        right = term(other)
        has_value = left.number is not None and right.number is not None and (sign != "/" or right.value)
        value = apply(left.value, right.value) if has_value else ERROR
        return Term(f"{left.operand}{sign}{right.operand}", value, is_compound=True)

    return method


@dataclass(frozen=True, slots=True)
class Term:
    formula: str
    value: Any
    """A float, a bool, a text ("" for a blank), a list of those for a range of cells, or ERROR."""
    is_compound: bool = False

    @property
    def number(self) -> float | None:
        """Returns the value if it is a number."""
        return self.value if type(self.value) is float else None

    @property
    def operand(self) -> str:
        """Returns the formula as it is written beside an operator."""
        return f"({self.formula})" if self.is_compound else self.formula

    def __bool__(self) -> bool:
        raise TypeError("A formula cannot follow Python's `if`. Use first_of.")

    __add__ = _operator("+", operator.add)
    __sub__ = _operator("-", operator.sub)
    __mul__ = _operator("*", operator.mul)
    __truediv__ = _operator("/", operator.truediv)
    __lt__ = _operator("<", operator.lt)
    __le__ = _operator("<=", operator.le)
    __gt__ = _operator(">", operator.gt)
    __ge__ = _operator(">=", operator.ge)
    equals = _operator("=", operator.eq)


Operand = Term | float | str | bool


def term(value: Operand) -> Term:
    """Returns a constant as a Term."""
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return Term('"' + value.replace('"', '""') + '"', value)
    if isinstance(value, bool):
        return Term(str(value).upper(), value)
    return Term(_as_text(float(value)), float(value))


def first_of(*cases: tuple[Term, Operand], otherwise: Operand = "") -> Term:
    """Returns the outcome of the first condition that holds. It nests IF, since IFS is missing before Excel 2019."""
    result = term(otherwise)
    for condition, outcome in reversed(cases):
        then = term(outcome)
        value = {True: then.value, False: result.value, ERROR: ERROR}[condition.value]
        result = Term(f"IF({condition.formula},{then.formula},{result.formula})", value)
    return result


def _function(name: str, apply: Callable[..., Any]) -> Callable[..., Term]:
    def call(*arguments: Operand) -> Term:
        terms = [term(each) for each in arguments]
        values = [each.value for each in terms]
        formula = f"{name}({','.join(each.formula for each in terms)})"
        return Term(formula, ERROR if ERROR in values else apply(*values))

    return call


def _of_numbers(name: str, apply: Callable[[Sequence[float]], Any]) -> Callable[..., Term]:
    """Returns a function of the numbers in some cells or ranges, which passes over blanks and text."""

    def of_values(*values: Any) -> Any:
        cells = (cell for value in values for cell in (value if isinstance(value, list) else [value]))
        return apply([cell for cell in cells if type(cell) is float])

    return _function(name, of_values)


def _rounding(name: str, rounding: str) -> Callable[..., Term]:
    def apply(value: Any, decimals: float) -> float | None:
        if type(value) is not float:
            return ERROR
        return float(Decimal(_as_text(value)).quantize(Decimal(10) ** -int(decimals), rounding, Context(prec=60)))

    return _function(name, apply)


def _as_text(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


all_of = _function("AND", lambda *conditions: all(conditions))
any_of = _function("OR", lambda *conditions: any(conditions))
is_not = _function("NOT", operator.not_)
is_number = _function("ISNUMBER", lambda value: type(value) is float)
number_or_zero = _function("N", lambda value: value if type(value) is float else 0.0)
count_of = _function("COUNTIF", lambda cells, wanted: float(cells.count(wanted)))
choose = _function("CHOOSE", lambda place, *outcomes: outcomes[int(place) - 1])
joined = _function("CONCATENATE", lambda *parts: "".join(map(_as_text, parts)))
trimmed = _function("TRIM", lambda text: " ".join(filter(None, text.split(" "))))
count = _of_numbers("COUNT", lambda numbers: float(len(numbers)))
average = _of_numbers("AVERAGE", lambda numbers: fmean(numbers) if numbers else ERROR)
largest = _of_numbers("MAX", lambda numbers: max(numbers, default=0.0))
smallest = _of_numbers("MIN", lambda numbers: min(numbers, default=0.0))
rounded = _rounding("ROUND", ROUND_HALF_UP)
rounded_up = _rounding("ROUNDUP", ROUND_UP)
rounded_down = _rounding("ROUNDDOWN", ROUND_DOWN)
