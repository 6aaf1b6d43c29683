"""What a permit says besides its limits: its number, its outfall, and the parameters that are only reported."""

from typing import Any

from wqdesk.engine.compliance.frequency import Frequency, parse_frequency
from wqdesk.engine.core.frozen import frozen

# The name under which a plant's settings hold them.
PERMIT_SETTING = "permit_details"


@frozen
class Monitored:
    """A parameter that the permit requires to be reported, with no limit."""

    target: str
    frequency: Frequency | None = None
    sample_type: str = ""


@frozen
class PermitDetails:
    number: str = ""
    outfall: str = ""
    monitored: tuple[Monitored, ...] = ()


NO_DETAILS = PermitDetails()


def details_to_json(details: PermitDetails) -> dict[str, Any]:
    """Returns the details as JSON data."""
    monitored = [[each.target, str(each.frequency or ""), each.sample_type] for each in details.monitored]
    return {"number": details.number, "outfall": details.outfall, "monitored": monitored}


def details_from_json(stored: dict[str, Any] | None) -> PermitDetails:
    """Returns the details that `details_to_json` wrote, or empty ones for None."""
    if not stored:
        return NO_DETAILS
    monitored = tuple(
        Monitored(target, parse_frequency(frequency) if frequency else None, sample_type)
        for target, frequency, sample_type in stored["monitored"]
    )
    return PermitDetails(stored["number"], stored["outfall"], monitored)
