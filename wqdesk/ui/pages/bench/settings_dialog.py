"""The dialog in which a lab says how it sets its bottles, and which QC rules it follows."""

from dataclasses import asdict

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QWidget

from wqdesk.engine.bench import dilutions
from wqdesk.engine.bench.bod_methods import BOD_METHODS, RULES, BodMethod
from wqdesk.engine.bench.dilutions import BENCH_SETTING, Bench
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr
from wqdesk.ui.pages.bench.settings import bench_of
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, FormDialog, banner, column, combo, label, row, tip
from wqdesk.ui.widgets.cards import Card

AVERAGING = "averages_blanks"


class BenchDialog(FormDialog):
    def __init__(self, workspace: WindowState, parent: QWidget) -> None:
        bench = bench_of(workspace)
        method = combo({key: each.title for key, each in BOD_METHODS.items()})
        method.setCurrentIndex(method.findData(bench.method_key))
        bottles, rules, charts = QFormLayout(), QFormLayout(), QFormLayout()
        bottles.addRow(tr("&Method"), method)
        habits = {
            "bottles": _number(bottles, tr("&Bottles per sample"), dilutions.FEWEST_BOTTLES, dilutions.MOST_BOTTLES),
            "bottle_ml": _number(
                bottles, tr("Bottle si&ze (mL)"), dilutions.SMALLEST_BOTTLE_ML, dilutions.LARGEST_BOTTLE_ML
            ),
            "start_oxygen": _number(bottles, tr("Usual initial D&O (mg/L)"), 5, 10, 1),
            "seed_ml": _number(bottles, tr("See&d per bottle (mL)"), 0, 30, 1, tr("Not seeded")),
            "seed_oxygen": _number(bottles, tr("Usual seed &correction (mg/L)"), 0, 2, 1, tr("Not known")),
            "chart_results": _number(
                charts, tr("Results needed to set control &limits"), dilutions.FEWEST_CHART_RESULTS, 100
            ),
            "chart_run": _number(
                charts, tr("Flag this many in a &row on one\nside of the average"), 0, 20, 0, tr("Never")
            ),
        }
        for name, box in habits.items():
            box.setValue(getattr(bench, name))
        habits["chart_run"].setToolTip(tip(tr("This many results in a row above, or below, the lab's average.")))
        limits = {name: _number(rules, *rule) for name, rule in RULES.items() if name != AVERAGING}
        limits["duplicate_percent"].setSpecialValueText(tr("As in the method"))
        averaging = QCheckBox(tr("Judge blanks by their &average"))
        rules.addRow(averaging)
        note = tr("Check these against your copy of the method and your state's rules. They apply to new forms.")
        problem = banner("", "error")
        problem.hide()
        left = column(Card(tr("Bottles"), bottles), Card(tr("Control charts"), charts, STRETCH))
        right = Card(tr("QC rules"), rules, label(note, "faint"), STRETCH)
        super().__init__(parent, tr("Bench settings"), tr("Save"), row(left, right), problem)
        self._workspace = workspace
        self.method = method
        self.boxes = habits | limits
        self.averaging = averaging
        self.problem = problem
        self._show_rules(bench.method)
        method.currentIndexChanged.connect(lambda: self._show_rules(BOD_METHODS[method.currentData()]))

    def accept(self) -> None:
        values = {name: box.value() if box.decimals() else round(box.value()) for name, box in self.boxes.items()}
        values[AVERAGING] = int(self.averaging.isChecked())
        method = BOD_METHODS[self.method.currentData()]
        rules = {name: values.pop(name) for name in RULES}
        own_rules = {name: value for name, value in rules.items() if value != getattr(method, name)}
        try:
            bench = Bench(method_key=method.key, own_rules=own_rules, **values)  # type: ignore[arg-type]
        except UserError as error:
            self.problem.setText(error.notice.text)
            self.problem.show()
            return
        self._workspace.set_setting(BENCH_SETTING, asdict(bench))
        super().accept()

    def _show_rules(self, method: BodMethod) -> None:
        for name in RULES.keys() - {AVERAGING}:
            self.boxes[name].setValue(getattr(method, name))
        self.averaging.setChecked(bool(method.averages_blanks))


def _number(
    form: QFormLayout, title: str, least: float, most: float, decimals: int = 0, at_least: str = ""
) -> QDoubleSpinBox:
    """Adds a box to the form. `at_least` is shown in place of its lowest value."""
    box = QDoubleSpinBox(decimals=decimals, minimum=least, maximum=most, singleStep=10**-decimals)
    box.setSpecialValueText(at_least)
    form.addRow(title, box)
    return box
