"""Where in the works a column's samples are taken, as far as its header says."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from wqdesk.engine.core.text import in_english
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.naming import STREAM_WORDS, named_test, without_explanations
from wqdesk.engine.samples.vocabulary import label

STREAMS = ("influent", "effluent")
_SECOND_ANALYSIS = re.compile(
    r"(?i)\b(dup(e|licate)?|rep(licate|eat)?|re-?(sample|test|run|check)|split|check|confirm\w*)\b"
    r"|\b(2nd|second) (sample|grab|test|run)\b|\b(contract|outside|external) lab|\(\d\)|平行|复测|復測|재검|중복"
)
_ROMANCE_TEST = re.compile(r"(?i)dbo|dqo|dco|cbo(?!d)|cqo|sst|mes")


class Place(NamedTuple):
    stream: str | None
    detail: tuple[str, ...]
    """The words that tell it from other places of that stream."""


class SamplingPoint(NamedTuple):
    """A sampling point, without the words on how its samples are taken or summed up."""

    stream: str | None
    words: frozenset[str]
    partly_treated: bool


def stream_of(text: str) -> str | None:
    """Returns "influent" or "effluent", if a header or a site's name says just one of them."""
    words = label(text)
    ends = {0, len(words.tokens) - 1} if "situ" not in words.tokens else set()
    found = {stream: words.covered(stream) for stream in STREAMS}
    if all(found.values()):
        # "Efluente bruto" and "effluent entrée" are raw sewage: there the first word only means waste water.
        first = words.tokens[min(found["effluent"])]
        raw = {"bruto", "brut", "entree", "entrada", "crudo", "raw"}.intersection(words.tokens)
        return "influent" if raw and first in ("effluent", "efluente") else None
    named = [stream for stream in STREAMS if found[stream]]
    named = named or [stream for stream in STREAMS if words.covered(f"{stream}_short") & ends]
    return named[0] if len(named) == 1 else None


@lru_cache(maxsize=8192)
def detail_of(text: str) -> tuple[str, ...]:
    """Returns the words that tell one column of a test from another, such as a tank's number or the D of DQO-D."""
    text = without_explanations(text)
    words = label(text)
    known = words.covered("neutral", *STREAM_WORDS)
    known.update(index for found in words.analytes for index in found.span)
    suffix = re.search(r"[-_ ]([A-MO-Z])$", text)
    basis = set(re.findall(r"\bas (\w)\b", text.casefold()))
    is_degrees = re.search(r"(?i)\d ?(°|deg\.?)? ?c$", text)
    if suffix and words.analytes and words.analytes[-1].span[-1] < len(words.tokens) - 1 and not is_degrees:
        known.discard(len(words.tokens) - 1)
    return tuple(token for index, token in enumerate(words.tokens) if index not in known and token not in basis)


def place_of(heading: Heading, sheet: Sequence[Heading]) -> Place:
    """Returns a column's stream and detail. The sheet's other headers show what a lone letter stands for.

    Beside an S (salida, sortie) an E is the inlet, and beside an I it is the effluent. Alone, S may mean soluble.
    """
    detail = detail_of(heading.label)
    if heading.test and heading.short_label == heading.label:
        # A setup may give a test its usual name, such as "COD by permanganate", no word of which is a place.
        detail = tuple(word for word in detail if word not in detail_of(in_english(heading.test.title)))
    if heading.point:
        # A point within the process is a place of its own, even if it has a name such as "Plant" or "Final".
        return Place(heading.stream, detail if detail or heading.stream else (heading.point.casefold(),))
    if detail not in (("e",), ("s",), ("i",)):
        return Place(heading.stream, detail)
    letters = {detail_of(each.label) for each in sheet if each.analyte}
    streams = {}
    if _ROMANCE_TEST.match(heading.label) or letters >= {("e",), ("s",)}:
        streams = {"e": "influent", "s": "effluent"}
    elif letters >= {("i",), ("e",)}:
        streams = {"i": "influent", "e": "effluent"}
    stream = streams.get(detail[0])
    return Place(stream, ()) if stream and heading.stream in (None, stream) else Place(heading.stream, detail)


def manner_words(heading: Heading) -> frozenset[str]:
    """Returns the words of a header that say how the sample is taken or summed up, such as "composite" or "min"."""
    words = label(heading.label)
    manner = {words.tokens[index] for index in words.covered("manner", "statistic", "technique")}
    return frozenset(detail_of(heading.label)) & manner


def point_of(heading: Heading, sheet: Sequence[Heading]) -> SamplingPoint:
    """Returns a column's sampling point. For an unknown test, the words include the test's own."""
    stream, detail = place_of(heading, sheet)
    is_declared_final = bool(heading.point) and stream == "effluent"
    partly_treated = label(heading.label).has("partly_treated") and not is_declared_final
    return SamplingPoint(stream, frozenset(detail) - manner_words(heading), partly_treated)


def repeats_test_of(heading: Heading, first: Heading, sheet: Sequence[Heading]) -> bool:
    """Returns whether a column is a further analysis of another's test at its point, as "TSS dup" or "TSS 2" is."""
    own, point = point_of(heading, sheet), point_of(first, sheet)
    test = heading.analyte or named_test(heading.label, heading.unit).key
    if test != first.analyte or (own.stream, own.partly_treated) != (point.stream, point.partly_treated):
        return False
    is_numbered = re.search(r"[ #_-](\d|[A-D])( ?\(.*\))?$", heading.name) and len(own.words - point.words) == 1
    return own.words > point.words and bool(is_numbered or _SECOND_ANALYSIS.search(heading.name))


def may_share_point(heading: Heading, first: Heading, sheet: Sequence[Heading]) -> bool:
    """Returns whether a column of another's test may be from its point, although its header does not settle that."""
    own, point = point_of(heading, sheet), point_of(first, sheet)
    test = heading.analyte or named_test(heading.label, heading.unit).key
    if test is None or test != first.analyte or own.partly_treated != point.partly_treated:
        return False
    return own.stream == point.stream if own.stream else bool(_SECOND_ANALYSIS.search(heading.name))


def main_point(stream: str, sheet: Sequence[Heading]) -> SamplingPoint | None:
    """Returns the sheet's one influent or final effluent, whatever it is called. None if it has none, or several."""
    return _main_point(stream, tuple(sheet)) if stream in STREAMS else None


@lru_cache(maxsize=64)
def _main_point(stream: str, sheet: tuple[Heading, ...]) -> SamplingPoint | None:
    points = {point_of(heading, sheet) for heading in sheet if heading.analyte}
    own = [point for point in points if point.stream == stream and not point.partly_treated]
    return next((point for point in own if all(point.words <= other.words for other in own)), None)
