"""What the results' sizes say about their test and their stream, where the header leaves it open or is wrong."""

import re
from collections import Counter
from dataclasses import replace
from itertools import permutations

import numpy as np

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.samples.columns import Column, Heading, Role
from wqdesk.engine.samples.heading_match import is_bare_cod
from wqdesk.engine.samples.headings import unit_of, with_test
from wqdesk.engine.samples.places import STREAMS, detail_of, place_of
from wqdesk.engine.samples.vocabulary import analytes, label, squeezed

_FEWEST_RESULTS = 3
_KOREAN_OR_JAPANESE = re.compile("[\u3040-\u30fa\uac00-\ud7af]|酸素|採水|窒素|浮遊")
_HIGH_FOR_PERMANGANATE = 100
_TOO_HIGH_FOR_PERMANGANATE = 250
_LEAST_DICHROMATE_TO_BOD = 1.5
_LEAST_TREATMENT = 3
"""Times by which influent is stronger than effluent."""
_MOST_UNIONISED = 0.3
"""Of the ammonia: about its share at pH 9 and 20 °C."""
# The unit that a test may be in instead, and the medians that suggest it.
_OTHER_UNITS = {"temp": ("°F", 45, 130), "tp": ("µg/L", 50, np.inf), "ss": ("g/L", 0, 5)}
_OTHER_UNITS |= dict.fromkeys(("po4p", "no3n", "noxn"), ("µg/L", 100, np.inf))
_MOST_COD_TO_SOLIDS = 200


def with_evidence(columns: list[Column], told: set[str]) -> tuple[list[Column], list[Notice]]:
    """Returns the columns with the tests and streams that their values show, and a notice of each change.

    The columns named in `told` keep the test that the user gave them.
    """
    sheet = [column.heading for column in columns]
    headings = {column.name: column.heading for column in columns}
    tested = [column for column in columns if column.role is Role.RESULT and column.heading.analyte]
    notices: list[Notice] = []
    for column in tested:
        heading = replace(column.heading, stream=place_of(column.heading, sheet).stream)
        headings[column.name] = heading if column.name in told else _possible_test(heading, column, notices)
    untold = [column for column in tested if column.name not in told]
    if any(_KOREAN_OR_JAPANESE.search(heading.name) for heading in sheet):
        _take_cod_as_permanganate(untold, headings, notices)
    _take_c_as_carbonaceous(untold, headings, notices)
    _take_nh3_as_unionised(untold, headings, notices)
    _name_streams(tested, headings, notices)
    notices += _unit_doubts(tested, headings)
    return [replace(column, heading=headings[column.name]) for column in columns], notices


def _typical(column: Column) -> float:
    """Returns the median of its results above zero, or NaN if they are too few to judge by."""
    values = column.values[column.values > 0]
    return float(np.median(values)) if len(values) >= _FEWEST_RESULTS else np.nan


def _possible_test(heading: Heading, column: Column, notices: list[Notice]) -> Heading:
    test = heading.test
    if not test or not test.highest or heading.unit not in (None, test.unit, "pH units", "%"):
        return heading
    typical = _typical(column)
    if not typical > test.highest:
        return heading
    in_percent = analytes().get(test.in_percent or "")
    if in_percent and heading.unit is None and typical <= (in_percent.highest or np.inf):
        text = tr(
            "{name} is typically {typical}, so it is read as {test}.",
            name=heading.name,
            typical=typical,
            test=in_percent.title,
        )
        notices.append(Notice("impossible_values", text, column=heading.name, options="--is-test"))
        return replace(with_test(heading, test.in_percent), unit="%")
    text = tr(
        "{name} is typically {typical}, which is impossible for {test}, so it is read as another test.",
        name=heading.name,
        typical=typical,
        test=test.title,
    )
    notices.append(Notice("impossible_values", text, column=heading.name, options="--is-test"))
    return with_test(heading, None)


def _take_cod_as_permanganate(tested: list[Column], headings: dict[str, Heading], notices: list[Notice]) -> None:
    """Korean and Japanese labs mean the permanganate test by "COD", unless the results are too high for it."""
    bare = [column for column in tested if headings[column.name].analyte == "cod" and is_bare_cod(column.heading)]
    if not bare or any(column.heading.analyte == "codmn" for column in tested):
        return
    cod = np.fmax.reduce([_typical(column) for column in bare])
    bod = np.fmax.reduce([np.nan, *(_typical(column) for column in tested if column.heading.is_bod)])
    if cod > _TOO_HIGH_FOR_PERMANGANATE or (cod > _HIGH_FOR_PERMANGANATE and cod > _LEAST_DICHROMATE_TO_BOD * bod):
        return
    for column in bare:
        headings[column.name] = with_test(headings[column.name], "codmn")
        text = tr("{name} is read as COD by permanganate, as is usual in Korea and Japan.", name=column.name)
        notices.append(Notice("cod_method", text, column=column.name, options="--is-test"))


def _take_c_as_carbonaceous(tested: list[Column], headings: dict[str, Heading], notices: list[Notice]) -> None:
    """Beside a plain BOD, "BOD, C" is the carbonaceous one, unless other tests show that letters name places."""
    details = {column: detail_of(column.heading.label) for column in tested}
    lettered = [column for column, detail in details.items() if len(detail) == 1 and re.fullmatch("[a-z]", detail[0])]
    if any(column.heading.analyte != "bod5" or details[column] != ("c",) for column in lettered):
        return
    plain = {column.heading.stream for column in tested if column.heading.analyte == "bod5" and not details[column]}
    for column in (column for column in lettered if column.heading.stream in plain):
        headings[column.name] = with_test(headings[column.name], "cbod5")
        text = tr("{name} is read as CBOD5, since the sheet has a plain BOD too.", name=column.name)
        notices.append(Notice("bod_method", text, column=column.name, options="--is-test"))


def _take_nh3_as_unionised(tested: list[Column], headings: dict[str, Heading], notices: list[Notice]) -> None:
    """NH3 usually means all the ammonia. Beside a far higher ammonia of the same place, it is the un-ionised part."""
    ammonias = [column for column in tested if headings[column.name].analyte == "nh4n"]
    for part, whole in permutations(ammonias, 2):
        own, other = part.heading, whole.heading
        is_alike = len({(each.stream, detail_of(each.label), unit_of(each)) for each in (own, other)}) == 1
        is_nh3 = ["nh3" in squeezed(heading.label) for heading in (own, other)] == [True, False]
        if is_alike and is_nh3 and _typical(part) < _MOST_UNIONISED * _typical(whole):
            headings[part.name] = with_test(own, None)
            text = tr(
                "{name} is far below {other}, so it is read as un-ionized ammonia.", name=own.name, other=other.name
            )
            notices.append(Notice("impossible_values", text, column=own.name, options="--is-test"))


def _unit_doubts(tested: list[Column], headings: dict[str, Heading]) -> list[Notice]:
    """Returns a notice for each test with no unit whose results look like another unit than its usual one."""
    notices = []
    for column in tested:
        heading = headings[column.name]
        if heading.unit or heading.analyte not in _OTHER_UNITS:
            continue
        typical = _typical(column)
        other, lowest, highest = _OTHER_UNITS[heading.analyte]
        is_odd = lowest < typical < highest
        if is_odd and heading.analyte == "ss":  # Clean water has as few solids, but not with such a COD.
            cods = [own for own in tested if (own.heading.analyte, own.heading.stream) == ("cod", heading.stream)]
            is_odd = bool(cods) and all(_typical(own) > _MOST_COD_TO_SOLIDS * max(typical, 1) for own in cods)
        if is_odd:
            text = tr(
                "{name} has no unit and is typically {typical}. It is read as {unit}. If it is {other}, set its unit.",
                name=heading.name,
                typical=typical,
                unit=unit_of(heading) or "",
                other=other,
            )
            notices.append(Notice("unit_doubt", text, column=heading.name, options="--unit"))
    return notices


def _name_streams(tested: list[Column], headings: dict[str, Heading], notices: list[Notice]) -> None:
    """The same tests twice, one block as strong as sewage and the other far weaker, are influent and effluent."""
    # Beside a named influent, a weak block may be the river, and must not be judged as the effluent.
    if any(headings[column.name].stream == "influent" for column in tested):
        return
    seen = Counter[tuple[object, ...]]()
    blocks: dict[tuple[object, ...], dict[str, Column]] = {}
    for column in tested:
        analyte = column.heading.analyte or ""
        detail = detail_of(column.heading.label)
        place = (detail, headings[column.name].stream)
        seen[analyte, place] += 1
        blocks.setdefault((place, seen[analyte, place]), {})[analyte] = column
    weak_sewage = {key: test.weak_sewage for key, test in analytes().items() if test.weak_sewage}
    pair = [block for block in blocks.values() if not weak_sewage.keys().isdisjoint(block)]
    if len(pair) != 2 or any(_says_where(column.heading) for block in pair for column in block.values()):
        return
    shared = [
        key for key in weak_sewage if all(key in block and unit_of(block[key].heading) == "mg/L" for block in pair)
    ]
    for strong, weak in (pair, pair[::-1]):
        is_treated = [_typical(strong[key]) >= _LEAST_TREATMENT * _typical(weak[key]) for key in shared]
        if not (shared and all(is_treated) and any(_typical(strong[key]) >= weak_sewage[key] for key in shared)):
            continue
        twice = [key for key in strong if key in weak]
        streams = {strong[key].name: "influent" for key in twice} | {weak[key].name: "effluent" for key in twice}
        unnamed = [name for name in streams if headings[name].stream != streams[name]]
        if any(headings[name].stream for name in unnamed):
            continue  # What a header says outweighs the values.
        for name in unnamed:
            headings[name] = _in_stream(headings[name], streams[name])
        text = tr(
            "The same tests appear twice. The higher results are read as influent ({strong}), "
            "and the lower ones as effluent ({weak}).",
            strong=listed([strong[key].name for key in twice], 4),
            weak=listed([weak[key].name for key in twice], 4),
        )
        notices.append(Notice("streams_from_values", text, column=strong[shared[0]].name))


def _says_where(heading: Heading) -> bool:
    words = label(heading.label)
    return bool(words.covered("stage", "partly_treated", "manner", "statistic", "site") - words.covered(*STREAMS))


def _in_stream(heading: Heading, stream: str) -> Heading:
    """Returns the heading with its stream, which also goes into a label that would be its twin's."""
    if any(not word.isdigit() for word in detail_of(heading.label)):
        return replace(heading, stream=stream)
    name = re.sub(r"[._]\d$", "", heading.label)
    return replace(heading, stream=stream, label=f"{stream.capitalize()} {name}")
