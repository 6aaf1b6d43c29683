"""The first step: any open questions, the kind of work, the sampling points and the columns."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLineEdit, QRadioButton, QWidget

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.samples.columns import USUAL_POINTS, Role
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.setup.declaration import Point, Setup
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.setup.proposal import doubts, propose
from wqdesk.ui.app.theme import WIDE
from wqdesk.ui.setup.column_table import ColumnTable
from wqdesk.ui.setup.plants import PlantName
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import captioned, clear, column, combo, extend, holder, label, row
from wqdesk.ui.widgets.cards import NoticeList, QuestionCard
from wqdesk.ui.widgets.flow import flow

KINDS = {Kind.PLANT: tr("Treatment plant"), Kind.SEWER: tr("Sewer network"), Kind.RIVER: tr("River network")}
STREAMS = {"influent": tr("Incoming wastewater"), "": tr("Within the process"), "effluent": tr("Final discharge")}
MOST_QUESTIONS = 2
MOST_BUTTONS = 6
MOST_POINTS = 12
LONGEST_NAME = 60
LONGEST_LAB_NAME = 200
SITES_NAMED = 3


class ColumnsStep(QWidget):
    """Each change holds at once. Until the first one, or until `confirm`, the setup on show is only a proposal."""

    def __init__(self, workspace: WindowState) -> None:
        super().__init__()
        self._workspace = workspace
        self.setup = Setup()
        self.cards: list[QuestionCard] = []
        self.name = PlantName(workspace)
        self.lab = QLineEdit(placeholderText=tr("Printed on reports"), maxLength=LONGEST_LAB_NAME)
        self.lab.editingFinished.connect(lambda: workspace.logbook_sync.set_lab(self.lab.text().strip()))
        self.kinds = {kind: QRadioButton(title) for kind, title in KINDS.items()}
        self.notices = NoticeList()
        self.sites = label("", "faint")
        self.table = ColumnTable()
        self._questions = column()
        self._points = flow(spacing=2 * WIDE)
        self._shown_points: tuple[Point, ...] | None = None
        about = flow(
            captioned(tr("&Name"), self.name),
            holder(flow(*self.kinds.values())),
            captioned(tr("&Lab"), self.lab),
            spacing=WIDE,
        )
        parts = self._questions, self.notices, about, self._points, self.sites, self.table
        self.setLayout(column(*parts, grow=self.table))
        for kind, choice in self.kinds.items():
            choice.clicked.connect(partial(self._set_kind, kind))
        self.table.edited.connect(workspace.set_setup)
        self.table.role_chosen.connect(self._set_role)

    def refresh(self) -> None:
        workspace = self._workspace
        assert workspace.reading and workspace.samples is not None
        self.setup = setup = workspace.plant.setup or propose(workspace.reading)
        self.name.refresh()
        if not self.lab.hasFocus():
            self.lab.setText(workspace.lab)
        self.kinds[setup.kind].setChecked(True)
        self._show_questions(workspace.samples.questions)
        self._show_points()
        self.sites.setText(_sites_text(setup))
        self.table.show_setup(setup, workspace.reading.samples)

    def show_obstacles(self, obstacles: list[Notice]) -> None:
        """Shows what would prevent training, with what the reader has guessed and the user has not yet confirmed."""
        samples = self._workspace.samples
        guesses = doubts(samples) if samples is not None and self._workspace.plant.setup is None else []
        self.notices.show_notices([*obstacles, *guesses])

    def confirm(self) -> None:
        """Makes the proposal the plant's setup."""
        if self._workspace.plant.setup is None:
            self._workspace.set_setup(self.setup)

    def _show_questions(self, questions: tuple[Question, ...]) -> None:
        clear(self._questions)
        self.cards = [self._card(question) for question in questions[:MOST_QUESTIONS]]
        extend(self._questions, *self.cards)
        if waiting := len(questions[MOST_QUESTIONS:]):
            text = trn("{count} more question follows.", "{count} more questions follow.", waiting)
            self._questions.addWidget(label(text, "faint"))

    def _card(self, question: Question) -> QuestionCard:
        workspace = self._workspace
        choices = [(answer.text, partial(workspace.answer, question, answer.value)) for answer in question.answers]
        if len(choices) <= MOST_BUTTONS:
            return QuestionCard(question.text, choices, shape="question")
        others = tr("Other…"), partial(workspace.question_wanted.emit, question)
        return QuestionCard(question.text, [*choices[: MOST_BUTTONS - 1], others], shape="question")

    def _show_points(self) -> None:
        points = self.setup.points[:MOST_POINTS]
        if points == self._shown_points:
            return
        self._shown_points = points
        clear(self._points)
        for number, point in enumerate(points, 1):
            name = QLineEdit(point.title, maxLength=LONGEST_NAME)
            name.setAccessibleName(tr("Name of the sampling point {point}", point=point.title))
            name.setCursorPosition(0)
            name.editingFinished.connect(partial(self._rename_point, point, name))
            stream = combo(STREAMS, point.stream or "")
            stream.setAccessibleName(tr("What is sampled at {point}", point=point.title))
            stream.setEnabled(point.name not in USUAL_POINTS.values())
            stream.activated.connect(partial(self._set_stream, point))
            self._points.addWidget(
                holder(row(label(tr("Sampling point {number}", number=number), wrap=False), name, stream))
            )

    def _set_kind(self, kind: Kind, _checked: bool = True) -> None:
        self._workspace.set_setup(replace(self.setup, kind=kind))

    def _set_role(self, header: str, role: str) -> None:
        if reading := self._workspace.reading:
            self._workspace.options_chosen.emit(reading.options.with_role(header, role))

    def _rename_point(self, point: Point, box: QLineEdit) -> None:
        name = box.text().strip()
        if not name:
            box.setText(point.title)
        elif name != point.title and self.setup.point(point.name):
            self._workspace.set_setup(self.setup.with_point_renamed(point.name, name))

    def _set_stream(self, point: Point, place: int) -> None:
        self._workspace.set_setup(self.setup.with_point(replace(point, stream=list(STREAMS)[place] or None)))


def _sites_text(setup: Setup) -> str:
    site = setup.with_role(Role.SITE)
    if site is None:
        return tr("To correct a column, click its cell in the table.")
    return trn(
        "The column “{header}” names {count} site: {names}.",
        "The column “{header}” names {count} sites: {names}.",
        len(setup.sites),
        header=site.header,
        names=listed([name[:LONGEST_NAME] for name in setup.sites], SITES_NAMED),
    )
