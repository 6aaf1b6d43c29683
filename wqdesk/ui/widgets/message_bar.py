"""The messages under every page: the most pressing one, and on request the whole list."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QToolButton, QWidget

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr, trc, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.wording import window_text
from wqdesk.ui.app.theme import PAD, TIGHT
from wqdesk.ui.state.messages import DONE, Messages, PostedMessage
from wqdesk.ui.widgets.basic import (
    STRETCH,
    button,
    clear,
    column,
    holder,
    label,
    no_mnemonic,
    row,
    scrolling,
    set_banner,
    set_or_hide,
    tip,
    with_units_whole,
)
from wqdesk.ui.widgets.cards import SEVERITY_TONES, StatusIcon
from wqdesk.ui.widgets.icons import icon

LONGEST_TEXT = 700
LONGEST_TIP = 4000
MOST_ROWS = 60
LIST_LINES = 13
INDENT = 28
SEVERITY_WORDS = {
    Severity.ERROR: trc("severity", "Problem"),
    Severity.WARNING: trc("severity", "Check"),
    Severity.INFO: trc("severity", "Note"),
}


class MessageRow(QFrame):
    """One message, with its remedy, the way to its cell, and a button that dismisses it."""

    def __init__(self, go_to_cell: Callable[[Notice], object], dismiss: Callable[[], object]) -> None:
        super().__init__()
        self.message = PostedMessage("", Notice("", ""), None)
        self.mark = StatusIcon()
        self.kind = label("", "heading", wrap=False)
        self.subject = label("", "faint")
        self.text = label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.offer = button("", lambda: self.message.offer and self.message.offer.accept())
        self.go = button("", lambda: go_to_cell(self.message.notice))
        self.extras = row()
        self.close_button = QToolButton(autoRaise=True)
        self.close_button.setIcon(icon("close"))
        self.close_button.setToolTip(tr("Dismiss. This message will come back only if it changes."))
        self.close_button.setAccessibleName(tr("Dismiss this message"))
        self.close_button.clicked.connect(lambda: dismiss())
        words = column(self.subject, self.text, spacing=0)
        parts = self.mark, self.kind, words, self.offer, self.go, self.extras, self.close_button
        self.setLayout(row(*parts, grow=words, margins=(PAD, TIGHT, TIGHT, TIGHT)))

    def show_message(self, message: PostedMessage, *, old: bool) -> None:
        self.message = message
        notice = message.notice
        # The bar is under every page, so only a failure is tinted.
        set_banner(self, Severity.ERROR if notice.severity is Severity.ERROR else Severity.INFO)
        self.mark.show_tone(Tone.GOOD if message.topic == DONE else SEVERITY_TONES[notice.severity])
        word = trc("severity", "Done") if message.topic == DONE else SEVERITY_WORDS[notice.severity]
        self.kind.setText(trc("message from an earlier day", "Earlier") if old else word)
        set_or_hide(self.subject, message.subject)
        text = window_text(notice)
        self.text.setText(with_units_whole(_shortened(text, LONGEST_TEXT)))
        self.text.setToolTip(tip(text[:LONGEST_TIP]) if len(text) > LONGEST_TEXT else "")
        set_or_hide(self.go, tr("Go to {cell}", cell=notice.cell) if notice.cell else "")
        set_or_hide(self.offer, no_mnemonic(message.offer.text) if message.offer else "")


class MessageBar(QWidget):
    def __init__(self, messages: Messages) -> None:
        super().__init__()
        self._messages = messages
        self._groups: list[list[PostedMessage]] = []
        self._is_open = False
        self._unfolded: set[str] = set()
        """The codes whose like messages are listed one by one."""
        self.first = MessageRow(messages.cell_wanted.emit, lambda: messages.dismiss([self.first.message]))
        self.open_button = button("", self.toggle_list)
        self.first.extras.addWidget(self.open_button)
        self.restore_button = button("", messages.restore)
        self.dismiss_button = button(tr("Dismiss all"), self._dismiss_all)
        self._rows = column(spacing=3)
        self._area = scrolling(holder(column(self._rows, STRETCH)))
        self._area.setFixedHeight(LIST_LINES * self.fontMetrics().lineSpacing())
        closer = button(tr("Close the list"), self.toggle_list)
        tools = row(label(tr("Messages"), "heading"), STRETCH, self.restore_button, self.dismiss_button, closer)
        self._opened = holder(column(tools, self._area))
        self.setLayout(column(self.first, self._opened))
        messages.list_wanted.connect(self.toggle_list)
        messages.changed.connect(self.refresh)
        self.refresh()

    def toggle_list(self) -> None:
        self._is_open = not self._is_open
        self.refresh()

    def _dismiss_all(self) -> None:
        self._is_open = False
        self._messages.dismiss()

    def refresh(self) -> None:
        """Shows the messages again, as after a change of the samples or of the dismissals."""
        self._groups = self._messages.groups()
        count = sum(map(len, self._groups))
        untold = (each for group in self._groups for each in group if not self._messages.is_on_page(each.notice))
        first = next(untold, None)
        self.setVisible(self._is_open or first is not None)
        self.first.setVisible(not self._is_open)
        self._opened.setVisible(self._is_open)
        if first:
            self.first.show_message(first, old=self._messages.is_old(first))
        self.open_button.setText(trn("{count} message…", "All {count} messages…", count))
        self.open_button.setVisible(count > 1)
        dismissed = self._messages.dismissed_count
        self.restore_button.setText(trn("Show {count} dismissed", "Show {count} dismissed", dismissed))
        self.restore_button.setVisible(dismissed > 0)
        self.dismiss_button.setEnabled(count > 0)
        clear(self._rows)
        if self._is_open:
            self._fill_list()

    def _fill_list(self) -> None:
        for group in self._groups[:MOST_ROWS]:
            code = group[0].notice.code
            unfolded = code in self._unfolded
            leader = self._add_row(group[:1] if unfolded else group)
            if len(group) > 1:
                more = trn("{count} more like it", "{count} more like it", len(group) - 1)
                leader.extras.addWidget(button(tr("Show fewer") if unfolded else more, partial(self._fold, code)))
            for message in group[1:MOST_ROWS] if unfolded else []:
                self._add_row([message]).setContentsMargins(INDENT, 0, 0, 0)
        if not self._groups:
            self._rows.addWidget(label(tr("There are no messages."), "faint"))

    def _add_row(self, messages: Sequence[PostedMessage]) -> MessageRow:
        """Adds a row that shows the first of `messages`, and whose button dismisses them all."""
        added = MessageRow(self._messages.cell_wanted.emit, partial(self._messages.dismiss, messages))
        self._rows.addWidget(added)
        added.show_message(messages[0], old=self._messages.is_old(messages[0]))
        return added

    def _fold(self, code: str) -> None:
        self._unfolded ^= {code}
        self.refresh()


def _shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
