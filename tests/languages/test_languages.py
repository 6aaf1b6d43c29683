import ast
import datetime as dt
import json
import os
import re
import runpy
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import polib
import pytest
from PySide6.QtGui import QAction
from simulated import records, saved

from wqdesk.engine.compliance.presets import presets
from wqdesk.engine.core import languages
from wqdesk.engine.core.folders import resource, shipped
from wqdesk.engine.core.text import from_stored, in_english, listed, sentences, to_stored, tr, trn
from wqdesk.engine.report.tables import Field
from wqdesk.ui.app.fonts import missing_glyphs
from wqdesk.ui.app.manual import Manual
from wqdesk.ui.app.manual_pages import ENGLISH_GUIDE, anchors
from wqdesk.ui.app.rail import PAGES

ROOT = Path(__file__).parents[2]
DAY = dt.date(2019, 1, 11)
TRANSLATED = ("zh_CN", "ko")
LONGEST_NAME = 15
"""Longer bold text in a guide is a sentence, and not the name of a control."""
FULL_WIDTH = {code: code + 0xFEE0 for code in (*range(ord("A"), ord("Z") + 1), *range(ord("a"), ord("z") + 1))}


def python(language, *words):
    environment = {**os.environ, "WQDESK_LANGUAGE": language}
    done = subprocess.run([sys.executable, *map(str, words)], env=environment, cwd=ROOT, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()[-20_000:]
    return done.stdout.decode()


def write_catalogue(home, code, translate):
    """As a lab would add a language: one file in its own folder."""
    catalogue = runpy.run_path(str(ROOT / "scripts" / "catalogues.py"))["extracted"]()
    catalogue.metadata["Plural-Forms"] = "nplurals=1; plural=0;"
    for entry in catalogue:
        if entry.msgid_plural:
            entry.msgstr_plural = {0: translate(entry.msgid_plural)}
        else:
            entry.msgstr = translate(entry.msgid)
    (home / "languages").mkdir(parents=True, exist_ok=True)
    catalogue.save(str(home / "languages" / f"{code}.po"))


def pseudo(template):
    """Every letter is made full-width, so that any plain one left on the screen has bypassed translation."""
    return "".join(part if part[:1] == "{" else part.translate(FULL_WIDTH) for part in re.split(r"(\{\w+\})", template))


@pytest.fixture
def fresh(monkeypatch):
    """Lets the language be worked out again, as at a start."""

    def restart():
        languages.language.cache_clear()
        languages.catalogue.cache_clear()

    for name in ("WQDESK_LANGUAGE", "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.delenv(name, raising=False)
    restart()
    yield restart
    restart()


def test_no_catalogue_has_a_missing_or_stale_entry_or_other_placeholders():
    python("en", "scripts/catalogues.py", "--check")


@pytest.mark.timeout(400)
def test_every_page_dialog_and_report_is_translated(home):
    # Under the code of a language in another script, so that Qt's own texts are translated too.
    write_catalogue(home, "ja", pseudo)
    options = "-q", "--tb=short", "--timeout=380", "--no-qt-log", "--show-capture=no", "-p", "no:cacheprovider"
    python("ja", "-m", "pytest", *options, "tests/languages/walk_in_pseudo_language.py")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not keep its language in the environment.")
@pytest.mark.parametrize(
    ("system", "code"), [("ko_KR.UTF-8", "ko"), ("zh_CN.UTF-8", "zh_CN"), ("sv_SE", "en"), ("C", "en")]
)
def test_it_follows_the_system(fresh, monkeypatch, system, code):
    monkeypatch.setenv("LANG", system)
    assert languages.language() == code


def test_the_menu_outranks_the_system_and_the_variable_outranks_the_menu(app, fresh, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    next(action for action in app.window.findChildren(QAction) if action.text() == "한국어").trigger()
    fresh()
    assert languages.language() == "ko"
    monkeypatch.setenv("WQDESK_LANGUAGE", "en")
    fresh()
    assert languages.language() == "en"


def test_a_stored_message_is_worded_in_the_language_of_the_day(fresh, monkeypatch):
    def message():
        count = trn("{count} note", "{count} notes", 1200)
        return sentences(tr("Saved {path}", path=listed(["{TP}", "COD"])), count, tr("From {first} onward", first=DAY))

    english = message()
    stored = json.dumps(to_stored(english))
    monkeypatch.setenv("WQDESK_LANGUAGE", "ko")
    fresh()
    korean = from_stored(json.loads(stored))
    assert korean == message() != english and "{TP}" in korean and "1,200" in korean
    # The months' names are worded once, as the program starts.
    reader = "import json; from wqdesk.engine.logbook.entries import from_stored as read"
    assert ascii("2019년 1월 11일")[1:-1] in python(
        "ko", "-c", f"{reader}; print(ascii(str(read(json.loads({stored!r})))))"
    )
    assert json.dumps(to_stored(korean)) == stored and in_english(korean) == english


def test_a_bare_result_over_the_range_is_translated_in_a_table(fresh, monkeypatch):
    monkeypatch.setenv("WQDESK_LANGUAGE", "zh_CN")
    fresh()
    assert Field("", np.array([np.nan]), signs=np.array([1], np.int8)).text(0) == "超量程"


def test_a_slip_in_a_labs_own_catalogue_leaves_that_message_in_english(home, fresh, monkeypatch):
    write_catalogue(home, "sv", lambda text: "Sparade {fil}" if text == "Saved {path}" else f"sv {text}")
    monkeypatch.setenv("WQDESK_LANGUAGE", "sv")
    assert tr("Saved {path}", path="TP") == "Saved TP" and tr("Estimating") == "sv Estimating"


@pytest.mark.parametrize("code", TRANSLATED)
def test_a_translated_guide_has_the_parts_of_the_english_one_and_names_the_controls_as_they_are_shown(code):
    english, translated = ((shipped("docs") / page).read_text("utf-8") for page in (ENGLISH_GUIDE, f"guide.{code}.md"))
    translated = translated.replace(f".{code}.png", ".png")
    for pattern in (r"^#+ ", r"^\|", r"(?<=\]\()(?!guide)[^)]+"):
        assert re.findall(pattern, translated, re.MULTILINE) == re.findall(pattern, english, re.MULTILINE)
    catalogue = polib.pofile(str(resource("languages") / f"{code}.po"))
    shown = {re.sub(r"\(&\w\)|…|^\d +| ›$", "", entry.msgstr).strip() for entry in catalogue}
    names = (name for bold in re.findall(r"\*\*(.+?)\*\*", translated, re.DOTALL) for name in bold.split(" › "))
    qt_buttons = {"下一步", "다음"}
    assert not {name for name in names if len(name) < LONGEST_NAME} - shown - qt_buttons


@pytest.mark.parametrize(("code", "heading"), [("zh_CN", "许可"), ("ko", "허가")])
def test_f1_opens_the_translated_guide_at_the_page_on_show(app, fresh, monkeypatch, code, heading):
    assert {page.part for page in PAGES[1:]} <= set(anchors(ENGLISH_GUIDE))
    app.page("limits")
    monkeypatch.setenv("WQDESK_LANGUAGE", code)
    fresh()
    app.command("manual")
    browser = app.window.findChild(Manual).browser
    assert browser.source().fileName() == f"guide.{code}.md"
    assert re.fullmatch(rf"2\. .*{heading}.*", browser.textCursor().block().text())
    assert 0 <= browser.cursorRect().top() < browser.viewport().height() / 2


def test_a_letter_that_no_font_has_is_found(app):
    tangut = "\U00017000"
    assert missing_glyphs(app.window.font(), f"BOD {tangut}") == tangut


def test_the_words_of_a_preset_are_shown_translated_and_stored_in_english():
    script = """
from PySide6.QtWidgets import QApplication, QWidget
from wqdesk.engine.compliance.presets import presets
from wqdesk.ui.pages.permit.limit_dialog import LimitDialog
app = QApplication([])
parent = QWidget()
limits = [limit for preset in presets() for limit in list(preset.entries)]
for limit in {**{each.target: each for each in limits}, **{each.source: each for each in limits}}.values():
    dialog = LimitDialog(parent, [], limit, "kg/d")
    kept = dialog.limits()[0]
    assert (kept.target, kept.source) == (limit.target, limit.source)
    print(ascii(dialog.test.currentText() + " " + dialog.source.text()))
"""
    shown = [ast.literal_eval(line) for line in python("ko", "-c", script).splitlines()]
    assert len(shown) > len(presets())
    assert not [text for text in shown if re.search("[a-z]{3}", text)]


def without_words(data):
    if isinstance(data, dict):
        worded = ("text", "note", "card")
        return {
            key: sorted(item) if key == "card" else None if key in worded else without_words(item)
            for key, item in data.items()
        }
    return [without_words(item) for item in data] if isinstance(data, list) else data


def test_the_language_changes_words_only(tmp_path):
    table = records(days=40, awaiting=6)
    table.loc[len(table) - 1, "TP (mg/L)"] = None
    sheet = saved(table, tmp_path / "lab.csv")
    outputs, documents = {}, {}
    for code in ("en", "zh_CN", "ko"):
        model = tmp_path / f"{code}.wqmodel"
        verbs = (
            ("train", sheet, "--target", "BOD5", "--out", model),
            ("predict", model, sheet, "--limit", 80, "--logbook", tmp_path / f"{code}.db"),
            ("review", tmp_path / "zh_CN.db" if code == "ko" else tmp_path / f"{code}.db"),
        )
        outputs[code] = [json.loads(python(code, "-m", "wqdesk", *verb, "--json")) for verb in verbs]
        documents[code] = json.loads(zipfile.ZipFile(model).read("model.json"))
        del documents[code]["model"]["card"]["created"]
    assert len({output[1]["rows"][-1]["note"] for output in outputs.values()}) == 3
    assert without_words(outputs["en"]) == without_words(outputs["zh_CN"]) == without_words(outputs["ko"])
    assert documents["en"] == documents["zh_CN"] == documents["ko"]


def test_dates_with_no_header_get_one_in_the_users_language(app, fresh, monkeypatch, tmp_path):
    sheet = tmp_path / "turned.csv"
    sheet.write_text(
        ",2025-01-01,2025-01-02,2025-01-03,2025-01-04\nCOD,40,44,47,41\nBOD5,9,11,12,10\npH,7.1,7.2,7,7.3\n"
    )
    monkeypatch.setenv("WQDESK_LANGUAGE", "zh_CN")
    fresh()
    app.open(sheet)
    assert [field.name for field in app.page("data").table.table.fields if field.values.dtype.kind == "M"] == ["日期"]
