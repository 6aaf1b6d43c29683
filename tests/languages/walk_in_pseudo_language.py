"""Run by test_languages.py in a process of its own, since the language is fixed when the program starts."""

import re

from languages.screens import Screens, plant_sheet

from wqdesk.engine.core.languages import language, language_names
from wqdesk.engine.samples.units import UNITS

# The same in every language: the sheet's own words, tests, units, statistics' symbols and the names of sources.
UNTRANSLATED = """
    Date Site North South Flow Latitude Longitude DIV plant Sheet
    wqdesk English Ctrl
    BOD CBOD COD CODMn CODCr TOC SS TSS TN TP NH DO pH mg kg lb mL MGD SU
    MAE RMSE MAPE SMOTE OK CFR EEC GB HJ II III IV Ia Ib PDF
"""
FILE_NAMES = re.compile(r"\S*[/\\](tmp|home|resources|pytest)\S*( \d+\S*)?|\*?\.\w+\b|\b[0-9a-f]{12}\b")
UNIT_BASIS = re.compile(r"(?<=/L) as (N|NH4|NO3|P|PO4)\b")
WORD = re.compile(r"[A-Za-z]{2,}…?")


def english_words(text):
    """The plain words that should not be there. A word may be cut short to fit, as in "BO…"."""
    allowed = WORD.findall(" ".join([UNTRANSLATED, *UNITS, *language_names().values()]))
    words = set(WORD.findall(UNIT_BASIS.sub("", FILE_NAMES.sub("", text)))) - set(allowed)
    return [word for word in words if not (word[-1] == "…" and any(each.startswith(word[:-1]) for each in allowed))]


def test_no_text_bypasses_translation(app, monkeypatch, tmp_path):
    assert language() == "ja"
    screens = Screens(app, monkeypatch, tmp_path)
    screens.walk(plant_sheet(tmp_path / "plant.xlsx"))
    assert len(screens.texts) > 1000
    assert len(list(tmp_path.glob("saved*.xlsx"))) >= 12
    assert len(list(tmp_path.glob("saved*.pdf"))) >= 2
    found = ((english_words(text), place, text) for text, place in screens.texts.items())
    bypassed = [f"{words} in {place}: {text[:90]}" for words, place, text in found if words]
    assert not bypassed, "\n".join(bypassed)
