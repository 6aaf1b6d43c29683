"""The permit as it is printed: its number and outfall, the grid, and the standards and files that fill it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QPushButton, QWidget

from wqdesk.engine.compliance import permit_grid as grid
from wqdesk.engine.compliance.limit_columns import Obstacle, Unplaced
from wqdesk.engine.compliance.limits import Limit, Quantity
from wqdesk.engine.compliance.permit_details import PERMIT_SETTING, details_from_json, details_to_json
from wqdesk.engine.compliance.permit_file import Permit, read_permit
from wqdesk.engine.compliance.permit_grid import GridRow, Slot
from wqdesk.engine.compliance.placement import place_limit
from wqdesk.engine.compliance.presets import Preset, presets
from wqdesk.engine.compliance.series import AnalyteSeries, series_of
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import format_amount, listed, tr, trn
from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.report.views.limits import NAMED_LIMITS, limit_title, limited_text, obstacle_text
from wqdesk.engine.report.views.permit_cells import parameter_text
from wqdesk.engine.report.views.presets import preset_notes, preset_region, preset_title
from wqdesk.engine.samples.samples import Samples
from wqdesk.ui.pages.permit.controls import LimitsDialog
from wqdesk.ui.pages.permit.grid_table import GridTable
from wqdesk.ui.pages.permit.limit_dialog import LimitDialog
from wqdesk.ui.pages.permit.term_dialogs import RulesDialog, ScopeDialog
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import (
    banner,
    button,
    captioned,
    clear,
    column,
    combo,
    fill_combo,
    label,
    no_mnemonic,
    set_or_hide,
)
from wqdesk.ui.widgets.cards import Choice, QuestionCard
from wqdesk.ui.widgets.file_dialogs import FileKind, ask_to_open
from wqdesk.ui.widgets.flow import flow

PERMIT_FILE = FileKind("permit", tr("Permits"), (".toml",))
MOST_COLUMN_CHOICES = 4


def stored_permit(workspace: WindowState) -> Permit:
    """Returns the permit of the plant on show."""
    return Permit(workspace.limits, details_from_json(workspace.setting(PERMIT_SETTING)))


def store_permit(workspace: WindowState, permit: Permit) -> None:
    """Makes a permit that of the plant on show."""
    # The details go first: a change of limits refreshes the pages, which must then find both.
    workspace.set_setting(PERMIT_SETTING, details_to_json(permit.details))
    if permit.limits != workspace.limits:
        workspace.set_limits(permit.limits)


class PermitGrid(QWidget):
    """It stores nothing: give it a permit with `show_permit`, and keep what `changed` announces."""

    changed = Signal(object)
    """With the Permit, after each change that the user makes."""

    def __init__(self) -> None:
        super().__init__()
        self.permit = Permit(())
        self._samples: Samples | None = None
        self._all_series: Sequence[AnalyteSeries] = ()
        self._earlier: list[Permit] = []
        self._chosen_load_unit = ""
        self.number = QLineEdit()
        self.outfall = QLineEdit(placeholderText="001")
        self.outfall.setMaximumWidth(12 * self.fontMetrics().averageCharWidth())
        self.load_unit = combo()
        self.table = GridTable()
        self.problem = banner("", "error")
        self.note = label()
        self.likely_button = button("", self._use_likely_preset, primary=True)
        self.preset_button = QPushButton(tr("Use a pre&set"), autoDefault=False)
        self.preset_button.setMenu(self._preset_menu())
        self.open_button = button(tr("&Open a permit file…"), self._open)
        self.edit_button = button(tr("&Edit limit…"), lambda: self._edit(self.table.current_limit()))
        self.add_button = button(tr("&Add another kind of limit…"), self._add)
        self.scope_button = button(tr("Site and da&tes…"), self._set_scope)
        self.rules_button = button(tr("&Weeks and non-detects…"), self._set_rules)
        self.remove_button = button(tr("&Remove row"), lambda: self._remove(self.table.selected_rows()))
        self.undo_button = button(tr("Undo"), self._undo)
        self._questions = column()
        self.tools = flow(
            captioned(tr("Permit &number"), self.number),
            captioned(tr("Outfall"), self.outfall),
            captioned(tr("Loads &in"), self.load_unit),
            self.likely_button,
            self.preset_button,
            self.open_button,
        )
        buttons = self.edit_button, self.add_button, self.scope_button, self.rules_button, self.remove_button
        foot = flow(*buttons, self.undo_button)
        self.setLayout(column(self.note, self.tools, self._questions, self.problem, self.table, foot, grow=self.table))
        for box in (self.number, self.outfall):
            box.editingFinished.connect(self.keep_details)
        self.load_unit.activated.connect(self._set_load_unit)
        self.table.edited.connect(self._change)
        self.table.refused.connect(self._refuse)
        self.table.direction_wanted.connect(lambda limit: self._ask_direction(limit, self._add_limit))
        self.table.itemSelectionChanged.connect(self._enable)
        self._show()

    def show_permit(self, permit: Permit, samples: Samples | None, estimates: Sequence[Estimates] = ()) -> None:
        """Shows a permit beside a workbook's columns. It does not emit `changed`."""
        is_other = permit != self.permit
        has_other_samples = samples is not self._samples
        self._samples = samples
        self._all_series = [] if samples is None else series_of(samples, estimates)
        if is_other:
            self._earlier.clear()
            self.permit = permit
        if is_other or has_other_samples:
            self._show()
        else:
            self.table.show_permit(permit, self._all_series, self._loads_in)

    def use_preset(self, preset: Preset) -> None:
        """Fills in a standard's limits."""
        self._change(grid.with_preset(self.permit, preset, self._columns))
        self.note.setText(preset_notes(preset))

    def keep_details(self) -> None:
        """Takes the permit number and the outfall as they stand in their boxes."""
        details = replace(self.permit.details, number=self.number.text().strip(), outfall=self.outfall.text().strip())
        self._change(replace(self.permit, details=details))

    @property
    def _columns(self) -> grid.Columns:
        return [each.candidate for each in self._all_series]

    @property
    def _loads_in(self) -> str:
        has_loads = any(each.quantity is Quantity.LOAD for each in self.permit.limits)
        usual = grid.load_unit(self.permit.limits, self._columns)
        return usual if has_loads else self._chosen_load_unit or usual

    def _change(self, permit: Permit) -> None:
        self.problem.hide()
        if permit != self.permit:
            self._earlier.append(self.permit)
            self._announce(permit)

    def _undo(self) -> None:
        self._announce(self._earlier.pop())

    def _announce(self, permit: Permit) -> None:
        self.permit = permit
        self._show()
        self.changed.emit(permit)

    def _refuse(self, text: str) -> None:
        set_or_hide(self.problem, text)

    def _show(self) -> None:
        self.number.setText(self.permit.details.number)
        self.outfall.setText(self.permit.details.outfall)
        fill_combo(self.load_unit, {unit: unit for unit in ("lb/d", "kg/d", self._loads_in)}, self._loads_in)
        self.table.show_permit(self.permit, self._all_series, self._loads_in)
        likely = None if self.permit.limits else grid.likely_preset(self._columns)
        offer = tr("Use {standard}", standard=preset_title(likely)) if likely else ""
        set_or_hide(self.likely_button, no_mnemonic(offer))
        self.note.setText(
            tr("Type each number as your permit prints it. For a parameter that you only report, give its frequency.")
        )
        self.problem.hide()
        self._ask_about_columns()
        self._enable()

    def _enable(self) -> None:
        rows = self.table.selected_rows()
        self.edit_button.setEnabled(len(rows) == 1 and bool(rows[0].limits))
        self.scope_button.setEnabled(any(each.limits for each in rows))
        self.remove_button.setEnabled(any(each.limits or each.monitored for each in rows))
        self.rules_button.setEnabled(bool(self.permit.limits))
        self.undo_button.setEnabled(bool(self._earlier))

    def _preset_menu(self) -> QMenu:
        menu = QMenu(self)
        regions: dict[str, QMenu] = {"": menu}
        for preset in presets():
            if (region := preset_region(preset)) not in regions:
                regions[region] = menu.addMenu(region)
            action = regions[region].addAction(no_mnemonic(preset_title(preset)))
            action.triggered.connect(lambda _=False, chosen=preset: self.use_preset(chosen))
        return menu

    def _use_likely_preset(self) -> None:
        if preset := grid.likely_preset(self._columns):
            self.use_preset(preset)

    def _set_load_unit(self) -> None:
        """Relabels the loads with the chosen unit. The numbers are the permit's own, so they are not converted."""
        before = self._loads_in
        unit = self._chosen_load_unit = self.load_unit.currentData()
        limits = (
            replace(each, unit=unit) if each.quantity is Quantity.LOAD and each.unit == before else each
            for each in self.permit.limits
        )
        self._set_limits(list(limits))
        self._show()

    def _set_limits(self, limits: Sequence[Limit]) -> None:
        self._change(replace(self.permit, limits=tuple(dict.fromkeys(limits))))

    def _swap(self, old: Sequence[Limit], new: Sequence[Limit]) -> None:
        changed = dict(zip(old, new, strict=True))
        self._set_limits([changed.get(each, each) for each in self.permit.limits])

    def _remove(self, rows: Sequence[GridRow]) -> None:
        self._change(grid.without_rows(self.permit, rows))

    def _add_limit(self, limit: Limit) -> None:
        own = next((each for each in self.table.rows if each.target == limit.target), GridRow(limit.target, None))
        self._change(grid.with_limit(self.permit, own, None, limit))

    def _add(self) -> None:
        rows = self.table.selected_rows() or [each for each in self.table.rows if _is_effluent_test(each)]
        start = next(iter(rows or self.table.rows), GridRow("", None))
        limit = grid.new_limit(self.permit, start, Slot.MONTHLY, float("nan"), self._loads_in)
        self._open_dialog(LimitDialog(self, self._all_series, limit, self._loads_in), lambda new: self._add_limit(*new))

    def _edit(self, limit: Limit | None) -> None:
        if limit:
            self._open_dialog(LimitDialog(self, self._all_series, limit, self._loads_in), partial(self._swap, [limit]))

    def _set_scope(self) -> None:
        limits = [limit for each in self.table.selected_rows() for limit in each.limits]
        self._open_dialog(ScopeDialog(self, self._all_series, limits), partial(self._swap, limits))

    def _set_rules(self) -> None:
        self._open_dialog(RulesDialog(self, self.permit.limits), partial(self._swap, self.permit.limits))

    def _open_dialog(self, dialog: LimitsDialog, apply: Callable[[Sequence[Limit]], None]) -> None:
        dialog.chosen.connect(apply)
        dialog.open()

    def _open(self) -> None:
        try:
            found = [read_permit(path) for path in ask_to_open(self, tr("Open a permit"), PERMIT_FILE)]
        except UserError as error:
            self._refuse(error.notice.text)
            return
        if found:
            limits = tuple(dict.fromkeys(limit for each in found for limit in each.limits))
            self._settle(Permit(limits, found[0].details, tuple(limit for each in found for limit in each.undirected)))

    def _settle(self, permit: Permit) -> None:
        """Asks for each direction that a file leaves out, and only then puts the file's permit in use."""
        if not permit.undirected:
            self._change(permit)
            self._ask_about_columns()
            return
        doubted, *rest = permit.undirected

        def answered(limit: Limit) -> None:
            limits = tuple(dict.fromkeys(limit if each == doubted else each for each in permit.limits))
            self._settle(Permit(limits, permit.details, tuple(rest)))

        self._ask_direction(doubted, answered)

    def _ask_direction(self, limit: Limit, answered: Callable[[Limit], None]) -> None:
        text = tr(
            "{limit}: is {amount} a minimum or a maximum?",
            limit=limit_title(limit),
            amount=format_amount(limit.value, limit.unit, 9),
        )
        choices: list[Choice] = [
            (tr("Minimum"), lambda: answered(replace(limit, is_maximum=False))),
            (tr("Maximum"), lambda: answered(replace(limit, is_maximum=True))),
            (tr("Cancel"), self._ask_about_columns),
        ]
        self._ask(QuestionCard(text, choices, detail=tr("Nothing is saved until you answer."), shape="question"))

    def _ask_about_columns(self) -> None:
        """Asks about one of the limits that cannot be checked: first those whose column is in doubt or absent."""
        unplaced = [
            (each, found)
            for each in (self.table.rows if self._all_series else ())
            for limit in each.limits
            if limit.target and isinstance(found := place_limit(limit, self._all_series)[0], Unplaced)
        ]
        columnless = {each: found for each, found in unplaced if found.obstacle is Obstacle.COLUMN}
        doubts = [(each, found.question) for each, found in columnless.items() if found.question]
        if doubt := next((each for each in doubts if each[1].option == "matches"), None):
            self._ask(self._column_question(doubt[0], doubt[1].columns))
        elif absent := [each for each, found in columnless.items() if not found.problem]:
            self._ask(self._absence_question(absent))
        else:
            self._ask(self._obstacle_question(unplaced[0][1]) if unplaced else None)

    def _obstacle_question(self, unplaced: Unplaced) -> QuestionCard:
        limit = unplaced.limit
        choices: list[Choice] = [
            (tr("Edit this limit…"), lambda: self._edit(limit)),
            (tr("Remove this limit"), lambda: self._set_limits([each for each in self.permit.limits if each != limit])),
        ]
        text = tr("The limit on {name} cannot be checked.", name=limited_text(limit))
        return QuestionCard(text, choices, detail=obstacle_text(unplaced))

    def _absence_question(self, absent: Sequence[GridRow]) -> QuestionCard:
        text = trn(
            "The workbook has no column for {names}, so that limit cannot be checked.",
            "The workbook has no columns for {names}, so those limits cannot be checked.",
            len(absent),
            names=listed([parameter_text(each) for each in absent], NAMED_LIMITS),
        )
        detail = tr("If the workbook uses another name, choose it in the Parameter column.")
        remove = tr("Not in my permit: remove"), lambda: self._remove(absent)
        return QuestionCard(text, [remove], detail=detail)

    def _column_question(self, doubted: GridRow, names: Sequence[str]) -> QuestionCard:
        def use(name: str) -> None:
            self._change(grid.with_terms(self.permit, doubted, target=name))

        wanted = parameter_text(doubted)
        remove = tr("No, remove this limit"), lambda: self._remove([doubted])
        if len(names) == 1:
            text = tr("Is {name} your {wanted}?", name=names[0], wanted=wanted)
            return QuestionCard(text, [(tr("Yes"), partial(use, names[0])), remove], shape="question")
        choices = [(name, partial(use, name)) for name in names[:MOST_COLUMN_CHOICES]]
        return QuestionCard(tr("Which column is {wanted}?", wanted=wanted), choices, shape="question")

    def _ask(self, question: QuestionCard | None) -> None:
        clear(self._questions)
        if question:
            self._questions.addWidget(question)


def _is_effluent_test(row: GridRow) -> bool:
    return row.heading is not None and row.heading.analyte != "flow" and row.heading.stream != "influent"
