"""Recognising which plant a sheet belongs to. It is a plant's own unless something shows that it is not."""

import re
from collections.abc import Sequence
from enum import IntEnum
from pathlib import PureWindowsPath

import numpy as np

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_amount, listed, sentences, tr, trn
from wqdesk.engine.logbook.overlap import SheetIndex, find_overlap
from wqdesk.engine.logbook.plant import Plant
from wqdesk.engine.logbook.profiles import Extract, files_of, training_extract
from wqdesk.engine.models.card import EXAMPLE_SHEET
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.setup.kind import FEWEST_NETWORK_SITES

# Levels are compared only over so many days, so that a storm or a shock load raises no question.
FEWEST_DAYS_FOR_LEVELS = 10
FEWEST_KNOWN_VALUES = 30
USUAL_RANGE = (0.02, 0.98)
FAR_RATIO = 1.5
NAMED_AT_MOST = 3


class PlantMatch(IntEnum):
    """How well a sheet fits a plant, from worst to best."""

    NONE = 0
    UNCLAIMED = 1
    """Nothing has been made for the plant yet."""
    PLAUSIBLE = 2
    """Nothing speaks against it, as with next year's workbook."""
    SAME_SITES = 3
    LIKE_NAMED = 4
    """The file is named like one of the plant's, but for a number."""
    SAME_FILE = 5
    SAME_SAMPLES = 6


@frozen
class PlantFit:
    fit: PlantMatch
    reason: str = ""
    """Why it does not fit, as a whole sentence."""


@frozen
class Ownership:
    """The plant that a sheet belongs to, or why that must be asked."""

    plant: str | None
    fit: PlantMatch
    reason: str = ""

    @property
    def fits_none(self) -> bool:
        return self.fit is PlantMatch.NONE

    @property
    def is_certain(self) -> bool:
        """Returns whether it is one of the plant's files, or has samples that the plant has."""
        return self.fit >= PlantMatch.SAME_FILE


def find_owner(samples: Samples, plants: Sequence[Plant], current: str) -> Ownership:
    """Returns the one plant that a sheet fits best. `current` is the key of the plant on show."""
    sheet = SheetIndex(samples)
    fits = {plant.key: fit_of(sheet, plant) for plant in plants}
    plants = [each for each in plants if not each.archived or fits[each.key].fit >= PlantMatch.SAME_FILE]
    # A plant that the user has only just added is waiting for its records.
    if fits[current].fit is PlantMatch.UNCLAIMED and all(each.fit < PlantMatch.SAME_FILE for each in fits.values()):
        return Ownership(current, PlantMatch.UNCLAIMED)
    best = max((fits[plant.key].fit for plant in plants), default=PlantMatch.NONE)
    if best <= PlantMatch.UNCLAIMED:
        return Ownership(None, PlantMatch.NONE, fits[current].reason)
    fitting = [plant for plant in plants if fits[plant.key].fit is best]
    if len(fitting) == 1:
        return Ownership(fitting[0].key, best)
    if best >= PlantMatch.SAME_FILE and fits[current].fit is best:
        return Ownership(current, best)
    names = listed([plant.title for plant in fitting])
    return Ownership(None, best, tr("It matches {plants} equally well.", plants=names))


def belongs_to(samples: Samples, plant: Plant) -> bool:
    """Returns whether nothing shows that a sheet is not this plant's."""
    return fit_of(SheetIndex(samples), plant).fit is not PlantMatch.NONE


def fit_of(sheet: SheetIndex, plant: Plant) -> PlantFit:
    """Compares a sheet with a plant's earlier files, and with the samples that its models were trained on."""
    files = set(files_of(sheet.samples)) - {""}
    if files & plant.disowned_files:
        return PlantFit(PlantMatch.NONE, tr("It was removed from the records of {plant} earlier.", plant=plant.title))
    of_files = [(profile.extract, profile.file in files) for profile in reversed(plant.profiles)]
    of_models = [(training_extract(model), False) for model in plant.models]
    # The plant's own files come first, since a model may have been brought from elsewhere.
    shown = _by_samples(sheet, plant, of_files) or _by_samples(sheet, plant, of_models)
    if shown and shown.fit is PlantMatch.SAME_SAMPLES:
        return shown
    if plant.is_blank:
        return PlantFit(PlantMatch.UNCLAIMED)
    if shown:
        return shown

    extracts = [extract for extract, _ in (*of_files, *of_models)]
    known_files = {*(profile.file for profile in plant.profiles), *map(str, plant.paths)} - {""}
    reason = _other_sites(sheet, plant, extracts) or _other_tests(sheet, plant, extracts)
    if not reason and files & known_files:
        return PlantFit(PlantMatch.SAME_FILE)
    if reason := reason or _other_levels(sheet, plant, extracts):
        return PlantFit(PlantMatch.NONE, reason)
    if {_without_digits(file) for file in files} & {_without_digits(file) for file in known_files}:
        return PlantFit(PlantMatch.LIKE_NAMED)
    shares_sites = any(sheet.site_keys & extract.all_sites for extract in extracts)
    return PlantFit(PlantMatch.SAME_SITES if shares_sites else PlantMatch.PLAUSIBLE)


def why_foreign(model: Model, samples: Samples) -> str:
    """Returns why a model seems to be made for other records than these, or "" if nothing shows that."""
    if model.card.simulated:
        return ""
    trained_on = Plant(name=listed(model.card.sources, NAMED_AT_MOST) or model.name, models=(model,))
    found = fit_of(SheetIndex(samples), trained_on)
    return (
        sentences(tr("This model appears to have been trained on data from somewhere else."), found.reason)
        if found.reason
        else ""
    )


def _by_samples(sheet: SheetIndex, plant: Plant, extracts: list[tuple[Extract, bool]]) -> PlantFit | None:
    """Returns whether shared samples agree, or None if there are too few. The flag marks an extract of this file."""
    disputed: list[int] = []
    for extract, same_file in extracts:
        overlap = find_overlap(sheet, extract)
        if overlap.shows_same_records:
            return PlantFit(PlantMatch.SAME_SAMPLES)
        if not disputed and overlap.shows_other_records(same_file=same_file):
            disputed = overlap.disputed_rows
    if not disputed:
        return None
    reason = trn(
        "It has different results from those of {plant} for the same sample ({sample}).",
        "It has different results from those of {plant} on the same days ({sample}, for example).",
        len(disputed),
        plant=plant.title,
        sample=sheet.samples.describe(max(disputed)),
    )
    return PlantFit(PlantMatch.NONE, reason)


def _other_sites(sheet: SheetIndex, plant: Plant, extracts: list[Extract]) -> str:
    """Returns a reason if the sheet names sites, and none of them is the plant's."""
    known = frozenset[str]().union(*(extract.all_sites for extract in extracts))
    # A plant that never named its site may begin to, but does not turn into a network.
    is_network = bool(extracts) and len(sheet.site_keys) >= FEWEST_NETWORK_SITES
    if not sheet.site_keys or known & sheet.site_keys or not (known or is_network):
        return ""
    sites = listed([site for site in dict.fromkeys(sheet.samples.sites) if site], NAMED_AT_MOST)
    return tr("It has none of the sites of {plant}, only {sites}.", plant=plant.title, sites=sites)


def _other_tests(sheet: SheetIndex, plant: Plant, extracts: list[Extract]) -> str:
    """Returns a reason if the sheet lacks most of the plant's tests, and most of its own are new to the plant."""
    names = set()
    widest = max((len(extract.headings) for extract in extracts), default=0)
    for extract in extracts:
        found = {column.name for heading in extract.headings if (column := sheet.column(heading))}
        if 2 * len(found) > len(extract.headings) >= widest / 2:
            return ""
        names |= found
    others = [column.heading.short_name for column in sheet.samples.results if column.name not in names]
    if not extracts or len(others) <= len(names):
        return ""
    tests = listed(others, NAMED_AT_MOST)
    return tr("Most of its columns are new to {plant}: {tests}.", plant=plant.title, tests=tests)


def _other_levels(sheet: SheetIndex, plant: Plant, extracts: list[Extract]) -> str:
    """Returns a reason if the medians of most tests are outside the plant's usual range."""
    known: dict[Heading, list[np.ndarray]] = {}
    for extract in extracts:
        for heading, values in zip(extract.headings, extract.values.T, strict=True):
            known.setdefault(heading, []).append(values[~np.isnan(values)])
    compared = 0
    far = []
    for heading, parts in known.items():
        usual = np.concatenate(parts)
        own = sheet.values((heading,))[:, 0]
        filled = ~np.isnan(own)
        days = len(np.unique(np.floor(sheet.days[filled]), equal_nan=False))
        if len(usual) < FEWEST_KNOWN_VALUES or days < FEWEST_DAYS_FOR_LEVELS:
            continue
        compared += 1
        level = float(np.median(own[filled]))
        usual_level = float(np.median(usual))
        low, high = np.quantile(usual, USUAL_RANGE)
        if level > max(high, usual_level * FAR_RATIO) or level < min(low, usual_level / FAR_RATIO):
            far.append((heading, level, usual_level))
    if len(far) < 2 or 2 * len(far) <= compared:
        return ""
    heading, level, usual_level = far[0]
    return tr(
        "Most of its results are far from those of {plant}: {test} is about {level}, compared with {usual}.",
        plant=plant.title,
        test=heading.short_name,
        level=format_amount(level, heading.unit),
        usual=format_amount(usual_level, heading.unit),
    )


def _without_digits(file: str) -> str:
    return re.sub(r"[\d\s_.()-]+", "", str(PureWindowsPath(file).with_suffix(""))).casefold()


def is_example(samples: Samples) -> bool:
    """Returns whether the samples are those of the simulated example, or of a copy of it."""
    return any(source.sheet == EXAMPLE_SHEET for source in samples.sources)
