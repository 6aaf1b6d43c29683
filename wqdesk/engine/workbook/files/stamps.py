"""Telling, without reading them, which sheets of an .xlsx are unchanged since an earlier save."""

import re
from zipfile import ZipFile

from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.workbook.files.prescan_xlsx import sheet_parts

_MOST_STRING_BYTES = 20_000_000
"""A workbook with more text than this is always read whole, rather than kept in memory twice."""
_DATE_SYSTEM = re.compile(rb'date1904="(\w+)"')
_STRINGS = re.compile(rb"(?s)<(?:\w+:)?si[ >/].*</(?:\w+:)?si>")


@frozen
class SheetStamp:
    """Everything in the file that a sheet's cells depend on."""

    parts: tuple[object, ...]
    """The checksum and size of its own XML and of the styles, and the workbook's date system."""
    strings: bytes
    """The workbook's shared texts, which cells refer to by their place in the list."""

    def continues(self, earlier: object) -> bool:
        """Returns whether the sheet is as it was. Texts that were typed since may have been added to the list."""
        return (
            isinstance(earlier, SheetStamp) and self.parts == earlier.parts and self.strings.startswith(earlier.strings)
        )


def sheet_stamps(archive: ZipFile) -> dict[str, SheetStamp]:
    """Returns the stamp of each sheet by its name. Other formats than .xlsx have none."""
    entries = {entry.filename: entry for entry in archive.infolist()}
    by_lower_case = {name.lower(): entry for name, entry in entries.items()}
    shared = by_lower_case.get("xl/sharedstrings.xml")
    if "xl/workbook.xml" not in entries or (shared and shared.file_size > _MOST_STRING_BYTES):
        return {}
    found = _STRINGS.search(archive.read(shared)) if shared else None
    strings = found[0] if found else b""
    styles = by_lower_case.get("xl/styles.xml")
    common = (styles and (styles.CRC, styles.file_size), *_DATE_SYSTEM.findall(archive.read("xl/workbook.xml")))
    return {
        name: SheetStamp((entries[part].CRC, entries[part].file_size, *common), strings)
        for name, part in sheet_parts(archive).items()
        if part in entries
    }
