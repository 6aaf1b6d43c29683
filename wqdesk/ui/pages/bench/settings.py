"""How a lab sets its BOD bottles and which QC rules it follows: the plant's setting, and the dialog that edits it."""

from dataclasses import asdict

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QFormLayout, QWidget

from wqdesk.engine.bench import dilutions
from wqdesk.engine.bench.bod_methods import BOD_METHODS, RULES, BodMethod
from wqdesk.engine.bench.dilutions import BENCH_SETTING, Bench
from wqdesk.engine.core.text import tr
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import STRETCH, FormDialog, column, combo, label, row, tip
from wqdesk.ui.widgets.cards import Card

AVERAGING = "averages_blanks"
KEPT_BY_RELEASE_1_0 = ("bottles", "bottle_ml", "start_oxygen", "seed_oxygen")


def bench_of(workspace: WindowState) -> Bench:
    """Returns the plant's bench settings. Until they are changed, they are those in release 1.0's preferences."""
    stored = workspace.setting(BENCH_SETTING)
    if stored is None:
        texts = {name: workspace.preferences.get(f"bench/{name}", "") for name in KEPT_BY_RELEASE_1_0}
        stored = {name: float(text) for name, text in texts.items() if text.replace(".", "", 1).isdecimal()}
        stored["bottles"] = max(dilutions.FEWEST_BOTTLES, int(stored.get("bottles", Bench.bottles)))
    return Bench.from_setting(stored)


class BenchDialog(FormDialog):
    def __init__(self, workspace: WindowState, parent: QWidget) -> None:
        bench = bench_of(workspace)
        self._workspace = workspace
        self.method = combo({key: each.title for key, each in BOD_METHODS.items()}, bench.method_key)
        bottles, rules, charts = QFormLayout(), QFormLayout(), QFormLayout()
        bottles.addRow(tr("&Method"), self.method)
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
        self.boxes = habits | limits
        self.averaging = QCheckBox(tr("Judge blanks by their &average"))
        rules.addRow(self.averaging)
        note = tr("Check these against your copy of the method and your state's rules. They apply to new forms.")
        left = column(Card(tr("Bottles"), bottles), Card(tr("Control charts"), charts, STRETCH))
        right = Card(tr("QC rules"), rules, label(note, "faint"), STRETCH)
        super().__init__(parent, tr("Bench settings"), tr("Save"), row(left, right))
        self._show_rules(bench.method)
        self.method.currentIndexChanged.connect(lambda: self._show_rules(BOD_METHODS[self.method.currentData()]))

    def apply(self) -> None:
        values = {name: box.value() if box.decimals() else round(box.value()) for name, box in self.boxes.items()}
        values[AVERAGING] = int(self.averaging.isChecked())
        method = BOD_METHODS[self.method.currentData()]
        rules = {name: values.pop(name) for name in RULES}
        own_rules = {name: value for name, value in rules.items() if value != getattr(method, name)}
        bench = Bench(method_key=method.key, own_rules=own_rules, **values)  # type: ignore[arg-type]
        self._workspace.set_setting(BENCH_SETTING, asdict(bench))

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
