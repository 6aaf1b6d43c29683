"""Finding the words of resources/analytes.toml and resources/sheet-words.toml in a cell."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr_resource

# Chinese, Japanese and Korean leave out spaces, so each character counts as a word.
EAST_ASIAN = "\u3040-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[{EAST_ASIAN}]|\d+|[^\W\d_{EAST_ASIAN}]+")
_JOINT = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{3}|(?:in|out|eff|inf|zu|ab)(?![a-z]))")
# Control systems write EFFBOD and bodin.
_GLUED_STREAM = re.compile(r"(?i)\b(inf|eff|raw)(c?bod|cod|tss|nh[34]|tkn|toc|flow)|(bod5?|cod|tss)(inf?|out|eff)\b")
# "Outfall No. 2" is not nitrite.
_NUMBERED = re.compile(r"(?i)\bno[. ]+(?=\d)")
# "BOD 7-day average" is not BOD7.
_AVERAGING_PERIOD = re.compile(r"(?i)\b\d+[- ]?day(?=[ _]?(?:av|mean|max|geo))")
# "BOD 20 °C" is not BOD20.
_AT_TEMPERATURE = re.compile(r"(?i)(?<=bod|dbo|bsb)[ _,(]+(?=20 ?(?:°|deg\.? ?|o)?c\b)")
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff]")
_PLURAL = re.compile(r"(?<=[a-z]{3}[deo])s\b")
_LONGEST_PHRASE = 16
_LONGEST_LABEL = 200
_SHORTEST_MISSPELT = 8


@frozen
class Analyte:
    """What is known about a test. The top of analytes.toml explains each field."""

    title: str
    names: str
    short: str = ""
    unit: str | None = None
    ready_days: float = 0.0
    pattern: str | None = None
    in_percent: str | None = None
    not_for: tuple[str, ...] = ()
    overrides: str | None = None
    signed: bool = False
    lower_is_worse: bool = False
    slow: bool = False
    is_bod: bool = False
    highest: float | None = None
    fraction: str | None = None
    organic: bool = False
    bacteria: bool = False
    never_zero: bool = False
    can_vanish: bool = False
    often_zero: bool = False
    needs_direction: bool = False
    whole_plant: bool = False
    additive: bool = False
    erratic: bool = False
    shock_load: bool = False
    never_computed: bool = False
    ion: tuple[str, ...] = ()
    weak_sewage: float = 0.0
    above_rivers: float = 0.0
    typical: float | None = None
    molar_mass: float | None = None


UNKNOWN_TEST = Analyte("", "")


class Found(NamedTuple):
    meaning: str
    span: range
    """The tokens that say it."""


def plain(text: str) -> str:
    """Returns the text without accents, full-width forms, subscripts or invisible characters."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFKD", text.replace("º", "°"))))


def squeezed(text: str) -> str:
    """Returns the form in which whole cells and names are compared."""
    return "".join(plain(text).casefold().split())


class Label:
    """A cell's text, cut into words."""

    def __init__(self, text: str) -> None:
        text = _AVERAGING_PERIOD.sub("rolling ", _NUMBERED.sub("nr ", plain(text[:_LONGEST_LABEL])))
        text = _AT_TEMPERATURE.sub(" at ", text) if "20" in text else text
        text = _GLUED_STREAM.sub(lambda glued: " ".join(filter(None, glued.groups())), text)
        self.written: list[str] = _TOKEN.findall(_JOINT.sub(" ", text))
        self.tokens = [token.casefold() for token in self.written]

    def find(self, phrases: dict[str, list[str]]) -> list[Found]:
        """Returns every phrase in the text, the longest first."""
        count = len(self.tokens)
        return [
            Found(meaning, range(start, start + length))
            for length in range(min(count, _LONGEST_PHRASE), 0, -1)
            for start in range(count - length + 1)
            for meaning in phrases.get("".join(self.tokens[start : start + length]), ())
        ]

    @cached_property
    def words(self) -> list[Found]:
        return self.find(_words())

    @cached_property
    def _meanings(self) -> frozenset[str]:
        return frozenset(found.meaning for found in self.words)

    def has(self, *kinds: str) -> bool:
        return not self._meanings.isdisjoint(kinds)

    def covered(self, *kinds: str) -> set[int]:
        return {index for found in self.words if found.meaning in kinds for index in found.span}

    def only(self, *kinds: str, beside: tuple[str, ...] = ()) -> bool:
        """Returns whether it holds a word of these kinds, and else just filler, numbers and the kinds in `beside`."""
        if not self.has(*kinds):
            return False
        covered = self.covered(*kinds, *beside, "neutral")
        return all(index in covered or token.isdigit() for index, token in enumerate(self.tokens))

    def exactly(self, *kinds: str) -> bool:
        return any(found.meaning in kinds and len(found.span) == len(self.tokens) for found in self.words)

    def ends_with(self, *kinds: str) -> bool:
        return len(self.tokens) - 1 in self.covered(*kinds)

    @cached_property
    def analytes(self) -> list[Found]:
        """Returns the tests named, in the order written."""
        taken: set[int] = set()
        named: list[Found] = []
        for found in self.find(_analyte_names()) or self._misspelt():
            if self._is_symbol_with_suffix(found.span):
                continue
            key = found.meaning.removeprefix("?")
            # A short name may follow the full one, as in "Suspended solids SS".
            is_alone = all(other.meaning == key for other in named)
            if taken.isdisjoint(found.span) and (key == found.meaning or (is_alone and self._stands_out(found.span))):
                taken.update(found.span)
                named.append(Found(key, found.span))
        # "Cód. muestra" is a sample's code.
        codes = self.covered("id")
        return sorted((found for found in named if not codes.issuperset(found.span)), key=lambda found: found.span[0])

    def _is_symbol_with_suffix(self, span: range) -> bool:
        """Returns whether two words are an element and a letter: "Co d" is dissolved cobalt, though it spells COD."""
        return (
            len(span) == 2 and re.fullmatch("[A-Z][a-z] [A-Za-z]", " ".join(self.written[n] for n in span)) is not None
        )

    def _misspelt(self) -> list[Found]:
        """Returns the long names with a letter too many or too few. A changed letter may make chloride chlorite."""
        found = []
        for index, token in enumerate(self.tokens):
            if len(token) >= _SHORTEST_MISSPELT:
                keys = _names_short_of_a_letter().get(token, [])
                keys = keys or [key for each in _without_a_letter(token) for key in _analyte_names().get(each, ())]
                found += [Found(key, range(index, index + 1)) for key in keys[:1]]
        return [each for each in found if not any(each.span[0] in word.span for word in self.words)]

    def _stands_out(self, span: range) -> bool:
        written = "".join(self.written[index] for index in span)
        if len(written) > 1 and written.isupper() and not self.has("date", "site", "sample"):
            return True
        known = self.covered("neutral", "influent", "effluent", "influent_short", "effluent_short", "summary")
        known |= self.covered("stage", "partly_treated")
        rest = [token for index, token in enumerate(self.tokens) if index not in known and index not in span]
        return not rest or (span[0] == 0 and len(rest) == 1 and len(rest[0]) == 1 and rest[0].isalpha())


@lru_cache(maxsize=8192)
def label(text: str) -> Label:
    """Returns a header's or a cell's text, prepared for looking up its words in the vocabulary."""
    return Label(text)


@cache
def analytes() -> dict[str, Analyte]:
    """Returns the known tests by their keys."""
    entries = _load("analytes.toml").items()
    return {key: Analyte(**entry | {"title": tr_resource(entry["title"])}) for key, entry in entries}


@cache
def keys_where(fact: str) -> tuple[str, ...]:
    """Returns the keys of the tests for which a field of Analyte, such as "organic", is true."""
    return tuple(key for key, analyte in analytes().items() if getattr(analyte, fact))


@cache
def cell_words(kind: str) -> frozenset[str]:
    """Returns the squeezed words that sheet-words.toml lists for a kind of cell, such as "unmeasured"."""
    return frozenset(squeezed(word) for word in _load("sheet-words.toml")["cells"][kind].split(","))


@cache
def months() -> dict[str, int]:
    """Returns the number, 1 to 12, of each name for a month."""
    lists = _load("sheet-words.toml")["months"]
    return {name.strip(): number for number, names in enumerate(lists, 1) for name in names.split(",")}


@cache
def seasons() -> dict[str, int]:
    """Returns the month that stands for each name of a season."""
    lists = _load("sheet-words.toml")["seasons"]
    return {name.strip(): 3 * index + 1 for index, names in enumerate(lists) for name in names.split(",")}


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(resource(name).read_text(encoding="utf-8"))


@cache
def _words() -> dict[str, list[str]]:
    lists = _load("sheet-words.toml")["words"]
    plurals = (f"{word}{ending}" for word in lists["site"].split(",") if len(word) > 4 for ending in ("s", "es"))
    return _index({**lists, "site": ",".join([lists["site"], *plurals]), "month_name": ",".join(months())})


@cache
def _analyte_names() -> dict[str, list[str]]:
    """Returns the keys of the tests that each name stands for. A short name's keys start with a question mark."""
    names = {key: f"{analyte.names},{_PLURAL.sub('', analyte.names)}" for key, analyte in analytes().items()}
    return _index(names | {f"?{key}": analyte.short for key, analyte in analytes().items() if analyte.short})


@cache
def _names_short_of_a_letter() -> dict[str, list[str]]:
    names = ((name, keys) for name, keys in _analyte_names().items() if len(name) > _SHORTEST_MISSPELT)
    return {each: keys for name, keys in names for each in _without_a_letter(name)}


def _without_a_letter(word: str) -> list[str]:
    """Returns the word with each inner letter left out in turn. A first or last may mean something, as in sCOD."""
    return [word[:index] + word[index + 1 :] for index in range(1, len(word) - 1)]


def _index(lists: dict[str, str]) -> dict[str, list[str]]:
    index = defaultdict(list)
    for meaning, phrases in lists.items():
        for phrase in {"".join(_TOKEN.findall(plain(phrase).casefold())) for phrase in phrases.split(",")}:
            index[phrase].append(meaning)
    return dict(index)
