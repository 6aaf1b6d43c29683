"""The questions that a file leaves open, each with its answers as radio buttons."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QRadioButton, QWidget

from wqdesk.engine.core.text import text_width, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.samples.questions import Question
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.ui.widgets.basic import clear, column, combo, extend, no_mnemonic
from wqdesk.ui.widgets.cards import QuestionCard
from wqdesk.ui.widgets.flow import flow

_MOST_BUTTONS = 4
_MOST_LETTERS = 100
"""On the buttons of one question, so that they fit a small screen."""
_MOST_SHOWN = 2


class QuestionBox(QWidget):
    """Shows two questions at a time. The last that was answered stays, so that a slip of the mouse can be corrected."""

    answered = Signal(object, str)

    def __init__(self) -> None:
        super().__init__()
        self._layout = column()
        self.setLayout(self._layout)
        self._last: Question | None = None

    def ask(self, questions: Sequence[Question], options: ReadOptions) -> None:
        last = [self._last] if self._last and options.answer_to(self._last) is not None else []
        shown = list({question.key: question for question in (*last, *questions)}.values())[:_MOST_SHOWN]
        clear(self._layout)
        extend(self._layout, *(self._row(asked, options.answer_to(asked)) for asked in shown))
        self.setVisible(bool(shown))

    def _row(self, question: Question, given: str | None) -> QWidget:
        card = QuestionCard(question.text, tone=Tone.WATCH if given is None else Tone.GOOD)
        layout = flow()
        card.body.addLayout(layout)
        letters = accumulate(text_width(answer.text) for answer in question.answers[:_MOST_BUTTONS])
        count = max(sum(total <= _MOST_LETTERS for total in letters), 1)
        for answer in question.answers[:count]:
            button = QRadioButton(no_mnemonic(answer.text))
            button.setChecked(answer.value == given)
            button.clicked.connect(partial(self._answer, question, answer.value))
            layout.addWidget(button)
        if rest := question.answers[count:]:
            others = combo({answer.value: answer.text for answer in rest})
            others.setPlaceholderText(tr("Other"))
            others.setAccessibleName(question.text)
            others.setCurrentIndex(others.findData(given))
            others.activated.connect(lambda index: self._answer(question, rest[index].value))
            layout.addWidget(others)
        return card

    def _answer(self, question: Question, value: str, _checked: bool = False) -> None:
        self._last = question
        self.answered.emit(question, value)
