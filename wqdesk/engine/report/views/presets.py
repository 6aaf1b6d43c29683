"""Each preset's title, and how far its numbers were checked and what it leaves out."""

from wqdesk.engine.compliance.presets import Preset
from wqdesk.engine.core.text import sentences, tr


def preset_title(preset: Preset) -> str:
    """Returns the name under which a preset is offered."""
    grade = preset.grade
    return {
        "us_secondary": tr("US secondary treatment"),
        "us_secondary_cbod": tr("US secondary treatment, with CBOD5"),
        "eu_urban": tr("EU urban wastewater"),
        "eu_nutrients": tr("EU sensitive areas, {size}", size=grade),
        "eu_recast_nutrients": tr("EU nutrients from 2033, {size}", size=grade),
        "china_plants": tr("China, municipal plants, class {grade}", grade=grade),
        "china_rivers": tr("China, rivers, class {grade}", grade=grade),
        "china_lakes": tr("China, lakes and reservoirs, class {grade}", grade=grade),
        "korea_rivers": tr("Korea, river grade {grade}", grade=grade),
        "korea_plants": tr("Korea, public sewage plants, zone or size {grade}", grade=grade),
    }[preset.key]


def preset_region(preset: Preset) -> str:
    """Returns the submenu in which a preset is offered, or nothing for the top of the menu."""
    return {"eu": tr("European Union"), "china": tr("China"), "korea": tr("Korea")}.get(preset.key.split("_")[0], "")


_US = tr(
    "These numbers were checked against a reprint of 40 CFR 133.102. Check which day your permit's week begins and "
    "how it counts non-detects, and add its loads and frequencies. Combined sewers may have another removal."
)
_EU = tr(
    "These numbers were checked against Spain's version of the directive. A limit is met by either the concentration "
    "or the removal. If your permit allows only one, clear the Removal cell. Where the directive gives a range of "
    "removals, this is the lowest. Results from heavy rain are counted, though the directive excuses them."
)
_SECONDARY = tr("These numbers come from secondary sources only, so compare them with your permit.")
_CHINA_SURFACE = sentences(
    _SECONDARY, tr("Class I also accepts DO at 90% of saturation. The standard's other tests are not included.")
)
_NOTES = {
    "us_secondary": _US,
    "us_secondary_cbod": sentences(tr("Use this only if your permit has CBOD5 in place of BOD5."), _US),
    "eu_urban": sentences(
        _EU, tr("SS is optional. The values for lagoons and high mountains, and the frequencies, are not included.")
    ),
    "eu_nutrients": sentences(_EU, tr("The check of nitrogen by daily averages is not included.")),
    "eu_recast_nutrients": sentences(
        _SECONDARY,
        tr(
            "They are phased in from 2033. The annual average is assumed from the older directive, and the TOC "
            "limit is not included."
        ),
    ),
    "china_plants": sentences(
        _SECONDARY,
        tr(
            "They are the daily averages as first issued, without the footnote to class 3 or the instantaneous limits "
            "in force from March 2026. In water at 12 °C or less, NH3-N may be 8, 15 or 30. In plants built before "
            "2006, TP may be 1 in class 1A and 1.5 in class 1B."
        ),
    ),
    "china_rivers": _CHINA_SURFACE,
    "china_lakes": _CHINA_SURFACE,
    "korea_rivers": sentences(
        _SECONDARY,
        tr("A sample beyond them has a lower grade. The COD, by permanganate, applied only until the end of 2015."),
    ),
    "korea_plants": sentences(
        _SECONDARY,
        tr(
            "They are the rule of 2012, which may have changed. Zones I to IV are for 500 m³/d or more. COD is not "
            "included, since TOC may have replaced it, and neither are coliforms."
        ),
    ),
}


def preset_notes(preset: Preset) -> str:
    """Returns how far a preset's numbers were checked, and what it leaves out."""
    return _NOTES[preset.key]
