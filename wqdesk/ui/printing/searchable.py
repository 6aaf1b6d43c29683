"""Makes a PDF's Chinese text searchable.

A font may draw a character and its radical with one glyph. Qt then records the lower code point, which is the
radical's, and a search for the character finds nothing.
"""

import re
import unicodedata
from functools import cache, partial

from PySide6.QtGui import QFont, QTextLayout

_CHARACTER_MAP = re.compile(rb"beginbfrange.*?endbfrange", re.DOTALL)
_RADICAL = re.compile(rb"<(2E[89A-F][0-9A-F]|2F[0-9A-D][0-9A-F])>", re.IGNORECASE)
_IDEOGRAPHS = range(0x4E00, 0xA000)


def searchable(pdf: bytes, font: QFont) -> bytes:
    """Returns the PDF with each radical in its ToUnicode maps replaced by its character. No offset changes."""
    simplified = cache(partial(_by_shared_glyph, font))

    def character(found: re.Match[bytes]) -> bytes:
        radical = int(found[1], 16)
        code = ord(unicodedata.normalize("NFKC", chr(radical)))
        if code == radical:
            code = simplified().get(radical, radical)
        return b"<%04X>" % code

    return _CHARACTER_MAP.sub(lambda found: _RADICAL.sub(character, found[0]), pdf)


def _by_shared_glyph(font: QFont) -> dict[int, int]:
    """Returns the character of each simplified radical, which Unicode does not give, from the font that draws it."""
    layout = QTextLayout(chr(_IDEOGRAPHS[0]), font)
    layout.beginLayout()
    layout.createLine()
    layout.endLayout()
    chinese = layout.glyphRuns()[0].rawFont()
    radicals = range(0x2E80, 0x2F00)
    glyphs = [chinese.glyphIndexesForString("".join(map(chr, codes))) for codes in (_IDEOGRAPHS, radicals)]
    characters = dict(zip(glyphs[0], _IDEOGRAPHS, strict=True))
    return {
        radical: characters[glyph]
        for radical, glyph in zip(radicals, glyphs[1], strict=True)
        if glyph and glyph in characters
    }
