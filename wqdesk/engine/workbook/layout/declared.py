"""Reading a table as its published format declares: its columns' parts, its codes and its sites."""

from dataclasses import replace

import numpy as np

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Role
from wqdesk.engine.workbook.formats import Format, header_key
from wqdesk.engine.workbook.layout.table import RawColumn, RawTable
from wqdesk.engine.workbook.options import ReadOptions
from wqdesk.engine.workbook.parsing.site_column import named_by_id

_ROLES = {"date": Role.DATE, "site": Role.SITE, "id": Role.ID}


def apply_format(table: RawTable, known: Format, options: ReadOptions) -> None:
    """Gives each of the table's columns the meaning that the format declares, unless the user has said otherwise."""
    fields = {field.name: field for field in table.fields}
    headers = {header_key(name): name for name in reversed(fields)}

    def header(names: list[str]) -> str:
        """Some downloads have a column and leave it empty."""
        present = [headers[key] for key in map(header_key, names) if key in headers]
        return next((name for name in present if fields[name].codes.any()), "".join(present[:1]))

    told = {part: name for part, name in options.export.items() if not name or name in fields}
    declared = {part: header(names) for part, names in known.columns.items()}
    parts = {part: name for part, name in (declared | told).items() if name}
    parts |= {part: declared[part] for part in ("test", "result") if part not in parts}
    signs = np.zeros(len(table), np.int8)
    left_out: dict[str, list[str]] = {}
    for codes in (codes for codes in known.codes if header(codes.column)):
        field = fields[header(codes.column)]
        if (codes.below or codes.above) and "qualifier" not in told:
            signs = np.where(signs, signs, field.each(codes.sign, np.int8))
            parts.setdefault("qualifier", field.name)
        left_out.setdefault(field.name, []).extend(sorted(filter(codes.leaves_out, set(field.texts()) - {""})))
        if codes.names:
            fields[field.name] = field.with_texts(field.each(codes.name))
    fields[parts["result"]] = replace(fields[parts["result"]], signs=signs)
    roles = {parts[part]: role for part, role in _ROLES.items() if part in parts}
    table.fields = [replace(field, role=roles.get(name, Role.NOTE)) for name, field in fields.items()]
    table.mapped = replace(table.mapped, shape="results", parts=parts, left_out=left_out, format=known)
    table.notices.append(
        Notice("known_format", tr("The file is read as a download from {format}.", format=known.title))
    )


def name_sites(table: RawTable) -> None:
    """Puts each site's whole name in the column of sites: with its location, and its facility if there are two."""
    fields = {field.name: field for field in table.fields}
    parts: dict[str, RawColumn] = {part: fields[name] for part, name in table.mapped.parts.items() if name in fields}
    if "site" not in parts:
        return
    site = parts["site"]
    names = named_by_id(site, parts["site_name"].texts()) if "site_name" in parts else site.texts()
    if "facility" in parts and parts["facility"].distinct > 1:
        names = parts["facility"].texts() + ", " + names
    if "location" in parts:
        names = np.where(parts["location"].codes != 0, names + ", " + parts["location"].texts(), names)
    table.fields[table.fields.index(site)] = site.with_texts(names)
