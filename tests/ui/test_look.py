"""The shared parts of the look: legible colors, statuses that differ in shape, and the finding before the detail."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QStyle, QWidget

from wqdesk.engine.core.notice import Notice, Severity, UserError
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Chart, Section
from wqdesk.engine.report.tables import Field, Table
from wqdesk.ui.app.theme import DARK, LIGHT
from wqdesk.ui.widgets.basic import FormDialog, button, holder
from wqdesk.ui.widgets.flow import flow
from wqdesk.ui.widgets.icons import icon_pixmap, tone_shape
from wqdesk.ui.widgets.section_view import SectionView
from wqdesk.ui.widgets.tick_list import TickList

TABLE = Table("Results", (Field("BOD5", np.arange(3.0)),))


def contrast(*colours):
    """WCAG 2's ratio."""
    channels = np.array([QColor(colour).getRgbF()[:3] for colour in colours])
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    dark, light = sorted(linear @ [0.2126, 0.7152, 0.0722])
    return (light + 0.05) / (dark + 0.05)


@pytest.mark.parametrize("look", [LIGHT, DARK], ids=["light", "dark"])
def test_text_and_icons_stand_out_from_what_lies_behind_them(look):
    for tone in Tone:
        behind = look.tint(tone) or look.surface
        assert min(contrast(look.text, behind), contrast(look.faint, behind)) >= 4.2, tone
        assert contrast(look.ink(tone), behind) >= 3, tone
    assert min(contrast(look.accent, look.window), contrast(look.on_accent, look.accent)) >= 4.5


def test_each_status_has_a_shape_of_its_own(qapp):
    images = [icon_pixmap(tone_shape(tone), 16, "black").toImage() for tone in Tone]
    assert len({bytes(image.constBits()) for image in images}) == len(Tone)


def test_a_section_opens_on_its_finding_and_gives_the_rest_on_request(qtbot):
    view = SectionView()
    qtbot.addWidget(view)
    view.show()
    notices = Notice("a", "Only a note."), Notice("b", "A warning.", Severity.WARNING)
    summary = sentences(tr("It rose by 1.5 mg/L."), tr("Second."), tr("Third."))
    view.show_section(Section("", summary, (TABLE,), (Chart("", "", "", ()),), notices))
    assert view.summary.headline.text().startswith("It rose by 1.5") and view.summary.detail.text() == "Second. Third."
    assert not view.tables[0].isVisible() and view.notices.more.text() == "1 more note"
    QTest.keyClick(view.details, Qt.Key.Key_Space)
    assert view.tables[0].isVisible()
    view.details.setChecked(False)
    view.show_section(Section("", summary, (TABLE,)))
    assert view.tables[0].isVisible() and not view.details.isVisible()


@pytest.mark.parametrize(("width", "lines"), [(700, 1), (320, 2), (150, 4)])
def test_a_row_of_controls_wraps(qtbot, width, lines):
    buttons = [button("Go", print) for _ in range(4)]
    for each in buttons:
        each.setFixedWidth(150)
    window = holder(flow(*buttons))
    qtbot.addWidget(window)
    window.setFixedWidth(width)
    window.show()
    assert len({each.y() for each in buttons}) == lines


def test_a_dialog_grows_to_say_why_it_stays_open(qtbot):
    class Refusing(FormDialog):
        def apply(self):
            raise UserError("bad_setting", "This explanation wraps. " * 20)

    window = QWidget()
    qtbot.addWidget(window)
    box = QLineEdit()
    dialog = Refusing(window, "Title", "Save", box)
    dialog.open()
    dialog.accept_button.click()
    qtbot.wait(20)
    assert dialog.isVisible() and box.height() >= box.sizeHint().height()
    assert dialog.problem.height() >= dialog.problem.heightForWidth(dialog.problem.width())


def test_a_line_of_a_tick_list_is_taller_than_its_check_box(app):
    ticks = TickList()
    ticks.setParent(app.window)
    ticks.offer({"ph": "pH"}, ())
    ticks.show()
    box_height = ticks.style().pixelMetric(QStyle.PixelMetric.PM_IndicatorHeight, None, ticks)
    assert ticks.visualItemRect(ticks.item(0)).height() > box_height
