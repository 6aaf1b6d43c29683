"""What calamine does not tell about a zipped sheet: its extent, hidden rows, unsaved formulas and signs in formats.

The sheet's XML is searched a piece at a time, which is far quicker than parsing it.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from wqdesk.engine.core.progress import Progress
from wqdesk.engine.workbook.numerals import parse_numeral
from wqdesk.engine.workbook.samples import cell_place
from wqdesk.engine.workbook.sheet import NO_STORED_VALUE, Area

_PIECE = 1 << 20
_PREFIX = re.compile(rb"<(/?)\w+:")
_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
_ROW = re.compile(rb' r="[A-Z]*(\d+)"')
_HIDDEN = re.compile(rb'<(row|col) ([^>]*\bhidden="(?:1|true)"[^>]*)>')
_MERGE = re.compile(rb'<mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_UNSAVED = re.compile(rb"<c ([^>]*)><f(?:[^>]*/>|[^>]*>[^<]*</f>)(<v ?/>|<v></v>)?</c>")
_STYLED = re.compile(rb'<c ([^>]*\bs="(\d+)"[^>]*)>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]+)</v>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)( [^>]*|/?)>")
_ODS_REPEAT = re.compile(rb'-repeated="(\d+)"')
_ATTRIBUTE = re.compile(rb'(\w+)="([^"]*)"')
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|[_*].|\[[^\]]*\]|((?i:general)|[0#?][0#?.,]*)|(.)')
_CONDITION = re.compile(r"\[(<=|>=|<|>|=)(-?\d+\.?\d*)\]")


@dataclass
class Survey:
    filled: int = 0
    height: int = 0
    width: int = 26
    merges: list[Area] = field(default_factory=list)
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)
    shown: dict[tuple[int, int], str] = field(default_factory=dict)
    """Cells whose stored value is not what they mean."""

    @property
    def sparse(self) -> bool:
        """Whether calamine, which allots the whole rectangle, would spend its memory on nothing."""
        return self.height * self.width > max(3_000_000, 30 * self.height + 4 * self.filled) or (
            self.height > 500_000 > self.filled
        )


def sheet_parts(archive: ZipFile) -> dict[str, str]:
    """Each sheet's name, and where its XML is."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): posixpath.join("/xl", link.get("Target", "")) for link in links}
    return {
        sheet.get("name", ""): posixpath.normpath(targets[value]).lstrip("/")
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and value in targets
    }


def signed_formats(archive: ZipFile) -> dict[int, str]:
    """The styles whose number format can show a result as beyond a limit."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {entry.get("numFmtId"): entry.get("formatCode", "") for entry in styles.iterfind("{*}numFmts/*")}
    signed = {key: code for key, code in codes.items() if any(as_shown(code, n) for n in (1e-9, 0, -1, 1e12))}
    formats = (style.get("numFmtId") for style in styles.iterfind("{*}cellXfs/*"))
    return {index: signed[key] for index, key in enumerate(formats) if key in signed}


def as_shown(code: str, number: float) -> str | None:
    """The number with the words of its format, if these qualify it."""
    sections = code.split(";")[:3]
    if _CONDITION.search(code):
        section = next((section for section in sections if _applies(section, number)), "")
    else:
        index = 1 if number < 0 else 2 if number == 0 else 0
        section, number = (sections[index], abs(number)) if index < len(sections) else (sections[0], number)
    # A fourth decimal keeps 1.250 from being taken for thousands.
    digits = f"{number:.15g}"
    digits += "0" if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", digits) else ""
    text = "".join(
        quoted or escaped or other or (digits if slot else "")
        for quoted, escaped, slot, other in _FORMAT_PART.findall(section)
    )
    numeral = parse_numeral(text.strip())
    return text if numeral and numeral.qualifier else None


def _applies(section: str, number: float) -> bool:
    if not (condition := _CONDITION.search(section)):
        return True
    bound = float(condition[2])
    return ("<" if number < bound else ">" if number > bound else "=") in condition[1]


def survey(archive: ZipFile, part: str, formats: dict[int, str], progress: Progress) -> Survey:
    found = Survey()
    for xml in _pieces(archive, part, progress):
        found.filled += xml.count(b"</c>")
        # Cells that are only formatted do not count, or a ruled sheet would pass for a huge one.
        if (end := xml.rfind(b"</c>")) > 0 and (last := _ROW.search(xml, max(xml.rfind(b' r="', 0, end), 0))):
            found.height = max(found.height, int(last[1]))
        for letters in set(_WIDE_COLUMN.findall(xml)):
            found.width = max(found.width, cell_place(letters.decode() + "1")[1])
        if b"hidden=" in xml:
            _note_hidden(xml, found)
        found.merges += [(*cell_place(first.decode()), *cell_place(far.decode())) for first, far in _MERGE.findall(xml)]
        if b"</f>" in xml:
            for written, empty in _UNSAVED.findall(xml):
                # A formula that gives "" is saved as an empty string.
                if not (empty and b't="str"' in written):
                    _note_shown(written, NO_STORED_VALUE, found)
        for written, style, value in _STYLED.findall(xml) if formats else ():
            numeric = int(style) in formats and _attributes(written).get(b"t", b"n") == b"n"
            if numeric and (text := as_shown(formats[int(style)], float(value))):
                _note_shown(written, text, found)
    return found


def survey_ods(archive: ZipFile, progress: Progress) -> Survey:
    """The filled cells of all sheets of an .ods, and the rectangle that holds any of them."""
    found, row, column, rows = Survey(width=1), 0, 0, 1
    for xml in _pieces(archive, "content.xml", progress):
        for tag, written in _ODS_TAG.findall(xml):
            count = int(repeated[1]) if (repeated := _ODS_REPEAT.search(written)) else 1
            if tag == b"table":
                row = 0
            elif tag == b"table-row":
                row, column, rows = row + count, 0, count
            else:
                column += count
                if b"value-type" in written:
                    found.filled += count * rows
                    found.height, found.width = max(found.height, row), max(found.width, column)
    return found


def _attributes(written: bytes) -> dict[bytes, bytes]:
    return dict(_ATTRIBUTE.findall(written))


def _note_shown(written: bytes, text: str, found: Survey) -> None:
    if address := _attributes(written).get(b"r"):
        found.shown[cell_place(address.decode())] = text


def _note_hidden(xml: bytes, found: Survey) -> None:
    for tag, written in _HIDDEN.findall(xml):
        attributes = _attributes(written)
        if tag == b"col":
            found.hidden_columns += range(int(attributes[b"min"]), min(int(attributes[b"max"]), 16384) + 1)
        elif b"r" in attributes:
            found.hidden_rows.append(int(attributes[b"r"]))


def _pieces(archive: ZipFile, part: str, progress: Progress) -> Iterator[bytes]:
    """The XML without namespace prefixes, cut between cells."""
    size, rest, prefixed = archive.getinfo(part).file_size, b"", None
    with archive.open(part) as stream:
        while piece := stream.read(_PIECE):
            progress.step(stream.tell() / size)
            prefixed = b":worksheet " in piece[:2000] if prefixed is None else prefixed
            xml = _PREFIX.sub(rb"<\1", rest + piece) if prefixed else rest + piece
            cut = xml.rfind(b"<c ")
            cut = cut if cut > 0 and b"</sheetData>" not in xml[cut:] else max(xml.rfind(b"<"), 1)
            yield xml[:cut]
            rest = xml[cut:][-_PIECE:]
    yield rest
