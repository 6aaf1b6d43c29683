"""Reports as PDF, read back by Poppler where it is installed."""

import re
import shutil
import subprocess
import sys

import numpy as np
import openpyxl
import pytest

from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.report.document import Facts, Form, Page, Paper, regional_paper
from wqdesk.engine.report.tables import Field, Table
from wqdesk.ui.printing import strips
from wqdesk.ui.printing.report_file import write_report

needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="reads the PDF with Poppler")


def numbered(count):
    names = texts([f"<b>Site {number}</b>" for number in range(count)])
    return Table("Days", (Field("Place", names), Field("BOD5 (mg/L)", np.arange(count) + 0.5, 4)))


def page_sizes(path):
    return re.findall(rb"/MediaBox \[0 0 (\d+)\S* (\d+)", path.read_bytes())


def printed(path):
    return subprocess.run(["pdftotext", "-layout", path, "-"], capture_output=True, encoding="utf-8").stdout


@pytest.mark.parametrize(("paper", "size"), [(Paper.A4, (b"595", b"842")), (Paper.LETTER, (b"612", b"792"))])
def test_a_page_that_must_be_one_is_printed_smaller(qapp, tmp_path, paper, size):
    write_report(tmp_path / "r.pdf", [Page("Days", (numbered(60),))], paper)
    assert page_sizes(tmp_path / "r.pdf") == [size, size]
    write_report(tmp_path / "r.pdf", [Page("Days", (numbered(60),), one_page=True)], paper)
    assert page_sizes(tmp_path / "r.pdf") == [size]


@needs_poppler
def test_a_long_table_loses_no_row_and_has_its_header_on_every_page(qapp, tmp_path):
    write_report(tmp_path / "r.pdf", [numbered(100)])
    text = printed(tmp_path / "r.pdf")
    assert re.findall(r"<b>Site (\d+)</b>", text) == [str(number) for number in range(100)]
    assert text.count("BOD5 (mg/L)") == len(page_sizes(tmp_path / "r.pdf")) > 2


@needs_poppler
@pytest.mark.skipif(not shutil.which("fc-list"), reason="asks fontconfig for a Chinese and a Korean font")
def test_chinese_and_korean_print_with_no_screen(tmp_path):
    if not all(subprocess.run(["fc-list", f":lang={each}"], capture_output=True).stdout for each in ("zh", "ko")):
        pytest.skip("no such fonts")
    script = (
        "import os, pathlib, sys; [os.environ.pop(name, 0) for name in ('DISPLAY', 'QT_QPA_PLATFORM')]\n"
        "from wqdesk.engine.report.document import Page, Paragraph\n"
        "from wqdesk.ui.printing.report_file import write_report\n"
        "page = Page('A', (Paragraph('污水厂水质门长'), Paragraph('방류수 Effluent')))\n"
        "write_report(pathlib.Path(sys.argv[1]), [page])"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "r.pdf"], check=True)
    # Some of these share a glyph with a radical, as which they must not read back.
    assert {"污水厂水质门长", "방류수", "Effluent"} <= set(printed(tmp_path / "r.pdf").split())


@needs_poppler
def test_numbers_keep_off_the_words_beside_them(qapp, tmp_path):
    fields = [Field(f"N{place}", np.array([1234.0])) for place in range(16)]
    write_report(tmp_path / "r.pdf", [Table("", (*fields, Field("Site", texts(["North"]))))])
    boxes = subprocess.run(["pdftotext", "-bbox", tmp_path / "r.pdf", "-"], capture_output=True, text=True).stdout
    words = re.findall(r'xMin="([\d.]+)" \S+ xMax="([\d.]+)" \S+>(1234|North)<', boxes)
    assert words[-1][2] == "North" and float(words[-1][0]) - float(words[-2][1]) > 12


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps the region in its own settings")
@pytest.mark.parametrize(("region", "paper"), [("en_US.UTF-8", "letter"), ("en_GB.UTF-8", "a4"), ("C", "a4")])
def test_the_paper_follows_the_region(monkeypatch, region, paper):
    monkeypatch.setenv("LC_ALL", region)
    assert regional_paper() == paper


@needs_poppler
@pytest.mark.parametrize("suffix", [".pdf", ".xlsx"])
def test_a_form_has_its_spanning_headers_its_facts_and_its_footer(qapp, tmp_path, suffix):
    figures = [Field(name, texts(["7.0", "<2"]), group="Concentration", is_figure=True) for name in ("Avg", "Max")]
    form = Form("", (Field("Parameter", texts(["BOD5", ""])), *figures), handwritten=False)
    facts = Facts("", (("Permittee", "=City"), ("Outfall", "001"), ("Address", "")), columns=2)
    path = tmp_path / f"r{suffix}"
    write_report(path, [Page("Form", (facts, form), footer="Draft & copy")])
    if suffix == ".pdf":
        text = printed(path)
    else:
        sheet = openpyxl.load_workbook(path).active
        assert [cell.number_format for line in sheet.rows for cell in line if cell.value == 7] == ["0.0", "0.0"]
        text = " ".join([*(str(cell) for line in sheet.values for cell in line), sheet.oddFooter.left.text])
    assert all(text.count(each) == 1 for each in ("Concentration", "=City", "001", "Address", "Draft &"))
    assert text.count("<2") == 2


@needs_poppler
@pytest.mark.parametrize(("count", "says_so"), [(30, False), (31, True)])
def test_a_table_too_long_to_print_says_where_the_rest_is(qapp, monkeypatch, tmp_path, count, says_so):
    monkeypatch.setattr(strips, "MOST_PRINTED_ROWS", 30)
    write_report(tmp_path / "r.pdf", [numbered(count)])
    text = printed(tmp_path / "r.pdf")
    assert text.count("<b>Site") == 30 and ("Only the first 30 of 31 rows" in text) == says_so


def test_a_pdf_from_elsewhere_is_never_replaced(qapp, tmp_path):
    (tmp_path / "permit.pdf").write_bytes(b"%PDF-1.4 the permit")
    with pytest.raises(UserError, match="did not write"):
        write_report(tmp_path / "permit.pdf", [numbered(1)])
    assert (tmp_path / "permit.pdf").read_bytes() == b"%PDF-1.4 the permit"


@needs_poppler
def test_a_table_is_stamped_on_every_page_and_keeps_its_long_columns_for_excel(qapp, tmp_path):
    inputs = Field("Inputs", texts(["COD 12 in B7; " * 12, *["none"] * 59]), excel_only=True)
    table = Table("Days", (*numbered(60).fields, inputs))
    for name in ("r.pdf", "r.xlsx"):
        write_report(tmp_path / name, [table], stamp="A&B Works")
    text = printed(tmp_path / "r.pdf")
    assert "Inputs" not in text and text.count("A&B Works") == len(page_sizes(tmp_path / "r.pdf"))
    sheet = openpyxl.load_workbook(tmp_path / "r.xlsx").active
    assert sheet["C1"].value == "Inputs" and "B Works" in sheet.oddFooter.left.text
    assert [sheet.row_dimensions[row].height for row in (2, 3)] == [60, None]
