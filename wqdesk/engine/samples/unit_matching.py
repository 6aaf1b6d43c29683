"""Converting a column to the unit that is wanted, and between an ion and its nitrogen or phosphorus."""

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.headings import ion_of, unit_of
from wqdesk.engine.samples.questions import AnswerOption, Question, which_column
from wqdesk.engine.samples.units import conversion, quantity

NO_CHANGE = (1.0, 0.0)
# Ammonia is left out: labs that do not say nearly always report it as nitrogen.
_ION_AND_ELEMENT = {"no3n": ("NO3", "N"), "no2n": ("NO2", "N"), "po4p": ("PO4", "P")}
# A limit in any of these but the first is far too lax for a column that is in the first.
_RIVAL_UNITS = (("mg/L", "µg/L", "ng/L"), ("MGD", "m³/d", "m³/h", "L/s", "gpd", "gpm"))


def unit_change(own: Heading, wanted: Heading, for_limit: bool) -> tuple[float, float] | None:
    """Returns the factor and the offset from a column's unit to the wanted one, or None if there are none."""
    source = _bare(unit_of(own))
    target = source if for_limit and not wanted.unit else _bare(unit_of(wanted))
    ions = [ion_of(own), ion_of(wanted)]
    is_stated = any(" as " in f"{each.unit} {each.name}" for each in (own, wanted))
    is_known = None not in ions or (wanted.analyte == "nh4n" and is_stated)
    if is_known and quantity(source) == quantity(target) == "concentration":
        source = f"{source} as {ions[0]}" if ions[0] else source
        target = f"{target} as {ions[1]}" if ions[1] else target
    molar_mass = own.test.molar_mass if own.test else None
    return conversion(source, target, molar_mass) if source and target else NO_CHANGE


def basis_question(own: Heading, wanted: Heading, confirmed: bool) -> Question | None:
    """Returns the question to ask where just one of the two says whether it is reported as the ion or the element."""
    if own.analyte not in _ION_AND_ELEMENT or own.analyte != wanted.analyte:
        return None
    own_ion = ion_of(own)
    wanted_ion = ion_of(wanted)
    ion, element = _ION_AND_ELEMENT[own.analyte]
    if own_ion is None and wanted_ion is not None:
        unit = _bare(unit_of(own))
        text = tr(
            "{name} does not say whether it is reported as {element} or as {ion}, which differ several-fold.",
            name=own.name,
            element=element,
            ion=ion,
        )
        units = [f"{unit} as {basis}" for basis in (element, ion)]
        options = " | ".join(f'--unit "{own.name}={each}"' for each in units)
        return Question(
            option="units",
            columns=(own.name,),
            notice=Notice("ion_or_element", text, Severity.WARNING, column=own.name, options=options),
            text=tr("How is {name} reported?", name=own.name),
            answers=tuple(AnswerOption(each, each) for each in units),
            subject=own.name,
        )
    if wanted_ion is None and own_ion is not None and not confirmed and own.name != wanted.name:
        reason = tr(
            "{name} does not say whether it is reported as {element} or as {ion}, which differ several-fold.",
            name=wanted.name,
            element=element,
            ion=ion,
        )
        return which_column(wanted.name, [own.name], reason)
    return None


def unit_question(own: Heading, wanted: Heading) -> Question | None:
    """Returns the question to ask where a limit states a unit, and its column may well be in another."""
    if unit_of(own) or not (units := next((each for each in _RIVAL_UNITS if wanted.unit in each[1:]), None)):
        return None
    text = tr("{name} has no unit, but its limit is in {unit}.", name=own.name, unit=wanted.unit or "")
    options = f'--unit "{own.name}=UNIT"'
    return Question(
        option="units",
        columns=(own.name,),
        notice=Notice("unit_unsaid", text, Severity.WARNING, column=own.name, options=options),
        text=tr("Which unit is {name} in?", name=own.name),
        answers=tuple(AnswerOption(each, each) for each in units),
        subject=own.name,
    )


def _bare(unit: str | None) -> str:
    return (unit or "").partition(" as ")[0]
