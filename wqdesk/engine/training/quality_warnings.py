"""What the result of training gives cause to doubt."""

from collections.abc import Iterator

from wqdesk.engine.core.arrays import median
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_confidence, sentences, tr, trn
from wqdesk.engine.models.conformal import results_to_vouch
from wqdesk.engine.models.model import Model
from wqdesk.engine.prediction.notes import notice_at
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.training.dataset import Dataset, result_column

WILD_MEDIANS = 12


def provisional_notice(model: Model) -> Notice:
    """Returns the notice of a model with too few results to vouch for its interval."""
    cause = tr(
        "This model is provisional: it rests on {count} results, and it takes {needed_count} to vouch for a "
        "{confidence} interval.",
        count=len(model.schema.history),
        needed_count=results_to_vouch(model.confidence),
        confidence=format_confidence(model.confidence),
    )
    advice = tr("It learns from each new result in your sheet, so there is no need to train it again.")
    # A warning would be repeated with every estimate, long after the model has outgrown it.
    return Notice("provisional", sentences(cause, advice))


def wild_result_notices(samples: Samples, learned: Dataset, model: Model) -> Iterator[Notice]:
    """Yields a notice on results that look like a slipped decimal point. So does a spill, so they are kept."""
    y = model.schema.timeline.y
    misses = abs(y - model.predictor.oof_predictions)
    wild = (misses > WILD_MEDIANS * median(misses)) & (misses > y.std())
    if wild.any():
        column = result_column(samples, learned.target.heading.name)
        row = int(learned.rows[misses.argmax()])
        found = trn(
            "In {count} sample, {name} is far from what the inputs suggest: {sample}.",
            "In {count} samples, {name} is far from what the inputs suggest, most of all in {sample}.",
            int(wild.sum()),
            name=column.heading.label,
            sample=samples.describe(row),
        )
        text = sentences(found, tr("Check for typing errors. The results were used as they stand."))
        yield notice_at(samples, column, row, "wild_result", text, Severity.INFO)
