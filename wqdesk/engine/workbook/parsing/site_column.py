"""Finding the sites by their values, and keeping apart two places that one column gives the same name."""

import unicodedata
from collections.abc import Mapping, Sequence

import numpy as np

from wqdesk.engine.core.arrays import Bools, Ints, Texts
from wqdesk.engine.samples.places import STREAMS
from wqdesk.engine.samples.sites import group_sites
from wqdesk.engine.samples.vocabulary import label
from wqdesk.engine.workbook.files.sheet import CLOCK, NUMBER, TEXT
from wqdesk.engine.workbook.layout.table import RawColumn, combinations, count_combinations
from wqdesk.engine.workbook.parsing.purposes import purpose

_FEWEST_DATES = 2
_LEAST_REPEATED = 0.15
"""The share of rows that must repeat a date, before a site is looked for."""
_MOST_LEFT_REPEATED = 0.1
"""The share of those repeats that a site may leave: a lab sometimes samples one site twice in a day."""
_FEWEST_ROWS_IN_A_BLOCK = 5
"""On average."""
_LEAST_FILLED = 0.9
_MOST_NUMBERED_SITES_TO_A_ROUND = 3
_MOST_CODES_TO_A_NAME = 1.5
_MOST_MANNERS = 4
_STREAM_SHARE = 0.8
"""Of the cells of a column that names streams."""


def holds_streams(field: RawColumn) -> bool:
    """Returns whether its cells are words such as "Influent" and "Effluent"."""
    if field.counts[TEXT] <= len(field.codes) / 2 or field.distinct > 6:
        return False
    return field.share(lambda text: label(text).only(*STREAMS, "influent_short", "effluent_short")) > _STREAM_SHARE


def may_be_site(field: RawColumn) -> bool:
    """Returns whether a column could name sites, though its header does not say so."""
    heading = field.heading
    words = label(field.heading.label)
    if heading.analyte or heading.unit or words.has("remark", "depth", "replicate") or holds_links(field):
        return False
    if field.is_text and field.distinct <= _MOST_MANNERS and field.share(lambda text: label(text).only("manner")) == 1:
        return False  # A grab and a composite come from one place.
    return purpose(heading) in (None, "code", "id", "sample", "place", "site")


def holds_links(field: RawColumn) -> bool:
    """Returns whether its cells are web addresses."""
    return field.is_text and "://" in field.text(int((field.codes != 0).argmax()))


def times_of_day(fields: Sequence[RawColumn]) -> list[RawColumn]:
    """Returns the columns that say at what time a sample was taken."""
    return [field for field in fields if purpose(field.heading) == "time" or field.counts[CLOCK] > field.counts[TEXT]]


def site_by_values(candidates: Sequence[RawColumn], keys: Sequence[Ints]) -> RawColumn | None:
    """Returns the column whose few values recur across the dates, and that makes each sample's `keys` unique."""
    count = len(keys[0])
    occasions = count_combinations(*keys)
    repeats = count - occasions
    if occasions < _FEWEST_DATES or repeats < 2:
        return None
    if repeats < _LEAST_REPEATED * count:
        # Sites that seldom share a day still show, where each has one block of rows.
        candidates = [field for field in candidates if is_in_blocks(field.groups)]
    largest_round = np.bincount(combinations(*keys)).max()
    fits = {}
    for field in candidates:
        if not 2 <= field.distinct <= count / 2 or np.count_nonzero(field.codes) < _LEAST_FILLED * count:
            continue
        is_numbered = field.counts[NUMBER] > field.counts[TEXT]
        # Any result makes rows unique by chance, so a number must also be as scarce as sites are.
        is_scarce = field.distinct <= _MOST_NUMBERED_SITES_TO_A_ROUND * largest_round
        if is_numbered and not (is_scarce and field.is_whole and not field.pool.qualifiers(field.codes).any()):
            continue
        left = count - count_combinations(*keys, field.groups)
        if left <= _MOST_LEFT_REPEATED * repeats and (is_numbered or field.is_text):
            fits[field] = (is_numbered, left, field.distinct)
    return min(fits, key=fits.__getitem__, default=None)


def is_in_blocks(*keys: Ints) -> bool:
    """Returns whether each combination of the keys has one block of several rows."""
    blocks = np.count_nonzero(np.diff(keys).any(0)) + 1
    return bool(blocks <= len(keys[0]) / _FEWEST_ROWS_IN_A_BLOCK and blocks == count_combinations(*keys))


def site_names(site: RawColumn, others: Sequence[RawColumn], splits: Mapping[str, str]) -> Texts:
    """Returns each sample's site. Its ID says which it is, and a stream or location is added where it has two."""
    names = _in_usual_spelling(site)
    guessed = [other for other in others if not (site.role or other.role)]
    if ids := next((other for other in guessed if _is_id_of(other, site)), None):
        names = named_by_id(ids, names)
    for other in others:
        if splits.get(other.name) == "site":
            names = np.where(other.codes != 0, names + ", " + other.texts(), names)
    for other in guessed:
        if not 1 < other.distinct <= len(names) / 2 or other.name in splits:
            continue
        is_stream = holds_streams(other)
        is_located = purpose(other.heading) in ("site", "code") and label(other.heading.label).has("site")
        if other is not ids and (is_stream or is_located):
            is_filled = other.codes != 0
            is_shared = _is_shared(names, other.groups, is_filled)
            if is_shared.any():
                names = np.where((is_shared | is_stream) & is_filled, names + ", " + other.texts(), names)
    return names


def named_by_id(ids: RawColumn, names: Texts) -> Texts:
    """Returns one name for each ID: the first that it was given, with the ID added where two sites share that name."""
    has_id = ids.codes != 0
    texts = ids.texts()
    first = {own: name for own, name in zip(texts[::-1].tolist(), names[::-1].tolist(), strict=True) if name}
    names = np.where(has_id, np.array([first.get(own, own) for own in texts.tolist()], object), names)
    return np.where(_is_shared(names, ids.groups, has_id) & has_id, names + ", " + texts, names)


def _is_shared(names: Texts, groups: Ints, is_filled: Bools) -> Bools:
    """Returns which rows have a name that goes with more than one of the groups."""
    sites = group_sites(names)[0]
    firsts = np.unique(combinations(sites, groups), return_index=True)[1]
    return np.asarray(np.bincount(sites[firsts[is_filled[firsts]]], minlength=sites.max() + 1)[sites] > 1)


def _is_id_of(code: RawColumn, site: RawColumn) -> bool:
    """Returns whether a column holds the sites' IDs, as "Station code" does beside "Station name"."""
    if purpose(code.heading) not in ("code", "id", "site") or not code.distinct:
        return False
    own, other = label(code.heading.label), label(site.heading.label)
    stems = [
        [t for n, t in enumerate(words.tokens) if n not in words.covered("code", "id", "neutral")]
        for words in (own, other)
    ]
    if stems[0] and stems[0] == stems[1] and own.has("code", "id") and not other.has("code", "id"):
        return True
    # Under another header, each code must belong to one name, and most names have just one code.
    is_scarce = (
        code.distinct <= len(code.codes) / 2 and 1 < code.distinct / max(site.distinct, 1) <= _MOST_CODES_TO_A_NAME
    )
    return is_scarce and count_combinations(code.groups, site.groups) == count_combinations(code.groups)


def _in_usual_spelling(site: RawColumn) -> Texts:
    """Returns the sites, with "Inlet." or one typed in full-width letters spelt as most rows spell it."""
    _, firsts, inverse, counts = np.unique(site.groups, return_index=True, return_inverse=True, return_counts=True)
    texts = [site.text(first) for first in firsts]
    keys = [unicodedata.normalize("NFKC", text).rstrip(".。,;") for text in texts]
    usual = {keys[index]: texts[index] for index in np.lexsort((-firsts, counts))}
    return np.array([usual[key] for key in keys], object)[inverse]
