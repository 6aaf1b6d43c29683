"""What the page and the wizard step for choosing inputs share."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.models.model import Model
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.views.selection import METHOD_TITLES, SubsetTable, selection_section
from wqdesk.engine.report.views.study import StudySection
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.search_folds import Subset
from wqdesk.engine.studies.selection.rankings import EXHAUSTIVE, SELECTION_METHODS
from wqdesk.engine.studies.selection.selection import FeatureSelection, Search, choose_inputs, parse_sizes
from wqdesk.engine.training.recipe import Recipe
from wqdesk.ui.pages.study.study_page import study_job
from wqdesk.ui.widgets.basic import captioned, combo, label, tip
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.widgets.section_view import SectionView

ALL_METHODS = "all"
SIZES_HELP = tr("Enter a number such as 4, or a range such as 3 to 5. Left blank, a short list is tried in every size.")
FULL_HELP = tr(
    "Normally the exhaustive search screens every subset quickly and runs the model only on the most promising. "
    "Check this to run the model on all of them, which takes much longer."
)


class SelectionControls(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.method = combo({ALL_METHODS: tr("All four methods"), **METHOD_TITLES})
        self.sizes = QLineEdit(placeholderText=tr("3 to 5"))
        self.sizes.setMaximumWidth(70)
        self.sizes.setToolTip(tip(SIZES_HELP))
        self.full = QCheckBox(tr("Fully score every subset"))
        self.full.setToolTip(tip(FULL_HELP))
        self.method.currentIndexChanged.connect(lambda: self.full.setEnabled(EXHAUSTIVE in self._methods))
        pairs = captioned(tr("&Choose by"), self.method), captioned(tr("&Inputs per subset"), self.sizes)
        self.setLayout(flow(*pairs, self.full))

    @property
    def _methods(self) -> tuple[str, ...]:
        return tuple(key for key in SELECTION_METHODS if self.method.currentData() in (key, ALL_METHODS))

    def work(self, samples: Samples, recipe: Recipe, in_use: Model | None = None) -> Callable[[Progress], Section]:
        """Returns the job that searches as the controls say. Raises UserError if the sizes cannot be read."""
        asked = Search(self._methods, parse_sizes(self.sizes.text()), self.full.isEnabled() and self.full.isChecked())
        return study_job(lambda progress: choose_inputs(samples, recipe, asked, progress, in_use), selection_section)


class ChosenInputs:
    """The best set, or the one whose row the user has clicked."""

    def __init__(self, view: SectionView) -> None:
        self.label = label()
        self.names: tuple[str, ...] = ()
        self._view = view
        self._selection: FeatureSelection | None = None
        view.row_picked.connect(self._pick)

    def set_section(self, section: Section | None) -> None:
        """Chooses the best set of a finished search, or nothing."""
        self._selection = section.study if isinstance(section, StudySection) else None
        self._choose(self._selection.best.inputs if self._selection else ())

    def _pick(self, place: int, line: int) -> None:
        table = self._view.tables[place].table
        if isinstance(table, SubsetTable):
            self._choose(table.subsets[line])

    def _choose(self, inputs: Subset) -> None:
        if self._selection is None:
            self.names = ()
            self.label.clear()
            return
        self.names = self._selection.names(sorted(inputs))
        labels = listed(self._selection.labels(inputs))
        self.label.setText(
            tr("Selected inputs: {inputs}. To select others, click their row in a table.", inputs=labels)
        )
