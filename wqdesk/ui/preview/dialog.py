"""The dialog that shows how a file was read. It does no reading itself."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHeaderView,
    QListWidget,
    QTabBar,
    QTableView,
    QTabWidget,
    QWidget,
)

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import listed, sentences, tr
from wqdesk.engine.report.views.samples import samples_summary
from wqdesk.engine.samples.columns import Column, cell_place
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.workbook.layout.table import RowKind
from wqdesk.engine.workbook.options import ENCODINGS, ReadOptions
from wqdesk.engine.workbook.parsing.cell_notices import QUERIED_CODES
from wqdesk.engine.workbook.reading import Reading, SheetView, Unreadable
from wqdesk.ui.app.theme import GAP, PAD, WIDE
from wqdesk.ui.preview.columns import ColumnBox
from wqdesk.ui.preview.mapping import MappingBox
from wqdesk.ui.preview.questions import QuestionBox
from wqdesk.ui.preview.sheet_model import SheetModel, kind_of_row
from wqdesk.ui.widgets.basic import (
    add_field,
    column,
    combo,
    fill_combo,
    fill_tabs,
    holder,
    label,
    no_mnemonic,
    scrolling,
    spin_box,
    splitter,
    tab_bar,
)

_AUTOMATIC = tr("Automatic")
_LAST_ROW = 1_048_576
_WIDEST_COLUMN = 360


class PreviewDialog(QDialog):
    """Answer each `options_changed` with `show_reading` or `show_error`. Until then it cannot be accepted."""

    options_changed = Signal(object)

    def __init__(self, reading: Reading | Unreadable, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.reading: Reading | None = None
        self._options = reading.options
        self._views: tuple[SheetView, ...] = ()
        self._notices: list[Notice] = []
        files = listed([path.name for path in reading.paths], 3)
        self.setWindowTitle(tr("How {files} was read", files=files) if files else tr("How the cells were read"))
        self.resize(1180, 660)
        self._build()
        self._connect()
        if isinstance(reading, Reading):
            self.show_reading(reading)
        else:
            self.show_error(reading)

    def _build(self) -> None:
        self.finding = label("", "finding")
        self.questions = QuestionBox()
        self.mapping = MappingBox()
        self.columns = ColumnBox()
        self.status = label("", "faint")
        self.sheet = combo()
        self.samples_in = combo({None: _AUTOMATIC, "rows": tr("Rows"), "columns": tr("Columns")})
        self.encoding = combo({None: _AUTOMATIC, **ENCODINGS})
        self.header_row = spin_box(0, _LAST_ROW)
        self.header_row.setSpecialValueText(_AUTOMATIC)
        controls = QFormLayout()
        add_field(controls, tr("&Sheet"), self.sheet)
        add_field(controls, tr("&Header row"), self.header_row)
        add_field(controls, tr("Samples &are in"), self.samples_in)
        add_field(controls, tr("&Encoding"), self.encoding)
        self.settings = QTabWidget()
        for title, page in (
            (tr("&Mapping"), scrolling(self.mapping)),
            (tr("Tests and u&nits"), self.columns),
            (tr("&File"), holder(controls)),
        ):
            self.settings.addTab(holder(column(page, margins=(GAP, GAP, GAP, GAP))), title)

        self.model = SheetModel(self)
        self.grid = QTableView()
        self.tabs = tab_bar()
        self.notices = QListWidget()
        self.grid.setModel(self.model)
        self.grid.setWordWrap(False)
        self.grid.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.grid.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.tabs.setShape(QTabBar.Shape.RoundedSouth)
        self.notices.setWordWrap(True)
        self.notices.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.notices.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.notices.setMaximumHeight(4 * self.fontMetrics().height())
        sheet = column(self.grid, self.tabs, self.notices, grow=self.grid, spacing=6, margins=(0, 0, PAD, 0))
        halves = splitter(holder(sheet), self.settings)
        halves.setChildrenCollapsible(True)
        halves.setSizes([730, 430])

        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel | kinds.Reset)
        self.use = self.buttons.button(kinds.Ok)
        self.undo = self.buttons.button(kinds.Reset)
        self.use.setText(tr("Use these samples"))
        self.undo.setText(tr("Undo my corrections"))
        parts = self.finding, self.questions, halves, self.status, self.buttons
        self.setLayout(column(*parts, grow=halves, spacing=6, margins=(WIDE, WIDE, WIDE, WIDE)))

    def _connect(self) -> None:
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.undo.clicked.connect(lambda: self._change(ReadOptions()))
        self.sheet.activated.connect(self._choose_sheet)
        self.samples_in.activated.connect(self._choose_direction)
        self.encoding.activated.connect(lambda: self._change(encoding=self.encoding.currentData()))
        self.header_row.valueChanged.connect(self._choose_header_row)
        self.questions.answered.connect(lambda question, value: self._change(self._options.settling(question, value)))
        self.mapping.options_chosen.connect(self._change)
        self.columns.role_chosen.connect(lambda name, role: self._change(self._options.with_role(name, role)))
        self.columns.test_chosen.connect(lambda name, test: self._change(self._options.with_test(name, test)))
        self.columns.unit_chosen.connect(lambda name, unit: self._change(units={**self._options.units, name: unit}))
        self.columns.picked.connect(self._go_to_column)
        self.tabs.currentChanged.connect(self._show_sheet)
        self.notices.currentRowChanged.connect(self._go_to_notice)

    def show_reading(self, reading: Reading) -> None:
        self.reading = reading
        self._options = reading.options
        samples = reading.samples
        asked = [question.notice for question in samples.questions]
        self._notices = [notice for notice in samples.notices if notice not in asked]
        self.questions.ask(samples.questions, reading.options)
        self.finding.setText(samples_summary(samples))
        self.mapping.show_reading(reading)
        self.mapping.setEnabled(True)
        self.columns.show_columns(samples.columns)
        self._show_views(reading.views)
        is_corrected = reading.remembered and reading.options != ReadOptions()
        remembered = tr("Your earlier corrections to this layout were applied.") if is_corrected else ""
        self._set_status(sentences(reading.accounting, reading.fates.text, remembered), usable=True)

    def show_error(self, error: Notice | Unreadable) -> None:
        """Says why nothing was read. An Unreadable also puts the failed attempt in the grid."""
        if isinstance(error, Unreadable):
            self._options = error.options
            self._notices = []
            self._show_views(error.views or self._views)
        self.questions.ask((), self._options)
        self.columns.show_columns(())
        self.finding.setText(tr("No samples could be read. Check the settings on the right."))
        self.mapping.setEnabled(self.reading is not None)
        if self.reading is None:
            self.settings.setCurrentIndex(self.settings.count() - 1)
        self._set_status((error.notice if isinstance(error, Unreadable) else error).text, usable=False)

    def ask(self, question: Question) -> None:
        """Adds a question that a model or a limit has about the columns."""
        self.questions.ask([question, *(self.reading.samples.questions if self.reading else ())], self._options)

    def go_to(self, source_label: str | None, cell: str | None) -> None:
        labels = [view.sheet.source.label for view in self._views]
        if source_label in labels:
            source = self._views[labels.index(source_label)].sheet.source
            source_label = replace(source, sheet=(cell or "").rpartition("!")[0] or source.sheet).label
        if source_label in labels:
            self.tabs.setCurrentIndex(labels.index(source_label))
        if cell:
            down, across = cell_place(cell)
            index = self.model.index(down - 1, across - 1)
            self.grid.setCurrentIndex(index)
            self.grid.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        # Enter after typing a row or a unit applies it, and must not also close the dialog.
        typing = self.header_row.hasFocus() or self.columns.unit.hasFocus()
        if not (typing and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            super().keyPressEvent(event)

    def _set_status(self, text: str, usable: bool) -> None:
        self.status.setText(text)
        self.use.setEnabled(usable)
        self.undo.setEnabled(self._options != ReadOptions())

    def _show_views(self, views: tuple[SheetView, ...]) -> None:
        before = self.tabs.currentIndex()
        stays = len(views) == len(self._views) > 0 and views[before].used == self._views[before].used
        self._views = views
        options = self._options
        shown = max(range(len(views)), key=lambda n: (views[n].used, views[n].header_row is not None), default=-1)
        several_files = len({view.sheet.source.file for view in views}) > 1
        titles = []
        for view in views:
            source = view.sheet.source
            name = source.label if several_files or not source.sheet else source.sheet
            titles.append(no_mnemonic(name if view.used else tr("{sheet} (not read)", sheet=name)))
        fill_tabs(self.tabs, titles, before if stays and views[before].used else shown)
        self.tabs.setVisible(len(views) > 1)
        self.tabs.updateGeometry()

        names = {name: name for view in views if (name := view.sheet.source.sheet)}
        fill_combo(self.sheet, {None: _AUTOMATIC, **names})
        self.sheet.setEnabled(len(names) > 1)
        self.encoding.setEnabled(not views or any(view.sheet.encoding for view in views))
        chosen = (self.sheet, options.sheet), (self.samples_in, options.samples_in), (self.encoding, options.encoding)
        for box, value in chosen:
            box.setCurrentIndex(max(box.findData(value), 0))
        with QSignalBlocker(self.header_row):
            self.header_row.setValue(options.header_row or (views[shown].header_row if views else 0) or 0)

        self.notices.clear()
        self.notices.addItems([tr("Check: {text}", text=n.text) if _is_doubtful(n) else n.text for n in self._notices])
        self.notices.setVisible(bool(self._notices))
        self._show_sheet()

    def _show_sheet(self) -> None:
        view = self._views[self.tabs.currentIndex()] if self._views else None
        own = [notice for notice in self._notices if view and notice.source == view.sheet.source.label]
        flagged = frozenset(cell_place(n.cell) for n in own if n.cell and _is_doubtful(n))
        scrolled = [(bar, bar.value()) for bar in (self.grid.horizontalScrollBar(), self.grid.verticalScrollBar())]
        self.model.show(view, flagged)
        # Qt measures only a few of the row headers, which may not include the longest.
        kinds = map(RowKind, set(view.row_kinds.tolist())) if view else ()
        widest = max(map(kind_of_row, kinds), default="", key=self.fontMetrics().horizontalAdvance)
        longest = "1000" if view and view.turned else f"{self.model.rowCount()}  {widest}"
        self.grid.verticalHeader().setFixedWidth(self.fontMetrics().horizontalAdvance(longest) + 14)
        self._fit_columns()
        for bar, value in scrolled:
            bar.setValue(value)

    def _fit_columns(self) -> None:
        """Makes each column as wide as its header and its first cells. A title above the table is not measured."""
        measure = self.grid.fontMetrics().horizontalAdvance
        for place, texts in enumerate(self.model.first_cells()):
            widest = max(map(measure, texts), default=0) + WIDE
            self.grid.setColumnWidth(
                place, max(min(widest, _WIDEST_COLUMN), self.grid.horizontalHeader().sectionSizeHint(place))
            )

    def _go_to_notice(self, row: int) -> None:
        if 0 <= row < len(self._notices):
            self.go_to(self._notices[row].source, self._notices[row].cell)

    def _go_to_column(self, column: Column | None) -> None:
        if column and self.reading:
            sample = int((column.cell_rows > 0).argmax())
            samples = self.reading.samples
            self.go_to(samples.sources[samples.source_of[sample]].label, column.address(sample))

    def _change(self, options: ReadOptions | None = None, **changes: Any) -> None:
        options = replace(options or self._options, **changes)
        if options != self._options:
            self._options = options
            self._set_status(tr("Reading again…"), usable=False)
            self.options_changed.emit(options)

    def _choose_sheet(self) -> None:
        if self.sheet.currentData() != self._options.sheet:
            self._change(sheet=self.sheet.currentData(), header_row=None)

    def _choose_direction(self) -> None:
        if self.samples_in.currentData() != self._options.samples_in:
            self._change(samples_in=self.samples_in.currentData(), header_row=None)

    def _choose_header_row(self, row: int) -> None:
        # In a sheet read by columns, the number that was on show is a column's.
        turned = any(view.turned and view.used for view in self._views)
        self._change(header_row=row or None, samples_in="columns" if turned else self._options.samples_in)


def _is_doubtful(notice: Notice) -> bool:
    return notice.severity is Severity.WARNING or notice.code in QUERIED_CODES
