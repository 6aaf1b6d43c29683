"""Single samples' verdicts in words, as a column, and as a table of counts."""

import numpy as np

from wqdesk.engine.compliance.verdicts import Assessment, Verdict, urgency
from wqdesk.engine.core.arrays import Bools, Ints, Texts, texts
from wqdesk.engine.core.text import sentences, tr
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.tables import Field, Table, field_of_cells

_OF_ESTIMATES = {
    Verdict.LIKELY_BELOW: tr("Likely below"),
    Verdict.BORDERLINE_BELOW: tr("Borderline below"),
    Verdict.BORDERLINE_ABOVE: tr("Borderline above"),
    Verdict.LIKELY_ABOVE: tr("Likely above"),
    Verdict.CANNOT_ASSESS: tr("Cannot assess"),
    Verdict.NO_LIMIT: "",
}
_OF_RESULTS = {Verdict.LIKELY_BELOW: tr("Measured below"), Verdict.LIKELY_ABOVE: tr("Measured above")}
VERDICT_MEANINGS = {
    Verdict.LIKELY_ABOVE: tr("Likely above: the whole interval is over the limit."),
    Verdict.BORDERLINE_ABOVE: tr(
        "Borderline above: the estimate is over the limit, but the interval reaches under it."
    ),
    Verdict.BORDERLINE_BELOW: tr("Borderline below: the estimate is under the limit, but the interval reaches it."),
    Verdict.CANNOT_ASSESS: tr("Cannot assess: there is no estimate, or it is not reliable for this sample."),
    Verdict.LIKELY_BELOW: tr("Likely below: the whole interval is under the limit."),
}


def verdict_text(verdict: Verdict, by_measurement: bool = False) -> str:
    """Returns the words for a verdict."""
    return (_OF_RESULTS if by_measurement else {}).get(verdict, _OF_ESTIMATES[verdict])


def verdict_texts(assessment: Assessment, rows: Ints) -> Texts:
    """Returns the words for some samples' verdicts."""
    words = np.array([texts([verdict_text(verdict, measured) for verdict in Verdict]) for measured in (False, True)])
    return np.asarray(words[assessment.by_measurement[rows].astype(int), assessment.verdicts[rows]])


def verdict_field(assessment: Assessment, rows: Ints, remark: str = "") -> Field:
    """Returns the column of these samples' verdicts. `remark` ends its help."""
    meanings = sentences(*VERDICT_MEANINGS.values(), remark)
    return Field(tr("Verdict"), verdict_texts(assessment, rows), help=meanings, tones=assessment.tones[rows])


def verdict_table(assessment: Assessment, rows: Ints) -> Table:
    """Returns how many of these samples have each verdict, the worst first. The counts add up to them all."""
    kinds = verdict_kinds(assessment, rows)
    fields = (
        field_of_cells(tr("Verdict"), [(words or tr("No limit"), tone) for words, tone, _ in kinds]),
        Field(tr("Samples"), np.array([among.sum() for _, _, among in kinds], int)),
    )
    return Table(tr("Verdicts"), fields, sentences(*VERDICT_MEANINGS.values()))


def verdict_kinds(assessment: Assessment, rows: Ints) -> list[tuple[str, Tone, Bools]]:
    """Returns each verdict's words and tone, and which of `rows` have it, the worst first."""
    measured = assessment.by_measurement[rows]
    codes = (assessment.verdicts[rows] * len(Tone) + assessment.tones[rows]) * 2 + measured
    kinds, firsts = np.unique(codes, return_index=True)
    order = np.lexsort((measured[firsts], urgency(assessment.tones[rows[firsts]])))[::-1]
    words = verdict_texts(assessment, rows[firsts])
    return [(words[kind], Tone(assessment.tones[rows[firsts[kind]]]), codes == kinds[kind]) for kind in order]
