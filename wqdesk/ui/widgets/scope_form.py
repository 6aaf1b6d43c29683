"""Asks for sites and a period of a sheet: what to show, or what to leave out."""

import datetime as dt

import numpy as np
from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.sample_filter import SampleFilter
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.sites import group_sites
from wqdesk.ui.widgets.basic import column, holder, label
from wqdesk.ui.widgets.period_form import PeriodForm
from wqdesk.ui.widgets.site_list import SiteList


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
