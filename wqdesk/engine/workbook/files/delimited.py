"""CSV and tab-separated text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.samples.samples import Source
from wqdesk.engine.workbook.files.sheet import Pool, Sheet, SheetBuilder
from wqdesk.engine.workbook.options import ENCODINGS

if TYPE_CHECKING:
    from _csv import Reader

PASTED_TEXT = tr("The pasted text")
# A comma comes last: where another separator fits as well, the commas are decimal marks.
_SEPARATORS = "\t;|,"
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_WRAPPED = re.compile(r'(?m)^"((?:[^"\r\n]|"")*+)"(?=\r?$)')


def decode(data: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """Returns the text, and the encoding it was read in."""
    from charset_normalizer import from_bytes

    try:
        if encoding:
            return data.decode(encoding), encoding
        fits = from_bytes(data, cp_isolation=list(ENCODINGS), threshold=0.5)
        # Bytes are never valid UTF-8 by chance, however odd the words look.
        if best := next((fit for fit in fits if fit.encoding == "utf_8"), fits.best()):
            return str(best), best.encoding
    except (UnicodeError, LookupError):
        pass
    if encoding:
        cause = tr("{name} is not text in the encoding {encoding}.", name=name, encoding=encoding)
    else:
        cause = tr("{name} is not a workbook, and its text encoding could not be recognized.", name=name)
    raise UserError("encoding", sentences(cause, tr("Choose its encoding, or save it as .xlsx.")), options="--encoding")


def text_sheet(
    text: str, source: Source, pool: Pool, progress: Progress, separator: str | None = None, encoding: str | None = None
) -> Sheet:
    """Returns delimited text as a sheet, finding the separator if none is given. Refuses HTML and binary data."""
    text = text.removeprefix("\ufeff").rstrip("\x1a\0")
    name = source.label or PASTED_TEXT
    if re.match(r"(?is)\s*(<\?xml|<!doctype|<html|<table|<head|<meta|<body|<div|<style|mime-version)", text[:999]):
        raise UserError(
            "web_page",
            tr("{name} is a web page (HTML or XML), not a workbook. Open it in Excel and save it as .xlsx.", name=name),
        )
    if "\0" in text:
        raise UserError(
            "not_a_workbook", tr("{name} is not a workbook or a text file. Save it from Excel as .xlsx.", name=name)
        )
    if declared := re.match(r'"?sep=(.)"?\s', text):
        separator = declared[1] if declared[1] in _SEPARATORS else None
    text = _unwrapped(text)
    separator = separator or max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
    builder = SheetBuilder(source, pool)
    builder.add_rows(_records(text, separator, name), progress, text.count("\n"))
    return builder.finish(progress, separator=separator, encoding=encoding)


def _unwrapped(text: str) -> str:
    """Excel, set to another separator, opens each line as one cell, and then saves it inside quotes."""
    lines = text[:100_000].splitlines()[:200]
    wrapped = [line for line in lines if _WRAPPED.fullmatch(line) and max(map(line.count, _SEPARATORS)) > 1]
    if not wrapped or wrapped[0] != lines[0] or len(wrapped) <= len(lines) / 2:
        return text
    return _WRAPPED.sub(lambda line: line[1].replace('""', '"'), text)


def _reader(text: str, separator: str) -> "Reader":
    return csv.reader((line[0] for line in _LINE.finditer(text)), delimiter=separator, skipinitialspace=True)


def _fit(start: str, separator: str) -> float:
    """How many lines it cuts into the same number of cells."""
    counts = Counter(len(row) for row in islice(_reader(start, separator), 200) if len(row) > 1)
    if not counts:
        return 0
    # Some programs leave out a line's empty last cells, so lines that are cut at all count for something.
    return (max(counts.values()) + counts.total()) * (0.7 if separator == "," else 1)


def _records(text: str, separator: str, name: str) -> Iterator[list[str]]:
    reader = _reader(text, separator)
    line = 0
    wrapped = '="' in text
    try:
        for row in reader:
            if reader.line_num > line + 1 and any(_swallows_rows(cell, separator) for cell in row):
                break
            line = reader.line_num
            # ="007" is how exports keep Excel from dropping the zeros.
            yield [cell[2:-1] if cell[:2] == '="' else cell for cell in row] if wrapped else row
        else:
            return
    except csv.Error:
        pass
    raise UserError(
        "open_quote",
        tr('Line {line} of {name} opens a quote (") that is never closed. Remove it.', line=line + 1, name=name),
    )


def _swallows_rows(cell: str, separator: str) -> bool:
    return any(len(re.findall(rf"{re.escape(separator)}[\d<]", line)) > 1 for line in cell.splitlines()[1:])
