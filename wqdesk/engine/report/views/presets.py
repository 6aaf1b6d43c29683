"""Each preset's title, and how far its numbers were checked and what it leaves out."""

from wqdesk.engine.compliance.presets import Preset
from wqdesk.engine.core.text import sentences, tr


def preset_title(preset: Preset) -> str:
    """Returns the name under which a preset is offered."""
    grade = preset.grade
    return {
        "us_secondary": tr("US secondary treatment"),
        "us_secondary_cbod": tr("US secondary treatment, with CBOD5"),
        "eu_concentration": tr("EU urban waste water, by concentration"),
        "eu_reduction": tr("EU urban waste water, by reduction"),
        "eu_nutrients": tr("EU sensitive areas, {size}", size=grade),
        "eu_nutrient_reduction": tr("EU sensitive areas, by reduction"),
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
    "Checked against a reprint of the section. Its 30-day and 7-day means are taken over calendar months and weeks, "
    "as permits do. Check on which day your permit's week begins, and how it counts non-detects. Loads depend on the "
    "plant's design flow, so add those of your permit. Combined sewers may have another removal in wet weather."
)
_EU = tr(
    "Checked against Spain's transposition. The concentration or the reduction applies, so add only the one that your "
    "permit uses. Extremes from heavy rain are counted here, though the directive excuses them."
)
_EU_ORGANIC = tr("SS is optional. The values for lagoons and high mountains, and the fewest samples, are left out.")
_EU_RANGE = tr("Where the directive gives a range of reductions, this is its lower end.")
_SECONDARY = tr("From secondary sources only.")
_CHINA_SURFACE = sentences(
    _SECONDARY, tr("Class I also accepts DO at 90% of saturation. The standard's other tests are left out.")
)
_NOTES = {
    "us_secondary": _US,
    "us_secondary_cbod": sentences(tr("Only for permits that put CBOD5 in the place of BOD5."), _US),
    "eu_concentration": sentences(_EU, _EU_ORGANIC),
    "eu_reduction": sentences(_EU, _EU_RANGE, _EU_ORGANIC),
    "eu_nutrients": sentences(_EU, tr("The check of nitrogen by daily means is left out.")),
    "eu_nutrient_reduction": sentences(_EU, _EU_RANGE),
    "eu_recast_nutrients": sentences(
        _SECONDARY,
        tr(
            "The recast's annex was not seen, so the yearly mean is assumed from the older directive, and its TOC "
            "limit is left out. It is phased in from 2033. Reductions may apply instead: 87.5% or 90% of TP, and 80% "
            "of TN."
        ),
    ),
    "china_plants": sentences(
        _SECONDARY,
        tr(
            "These are the daily means as first issued. The amendment in force from March 2026 was not seen, so its "
            "instantaneous limits are left out, as is the footnote to class 3. In water at 12 °C or less, NH3-N may be "
            "8, 15 or 30. In plants built before 2006, TP may be 1 in class 1A and 1.5 in class 1B."
        ),
    ),
    "china_rivers": _CHINA_SURFACE,
    "china_lakes": _CHINA_SURFACE,
    "korea_rivers": sentences(
        _SECONDARY,
        tr("A sample beyond these bounds is of a lower grade. The COD is by permanganate, and not by dichromate."),
    ),
    "korea_plants": sentences(
        _SECONDARY,
        tr(
            "This is the rule in force from 2012, and the current one was not seen. Zones I to IV are for 500 m³/d or "
            "more. COD is left out, since TOC may have replaced it, and so are coliforms, whose unit was not given."
        ),
    ),
}


def preset_notes(preset: Preset) -> str:
    """Returns how far a preset's numbers were checked, and what it leaves out."""
    return _NOTES[preset.key]
