"""Qualifiers: the failed controls and other faults that a report must state beside a batch's results."""

import datetime as dt
from collections.abc import Iterable, Iterator

from wqdesk.engine.bench.arithmetic import Outcome
from wqdesk.engine.bench.batches import FilledBatch
from wqdesk.engine.bench.form_layout import CONTROLS, Kind
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.text import format_number, tr

TOXICITY = "toxicity"
NO_VALID_BOTTLE = "no_valid_bottle"


@frozen
class Qualifier:
    code: str
    """The Kind of the control that failed, which qualifies the whole batch, or TOXICITY or NO_VALID_BOTTLE."""
    day: dt.date
    """The sample date."""
    text: str
    """One sentence, which names the date."""
    samples: tuple[str, ...]
    """The samples that it qualifies, as the form names them."""

    @property
    def is_of_control(self) -> bool:
        return self.code not in (TOXICITY, NO_VALID_BOTTLE)


def qualifiers_of(
    batches: Iterable[FilledBatch], first_day: dt.date = dt.date.min, last_day: dt.date = dt.date.max
) -> tuple[Qualifier, ...]:
    """Returns the qualifiers of the batches whose sample dates lie between two days, both included."""
    return tuple(each for batch in batches if first_day <= batch.day <= last_day for each in _of_batch(batch))


def _of_batch(batch: FilledBatch) -> Iterator[Qualifier]:
    names = tuple(sample.name for sample in batch.samples)
    for outcome in batch.outcomes:
        if outcome.failed and outcome.kind is not Kind.SAMPLE:
            yield Qualifier(outcome.kind.value, batch.day, _failure_text(batch, outcome), names)
        if outcome.span:
            text = tr(
                "{sample} of {day} may be toxic to the test: its dilutions range from {low} to {high} mg/L.",
                sample=outcome.name,
                day=batch.day,
                low=outcome.span[0],
                high=outcome.span[1],
            )
            yield Qualifier(TOXICITY, batch.day, text, (outcome.name,))
        elif outcome.kind is Kind.SAMPLE and _is_unmeasured(outcome):
            text = tr("No bottle of {sample} of {day} gave a valid reading.", sample=outcome.name, day=batch.day)
            yield Qualifier(NO_VALID_BOTTLE, batch.day, text, (outcome.name,))


def _is_unmeasured(sample: Outcome) -> bool:
    """Returns whether a sample has no result, or only a lower bound. A "<" result is an ordinary non-detect."""
    return isinstance(sample.result, str) and not sample.result.startswith("<")


def _failure_text(batch: FilledBatch, control: Outcome) -> str:
    day = batch.day
    if control.kind in CONTROLS and control.judged is None:
        texts = {
            Kind.BLANK: tr("The blank for the {day} BOD batch had no valid bottle.", day=day),
            Kind.SEED_CONTROL: tr("The seed control for the {day} BOD batch had no valid bottle.", day=day),
            Kind.GGA: tr("The GGA check for the {day} BOD batch had no valid bottle.", day=day),
        }
        return texts[control.kind]
    value = _as_typed(round(control.judged or 0, 1 if control.kind in (Kind.GGA, Kind.DUPLICATE) else 3))
    limit = _as_typed(control.limit or 0)
    if control.kind is Kind.GGA:
        return tr(
            "The GGA check for the {day} BOD batch read {value} mg/L, outside its range of {low} to {high}.",
            day=day,
            value=value,
            low=_as_typed(batch.method.gga_low),
            high=_as_typed(batch.method.gga_high),
        )
    if control.kind is Kind.DUPLICATE:
        return tr(
            "The duplicates in the {day} BOD batch differed by {value}%, over the limit of {limit}%.",
            day=day,
            value=value,
            limit=limit,
        )
    if control.kind is Kind.BLANK:
        return tr(
            "The blank for the {day} BOD batch depleted {value} mg/L of DO, over the limit of {limit}.",
            day=day,
            value=value,
            limit=limit,
        )
    return tr(
        "The seeded blank for the {day} BOD batch depleted {value} mg/L of DO, over the limit of {limit}.",
        day=day,
        value=value,
        limit=limit,
    )


def _as_typed(value: float) -> str:
    return format_number(float(value), 9)
