"""Converting a column to the unit that is wanted, and between an ion and its nitrogen or phosphorus."""

from collections.abc import Sequence

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.columns import Heading
from wqdesk.engine.samples.headings import ion_of, unit_of
from wqdesk.engine.samples.questions import AnswerOption, Question, which_column
from wqdesk.engine.samples.units import conversion, quantity

NO_CHANGE = (1.0, 0.0)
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
    return conversion(source, target, own.facts.molar_mass) if source and target else NO_CHANGE


def basis_question(own: Heading, wanted: Heading, confirmed: bool) -> Question | None:
    """Returns the question to ask where just one of the two says whether it is reported as the ion or the element."""
    # Labs that do not say nearly always report ammonia as nitrogen.
    if not own.facts.ion or own.analyte == "nh4n" or own.analyte != wanted.analyte:
        return None
    unsaid = [each for each in (own, wanted) if ion_of(each) is None]
    if len(unsaid) != 1:
        return None
    ion, element = own.facts.ion
    text = tr(
        "{name} does not say whether it is reported as {element} or as {ion}, which differ several-fold.",
        name=unsaid[0].name,
        element=element,
        ion=ion,
    )
    if unsaid[0] is wanted:
        return None if confirmed or own.name == wanted.name else which_column(wanted.name, [own.name], text)
    units = [f"{_bare(unit_of(own))} as {basis}" for basis in (element, ion)]
    options = " | ".join(f'--unit "{own.name}={each}"' for each in units)
    notice = Notice("ion_or_element", text, Severity.WARNING, column=own.name, options=options)
    return _which_unit(own, notice, tr("How is {name} reported?", name=own.name), units)


def unit_question(own: Heading, wanted: Heading) -> Question | None:
    """Returns the question to ask where a limit states a unit, and its column may well be in another."""
    if unit_of(own) or not (units := next((each for each in _RIVAL_UNITS if wanted.unit in each[1:]), None)):
        return None
    text = tr("{name} has no unit, but its limit is in {unit}.", name=own.name, unit=wanted.unit or "")
    notice = Notice("unit_unsaid", text, Severity.WARNING, column=own.name, options=f'--unit "{own.name}=UNIT"')
    return _which_unit(own, notice, tr("Which unit is {name} in?", name=own.name), units)


def _which_unit(own: Heading, notice: Notice, text: str, units: Sequence[str]) -> Question:
    return Question("units", (own.name,), notice, text, tuple(AnswerOption(each, each) for each in units), own.name)


def _bare(unit: str | None) -> str:
    return (unit or "").partition(" as ")[0]
