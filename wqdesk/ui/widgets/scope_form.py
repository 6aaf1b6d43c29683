"""Asks for sites and a period of a sheet: what to show, or what to leave out."""

import datetime as dt
from collections.abc import Iterable, Sequence

import numpy as np
from PySide6.QtCore import QSortFilterProxyModel, Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import group_sites, site_key, site_title
from wqdesk.ui.widgets.basic import (
    STRETCH,
    DateBox,
    button,
    caption,
    captioned,
    check_state,
    column,
    combo,
    holder,
    label,
    row,
)

Period = tuple[dt.date | None, dt.date | None]
RECENT_DAYS = (7, 30, 90, 365)


class ScopeForm(QWidget):
    def __init__(self, samples: Samples, scope: SampleFilter) -> None:
        super().__init__()
        _, names = group_sites(samples.sites)
        days = samples.dates[~np.isnat(samples.dates)].astype("datetime64[D]")
        latest = dt.date.today() if np.isnat(samples.latest_sampled) else samples.latest_sampled.astype(dt.date)
        earliest = min(days.min().item(), latest) if len(days) else latest
        self.sites = SiteList(names, scope.sites)
        self.dates = PeriodForm(earliest, latest, (scope.first_day, scope.last_day))
        hint = label(tr("With none checked, this applies to every site."), "faint")
        sites_part = holder(column(hint, self.sites))
        self.setLayout(column(sites_part, self.dates))
        sites_part.setVisible(len(names) > 1)
        self.dates.setVisible(len(days) > 0 or scope.has_dates)

    @property
    def scope(self) -> SampleFilter:
        first_day, last_day = self.dates.period
        return SampleFilter(self.sites.ticked, first_day, last_day)


class SiteList(QWidget):
    """A list of sites to tick, with a box that narrows it by name."""

    def __init__(self, names: Sequence[str], ticked: Iterable[str]) -> None:
        super().__init__()
        self._items = {name: QStandardItem(site_title(name)) for name in sorted(names, key=str.casefold)}
        for item in self._items.values():
            item.setCheckable(True)
            item.setEditable(False)
        self.tick_only(ticked)
        self._model = QStandardItemModel(self)
        self._model.appendColumn(list(self._items.values()))
        self._found = QSortFilterProxyModel(self, filterCaseSensitivity=Qt.CaseSensitivity.CaseInsensitive)
        self._found.setSourceModel(self._model)
        self.search = QLineEdit(placeholderText=tr("Find a site"), clearButtonEnabled=True)
        self.search.setAccessibleName(tr("Find a site"))
        self.search.textChanged.connect(self._found.setFilterFixedString)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName(tr("Sites"))
        self.list.setModel(self._found)
        self.tick_found_button = button(tr("Check &all shown"), self._tick_found)
        untick = button(tr("&Uncheck all"), lambda: self.tick_only(()))
        self.setLayout(column(self.search, self.list, row(self.tick_found_button, untick, STRETCH)))

    @property
    def ticked(self) -> tuple[str, ...]:
        return tuple(name for name, item in self._items.items() if item.checkState() is Qt.CheckState.Checked)

    def tick_only(self, names: Iterable[str]) -> None:
        keys = set(map(site_key, names))
        for name, item in self._items.items():
            item.setCheckState(check_state(site_key(name) in keys))

    def _tick_found(self) -> None:
        for place in range(self._found.rowCount()):
            item = self._model.itemFromIndex(self._found.mapToSource(self._found.index(place, 0)))
            item.setCheckState(Qt.CheckState.Checked)


class PeriodForm(QWidget):
    """Asks for a period: all dates, the last weeks, a year, or from one day to another."""

    def __init__(self, earliest: dt.date, latest: dt.date, period: Period) -> None:
        """`earliest` and `latest` are the sheet's. Recent periods have no end, so they hide no newer sample."""
        super().__init__()
        self._earliest = earliest
        self._latest = latest
        offered: dict[Period, str] = {(None, None): tr("All dates")}
        for days in RECENT_DAYS:
            first = latest - dt.timedelta(days - 1)
            offered[first, None] = trn("Last {count} day and newer", "Last {count} days and newer", days)
        for year in range(latest.year, earliest.year - 1, -1):
            offered[dt.date(year, 1, 1), dt.date(year, 12, 31)] = str(year)
        self._presets = list(offered)
        self.preset = combo(dict(enumerate([*offered.values(), tr("Custom dates")])))
        self.first = DateBox()
        self.last = DateBox()
        self.show_period(period)
        self.preset.activated.connect(self._follow_preset)
        for box in (self.first, self.last):
            box.dateChanged.connect(lambda: self.preset.setCurrentIndex(len(self._presets)))
        days_row = captioned(tr("&From"), self.first, caption(tr("&To"), self.last), self.last, STRETCH)
        self.setLayout(column(captioned(tr("&Dates"), self.preset, STRETCH), days_row))

    @property
    def period(self) -> Period:
        if self.preset.currentIndex() < len(self._presets):
            return self._presets[self.preset.currentIndex()]
        first, last = sorted((self.first.day, self.last.day))
        return first, last

    def show_period(self, period: Period) -> None:
        if period not in self._presets and period[0] and not period[1]:
            self.preset.insertItem(len(self._presets), tr("From {first} onward", first=period[0]))
            self._presets.append(period)
        self.first.day = period[0] or self._earliest
        self.last.day = period[1] or self._latest
        self.preset.setCurrentIndex(self._presets.index(period) if period in self._presets else len(self._presets))

    def _follow_preset(self, place: int) -> None:
        if place < len(self._presets):
            self.show_period(self._presets[place])
