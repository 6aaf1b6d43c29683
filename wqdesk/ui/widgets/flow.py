"""A row of controls that wraps like words, so that a narrow screen or a long translation cuts nothing off."""

from PySide6.QtCore import QPoint, QRect, QSize, Qt
from PySide6.QtWidgets import QLayout, QLayoutItem, QWidget

from wqdesk.ui.app.theme import GAP, WIDE
from wqdesk.ui.widgets.basic import holder


class FlowLayout(QLayout):
    def __init__(self, spacing: int = GAP) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        self._spacing = spacing
        self.setContentsMargins(0, 0, 0, 0)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if 0 <= index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:  # type: ignore[override]
        return self._items.pop(index) if 0 <= index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        return max((box.bottom() + 1 for _, box in self._placed(width)), default=0)

    def sizeHint(self) -> QSize:
        sizes = [item.sizeHint() for item in self._shown()]
        width = sum(size.width() + self._spacing for size in sizes) - self._spacing
        return QSize(max(width, 0), max((size.height() for size in sizes), default=0))

    def minimumSize(self) -> QSize:
        size = QSize(0, 0)
        for item in self._shown():
            size = size.expandedTo(item.minimumSize())
        return size

    def setGeometry(self, rect: QRect) -> None:
        super().setGeometry(rect)
        for item, box in self._placed(rect.width()):
            item.setGeometry(box.translated(rect.topLeft()))

    def _shown(self) -> list[QLayoutItem]:
        return [item for item in self._items if not item.isEmpty()]

    def _placed(self, width: int) -> list[tuple[QLayoutItem, QRect]]:
        """Returns each item's box. The items of a line are centered on its height."""
        lines: list[list[tuple[QLayoutItem, QRect]]] = []
        left = 0
        for item in self._shown():
            size = item.sizeHint()
            size.setWidth(min(size.width(), width))
            if item.hasHeightForWidth():
                size.setHeight(item.heightForWidth(size.width()))
            if not lines or left + size.width() > width:
                lines.append([])
                left = 0
            lines[-1].append((item, QRect(QPoint(left, 0), size)))
            left += size.width() + self._spacing
        top = 0
        for line in lines:
            height = max(box.height() for _, box in line)
            for _, box in line:
                box.moveTop(top + (height - box.height()) // 2)
            top += height + GAP
        return [placed for line in lines for placed in line]


def flow(*items: QWidget | QLayout, spacing: int | None = None) -> FlowLayout:
    """Returns a wrapping row. Pass `row(caption, control)` to keep a pair on one line."""
    has_pairs = any(isinstance(item, QLayout) for item in items)
    layout = FlowLayout(spacing or (WIDE if has_pairs else GAP))
    for item in items:
        layout.addWidget(holder(item) if isinstance(item, QLayout) else item)
    return layout
