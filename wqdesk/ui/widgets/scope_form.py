"""Asks for sites and a period of a sheet: what to show, or what to leave out."""

import datetime as dt

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import group_sites, site_key, site_title
from wqdesk.ui.widgets.basic import STRETCH, DateBox, button, caption, captioned, column, combo, holder, label, row
from wqdesk.ui.widgets.tick_list import TickList

Period = tuple[dt.date | None, dt.date | None]
OFFERED_DAYS = (7, 30, 90, 365)


class ScopeForm(QWidget):
    def __init__(self, samples: Samples, scope: SampleFilter) -> None:
        super().__init__()
        _, names = group_sites(samples.sites)
        days = samples.dates[~np.isnat(samples.dates)].astype("datetime64[D]")
        latest = dt.date.today() if np.isnat(samples.latest_sampled) else samples.latest_sampled.astype(dt.date)
        earliest = min(days.min().item(), latest) if len(days) else latest
        chosen = set(map(site_key, scope.sites))
        self.sites = TickList()
        self.sites.setAccessibleName(tr("Sites"))
        titles = {name: site_title(name) for name in sorted(names, key=str.casefold)}
        self.sites.offer(titles, {name for name in names if site_key(name) in chosen})
        self.search = QLineEdit(placeholderText=tr("Find a site"), clearButtonEnabled=True)
        self.search.setAccessibleName(tr("Find a site"))
        self.search.textChanged.connect(self.sites.narrow)
        tick = button(tr("Check &all shown"), self.sites.tick_shown)
        untick = button(tr("&Uncheck all"), lambda: self.sites.tick_only(()))
        self.dates = PeriodForm(earliest, latest, (scope.first_day, scope.last_day))
        hint = label(tr("With none checked, this applies to every site."), "faint")
        sites_part = holder(column(hint, self.search, self.sites, row(tick, untick, STRETCH)))
        self.setLayout(column(sites_part, self.dates))
        sites_part.setVisible(len(names) > 1)
        self.dates.setVisible(len(days) > 0 or scope.has_dates)

    @property
    def scope(self) -> SampleFilter:
        return SampleFilter(self.sites.ticked, *self.dates.period)


class PeriodForm(QWidget):
    """Asks for a period: all dates, the last weeks, a year, or from one day to another."""

    def __init__(self, earliest: dt.date, latest: dt.date, period: Period) -> None:
        """`earliest` and `latest` are the sheet's. Recent periods have no end, so they hide no newer sample."""
        super().__init__()
        self._earliest = earliest
        self._latest = latest
        offered: dict[Period, str] = {(None, None): tr("All dates")}
        for days in OFFERED_DAYS:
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
