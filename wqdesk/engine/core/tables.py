"""A table as the window shows it and the report writes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Tone(IntEnum):
    """What a colour means. The window and the report each choose the colour."""

    PLAIN = 0
    GOOD = 1
    WATCH = 2
    CONCERN = 3
    ALARM = 4
    MUTED = 5
    MEASURED = 6
    """A real result, drawn so that it cannot pass for an estimate."""


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    """The header, with its unit."""
    values: NDArray[Any]
    """Floats (NaN is blank), integers, datetime64 (NaT is blank) or str objects."""
    digits: int = 3
    """Significant digits to show. Whole numbers are never cut."""
    help: str = ""
    """What the column means, in plain words."""
    signs: NDArray[np.int8] | None = None
    """-1 or 1 where a result is below the detection limit or above the range."""
    tones: NDArray[np.integer] | None = None
    percent: bool = False
    """The values are shares, shown as percentages."""

    def text(self, row: int) -> str:
        value = self.values[row]
        if self.values.dtype.kind == "M":
            return format_date(value)
        if self.values.dtype.kind != "f":
            return str(value)
        sign = 0 if self.signs is None else int(self.signs[row])
        if math.isnan(value):
            return ("", "over range", "ND")[sign]
        return format_share(value) if self.percent else ("", ">", "<")[sign] + format_number(value, self.digits)


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    fields: tuple[Field, ...]
    note: str = ""

    def __len__(self) -> int:
        return len(self.fields[0].values) if self.fields else 0


def texts(values: Sequence[str]) -> NDArray[np.object_]:
    return np.array(values, object)


def decimals_for(value: float, digits: int) -> int:
    return (
        max(0, digits - 1 - math.floor(math.log10(abs(float(f"{value:.{digits}g}")))))
        if value and math.isfinite(value)
        else 0
    )


def format_number(value: float, digits: int = 3) -> str:
    """From six digits up, a value counts as typed by someone, and gains no trailing zeros."""
    if math.isnan(value):
        return "–"
    if value and not 1e-6 <= abs(value) < 1e12:
        return f"{value:.{digits}g}"
    text = f"{value:.{decimals_for(value, digits)}f}"
    return text.rstrip("0").rstrip(".") if digits > 5 and "." in text else text


def format_amount(value: float, unit: str | None, digits: int = 3) -> str:
    return f"{format_number(value, digits)} {unit or ''}".rstrip()


def with_unit(name: str, unit: str | None) -> str:
    return f"{name} ({unit})" if unit else name


def format_confidence(confidence: float) -> str:
    """Never rounded, or 99.9% would read as a certainty."""
    return f"{confidence * 100:g}%"


def format_share(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.0%}"


def format_date(date: np.datetime64) -> str:
    return "" if np.isnat(date) else str(date.astype("datetime64[m]")).replace("T", " ").removesuffix(" 00:00")


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
