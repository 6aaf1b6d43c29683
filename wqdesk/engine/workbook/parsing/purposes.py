"""What a header alone says that its column is for, if that is not a result."""

from functools import lru_cache

from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.vocabulary import label

DATE_PARTS = ("day_of_year", "year", "quarter", "month", "week", "day")
_COORDINATES = ("coordinate", "eastward", "northward")
_BESIDE = ("sampling", "sample", "code", "id", "site", "place", "later", "date")


@lru_cache(maxsize=4096)
def purpose(heading: Heading) -> str | None:
    """Returns a word such as "date", "site", "counter" or "code", or None for what may be a result."""
    words = label(heading.label)
    if heading.analyte:
        return None
    if words.only(*_COORDINATES, beside=(*_BESIDE, "unit")) and not words.analytes:
        return "coordinate"
    if words.ends_with(*_COORDINATES) and len(words.tokens[-1]) > 4:
        return "coordinate"
    if words.only("setting", beside=(*_BESIDE, "unit")):
        return "setting"
    if heading.unit and not words.has("date"):
        return None
    for part in DATE_PARTS:
        if words.exactly(part) or (words.only(part, beside=("sampling", "code")) and not words.only("date")):
            return part
    for kind in ("date", "time", "site", "place", "id", "sample"):
        if words.only(kind, beside=(*_BESIDE, "time")):
            return "id" if kind == "sample" and words.has("code") else kind
    if heading.label in ("#", "N°", "Nº", "№") or words.only("counter", "replicate", beside=("code",)):
        return "counter"
    if words.exactly("code", "remark") or (words.ends_with("code", "id") and not words.analytes):
        return "code"
    return None
