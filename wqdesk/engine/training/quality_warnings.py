"""The notice on a model that has too few results to vouch for its interval."""

from wqdesk.engine.core.notice import Notice
from wqdesk.engine.core.text import format_confidence, sentences, tr
from wqdesk.engine.models.conformal import results_to_vouch
from wqdesk.engine.models.model import Model


def provisional_notice(model: Model) -> Notice:
    """Returns the notice of a model with too few results to vouch for its interval."""
    cause = tr(
        "This model is provisional: it is based on {count} results, and a reliable {confidence} interval needs "
        "{needed_count}.",
        count=len(model.schema.history),
        needed_count=results_to_vouch(model.confidence),
        confidence=format_confidence(model.confidence),
    )
    advice = tr("It keeps learning from each new result in your workbook, so you do not need to retrain it.")
    # A warning would be repeated with every estimate, long after the model has outgrown it.
    return Notice("provisional", sentences(cause, advice))
