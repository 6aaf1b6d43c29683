from PySide6.QtWidgets import QRadioButton
from workbook.lab_sheets import day, save_book


def test_a_guessed_encoding_is_asked_about_once(app, tmp_path):
    path = tmp_path / "lab.csv"
    path.write_bytes("Date,COD,氨氮\n2026-01-05,40,3\n2026-01-06,44,4\n".encode("gbk"))
    app.open(path)
    preview = app.window.opener.preview
    (question,) = preview.reading.samples.questions
    right = next(answer for answer in question.answers if "氨氮" in answer.text)
    preview.questions.answered.emit(question, right.value)
    app.settle()
    app.click(preview.use)
    app.open(path)
    assert app.window.opener.preview is None and app.workspace.samples.results[1].heading.analyte == "nh4n"


def test_a_models_doubt_about_a_column_is_settled_and_remembered(app, tmp_path):
    rows = [[day(1 + n % 28, 1 + n // 28), 40 + n * 7 % 31, 12 + n * 7 % 31 / 3 + n % 3] for n in range(80)]
    app.open(save_book(tmp_path / "lab.xlsx", [["Date", "Effluent COD", "Effluent BOD5"], *rows]))
    app.train("linear")
    renamed = save_book(tmp_path / "lab.xlsx", [["Date", "Effluent COD tank 2", "Effluent BOD5"], *rows])
    app.open(renamed)
    assert app.workspace.model_errors
    app.click(app.window.message_bar.first.offer)
    preview = app.window.opener.preview
    preview.questions.findChildren(QRadioButton)[0].click()
    app.settle()
    app.click(preview.use)
    assert not app.workspace.model_errors
    app.open(renamed)
    assert not app.workspace.model_errors
