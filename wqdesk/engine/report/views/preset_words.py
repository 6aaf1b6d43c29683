"""The tests, units and sources that the presets name. A limit stores them in English, and they are shown translated."""

from wqdesk.engine.core.text import tr

_TESTS = {
    **{
        f"Effluent {symbol}": tr("Effluent {test}", test=symbol)
        for symbol in ("BOD5", "CBOD5", "CODCr", "NH3-N", "SS", "TN", "TP", "pH")
    },
    "Effluent animal and plant oil": tr("Effluent animal and plant oil"),
    "Effluent anionic surfactants": tr("Effluent anionic surfactants"),
    "Effluent colour": tr("Effluent color"),
    "Effluent faecal coliforms": tr("Effluent fecal coliforms"),
    "Effluent petroleum": tr("Effluent petroleum"),
    "Faecal coliforms": tr("Fecal coliforms"),
    "Total coliforms": tr("Total coliforms"),
}
_UNITS = {"per L": tr("per L"), "per 100 mL": tr("per 100 mL"), "per mL": tr("per mL")}
_STANDARDS = {
    "Korea's environmental standard for rivers": tr("Korea's environmental standard for rivers"),
    "Korea's standard for public sewage plants, 2012": tr("Korea's standard for public sewage plants, 2012"),
}


def target_text(target: str) -> str:
    """Returns a limit's test as it is shown. One that the user named stays as it was typed."""
    return _TESTS.get(target, target)


def unit_text(unit: str) -> str:
    """Returns a limit's unit as it is shown. Only a count of bacteria has a word in it."""
    return _UNITS.get(unit, unit)


def source_text(source: str) -> str:
    """Returns a limit's source as it is shown. A class may follow the standard's name."""
    standard = next((name for name in _STANDARDS if source.startswith(name)), None)
    return _STANDARDS[standard] + source.removeprefix(standard) if standard else source
