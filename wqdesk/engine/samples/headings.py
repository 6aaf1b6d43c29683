"""What a header says: its test, unit and stream, and how long the result takes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.naming import BRACKETED, NamedTest, analyte_of, named_test
from wqdesk.engine.samples.places import stream_of
from wqdesk.engine.samples.units import NO_UNIT, known_unit
from wqdesk.engine.samples.vocabulary import analytes, label, plain, squeezed

_UNIT_START = re.compile(r"[\s,_/，:]+|(?<=\w\w)\.+|(?=[%°℃㎎])|(?<=[^\x00-\u2fff])(?=[a-zµμ])|(?<=[A-Z\d])(?=[mµu]g/)")
_LAST_LETTERS = re.compile(r"[\s_,]*[\s_(\[]([A-Za-z]{1,2})[)\]]?$")
# As in "TP ug/L effluent". A temperature after a number is a condition of the test.
_UNIT_WITHIN = re.compile(r"(?<=[\s_])(?:[^\s_/]+/[^\s_,:]+|(?<!\d.)[°º][CF]|M[GL]D|NTU)(?=[\s_,:])")
# Letters that are a unit only after the name of this test.
_OF_AN_ELEMENT = re.compile(r"^([mµμu]g)[_-](N|P|C|O2)[_/](?=[Ll]$)")
_UNITS_OF_TESTS = {
    "temp": {"C": "°C", "F": "°F"},
    "air_temp": {"C": "°C", "F": "°F"},
    "flow": {"MG": "MG", "ML": "ML"},
    "rain": {"in": "in"},
}


def split_unit(text: str) -> tuple[str, str | None]:
    """Returns a header without its unit, and the unit."""
    if letters := _LAST_LETTERS.search(text):
        name = text[: letters.start()]
        if unit := _UNITS_OF_TESTS.get(named_test(name).key or "", {}).get(letters[1]):
            return name, unit
    brackets = list(BRACKETED.finditer(text))[::-1]
    for bracket in brackets:
        if (unit := known_unit(bracket[1])) or squeezed(bracket[1]) in NO_UNIT:
            return _without(text, bracket), unit
    for start in _UNIT_START.finditer(text[:200]):
        written = _OF_AN_ELEMENT.sub(r"\1\2/", text[start.end() :])
        unit = known_unit(written) or known_unit(written.replace("_", "/")) or known_unit(written.replace("_", " "))
        # A last letter is more often a suffix, as in "COD M", than metres.
        per = start[0] == "/" and "/" not in written and unit not in ("°C", "%", "NTU", "mV")
        condition = unit == "°C" and re.search(r"\d\d$", text[: start.start()])  # As in BOD5 20 °C.
        if unit and start.start() and not per and not condition and (len(written) > 2 or not plain(written).isalpha()):
            return re.sub(r"\s+(in|en|em)$", "", text[: start.start()]), unit
    for bracket in brackets:
        head, *tail = re.split(r"[,，;]|\s+(?:at|a|à|bei|@)\s*(?=\d)", bracket[1], maxsplit=1)
        if tail and (unit := known_unit(head) or known_unit(tail[0])):
            return _without(text, bracket), unit
        if "/" in bracket[1] and not label(bracket[1]).analytes and not re.search("(?i)dd|mm/|yy", bracket[1]):
            return _without(text, bracket), bracket[1].strip()
    for word in _UNIT_WITHIN.finditer(text[:200]):
        if unit := known_unit(word[0]):
            return _without(text, word), unit
    return text, None


def _without(text: str, part: re.Match[str]) -> str:
    return " ".join(f"{text[: part.start()]} {text[part.end() :]}".split())


def describe(levels: Sequence[str], unit: str | None = None) -> Heading:
    """Returns the heading of a column with these header cells, from the top down, and a unit stated apart from them."""
    return _described(tuple(levels), unit)


@lru_cache(maxsize=4096)
def _described(levels: tuple[str, ...], unit: str | None) -> Heading:
    """Does the work of `describe`. It is cached, since a sheet for each month repeats the same headers."""
    parts = [split_unit(level) for level in levels]
    name = " ".join(levels)
    short = " ".join(text for text, _ in parts if text) or name
    own = next((found for _, found in reversed(parts) if found), None)
    if unit and unit != own:
        name = f"{name} ({unit})"
    elif not unit and own and not parts[-1][1] and analyte_of(short, None) == "ph":
        own = None  # A unit over a group of columns is not meant for the pH among them.
    unit = unit or own
    analyte = analyte_of(short, unit)
    if not analyte and len(parts) > 1 and any(analyte_of(text, unit) for text, _ in parts):
        analyte = named_test(short, unit).key  # The other rows of a header name its place.
    if analyte == "flow" and unit == "t/d":
        unit = "m³/d"  # A tonne of water is a cubic metre.
    return Heading(name, short, analyte, unit, stream_of(short), _ready_days(short, analyte))


def with_unit(heading: Heading, unit: str | None) -> Heading:
    """Returns the heading in another unit, which may make it another test, as % does of dissolved oxygen."""
    before, after = (named_test(heading.label, each) for each in (heading.unit, unit))
    is_changed = before.key != after.key and (heading.analyte or not after.unknown_words)
    return replace(heading, unit=unit, analyte=after.key if is_changed else heading.analyte)


def with_test(heading: Heading, analyte: str | None) -> Heading:
    """Returns the heading as that of another test, or of an unknown one."""
    ready_days = analytes()[analyte].ready_days if analyte else heading.ready_days
    return replace(heading, analyte=analyte, ready_days=float(ready_days))


def with_places(headings: Sequence[Heading]) -> list[Heading]:
    """Returns a table's headings, with the tests that only their neighbours reveal.

    Unknown words name a place where they stand beside several tests, as "Kvarn" does in "Kvarn COD" and "Kvarn SS",
    or beside a BOD or a stream. But a test that has a plain column too is not looked for twice.
    """
    plain_tests = {(heading.analyte, heading.stream) for heading in headings}
    named = [named_test(heading.label, heading.unit) for heading in headings]
    uses = Counter(each.unknown_words for each in set(named) if each.key)

    def is_placed(heading: Heading, found: NamedTest) -> bool:
        if found.key is None or (found.key, heading.stream) in plain_tests:
            return False
        test = analytes()[found.key]
        return uses[found.unknown_words] > 1 or test.is_bod or bool(heading.stream and test.unit)

    return [
        replace(heading, analyte=found.key) if is_placed(heading, found) else heading
        for heading, found in zip(headings, named, strict=True)
    ]


def unit_of(heading: Heading) -> str | None:
    """Returns a column's unit. One that states none is in its test's usual one."""
    return heading.unit or heading.facts.unit


def _ready_days(text: str, analyte: str | None) -> float:
    if analyte and analytes()[analyte].is_bod:
        return float(analytes()[analyte].ready_days)
    words = label(text)
    days = [analytes()[found.meaning].ready_days for found in words.analytes]
    # "BODremoval" is cut after its D, and "logBOD" before its B, so both forms are searched.
    spaced = f"{' '.join(words.tokens)} {plain(text).casefold()}"
    days += [entry.ready_days for entry in analytes().values() if entry.pattern and re.search(entry.pattern, spaced)]
    return float(max(days, default=0))


def ion_of(heading: Heading) -> str | None:
    """Returns the ion that a nitrogen or phosphorus result is weighed as: "" for the element, None if unsaid."""
    if not heading.facts.ion:
        return None
    if heading.unit and " as " in heading.unit:
        basis = heading.unit.partition(" as ")[2]
        return "" if basis in ("N", "P") else basis
    text = plain(heading.name).upper().replace("_", " ")
    if stated := re.search(r"\b(?:AS|EN|COMO|ALS) (NH4|NH3|NO3|NO2|PO4)\b(?![-+ ]*[NP]\b)", text):
        return stated[1]
    if re.search(
        r"(?<![A-Z])[NP](?![A-Z])|G[NP]/|NITROGEN|AZOT|STICKSTOFF|PHOSPHORUS|氮|磷(?!酸)|질소|염인|窒素|態", text
    ):
        return ""
    # Labs that write NH3 alone nearly always report it as nitrogen, so that says nothing.
    formula = re.search("NH4|NO3|NO2|PO4", text)
    return formula[0] if formula else None
