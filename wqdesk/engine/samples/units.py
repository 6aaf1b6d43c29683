"""Recognising units, and converting between them."""

import re
from functools import lru_cache
from typing import NamedTuple

from wqdesk.engine.samples.vocabulary import squeezed


class _Unit(NamedTuple):
    quantity: str
    scale: float
    spellings: str = ""
    offset: float = 0.0


UNITS = {
    "mg/L": _Unit(
        "concentration",
        1,
        "ppm mg/dm3 g/m3 毫克/升 毫克/公升 mg/ltr mg/lt",
    ),
    "µg/L": _Unit("concentration", 1e-3, "ug/l ppb mcg/l mg/m3 微克/升 ug/dm3"),
    "ng/L": _Unit("concentration", 1e-6),
    "g/L": _Unit("concentration", 1e3, "kg/m3 mg/ml 克/升"),
    "mmol/L": _Unit("amount", 1, "mol/m3"),
    "µmol/L": _Unit("amount", 1e-3, "um mmol/m3 micromolar"),
    "mg/kg": _Unit("share of solids", 1, "ug/g"),
    "µg/kg": _Unit("share of solids", 1e-3, "ng/g"),
    "meq/L": _Unit("equivalents", 1),
    "µS/cm": _Unit("conductivity", 1, "umho/cm umhos/cm"),
    "mS/m": _Unit("conductivity", 10),
    "mS/cm": _Unit("conductivity", 1e3, "ds/m mmho/cm mmhos/cm"),
    "S/m": _Unit("conductivity", 1e4),
    "m³/d": _Unit("flow", 1, "cmd 立方米/d 吨/d 톤/d kl/d"),
    "L/d": _Unit("flow", 1e-3),
    "m³/h": _Unit("flow", 24, "m3/hr m3/hora m3/时 m3/時 cmh"),
    "m³/s": _Unit("flow", 86400, "m3/sec cumecs cms"),
    "L/s": _Unit("flow", 86.4, "l/sec lps"),
    "L/min": _Unit("flow", 1.44),
    "ML/d": _Unit("flow", 1e3, "1000m3/d x1000m3/d 103m3/d 千m3/d 천m3/d 천톤/d"),
    "10⁴ m³/d": _Unit("flow", 1e4, "10000m3/d 10km3/d 万m3/d 万立方米/d 万吨/d 万t/d"),
    "MGD": _Unit("flow", 3785.41, "mgal/d"),
    "gpd": _Unit("flow", 3.78541e-3, "gal/d"),
    "gpm": _Unit("flow", 5.45099),
    "cfs": _Unit("flow", 2446.58, "ft3/s ft3/sec"),
    "kg/d": _Unit("load", 1),
    "t/d": _Unit("load", 1e3),
    "lb/d": _Unit("load", 0.45359237, "lbs/d #/d ppd"),
    "°C": _Unit("temperature", 1, "degc degreesc degreescelsius deg.c cel celsius oc 摄氏度"),
    "°F": _Unit("temperature", 5 / 9, "degf degreesf degreesfahrenheit deg.f fahrenheit", -160 / 9),
    "%": _Unit("share", 1, "%sat %sat. %saturation percent pct"),
    "NTU": _Unit("turbidity", 1, "fnu ftu unt n.t.u."),
    "per 100 mL": _Unit(
        "count",
        1,
        "/100ml cfu/100ml mpn/100ml counts/100ml count/100ml no/100ml no./100ml #/100ml ufc/100ml nmp/100ml kbe/100ml "
        "cfu/0.1l 个/100ml 個/100ml",
    ),
    "per L": _Unit("count", 0.1, "cfu/l mpn/l 个/l 个/升"),
    "per mL": _Unit("count", 100, "cfu/ml 個/ml 個/cm3 개/ml"),
    "mL/L": _Unit("settled volume", 1),
    "mL/g": _Unit("sludge volume", 1),
    "mV": _Unit("potential", 1),
    "m³": _Unit("volume", 1),
    "mL": _Unit("volume", 1e-6),
    "MG": _Unit("volume", 3785.41, "mgal"),
    "ML": _Unit("volume", 1e3),
    "in": _Unit("length", 0.0254, "inch inches"),
    "kWh": _Unit("energy", 1),
    "mm": _Unit("length", 1e-3),
    "cm": _Unit("length", 1e-2),
    "m": _Unit("length", 1),
    "ppt": _Unit("salinity", 1, "psu ‰"),
    "pH units": _Unit("pH", 1, "su s.u. phunit stdunits standardunits upH unidadesdeph unitesph unitph"),
}
NO_UNIT = frozenset({"-", "--", "/", "—", "–", "无量纲", "無量綱", "无", "none", "unitless"})

# The share of an ion's mass that is nitrogen or phosphorus.
ELEMENT_SHARE = {"NH4": 0.7765, "NH3": 0.8224, "NO3": 0.2259, "NO2": 0.3045, "PO4": 0.3261, "P2O5": 0.4364}

_SUBSTANCE = r"(?:n-?)?(?:nh4|nh3|no3|no2|(?:p-?)?po4|caco3|o2|n|p|c)[+\-−]?(?:-?[np])?"
# A single letter after a unit is more often a place, so K and F are left out.
_ELEMENT = "ca|mg|na|cl|fe|mn|cu|zn|pb|cd|cr|ni|hg|as|al|si|sio2|so4|cn|nacl"
# Whatever stands inside "mg …/L" is what was weighed. But "Mg mg/L" is a test and its unit.
_ANY_SUBSTANCE = r"(?<=[mun]g)(?:[a-z][a-z\d+-]{0,4}(?<!g)|[ah]g)"
_WITH_SUBSTANCE = re.compile(
    rf"(?P<mass>[mun]?g|[mu]mol)(?:de|d')?\(?(?P<inside>{_SUBSTANCE}|{_ANY_SUBSTANCE})\)?(?P<per>/.+)"
    rf"|(?P<unit>.+?/l)-?\(?(?:as|de|en|como)?(?P<after>{_SUBSTANCE}|{_ELEMENT})\)?"
)


_PER_DAY = re.compile(r"/(?:day|dia|j|jour|tag|dag|giorno|日|天|일)$")
_SYMBOLS = {
    "milli": "m",
    "micro": "u",
    "nano": "n",
    "centi": "c",
    "kilo": "k",
    "gramme": "g",
    "gram": "g",
    "mole": "mol",
}
_SYMBOLS |= {
    "siemen": "s",
    "litre": "l",
    "liter": "l",
    "cubicmetre": "m3",
    "cubicmeter": "m3",
    "metre": "m",
    "meter": "m",
}
_SYMBOLS |= {"second": "s", "hour": "h", "pound": "lb"}
_SPELLED_OUT = re.compile(f"({'|'.join(_SYMBOLS)})(?:(?<![io])s(?!iemen))?")


def _key(text: str) -> str:
    key = squeezed(text).replace("μ", "u").replace("^", "").replace("∕", "/").strip("[]【】")
    key = key.replace("{", "(").replace("}", ")")  # UCUM writes mg{O2}/L.
    key = _SPELLED_OUT.sub(lambda word: _SYMBOLS[word[1]], key) if len(key) > 5 else key
    key = re.sub(r"(?<=.)_?(?:per|pro|por)_?(?=[lmcdhsk1])", "/", key)
    if "?" in key or "\ufffd" in key:
        # A file that has been through the wrong encoding has ? for µ and °.
        key = re.sub("^[?\ufffd](?=[gs]/)", "u", re.sub("[?\ufffd](?=[cf]$)", "°", key))
    if "/" in key:
        key = _PER_DAY.sub("/d", re.sub(r"(?<=/cm)(@|at)?2[05]°?c$", "", key))
    key = key[1:-1] if key[:1] == "(" and key[-1:] == ")" else key
    return re.sub(r"[.·∙*]?(l|cm|d|h|s)[-−]1$", r"/\1", key)


# Alone, these are as often milligrams, millilitres or a word, so only a header's test makes them units.
_UNSURE = ("MG", "ML", "in")
_SPELLINGS = {_key(name): name for name in UNITS if name not in _UNSURE}
_SPELLINGS |= {_key(spelling): name for name, unit in UNITS.items() for spelling in unit.spellings.split()}
# Databases drop the slash, as in "kgd" and "ug.L". But NGL is French for total nitrogen.
_JOINED = {key.replace("/", ""): name for key, name in _SPELLINGS.items() if len(key) > 3 and key[0] != "/"}
del _JOINED["ngl"]


@lru_cache(maxsize=4096)
def known_unit(text: str) -> str | None:
    """Returns the usual spelling of a unit. "mg NH4/L" is "mg/L as NH4"; "mg O2/L" and "mg N/L" are "mg/L"."""
    key = _key(text[:60])
    if key in _SPELLINGS:
        return _SPELLINGS[key]
    if joined := _JOINED.get(key.replace(".", "")):
        return joined
    if not (match := _WITH_SUBSTANCE.fullmatch(key)):
        return None
    unit = _SPELLINGS.get(match["unit"] or match["mass"] + match["per"])
    substance = (match["inside"] or match["after"]).upper().rstrip("+-−")
    return f"{unit} as {substance}" if unit and substance in ELEMENT_SHARE else unit


def stated_unit(text: str) -> str | None:
    """Returns the unit for text that is known to be one, whether or not it can be converted."""
    text = text.strip()
    return known_unit(text) or (None if not text or squeezed(text) in NO_UNIT else text)


def quantity(unit: str | None) -> str | None:
    """Returns what a unit measures, such as "concentration"."""
    known = UNITS.get((unit or "").partition(" as ")[0])
    return known.quantity if known else None


def conversion(source: str, target: str, molar_mass: float | None = None) -> tuple[float, float] | None:
    """Returns the factor and the offset that turn one unit into another, or None if they measure unlike things.

    Moles and grams convert only with the test's `molar_mass`.
    """
    if source == target or (squeezed(source) == squeezed(target) and not (source in UNITS and target in UNITS)):
        return 1.0, 0.0
    (source, _, source_ion) = source.partition(" as ")
    (target, _, target_ion) = target.partition(" as ")
    if molar_mass and {quantity(source), quantity(target)} == {"amount", "concentration"}:
        is_from_moles = quantity(source) == "amount"
        # A mole of the ion holds a mole of the element, so only the side in grams has a basis.
        grams = molar_mass / ELEMENT_SHARE.get(target_ion if is_from_moles else source_ion, 1.0)
        return UNITS[source].scale / UNITS[target].scale * (grams if is_from_moles else 1 / grams), 0.0
    if quantity(source) is None or quantity(source) != quantity(target):
        return None
    old = UNITS[source]
    new = UNITS[target]
    basis = ELEMENT_SHARE.get(source_ion, 1.0) / ELEMENT_SHARE.get(target_ion, 1.0)
    return basis * old.scale / new.scale, (old.offset - new.offset) / new.scale
