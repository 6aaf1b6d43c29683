"""What a user should look at before confirming a proposed setup."""

from dataclasses import replace

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.samples.samples import Samples

GUESSES = ("site_from_values", "streams_from_values", "cod_method", "bod_method")
"""The codes of the reader's notices on what it has guessed about a column. A setup settles each of them."""
_ODD_VALUES = ("impossible_values", "unit_doubt")


def doubts(samples: Samples) -> list[Notice]:
    """Returns the reader's notices on its guesses and on values that do not suit their column, as warnings."""
    return [
        replace(each, severity=Severity.WARNING) for each in samples.notices if each.code in (*GUESSES, *_ODD_VALUES)
    ]
