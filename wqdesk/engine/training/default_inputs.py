"""The inputs that a chemist would pick, of the columns that are ready in time. No result has a say in it."""

import re
from collections.abc import Sequence

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.places import detail_of, place_of
from wqdesk.engine.samples.units import quantity
from wqdesk.engine.samples.vocabulary import label, plain
from wqdesk.engine.training.input_roles import ROLES, InputRole, input_roles, is_organic, stream_distances

MOST_INPUTS = 16
FEW_COLUMNS = 6
"""A sheet with no more columns than this was drawn up for the purpose, so even its unfamiliar tests are taken."""
SAME_TEST = {"do_sat": "do"}
CONTENT_OF_WATER = ("concentration", "amount", "equivalents", "turbidity", "conductivity")
CALENDAR_WORDS = ("day", "week", "weekday", "month", "quarter", "year")

_PROCESS = re.compile(
    r"(?i:digest(er|or|eur|ion|ate)|sludge|biosolid|biogas|centrate|filtrate|supernatant|thicken|dewater|mixed.?liquor"
    r"|aeration|anoxic|reactor|oxidation.ditch|faul(turm|behalter)|schlamm|belebung|\bboues?\b|\blodos?\b|\bfangos?\b"
    r"|\bdig\b)|(?<![A-Z])(RAS|WAS|MLV?SS)(?![A-Z])|消化|污泥|汚泥|曝气|好氧|缺氧|厌氧|氧化沟|소화조|슬러지|반응조|포기조"
)
_RADIOACTIVITY = re.compile(
    r"(?i)(?<![a-z])([mk]?bq|pci)(?![a-z])|radioa[ck]tiv|gross.(alpha|beta)|tritium|radium|放射|방사"
)


@frozen
class InputChoice:
    chosen: list[int]
    """The places of the columns to use, the most telling first."""
    spare: dict[int, str]
    """Why each other test of the water is not needed."""
    unfit: dict[int, str]
    """Why each remaining column is no test of the target's water."""


def default_inputs(target: Heading, columns: Sequence[Heading]) -> InputChoice:
    """Chooses among the columns, and gives the reason for each that is left out.

    Each test is taken once, from the target's own sampling point if possible. The organic tests and the target's
    own test are also taken from upstream.
    """
    unfit = {index: reason for index, each in enumerate(columns) if (reason := _why_unfit(each, target))}
    fit = [index for index in range(len(columns)) if index not in unfit]
    places, spare = _choose(target, [columns[index] for index in fit])
    return InputChoice([fit[place] for place in places], {fit[place]: why for place, why in spare.items()}, unfit)


def _why_unfit(heading: Heading, target: Heading) -> str:
    """Says why a column describes something other than the water that the target is measured in, if it does."""
    names = {"name": heading.label, "target": target.label}
    words = label(heading.label)
    measures = quantity(heading.unit)
    if _PROCESS.search(plain(heading.name)) and not (heading.stream or _PROCESS.search(plain(target.name))):
        return tr("{name} is a process reading, not a test of the same water as {target}.", **names)
    if measures == "load" and quantity(target.unit) != "load":
        return tr("{name} is a mass load, not a concentration.", **names)
    if heading.analyte:
        return ""
    if words.has("eastward") or words.has("northward") or words.has("coordinate"):
        return tr("{name} looks like a map coordinate.", **names)
    if len(words.covered(*CALENDAR_WORDS, "code", "neutral")) == len(words.tokens) and words.covered(*CALENDAR_WORDS):
        return tr("{name} looks like part of the date.", **names)
    if _RADIOACTIVITY.search(heading.name):
        return tr("{name} measures radioactivity, which says nothing about {target}.", **names)
    if measures == "energy" or (words.has("derived") and not label(target.label).has("derived")):
        return tr("{name} looks like a calculated or operating figure, not a test of the water.", **names)
    return ""


def _choose(target: Heading, columns: Sequence[Heading]) -> tuple[list[int], dict[int, str]]:
    roles = input_roles(target, columns)
    distances = stream_distances(target, columns)
    sheet = [target, *columns]
    own_stream = place_of(target, sheet).stream
    is_few = len(columns) <= FEW_COLUMNS
    # The test that counts may be there under a name that is not known.
    lacks_anchor = InputRole.ANCHOR not in roles and is_organic(target)
    unknown = [index for index, each in enumerate(columns) if _could_be_a_test(each) and distances[index] < 2]
    possible_anchors = [index for index in unknown if distances[index] == 0] or unknown

    def preference(index: int) -> tuple[int, bool, bool, bool, int, str]:
        heading = columns[index]
        # The flow of a named stream is the plant's. One of no stream may be of air or gas.
        unplaced = heading.stream is None and distances[index] > 0
        stand_in = heading.analyte in SAME_TEST
        return roles[index], distances[index] > 0, unplaced, stand_in, len(detail_of(heading.label)), heading.name

    def is_elsewhere(index: int) -> bool:
        """Tells whether the column is from downstream, or from another station."""
        stream = place_of(columns[index], sheet).stream
        is_upstream = stream == "influent" and own_stream != "influent"
        return distances[index] == 2 and not is_upstream and roles[index] >= InputRole.OTHER_STREAM

    def why_spare(index: int, used: Heading | None) -> str:
        names = {"name": columns[index].label, "target": target.label}
        if used and columns[index].analyte == "flow":
            return tr("One flow is enough, and {other} is used.", other=used.label)
        is_downstream = own_stream == "influent" and place_of(columns[index], sheet).stream == "effluent"
        if is_downstream and 0 in distances and not columns[index].facts.whole_plant:
            return tr("{name} is measured after treatment, so an upset there would distort {target}.", **names)
        if is_few or (lacks_anchor and index in possible_anchors):
            return ""
        is_usual = columns[index].analyte in ROLES
        if is_elsewhere(index) and (is_usual or roles[index] is InputRole.OTHER_STREAM):
            return tr("Going by its heading, {name} is not measured on the same samples as {target}.", **names)
        if roles[index] is InputRole.UNRELATED and is_usual:
            return tr("{name} is from another sampling point, and says little about {target}.", **names)
        if roles[index] is InputRole.UNRELATED:
            return tr("{name} is not a usual input for {target}.", **names)
        if used and roles[index] not in (InputRole.ORGANIC, InputRole.OTHER_STREAM):
            return tr("One column of this test is enough, and {other} is used.", other=used.label)
        return ""

    ranked = sorted(range(len(columns)), key=preference)
    chosen: list[int] = []
    spare = {}
    used: dict[str | None, Heading] = {}
    for index in ranked:
        test = SAME_TEST.get(columns[index].analyte or "", columns[index].analyte)
        if reason := why_spare(index, used.get(test)):
            spare[index] = reason
        else:
            chosen.append(index)
            used.setdefault(test, columns[index])
    chosen = chosen or ranked
    for index in chosen[MOST_INPUTS:]:
        spare[index] = tr("The {count} most telling columns are enough.", count=MOST_INPUTS)
    return chosen[:MOST_INPUTS], {index: why for index, why in spare.items() if index not in chosen[:MOST_INPUTS]}


def _could_be_a_test(heading: Heading) -> bool:
    return heading.analyte is None and (not heading.unit or quantity(heading.unit) in CONTENT_OF_WATER)


def in_standard_order(target: Heading, inputs: Sequence[Heading]) -> list[Heading]:
    """Sorts the inputs by their headings alone, so that the order in which they were named cannot change a model."""
    places = {test: place for place, test in enumerate(ROLES)}

    def key(heading: Heading) -> tuple[bool, int, str, str]:
        is_remote = heading.stream != target.stream and not heading.facts.whole_plant
        by_number = re.sub(r"\d+", lambda digits: digits[0].zfill(9), heading.name)
        return is_remote, places.get(heading.analyte or "", len(places)), by_number, heading.name

    return sorted(inputs, key=key)
