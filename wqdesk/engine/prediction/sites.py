"""Telling which samples come from the same site."""

from collections.abc import Sequence

import numpy as np

from wqdesk.engine.core.arrays import Texts
from wqdesk.engine.models.model import History
from wqdesk.engine.models.timeline import Codes


def site_key(name: str) -> str:
    """A site typed in another case, or with other spacing, is the same site."""
    return " ".join(name.casefold().split())


def group_sites(sites: Texts | Sequence[str]) -> tuple[Codes, tuple[str, ...]]:
    """Each sample's site as a number, and the sites' names as first spelt."""
    numbers: dict[str, int] = {}
    by_name = {name: numbers.setdefault(site_key(name), len(numbers)) for name in dict.fromkeys(sites)}
    names = {number: name for name, number in reversed(by_name.items())}
    codes = np.fromiter(map(by_name.__getitem__, sites), np.int64, len(sites))
    return codes, tuple(names[number] for number in range(len(names)))


def site_codes(history: History, names: Texts) -> Codes:
    """The model's own numbers for its sites, and further ones for new sites."""
    codes = {site_key(name): code for code, name in enumerate(history.site_names)}
    if history.site_names == ("",):
        return np.zeros(len(names), np.int64)
    if len(history.site_names) == 1:
        codes[""] = 0
    first_free = len(history.site_names) - len(codes)
    by_name = {name: codes.setdefault(site_key(name), first_free + len(codes)) for name in dict.fromkeys(names)}
    return np.fromiter(map(by_name.__getitem__, names), np.int64, len(names))
