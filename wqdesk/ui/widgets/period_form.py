"""Asks for a period: all dates, the last weeks, a year, or from one day to another."""

import datetime as dt

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QDateEdit, QWidget

from wqdesk.engine.core.text import tr, trn
from wqdesk.ui.widgets.basic import STRETCH, caption, column, combo, row

Period = tuple[dt.date | None, dt.date | None]
RECENT_DAYS = (7, 30, 90, 365)


class PeriodForm(QWidget):
    def __init__(self, earliest: dt.date, latest: dt.date, period: Period) -> None:
        """`earliest` and `latest` are the sheet's. The last days run on, so that newer samples are never hidden."""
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
        self.first = QDateEdit()
        self.last = QDateEdit()
        self.show_period(period)
        self.preset.activated.connect(self._follow_preset)
        for box in (self.first, self.last):
            box.setCalendarPopup(True)
            box.setDisplayFormat("yyyy-MM-dd")
            box.dateChanged.connect(lambda: self.preset.setCurrentIndex(len(self._presets)))
        days_row = row(caption(tr("&From"), self.first), self.first, caption(tr("&To"), self.last), self.last, STRETCH)
        self.setLayout(column(row(caption(tr("&Dates"), self.preset), self.preset, STRETCH), days_row))

    @property
    def period(self) -> Period:
        if self.preset.currentIndex() < len(self._presets):
            return self._presets[self.preset.currentIndex()]
        first, last = sorted(dt.date(*box.date().getDate()) for box in (self.first, self.last))
        return first, last

    def show_period(self, period: Period) -> None:
        if period not in self._presets and period[0] and not period[1]:
            self.preset.insertItem(len(self._presets), tr("From {first} onward", first=period[0]))
            self._presets.append(period)
        for box, day in ((self.first, period[0] or self._earliest), (self.last, period[1] or self._latest)):
            box.setDate(QDate(day.year, day.month, day.day))
        self.preset.setCurrentIndex(self._presets.index(period) if period in self._presets else len(self._presets))

    def _follow_preset(self, place: int) -> None:
        if place < len(self._presets):
            self.show_period(self._presets[place])
