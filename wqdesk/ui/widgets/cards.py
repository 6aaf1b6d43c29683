"""The parts that pages are built from: a finding, a status, a card, key figures, a question, and detail on request."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QPushButton, QSizePolicy, QToolButton, QWidget

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import headline_and_detail, sentences, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.wording import window_text
from wqdesk.ui.app import theme
from wqdesk.ui.app.theme import GAP, PAD, TIGHT, WIDE
from wqdesk.ui.widgets.basic import (
    STRETCH,
    Item,
    Margins,
    button,
    clear,
    column,
    holder,
    label,
    no_mnemonic,
    restyle,
    row,
    set_or_hide,
    with_units_whole,
)
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.widgets.icons import draw_icon, icon, tone_shape

Choice = tuple[str, Callable[[], object]]
"""A button's text, and what it does."""
MOST_WARNINGS = 2
MOST_NOTES = 40
SEVERITY_TONES = {Severity.INFO: Tone.PLAIN, Severity.WARNING: Tone.WATCH, Severity.ERROR: Tone.ALARM}
_TOP = Qt.AlignmentFlag.AlignTop
_CARD_MARGINS = PAD, 10, PAD, 10


def link_button(text: str, pressed: Callable[[], object]) -> QToolButton:
    """Returns a button that looks like a link, and takes no more room than its text."""
    widget = QToolButton(autoRaise=True)
    widget.setProperty("look", "link")
    widget.setText(no_mnemonic(text))
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    widget.clicked.connect(lambda: pressed())
    return widget


class StatusIcon(QWidget):
    """A tone's icon, or the named one in the tone's color."""

    def __init__(self, tone: Tone = Tone.PLAIN, shape: str = "", size: int = 18) -> None:
        super().__init__()
        self.setFixedSize(size, size)
        self.show_tone(tone, shape)

    def show_tone(self, tone: Tone, shape: str = "") -> None:
        self.tone = tone
        self._shape = shape or tone_shape(tone)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            draw_icon(painter, self._shape, QRectF(self.rect()), theme.current().ink(self.tone))


class StatusChip(QFrame):
    """A status in a word or two, with its icon. Only one that needs action is tinted."""

    def __init__(self, text: str = "", tone: Tone = Tone.PLAIN) -> None:
        super().__init__()
        self._icon = StatusIcon(size=15)
        self.label = label(wrap=False)
        self.setLayout(row(self._icon, self.label, spacing=TIGHT, margins=(6, 2, GAP, 2)))
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.show_status(text, tone)

    def show_status(self, text: str, tone: Tone) -> None:
        self._icon.show_tone(tone)
        self.label.setText(text)
        restyle(self, tint=tone.name)


class Card(QFrame):
    """A white panel with an optional title. Add to `body`, and put links or small controls in `tools`."""

    def __init__(self, title: str = "", *items: Item) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.title = label(title, "heading")
        self.tools = row()
        self.body = column(*items)
        heading = row(self.title, self.tools, grow=self.title)
        self.setLayout(column(heading, self.body, grow=self.body, margins=(PAD, PAD, PAD, PAD)))
        if not title:
            self.title.hide()

    def set_title(self, title: str) -> None:
        set_or_hide(self.title, title)


class Finding(QFrame):
    """A page's answer in large type, with what explains it underneath. Buttons go in `tools`, at its right."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("card", True)
        self._icon = StatusIcon(size=26)
        self.headline = label("", "finding")
        self.detail = label()
        self.tools = row()
        words = column(self.headline, self.detail, spacing=TIGHT)
        self.setLayout(row(self._icon, words, self.tools, grow=words, spacing=PAD, margins=_CARD_MARGINS))
        self.show_finding("")

    def show_finding(self, headline: str, detail: str = "", tone: Tone = Tone.PLAIN) -> None:
        self.tone = tone
        set_or_hide(self.headline, with_units_whole(headline))
        set_or_hide(self.detail, with_units_whole(detail))
        self._icon.show_tone(tone)
        self._icon.setVisible(tone is not Tone.PLAIN)
        self.setAccessibleName(sentences(headline, detail))
        restyle(self, tint=tone.name)

    def setText(self, text: str, tone: Tone = Tone.PLAIN) -> None:
        """Shows a paragraph made by `sentences`, with its first sentence as the headline unless that is long."""
        self.show_finding(*headline_and_detail(text), tone)

    def text(self) -> str:
        return self.accessibleName()


class Figures(QWidget):
    """A few key numbers in large type, each over its caption."""

    def __init__(self) -> None:
        super().__init__()
        self._flow = flow(spacing=2 * WIDE)
        self.setLayout(self._flow)

    def show_figures(self, figures: Sequence[tuple[str, str]]) -> None:
        """Shows pairs of a caption and its value, such as ("Typical error", "±1.2 mg/L")."""
        clear(self._flow)
        for name, value in figures:
            pair = column(label(value, "title", wrap=False), label(name, "faint", wrap=False), spacing=0)
            self._flow.addWidget(holder(pair))


class QuestionCard(QFrame):
    """A question, an alert or a task, with the buttons that answer it. With `primary`, the first is stressed."""

    def __init__(
        self,
        text: str,
        choices: Sequence[Choice] = (),
        *,
        detail: str = "",
        tone: Tone = Tone.WATCH,
        shape: str = "",
        primary: bool = False,
    ) -> None:
        super().__init__()
        self.setProperty("card", True)
        self.text = label(with_units_whole(text), "heading")
        self.detail = label(with_units_whole(detail))
        self.buttons: list[QPushButton] = [
            button(no_mnemonic(name), act, primary=primary and not place) for place, (name, act) in enumerate(choices)
        ]
        self.body = column(self.text, self.detail, spacing=TIGHT)
        """Further controls may be added here."""
        words = column(self.body, flow(*self.buttons)) if choices else self.body
        self.setLayout(_beside_icon(StatusIcon(tone, shape), words, _CARD_MARGINS))
        self.detail.setVisible(bool(detail))
        self.setAccessibleName(sentences(text, detail))


class Disclosure(QToolButton):
    """A link with an arrow that shows whether its detail is open. Connect to `toggled`."""

    def __init__(self, text: str = "") -> None:
        super().__init__(autoRaise=True)
        self.setProperty("look", "link")
        self.setCheckable(True)
        self.setText(no_mnemonic(text))
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.toggled.connect(self._point)
        self._point(False)

    def _point(self, is_open: bool) -> None:
        self.setIcon(icon("down" if is_open else "right"))


class Details(QWidget):
    """Detail on request: a link that opens and closes what is in `body`."""

    toggled = Signal(bool)

    def __init__(self, title: str, *items: Item) -> None:
        super().__init__()
        self.toggle = Disclosure(title)
        self.body = column(*items)
        content = holder(self.body)
        layout = column(row(self.toggle, STRETCH), content, grow=content, spacing=TIGHT)
        layout.setAlignment(_TOP)
        self.setLayout(layout)
        content.hide()
        self.toggle.toggled.connect(content.setVisible)
        self.toggle.toggled.connect(self.toggled)

    @property
    def is_open(self) -> bool:
        return self.toggle.isChecked()

    def set_open(self, is_open: bool) -> None:
        self.toggle.setChecked(is_open)

    def set_title(self, title: str) -> None:
        self.toggle.setText(no_mnemonic(title))


class NoticeList(QWidget):
    """The first warnings in view, and the other notices behind a link. It hides itself while there are none."""

    def __init__(self, *links: QWidget) -> None:
        """Other `links` may share the line of its own. With any, it stays in view."""
        super().__init__()
        self._has_links = bool(links)
        self._texts: list[str] = []
        self._warnings = column(spacing=TIGHT)
        self.more = Disclosure()
        self._notes = column(spacing=0)
        notes = holder(self._notes)
        self.setLayout(column(self._warnings, row(*links, self.more, STRETCH), notes, spacing=TIGHT))
        self.more.toggled.connect(notes.setVisible)
        for widget in (notes, self.more) if links else (notes, self):
            widget.hide()

    def show_notices(self, notices: Sequence[Notice]) -> None:
        ordered = sorted(notices, key=lambda notice: -SEVERITY_TONES[notice.severity])
        texts = [window_text(notice) for notice in ordered]
        if texts == self._texts:
            return
        self._texts = texts
        in_view = min(MOST_WARNINGS, sum(notice.severity is not Severity.INFO for notice in ordered))
        clear(self._warnings)
        clear(self._notes)
        for place, notice in enumerate(ordered[:MOST_NOTES]):
            (self._warnings if place < in_view else self._notes).addWidget(_notice_line(notice))
        rest = len(ordered[in_view:MOST_NOTES])
        more_notes = trn("{count} more note", "{count} more notes", rest)
        self.more.setText(more_notes if in_view else trn("{count} note", "{count} notes", rest))
        self.more.setVisible(rest > 0)
        self.setVisible(bool(ordered) or self._has_links)

    def text(self) -> str:
        return "\n".join(self._texts)


def _notice_line(notice: Notice) -> QFrame:
    tone = SEVERITY_TONES[notice.severity]
    words = label(with_units_whole(window_text(notice)))
    line = QFrame()
    line.setProperty("tint", tone.name)
    line.setLayout(_beside_icon(StatusIcon(tone, size=16), words, (PAD, 6, PAD, 6)))
    return line


def _beside_icon(mark: StatusIcon, words: Item, margins: Margins) -> QBoxLayout:
    layout = row(mark, words, margins=margins)
    layout.setAlignment(mark, _TOP)
    return layout
