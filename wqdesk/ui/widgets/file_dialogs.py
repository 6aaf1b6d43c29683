"""Asking for files. Each kind of file remembers its folder."""

import re
from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.ui.app.preferences import Preferences
from wqdesk.ui.widgets.basic import tip


@frozen
class FileKind:
    key: str
    title: str
    suffixes: tuple[str, ...]

    @property
    def pattern(self) -> str:
        return f"{self.title} ({' '.join('*' + suffix for suffix in self.suffixes)})"


WORKBOOK = FileKind("workbook", tr("Workbooks"), (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".csv", ".tsv", ".txt"))
MODEL = FileKind("model", tr("wqdesk models"), (".wqmodel",))
PICTURE = FileKind("picture", tr("Pictures"), (".png",))


def _folder(preferences: Preferences, kind: FileKind) -> str:
    return str(preferences.get(f"folder/{kind.key}", "") or preferences.get(f"folder/{WORKBOOK.key}", ""))


def ask_to_open(parent: QWidget, title: str, kind: FileKind) -> list[Path]:
    """Returns the files that the user chose, if any."""
    preferences = Preferences()
    patterns = ";;".join((kind.pattern, tr("All files (*)")))
    names, _ = QFileDialog.getOpenFileNames(parent, title, _folder(preferences, kind), patterns)
    if names:
        preferences.set(f"folder/{kind.key}", str(Path(names[0]).parent))
    return [Path(name) for name in names]


def ask_to_save(parent: QWidget, title: str, kind: FileKind, stem: str) -> Path | None:
    """Returns the path that the user chose, with this kind's suffix. None if they cancelled."""
    chosen = ask_to_save_as(parent, title, [kind], stem)
    return chosen[0] if chosen else None


def ask_to_save_as(parent: QWidget, title: str, kinds: Sequence[FileKind], stem: str) -> tuple[Path, FileKind] | None:
    """Returns the path and the kind that the user chose, the first being offered. None if they cancelled."""
    preferences = Preferences()
    file_name = re.sub(r'[\\/:*?"<>|\x00-\x1f]', "-", stem)[:80] + kinds[0].suffixes[0]
    suggested = Path(_folder(preferences, kinds[0]), file_name)
    name, pattern = QFileDialog.getSaveFileName(
        parent, title, str(suggested), ";;".join(each.pattern for each in kinds)
    )
    if not name:
        return None
    path = Path(name)
    kind = next((each for each in kinds if each.pattern == pattern), kinds[0])
    preferences.set(f"folder/{kind.key}", str(path.parent))
    if any(path.suffix.lower() in each.suffixes for each in kinds):
        return path, kind
    # The dialog asked about replacing the name as typed, which is not this one.
    path = path.with_name(path.name + kind.suffixes[0])
    if path.exists() and not agrees(parent, title, tr("{file} already exists. Replace it?", file=path.name)):
        return None
    return path, kind


def agrees(parent: QWidget, title: str, question: str) -> bool:
    """Asks a question whose answer is No unless the user says Yes."""
    answers = QMessageBox.StandardButton
    return QMessageBox.question(parent, title, tip(question), answers.Yes | answers.No, answers.No) == answers.Yes
