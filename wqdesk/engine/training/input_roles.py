"""What a chemist expects of each test as an input: from its heading alone, never from the results."""

from collections.abc import Sequence
from enum import IntEnum

from wqdesk.engine.models.applicability import NO_ANCHOR
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.places import Place, detail_of, place_of
from wqdesk.engine.samples.vocabulary import keys_where


class InputRole(IntEnum):
    """From the most telling to the least."""

    ANCHOR = 0
    """The one organic test of the target's own stream that the target is roughly a multiple of."""
    ORGANIC = 1
    SOLIDS = 2
    NUTRIENT = 3
    FIELD = 4
    OTHER_STREAM = 5
    """An organic test of another stream, or the target's own test there."""
    UNRELATED = 6


ORGANIC_TESTS = keys_where("organic")
"""In the order in which they are preferred as the anchor."""
ROLES = {
    **dict.fromkeys(ORGANIC_TESTS, InputRole.ORGANIC),
    **dict.fromkeys(("ss", "vss", "tvs", "settleable", "turbidity"), InputRole.SOLIDS),
    **dict.fromkeys(("nh4n", "tkn", "tn", "tp", "po4p"), InputRole.NUTRIENT),
    **dict.fromkeys(("flow", "rain", "temp", "do", "do_sat", "ph", "ec", "orp"), InputRole.FIELD),
    **dict.fromkeys(("no3n", "no2n", "noxn", "tin"), InputRole.FIELD),
}


def is_organic(target: Heading) -> bool:
    """Returns whether the target rises with organic matter. One that is no known test is taken to."""
    return target.analyte is None or target.is_bod or target.facts.organic


def input_roles(target: Heading, inputs: Sequence[Heading]) -> list[InputRole]:
    """Returns each input's role. At most one is the anchor."""
    distances = stream_distances(target, inputs)
    # A sheet may hold the same-day tests of one stream only, and the BOD of another.
    nearest = min((far for far, each in zip(distances, inputs, strict=True) if each.analyte in ROLES), default=0)
    own_tests = {each.analyte for far, each in zip(distances, inputs, strict=True) if far == 0}
    roles = []
    for heading, distance in zip(inputs, distances, strict=True):
        role = ROLES.get(heading.analyte or "", InputRole.UNRELATED)
        if distance > max(nearest, 1) and not heading.facts.whole_plant:
            role = InputRole.OTHER_STREAM if role is InputRole.ORGANIC else InputRole.UNRELATED
        elif role is InputRole.ORGANIC and distance > 0 and heading.analyte in own_tests:
            role = InputRole.OTHER_STREAM
        if heading.analyte and heading.analyte == target.analyte and heading.stream not in (None, target.stream):
            role = InputRole.OTHER_STREAM
        roles.append(role)

    def preference(index: int) -> tuple[int, int, int, str]:
        heading = inputs[index]
        return distances[index], ORGANIC_TESTS.index(heading.analyte), len(detail_of(heading.label)), heading.name

    organic = [index for index, role in enumerate(roles) if role is InputRole.ORGANIC and distances[index] < 2]
    if organic and is_organic(target):
        roles[min(organic, key=preference)] = InputRole.ANCHOR
    return roles


def anchor_of(target: Heading, inputs: Sequence[Heading]) -> int:
    """Returns the place of the anchor among the inputs, or NO_ANCHOR."""
    roles = input_roles(target, inputs)
    return roles.index(InputRole.ANCHOR) if InputRole.ANCHOR in roles else NO_ANCHOR


def stream_distances(target: Heading, inputs: Sequence[Heading]) -> list[int]:
    """Returns 0 for an input of the target's own stream, 1 where the headings do not say, and 2 for another stream.

    Beside influent and effluent, a stream may be named by words that the target shares with others: the D of DBO-D.
    """
    own = place_of(target, [target, *inputs])
    places = [place_of(heading, [target, *inputs]) for heading in inputs]
    named_by_detail = bool(own.detail) and any(place.detail == own.detail for place in places)

    def distance(place: Place) -> int:
        if own.stream and place.stream and own.stream != place.stream:
            return 2
        if not named_by_detail:
            return 0 if place.stream == own.stream else 1
        if place.detail == own.detail:
            return 0
        return 2 if place.detail or place.stream != own.stream else 1

    return list(map(distance, places))
