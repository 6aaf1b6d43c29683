import re

import openpyxl
from driving import column_texts


def test_the_days_bottles_are_shown_printed_and_exported(trained, tmp_path):
    page = trained.page("bottles")
    assert page.result.summary == "Set up 3 BOD samples for Mar 29, 2025, and read them on Apr 3, 2025."
    page.count.setValue(4)
    page.method.setCurrentText("HJ 505")
    trained.settle()
    assert column_texts(page.result.tables[0], "Sample")[::4] == ["Inlet", "North", "=South"]
    assert trained.workspace.setting("bench")["method_key"] == "hj505"

    trained.will_choose(tmp_path / "sheet.pdf")
    trained.click(page.print_button)
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "sheet.pdf").read_bytes())) == 1
    trained.will_choose(tmp_path / "form.xlsx")
    trained.click(page.export_button)
    names = [cell for cell in openpyxl.load_workbook(tmp_path / "form.xlsx").active["A"][5:-1] if cell.value]
    assert [cell.value for cell in names] == ["Blank", "Seed control", "GGA", "Inlet", "North", "=South"]
    assert {cell.data_type for cell in names} == {"s"}

    page.day.setCurrentText("the day after")
    trained.settle()
    assert "of 2025-03-30" in page.result.summary
    page.oxygen.setValue(5.5)
    assert "too little oxygen" in page.view.notices.text()
    assert not page.print_button.isEnabled()


def test_the_bench_of_release_1_0_is_kept_but_with_two_bottles(trained):
    trained.workspace.preferences.set("bench/bottles", "1")
    trained.workspace.preferences.set("bench/bottle_ml", "250")
    page = trained.page("bottles")
    assert (page.count.value(), page.size_ml.value()) == (2, 250)
