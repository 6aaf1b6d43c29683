"""Run by test_clipping.py in a process of its own, since the screen and the language are fixed at the start."""

import pytest
from languages.clipping import AROUND_A_WINDOW
from languages.screens import Screens, plant_sheet

SITES = "Final effluent, outfall 001 (north channel)", "Primary clarifier effluent, east train"
HEADERS = {
    "BOD5 (mg/L)": "5-Day Biochemical Oxygen Demand (mg/L)",
    "COD (mg/L)": "Chemical Oxygen Demand (mg/L)",
    "TP (mg/L)": "Total Phosphorus, unfiltered (mg/L)",
}


def test_nothing_is_clipped(app, monkeypatch, tmp_path):
    app.window.resize(app.window.screen().size() - AROUND_A_WINDOW)
    screens = Screens(app, monkeypatch, tmp_path, exports=False)
    screens.walk(plant_sheet(tmp_path / "Riverside Water Reclamation Facility, lab results.xlsx", SITES, HEADERS))
    assert len(screens.texts) > 700
    if screens.cut:
        pytest.fail("\n".join(f"{fault}\n    {place}" for fault, place in screens.cut.items()), pytrace=False)
