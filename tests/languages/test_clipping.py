"""Nothing is clipped or cut short on a laptop's screen, in any language, with long names."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from languages.clipping import clipped
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from wqdesk.ui.widgets.basic import button, combo, label

WALK = Path(__file__).with_name("walk_for_clipping.py")
LONG = "Effluent total suspended solids, monthly average"
LAPTOP = 1366, 768, 1
SCALED = 1920, 1080, 1.5
"""It leaves 1280 by 720, which is less room than the laptop has."""


@pytest.mark.timeout(300)
@pytest.mark.parametrize(("language", "screen"), [("en", LAPTOP), ("en", SCALED), ("zh_CN", SCALED), ("ko", SCALED)])
def test_no_page_or_dialog_clips_its_text(tmp_path, language, screen):
    width, height, scale = screen
    described = {"name": "test", "width": width, "height": height, "logicalDpi": 96 * scale, "logicalBaseDpi": 96}
    (tmp_path / "screen.json").write_text(json.dumps({"screens": [described]}))
    # The file is named without its folder, since Qt would part a Windows path at its colon.
    environment = {**os.environ, "WQDESK_LANGUAGE": language, "QT_QPA_PLATFORM": "offscreen:configfile=screen.json"}
    options = "-qrN", "--tb=short", "--timeout=280", "--no-qt-log", "--show-capture=no", "-p", "no:cacheprovider"
    command = [sys.executable, "-m", "pytest", *options, WALK]
    done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, encoding="utf-8")
    if done.returncode:
        pytest.fail((done.stdout + done.stderr)[-20_000:], pytrace=False)


def one_cell():
    table = QTableWidget(1, 1)
    table.setItem(0, 0, QTableWidgetItem(LONG))
    table.horizontalHeader().setStretchLastSection(True)
    return table


@pytest.mark.parametrize(
    "make",
    [
        lambda: label(LONG),
        lambda: label(LONG, wrap=False),
        lambda: button(LONG, print),
        lambda: combo({1: LONG}),
        one_cell,
    ],
)
def test_a_clipped_text_is_found_and_a_whole_one_is_not(qtbot, make):
    window = QWidget()
    qtbot.addWidget(window)
    widget = make()
    widget.setParent(window)
    window.resize(700, 200)
    window.show()
    widget.setGeometry(0, 0, 650, 100)
    assert not clipped(window)
    widget.setFixedSize(120, 24 if widget.inherits("QLabel") else 100)
    assert len(clipped(window)) == 1
