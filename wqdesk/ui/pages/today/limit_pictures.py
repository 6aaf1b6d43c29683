"""Each limit as a small picture of where its period stands and where it is heading."""

import math
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QGridLayout, QMenu, QSizePolicy, QWidget

from wqdesk.engine.compliance.period_status import PeriodStatus
from wqdesk.engine.core.text import tr, trn
from wqdesk.engine.report.today.limits_overview import LimitLine
from wqdesk.engine.report.today.links import TO_PERMIT
from wqdesk.engine.report.views.compliance import period_name
from wqdesk.ui.app import theme
from wqdesk.ui.app.theme import GAP, PAD
from wqdesk.ui.widgets.basic import clear, column, holder, label, no_mnemonic, tip, with_units_whole
from wqdesk.ui.widgets.cards import Card, StatusChip, link_button

# Where the limit is drawn, as a share of the width, so that the limits line up down the card.
MAXIMUM_AT = 0.72
MINIMUM_AT = 0.28
MARK_RADIUS = 4.5
NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"


class LimitGauge(QWidget):
    """The limit as a line, the measured figure as a dot, and the projection as a diamond on its interval."""

    def __init__(self, line: LimitLine) -> None:
        super().__init__()
        self.line = line
        self.setFixedHeight(22)
        self.setMinimumWidth(150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def _x(self, value: float) -> float:
        """A maximum's scale starts at zero. A minimum's, such as a pH or a removal, is drawn around its limit."""
        line = self.line
        if line.is_maximum:
            share = MAXIMUM_AT * (1 + (value - line.limit_value) / (abs(line.limit_value) or 1))
        else:
            figures = [line.measured_value, *(line.projection or ())]
            reach = max([abs(each - line.limit_value) for each in figures if not math.isnan(each)], default=0)
            span = max(1.25 * reach, 0.2 * abs(line.limit_value)) or 1
            share = MINIMUM_AT + (1 - MINIMUM_AT) * (value - line.limit_value) / span
        return MARK_RADIUS + 1 + min(max(share, 0), 1) * (self.width() - 2 * MARK_RADIUS - 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        line = self.line
        if math.isnan(line.limit_value):
            return
        look = theme.current()
        ink = QColor(look.ink(line.tone) if look.tint(line.tone) else look.accent)
        middle = self.height() / 2
        limit = self._x(line.limit_value)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(look.line))
            painter.drawRoundedRect(QRectF(0, middle - 3, self.width(), 6), 3, 3)
            beyond = (limit, self.width() - limit) if line.is_maximum else (0, limit)
            painter.setBrush(QColor(look.edge))
            painter.drawRoundedRect(QRectF(beyond[0], middle - 3, beyond[1], 6), 3, 3)
            if line.projection:
                estimate, lower, upper = map(self._x, line.projection)
                painter.setBrush(QColor(ink.red(), ink.green(), ink.blue(), 80))
                painter.drawRoundedRect(QRectF(lower, middle - 6, max(upper - lower, 1), 12), 3, 3)
                corners = [(-1, 0), (0, -1), (1, 0), (0, 1)]
                reach = MARK_RADIUS + 1
                painter.setPen(QPen(ink, 1.5))
                painter.setBrush(QColor(look.surface))
                painter.drawPolygon(QPolygonF([QPointF(estimate + reach * x, middle + reach * y) for x, y in corners]))
            painter.setPen(QPen(QColor(look.text), 2))
            painter.drawLine(QPointF(limit, 2), QPointF(limit, self.height() - 2))
            if not math.isnan(line.measured_value):
                painter.setPen(QPen(QColor(look.surface), 1))
                painter.setBrush(ink)
                painter.drawEllipse(QPointF(self._x(line.measured_value), middle), MARK_RADIUS, MARK_RADIUS)


class LimitsCard(Card):
    followed = Signal(object)
    """With a Link."""
    what_if_wanted = Signal(object)
    """With a PeriodStatus."""

    def __init__(self) -> None:
        super().__init__(tr("Permit limits"))
        self.lines: Sequence[LimitLine] = ()
        self.what_if_buttons: list[QWidget] = []
        self.more = link_button("", partial(self.followed.emit, TO_PERMIT))
        self.what_if_menu = QMenu(self)
        self._what_if = link_button(tr("What if…"), self._offer_periods)
        self.tools.addWidget(self._what_if)
        self.tools.addWidget(self.more)
        self._rows = column()
        self._legend = label(tr("● measured   ◇ projected, with its interval   | limit"), "faint")
        self.body.addWidget(self._legend)
        self.body.addLayout(self._rows)

    def show_lines(self, lines: Sequence[LimitLine], total: int, open_periods: Sequence[PeriodStatus]) -> None:
        """Shows a picture for each line. `total` counts those that there was no room for too."""
        self.lines = lines
        self.what_if_buttons = []
        hidden = total - len(lines)
        more = trn("{count} more", "{count} more", hidden) if hidden else tr("Open the permit")
        self.more.setText(more if lines else tr("Enter your permit"))
        self._legend.setVisible(bool(lines))
        self._what_if.setVisible(bool(open_periods))
        self.what_if_menu.clear()
        for period in open_periods:
            self.what_if_menu.addAction(no_mnemonic(period_name(period)), partial(self.what_if_wanted.emit, period))
        clear(self._rows)
        grid = QGridLayout()
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(PAD)
        grid.setVerticalSpacing(0)
        grid.setColumnStretch(0, 5)
        grid.setColumnStretch(1, 2)
        for place, line in enumerate(lines):
            self._add_line(grid, 3 * place, line)
        self._rows.addWidget(holder(grid) if lines else label(tr("There are no limits to show."), "faint"))

    def _offer_periods(self) -> None:
        self.what_if_menu.popup(self._what_if.mapToGlobal(self._what_if.rect().bottomLeft()))

    def _add_line(self, grid: QGridLayout, top: int, line: LimitLine) -> None:
        figures = listed_figures(line)
        gauge = LimitGauge(line)
        gauge.setAccessibleName(figures)
        gauge.setToolTip(tip(figures))
        grid.addWidget(label(with_units_whole(f"{line.name}  {line.bound.replace(' ', NO_BREAK_SPACE, 1)}")), top, 0)
        grid.addWidget(gauge, top, 1)
        grid.addWidget(StatusChip(line.status, line.tone), top, 2, Qt.AlignmentFlag.AlignLeft)
        grid.addWidget(label(figures, "faint"), top + 1, 0, 1, 2, Qt.AlignmentFlag.AlignTop)
        if line.open_period and not line.open_period.status.is_met:
            link = link_button(tr("What if…"), partial(self.what_if_wanted.emit, line.open_period))
            link.setAccessibleName(tr("Try values for {limit}", limit=line.name))
            self.what_if_buttons.append(link)
            grid.addWidget(link, top + 1, 2, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        grid.setRowMinimumHeight(top + 2, GAP)


def listed_figures(line: LimitLine) -> str:
    """Returns a line's period and figures, such as "This week: 12.0 so far, projected 12.4 (10–15)"."""
    figures: str
    if line.measured and line.projected:
        figures = tr("{measured} so far, projected {projected}", measured=line.measured, projected=line.projected)
    else:
        figures = line.measured or (line.projected and tr("projected {projected}", projected=line.projected))
    return (
        tr("{period}: {figures}", period=line.when, figures=figures) if line.when and figures else line.when or figures
    )
