"""The sampling point and the short test name that each header suggests, such as "Effluent" and "BOD5"."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from wqdesk.engine.core.text import in_english, text_width
from wqdesk.engine.samples.columns import USUAL_POINTS, Column, Heading, Role
from wqdesk.engine.samples.naming import STREAM_WORDS, without_explanations
from wqdesk.engine.samples.places import STREAMS, SamplingPoint, main_point, manner_words, point_of
from wqdesk.engine.samples.vocabulary import EAST_ASIAN, label, plain

LONGEST_OWN_NAME = 16
"""In Latin letters. A longer name for a test gives way to the usual one."""
_SPACE_WITHIN_A_WORD = rf"(?<=[{EAST_ASIAN}]) (?=[{EAST_ASIAN}])"
"""Compiled only when needed: so wide a range of letters takes milliseconds."""


class ProposedName(NamedTuple):
    point: str
    """Empty if the header names none."""
    stream: str | None
    test: str

    @property
    def label(self) -> str:
        return f"{self.point} {self.test}".strip()


def proposed_names(sheet: Sequence[Heading]) -> list[ProposedName]:
    """Returns each result column's point and test. Columns that share a name, or would, keep their own labels."""
    main_points = {stream: main_point(stream, sheet) for stream in STREAMS}
    points: dict[SamplingPoint, str] = {main: USUAL_POINTS[stream] for stream, main in main_points.items() if main}
    names = []
    for heading in sheet:
        sampled_at = point_of(heading, sheet)
        if heading.analyte:
            point = points.setdefault(sampled_at, _joined(heading, _point_words(heading, sampled_at)))
            is_plain = not (point or heading.is_bod) and text_width(heading.label) <= LONGEST_OWN_NAME
            test = heading.label if is_plain else _test_name(heading)
            names.append(ProposedName(point, None if sampled_at.partly_treated else sampled_at.stream, test))
        else:
            names.append(_unknown_test(heading, sampled_at, main_points.get(sampled_at.stream or "")))
    uses = Counter(name.label.casefold() for name in names)
    own_uses = Counter(heading.label.casefold() for heading in sheet)
    return [
        name
        if uses[name.label.casefold()] == own_uses[heading.label.casefold()] == 1
        else ProposedName("", heading.stream, heading.label)
        for heading, name in zip(sheet, names, strict=True)
    ]


def with_short_labels(columns: Sequence[Column]) -> tuple[Column, ...]:
    """Returns the columns with a short label on each result at the influent, the effluent or no particular point."""
    sheet = [column.heading for column in columns if column.role is Role.RESULT]
    short = {
        heading: replace(heading, short_label=name.label)
        for heading, name in zip(sheet, proposed_names(sheet), strict=True)
        if name.label != heading.label and name.point in ("", *USUAL_POINTS.values())
    }
    return tuple(replace(each, heading=short[each.heading]) if each.heading in short else each for each in columns)


def _test_name(heading: Heading) -> str:
    """Returns the sheet's own short name for a known test, with any word such as "min" or "composite"."""
    assert heading.test
    text = without_explanations(heading.label)
    words = label(text)
    span = next((found.span for found in words.analytes if found.meaning == heading.analyte), ())
    own = re.search(r"[\W_]*".join(re.escape(words.written[index]) for index in span), plain(text))
    name = own[0] if own else ""
    is_usable = 0 < text_width(name) <= LONGEST_OWN_NAME and "(" not in name and not label(name).has(*STREAMS)
    if heading.is_bod or heading.analyte == "ph" or not is_usable:
        name = in_english(heading.test.title)
    return f"{name} {_joined(heading, manner_words(heading))}".strip()


def _point_words(heading: Heading, sampled_at: SamplingPoint) -> frozenset[str]:
    words = label(without_explanations(heading.label))
    named = {index for found in words.analytes for index in found.span}
    return sampled_at.words | {words.tokens[index] for index in words.covered(*STREAM_WORDS, "partly_treated") - named}


def _joined(heading: Heading, tokens: frozenset[str]) -> str:
    """Returns these of a header's words, as it writes them."""
    words = label(without_explanations(heading.label))
    return re.sub(_SPACE_WITHIN_A_WORD, "", " ".join(word for word in words.written if word.casefold() in tokens))


def _unknown_test(heading: Heading, sampled_at: SamplingPoint, main: SamplingPoint | None) -> ProposedName:
    """Splits a header such as "FINAL EFFLUENT 001 Chlorine" where it starts with the words for the main point."""
    whole = ProposedName("", heading.stream, heading.label)
    if main is None or main.stream is None or sampled_at.partly_treated or not main.words <= sampled_at.words:
        return whole
    parts = heading.label.split()
    for count in range(len(parts) - 1, 0, -1):
        start = label(" ".join(parts[:count]))
        others = set(start.tokens) - {start.tokens[index] for index in start.covered(*STREAM_WORDS, "neutral")}
        if others == main.words and _ends_in_a_place(" ".join(parts[:count]), main):
            return ProposedName(USUAL_POINTS[main.stream], main.stream, " ".join(parts[count:]))
    return whole


def _ends_in_a_place(text: str, main: SamplingPoint) -> bool:
    words = label(text)
    return words.has(*STREAM_WORDS) and (words.ends_with(*STREAM_WORDS) or words.tokens[-1] in main.words)
