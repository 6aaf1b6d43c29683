"""What a user should look at before confirming a proposed setup."""

from dataclasses import replace

from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import tr
from wqdesk.engine.samples.naming import named_test
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.samples.vocabulary import analytes

GUESSES = ("site_from_values", "streams_from_values", "cod_method", "bod_method")
"""The codes of the reader's notices on what it has guessed about a column. A setup settles each of them."""
_ODD_VALUES = ("impossible_values", "unit_doubt")
_MOST_UNSURE_NAMES = 2


def doubts(samples: Samples) -> list[Notice]:
    """Returns warnings on the reader's guesses, and on headers that may name a test that the sheet otherwise lacks."""
    guesses = [notice for notice in samples.notices if notice.code in (*GUESSES, *_ODD_VALUES)]
    known = {column.heading.analyte for column in samples.results}
    unsure = []
    for column in samples.results:
        named = named_test(column.heading.label, column.heading.unit)
        if named.key and named.unknown_words and named.key not in known and analytes()[named.key].unit:
            text = tr(
                "If “{header}” is {test}, choose that test below.", header=column.name, test=analytes()[named.key].title
            )
            unsure.append(Notice("unsure_test", text, column=column.name))
    return [replace(notice, severity=Severity.WARNING) for notice in (*guesses, *unsure[:_MOST_UNSURE_NAMES])]
