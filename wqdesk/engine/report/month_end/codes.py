"""The codes of a US discharge monitoring report, as seen in EPA's ECHO downloads or in secondary sources."""

from collections.abc import Iterable

import numpy as np

from wqdesk.engine.core.text import tr
from wqdesk.engine.logbook.journal import JournalEntry

PARAMETER_CODES = {
    "bod5": "00310",
    "cbod5": "80082",
    "cod": "00340",
    "ss": "00530",
    "ph": "00400",
    "do": "00300",
    "nh4n": "00610",
    "tp": "00665",
    "flow": "50050",
    "chlorine": "50060",
    "ecoli": "51040",
}
REMOVAL_CODES = {"bod5": "81010"}

NO_DATA = "no_data_reason"
"""The kind of journal entry. Its content has the `month`, the `lines` and the `code`, or "" to take one back."""
NO_DISCHARGE = "C"
NOT_REQUIRED = "9"
NOTHING_OWED = (NO_DISCHARGE, NOT_REQUIRED)
NO_DATA_REASONS = {
    NO_DISCHARGE: tr("No discharge"),
    "E": tr("Not sampled"),
    "P": tr("Lab error or invalid test"),
    "B": tr("Below detection"),
    NOT_REQUIRED: tr("Not required this period"),
}


def no_data_text(code: str) -> str:
    """Returns a no-data reason with its code, such as "No discharge (C)"."""
    return f"{NO_DATA_REASONS[code]} ({code})"


def stated_reasons(journal: Iterable[JournalEntry], month: np.datetime64) -> dict[str, str]:
    """Returns, by the key of a line, the no-data code that a person last gave it for a month."""
    entries = (entry.content for entry in journal if entry.kind == NO_DATA)
    return {line: each["code"] for each in entries if each["month"] == str(month) for line in each["lines"]}
