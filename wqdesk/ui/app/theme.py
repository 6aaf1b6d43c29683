"""The window's look: one scale of type and spacing, and its colors in light and dark."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from wqdesk.engine.core.folders import resource
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import tr
from wqdesk.engine.core.tone import Tone

TIGHT = 4
"""Pixels between the lines of one item."""
GAP = 8
"""Between controls."""
PAD = 12
"""Inside a card, and between cards."""
WIDE = 20
"""Around a page."""
TYPE_SCALE = {"lead": 1.25, "title": 1.6, "hero": 2.6}
"""Multiples of the system's size, which all other text has."""
NEUTRAL_INK = "#77828F"
"""For icons that must show on light and dark alike."""


@frozen
class Theme:
    dark: bool
    window: str
    surface: str
    stripe: str
    line: str
    edge: str
    """The outline of a control."""
    text: str
    faint: str
    accent: str
    on_accent: str
    rail: str
    good: str
    """A pale accent, behind what is selected or has the focus."""
    watch: str
    concern: str
    alarm: str
    """These three go behind ordinary text that needs action."""
    inks: tuple[str, str, str, str]
    """For icons and marks: good, watch, concern and alarm."""

    def ink(self, tone: Tone) -> str:
        """Returns the color in which a tone's icon or mark is drawn."""
        inks = dict(zip((Tone.GOOD, Tone.WATCH, Tone.CONCERN, Tone.ALARM), self.inks, strict=True))
        return inks.get(tone, self.faint)

    def tint(self, tone: Tone) -> str | None:
        """Returns the background for a tone that needs action."""
        return {Tone.WATCH: self.watch, Tone.CONCERN: self.concern, Tone.ALARM: self.alarm}.get(tone)


LIGHT = Theme(
    dark=False,
    window="#F4F6F9",
    surface="#FFFFFF",
    stripe="#F8FAFC",
    line="#DFE4EB",
    edge="#BFC8D3",
    text="#1B2430",
    faint="#5A6675",
    accent="#0B67A3",
    on_accent="#FFFFFF",
    rail="#16293B",
    good="#DFEDF8",
    watch="#FFF5D1",
    concern="#FFE0BD",
    alarm="#FBD5D1",
    inks=("#23795A", "#8F6A00", "#B45309", "#B3261E"),
)
DARK = Theme(
    dark=True,
    window="#191D23",
    surface="#232932",
    stripe="#272E38",
    line="#353E4A",
    edge="#4C5868",
    text="#E7EAEE",
    faint="#A3ACB9",
    accent="#5AB0EA",
    on_accent="#0E1A24",
    rail="#101419",
    good="#1F3E57",
    watch="#3D3614",
    concern="#553410",
    alarm="#632420",
    inks=("#63C7A0", "#E9C846", "#FFA552", "#FF9189"),
)
THEME_TITLES = {"system": tr("Follow the system"), "light": tr("Light"), "dark": tr("Dark")}

_STYLE = """
QLabel[look="title"] {{ font-size: {title}pt; font-weight: 600; }}
QLabel[look="hero"] {{ font-size: {hero}pt; font-weight: 600; }}
QLabel[look="lead"] {{ font-size: {lead}pt; }}
QLabel[look="finding"] {{ font-size: {lead}pt; font-weight: 600; }}
QLabel[look="heading"] {{ font-weight: 600; }}
QLabel[look="faint"] {{ color: {t.faint}; }}
*[card="true"] {{ background: {t.surface}; border: 1px solid {t.line}; border-radius: 6px; }}
*[card="true"]:focus {{ border-color: {t.accent}; }}
*[banner], *[tint] {{ border-radius: 6px; }}
QLabel[banner] {{ padding: 7px 12px; }}
*[banner="info"] {{ background: {t.surface}; border: 1px solid {t.line}; }}
*[banner="warning"], *[tint="WATCH"] {{ background: {t.watch}; border-color: {t.watch}; }}
*[tint="CONCERN"] {{ background: {t.concern}; border-color: {t.concern}; }}
*[banner="error"], *[tint="ALARM"] {{ background: {t.alarm}; border-color: {t.alarm}; }}

QPushButton {{ padding: 5px 14px; border: 1px solid {t.edge}; border-radius: 5px; background: {t.surface}; }}
QPushButton::menu-indicator {{ image: url("{icons}/down.png"); subcontrol-position: right center; right: 2px; }}
ColumnPicker {{ padding-right: 24px; }}
QPushButton:hover, QPushButton:focus {{ border-color: {t.accent}; }}
QPushButton:focus, QPushButton:pressed, QPushButton:checked {{ background: {t.good}; }}
QPushButton[look="primary"], QWizard QPushButton:default, QDialogButtonBox QPushButton:default {{
    background: {t.accent}; color: {t.on_accent}; border-color: {t.accent}; }}
QPushButton[look="primary"]:focus, QPushButton:default:focus {{ border: 2px solid {t.text}; padding: 4px 13px; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QPushButton:disabled, QWizard QPushButton:disabled, QDialogButtonBox QPushButton:disabled {{
    color: {t.faint}; background: {t.window}; border-color: {t.line}; }}
QToolButton[look="link"] {{ color: {t.accent}; border: 1px solid transparent; border-radius: 4px; padding: 1px 0; }}
QToolButton[look="link"]:hover {{ text-decoration: underline; }}
QToolButton[look="link"]:focus {{ border-color: {t.accent}; }}

QLineEdit, QComboBox, QAbstractSpinBox {{
    padding: 4px 6px; border: 1px solid {t.edge}; border-radius: 5px; background: {t.surface}; }}
QLineEdit:focus, QComboBox:focus, QAbstractSpinBox:focus {{ border-color: {t.accent}; }}
QLineEdit:disabled, QComboBox:disabled, QAbstractSpinBox:disabled {{ background: {t.window}; border-color: {t.line}; }}
QAbstractItemView QLineEdit {{ padding: 0 2px; border-radius: 0; }}
QComboBox {{ combobox-popup: 0; }}
QComboBox::drop-down, QDateEdit::drop-down {{ border: none; width: 22px; }}
QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{ border: none; width: 18px; }}
QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{ image: url("{icons}/down.png"); }}
QAbstractSpinBox::up-arrow {{ image: url("{icons}/up.png"); }}
QCheckBox::indicator, QAbstractItemView::indicator, QRadioButton::indicator {{
    width: 13px; height: 13px; border: 1px solid {t.faint}; border-radius: 3px; background: {t.surface}; }}
QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{
    image: url("{icons}/tick.png"); background: {tick}; border-color: {tick}; }}
QCheckBox::indicator:indeterminate, QAbstractItemView::indicator:indeterminate {{ background: {t.edge}; }}
QCheckBox::indicator:checked:disabled {{ background: {t.faint}; border-color: {t.faint}; }}
QRadioButton::indicator {{ border-radius: 7px; }}
QRadioButton::indicator:checked {{ width: 7px; height: 7px; border: 4px solid {t.accent}; }}
QProgressBar {{ max-height: 6px; border: none; border-radius: 3px; background: {t.line}; }}
QProgressBar::chunk {{ border-radius: 3px; background: {t.accent}; }}

QScrollBar {{ background: transparent; }}
QAbstractScrollArea::corner {{ background: transparent; border: none; }}
QScrollBar:vertical {{ width: 12px; }}
QScrollBar:horizontal {{ height: 12px; }}
QScrollBar::handle {{ background: {t.edge}; border-radius: 4px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {t.faint}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page, QSplitter::handle {{ background: none; }}
QMenuBar {{ background: {t.surface}; border-bottom: 1px solid {t.line}; }}
QMenuBar::item {{ padding: 4px 10px; }}
QMenuBar::item:selected {{ background: {t.good}; }}
QToolTip {{ color: {t.text}; background: {t.surface}; border: 1px solid {t.edge}; padding: 4px; }}

QFrame#side {{ background: {t.rail}; }}
QFrame#side QLabel {{ color: white; }}
QFrame#side QPushButton {{ background: transparent; color: #D5DEE8; border-color: #4A5F73; }}
QFrame#side QPushButton:hover, QFrame#side QPushButton:focus {{ border-color: #5AB0EA; color: white; }}
QFrame#side QPushButton:disabled {{ color: #74879A; }}
QListWidget#rail {{ background: {t.rail}; color: #D5DEE8; border: none; outline: none; padding: 0 8px; }}
QListWidget#rail::item {{ padding: 0 6px; border: 1px solid transparent; border-radius: 6px; }}
QListWidget#rail::item:hover {{ background: rgba(255, 255, 255, 18); }}
QListWidget#rail::item:selected {{ background: rgba(255, 255, 255, 38); color: white; }}
QListWidget#rail::item:selected:focus {{ border-color: #5AB0EA; }}
QListWidget#rail::item:disabled {{ color: #8FA1B3; background: transparent; }}

QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ padding: 5px 10px; border-bottom: 2px solid {t.line}; color: {t.faint}; }}
QTabBar::tab:hover {{ color: {t.text}; }}
QTabBar::tab:selected {{ color: {t.text}; border-bottom-color: {t.accent}; }}
QTabBar::tab:selected:focus {{ background: {t.good}; }}
QTabWidget::pane {{ border: none; margin-top: 8px; }}
QTableView, QTreeView, QListView {{ border: 1px solid {t.line}; gridline-color: {t.line};
    selection-background-color: {t.good}; selection-color: {t.text}; }}
QTableView:focus, QTreeView:focus, QListView:focus {{ border-color: {t.accent}; }}
QHeaderView {{ background: {t.surface}; }}
QHeaderView::section {{ background: {t.surface}; color: {t.faint}; border: none;
    border-bottom: 1px solid {t.edge}; padding: 5px 8px; }}
QHeaderView::section:vertical {{ padding: 0 8px; border-bottom-color: {t.line}; }}
QTableCornerButton::section {{ background: {t.surface}; border: none; }}
QTableView::item {{ padding: 0 5px; }}
QTreeView {{ outline: none; }}
QTreeView::item {{ padding: 4px 0; }}
QGroupBox {{ border: none; margin-top: 22px; font-weight: 600; }}
QGroupBox::title {{ subcontrol-origin: margin; }}
QTextEdit, QPlainTextEdit {{ border: 1px solid {t.line}; border-radius: 5px; background: {t.surface}; }}
QTextEdit:focus, QPlainTextEdit:focus {{ border-color: {t.accent}; }}
"""


def current() -> Theme:
    """Returns the theme in force."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply_theme(choice: str) -> None:
    """Colors the whole program. `choice` is a key of THEME_TITLES."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = DARK if choice == "dark" or (choice != "light" and system_is_dark) else LIGHT
    size = app.font().pointSizeF()
    sizes = {name: size * scale for name, scale in TYPE_SCALE.items()}
    style = _STYLE.format(t=theme, tick=LIGHT.accent, icons=resource("icons").as_posix(), **sizes)
    if app.styleSheet() == style:
        return
    palette = QPalette(QColor(theme.window), QColor(theme.window))
    role = QPalette.ColorRole
    for colour, roles in (
        (theme.surface, (role.Base, role.Button, role.ToolTipBase)),
        (theme.stripe, (role.AlternateBase,)),
        (theme.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.faint, (role.PlaceholderText,)),
        (theme.accent, (role.Highlight, role.Link, role.Accent)),
        (theme.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    if not app.styleSheet():
        app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(style)
