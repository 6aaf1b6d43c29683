"""A batch of BOD bottles in words: on the screen, in a few lines, and as the lines of the bench sheet."""

import math
from dataclasses import replace

import numpy as np

from wqdesk.engine.bench.bod_methods import BLANKS, GGA_SHARE, MOST_IN_SEEDED_BLANK, SEED_CONTROL_MULTIPLES
from wqdesk.engine.bench.bottle_batch import Basis, Batch, BatchSample, Bottle, sample_name
from wqdesk.engine.bench.dilutions import Bench
from wqdesk.engine.bench.form_layout import Kind
from wqdesk.engine.core.arrays import texts
from wqdesk.engine.core.frozen import frozen
from wqdesk.engine.core.notice import Notice, Severity
from wqdesk.engine.core.text import format_day, format_number, listed, sentences, tr, trn
from wqdesk.engine.core.tone import Tone
from wqdesk.engine.report.charts import Section
from wqdesk.engine.report.document import Block, Form, Page, Paragraph, Title, notice_paragraph, sign_off
from wqdesk.engine.report.tables import AS_TYPED, Field, Table
from wqdesk.engine.samples.sample_filter import SampleFilter

# Over this share of sample, the dilution water brings too few nutrients.
NUTRIENT_SHARE = 0.67
TITLE = tr("BOD bottles")


@frozen
class BottleLine:
    """A number is NaN where the technician is to write it in, or where there is none."""

    volume_ml: float = math.nan
    seed_ml: float = math.nan
    predilution: float = 1
    factor: float = math.nan
    reads: str = ""
    note: str = ""


@frozen
class BottleGroup:
    """The bottles of one sample or one control."""

    kind: Kind
    name: str
    expected: str
    lines: tuple[BottleLine, ...]
    tone: Tone = Tone.PLAIN


@frozen(eq=False)
class BottlesSection(Section):
    batch: Batch | None = None


def bottles_section(batch: Batch) -> BottlesSection:
    """Returns the batch for the screen: what to set, when to read it, and a line for each sample's bottle."""
    if not batch.samples:
        return BottlesSection(TITLE, batch_summary(batch), batch=batch)
    note = tr("The bench form also has rows for the blanks, seed control, GGA and a duplicate.")
    table = Table(tr("Bottles"), _plan_fields(sample_groups(batch)), note)
    return BottlesSection(TITLE, batch_summary(batch), (table,), notices=batch_notices(batch), batch=batch)


def batch_summary(batch: Batch) -> str:
    """Returns how many samples to set and when to read them, or when the next are due."""
    return sentences(_due_text(batch), omissions_text(batch))


def omissions_text(batch: Batch) -> str:
    """Returns which samples the batch does not list, if there are any."""
    unplanned = trn(
        "{count} more sample is due. Filter by site to plan it.",
        "{count} more samples are due. Filter by site to plan them.",
        batch.unplanned,
    )
    return sentences(unplanned if batch.unplanned else "", SampleFilter(batch.sites).text)


def _due_text(batch: Batch) -> str:
    if not batch.samples:
        none = tr("No BOD samples are due on {day}.", day=batch.day)
        return sentences(none, tr("The next are due on {day}.", day=batch.next_day)) if batch.next_day else none
    return trn(
        "Set up {count} BOD sample for {day}, and read it on {read_out}.",
        "Set up {count} BOD samples for {day}, and read them on {read_out}.",
        len(batch.samples),
        day=batch.day,
        read_out=listed([format_day(each) for each in batch.read_out_days]),
    )


def batch_lines(batch: Batch) -> list[tuple[str, str]]:
    """Returns each sample's name in the user's language with its volumes, such as "3, 6 and 12 mL"."""
    return [
        (sample_name(each.sample_id, each.site, each.test.short_name), _volumes_text(each)) for each in batch.samples
    ]


def batch_notices(batch: Batch) -> tuple[Notice, ...]:
    """Returns a warning for each reason why some samples' bottles may not do."""
    notices = []
    if names := [each.name for each in batch.samples if each.is_unusual]:
        text = tr(
            "The estimate for {names} is uncertain. Set one more bottle with more sample, and one with less.",
            names=listed(names, 4),
        )
        notices.append(Notice("bottles_unusual", text, Severity.WARNING))
    if names := [each.name for each in batch.samples if each.bottles and not (each.is_spanned or each.is_unusual)]:
        text = tr(
            "These volumes do not cover the likely range for {names}. Add another bottle.", names=listed(names, 4)
        )
        notices.append(Notice("bottles_short", text, Severity.WARNING))
    if names := [each.name for each in batch.samples if not each.bottles]:
        text = tr(
            "There is no estimate or recent result for {names}. Use your usual volumes.",
            names=listed(names, 4),
        )
        notices.append(Notice("bottles_no_estimate", text, Severity.WARNING))
    return tuple(notices)


def bench_page(batch: Batch) -> Page:
    """Returns the sheet to print and write on, with the controls and room for the readings."""
    groups = form_groups(batch)
    lines = [line for group in groups for line in group.lines]
    seed = Field(tr("Seed (mL)"), np.array([line.seed_ml for line in lines]), AS_TYPED)
    headers = tr("Bottle no."), tr("Initial DO (mg/L)"), tr("Final DO (mg/L)"), tr("BOD (mg/L)")
    # The sheet leaves out each bottle's range, so that its print stays large enough to read.
    names, expected, _, *amounts, factor, note = _plan_fields(groups)
    titles = ["\n".join(filter(None, pair)) for pair in zip(names.values, expected.values, strict=True)]
    samples = Field(tr("Sample and expected BOD"), texts(titles))
    to_fill_in = [Field(header, texts([""] * len(lines))) for header in headers]
    form = Form("", (samples, *amounts, seed, factor, *to_fill_in, note), rules_text(batch.bench))
    blocks: tuple[Block, ...] = (
        Title(TITLE),
        Paragraph(batch_summary(batch), headline=True),
        *map(notice_paragraph, batch_notices(batch)),
        form,
        sign_off(),
    )
    return Page(TITLE, blocks)


def rules_text(bench: Bench) -> str:
    """Returns the method's rules for working out a result by hand."""
    method = bench.method
    validity = tr(
        "{method}, {size} mL bottles. Read them within {hours} hours of the scheduled time. "
        "A bottle is valid if it depletes at least {used} mg/L of DO and has at least {left} mg/L left.",
        method=method.title,
        size=_typed(bench.bottle_ml),
        hours=method.hours_either_way,
        used=_typed(method.least_used),
        left=_typed(method.least_left),
    )
    if method.subtracts_blank:
        formula = tr(
            "BOD = (depletion − blank depletion × fraction of dilution water) × dilution factor. For a seeded bottle, "
            "the blank is the seed control. An undiluted bottle is valid from {limit} mg/L, and if it is seeded, the "
            "whole blank is subtracted. Check the minimum residual DO against your copy of the method.",
            limit=_typed(method.detection_limit),
        )
    else:
        formula = tr(
            "BOD = (depletion − seed control depletion per mL × mL of seed) × dilution factor. "
            "The blank is never subtracted."
        )
    return sentences(validity, formula, tr("Expected values are estimates. Do not report them."))


def form_groups(batch: Batch) -> list[BottleGroup]:
    """Returns the controls, the samples, and a duplicate of one sample. The samples take turns to be duplicated."""
    samples = sample_groups(batch)
    groups = [*control_groups(batch.bench), *samples]
    if samples:
        chosen = samples[batch.day.toordinal() % len(samples)]
        lines = (replace(chosen.lines[0], note=tr("Skip if you run no duplicate.")), *chosen.lines[1:])
        groups.append(BottleGroup(Kind.DUPLICATE, chosen.name, tr("Duplicate"), lines))
    return groups


def control_groups(bench: Bench) -> list[BottleGroup]:
    """Returns the blanks, the seed control and the GGA standard, which is always seeded."""
    method = bench.method
    seed_ml = bench.seed_ml or math.nan
    if method.subtracts_blank:
        seed_lines = (BottleLine(seed_ml=seed_ml),) * method.control_bottles
        seed_expected = tr("depletion ≤ {most}", most=_typed(MOST_IN_SEEDED_BLANK))
    else:
        seed_lines = tuple(BottleLine(seed_ml=seed_ml * multiple) for multiple in SEED_CONTROL_MULTIPLES)
        seed_expected = tr("depletion ≥ {least}", least=_typed(method.least_used))
    gga = BottleLine(volume_ml=GGA_SHARE * bench.bottle_ml, seed_ml=seed_ml, factor=1 / GGA_SHARE)
    blank_expected = tr("depletion ≤ {most}", most=_typed(method.most_in_blank))
    gga_expected = tr("{low} to {high}", low=_typed(method.gga_low), high=_typed(method.gga_high))
    return [
        BottleGroup(Kind.BLANK, tr("Blank"), blank_expected, (BottleLine(),) * BLANKS),
        BottleGroup(Kind.SEED_CONTROL, tr("Seed control"), seed_expected, seed_lines),
        BottleGroup(Kind.GGA, tr("GGA"), gga_expected, (gga,) * method.control_bottles),
    ]


def sample_groups(batch: Batch) -> list[BottleGroup]:
    """Returns each sample's bottles. One with nothing to plan from gets empty lines."""
    bench = batch.bench
    groups = []
    for sample in batch.samples:
        lines = [_bottle_line(bottle, bench) for bottle in sample.bottles]
        lines = lines or [BottleLine(seed_ml=bench.seed_ml or math.nan)] * bench.bottles
        lines[0] = replace(lines[0], note=sentences(*_sample_notes(sample, batch), lines[0].note))
        tone = Tone.PLAIN if sample.is_spanned and not sample.is_unusual else Tone.WATCH
        groups.append(BottleGroup(Kind.SAMPLE, sample.name, _expected_text(sample), tuple(lines), tone))
    return groups


def _plan_fields(groups: list[BottleGroup]) -> tuple[Field, ...]:
    lines = [line for group in groups for line in group.lines]
    heads = [None if place else group for group in groups for place in range(len(group.lines))]
    predilutions = [tr("1 in {parts}", parts=int(line.predilution)) if line.predilution > 1 else "" for line in lines]
    fields = [
        Field(tr("Sample"), texts([group.name if group else "" for group in heads])),
        Field(
            tr("Expected (mg/L)"),
            texts([group.expected if group else "" for group in heads]),
            help=tr("The estimate and its interval, or the range of recent results."),
        ),
        Field(
            tr("Valid range (mg/L)"),
            texts([line.reads for line in lines]),
            help=tr("The BOD that this bottle can measure."),
        ),
        Field(
            tr("Predilution"),
            texts(predilutions),
            help=tr("1 in 10 is 10 mL of sample made up to 100 mL. Pipette from that dilution."),
        ),
        Field(
            tr("Volume (mL)"),
            np.array([line.volume_ml for line in lines]),
            AS_TYPED,
            help=tr("Sample to add before you fill the bottle with dilution water."),
        ),
        Field(
            tr("Dilution factor"),
            np.array([line.factor for line in lines]).round(3),
            AS_TYPED,
            help=tr("BOD = corrected depletion × dilution factor."),
        ),
        Field(
            tr("Note"),
            texts([line.note for line in lines]),
            tones=np.array([group.tone if group else Tone.PLAIN for group in heads]),
        ),
    ]
    if not any(predilutions):
        del fields[3]
    return tuple(fields)


def _bottle_line(bottle: Bottle, bench: Bench) -> BottleLine:
    high = _typed(float(f"{bottle.reads_to:.3g}"))
    low = _typed(float(f"{bottle.reads_from:.3g}"))
    return BottleLine(
        volume_ml=bottle.volume_ml,
        seed_ml=bench.seed_ml or math.nan,
        predilution=bottle.predilution,
        factor=bottle.factor,
        reads=tr("{low} to {high}", low=low, high=high) if bottle.reads_from else tr("up to {high}", high=high),
        note=tr("Add nutrients.") if _needs_nutrients(bottle, bench) else "",
    )


def _needs_nutrients(bottle: Bottle, bench: Bench) -> bool:
    """Returns whether a bottle has too little dilution water for its nutrients. HJ 505 never adds any."""
    return bottle.volume_ml > NUTRIENT_SHARE * bench.bottle_ml and not bench.method.subtracts_blank


def _sample_notes(sample: BatchSample, batch: Batch) -> list[str]:
    notes: list[str] = []
    if sample.is_unusual:
        notes.append(tr("Unusual sample."))
    elif sample.bottles and not sample.is_spanned:
        notes.append(tr("Add a bottle."))
    if sample.basis is Basis.RECENT_RESULTS:
        notes.append(tr("Based on recent results."))
    if sample.test.analyte == "cbod5":
        notes.append(tr("Add nitrification inhibitor."))
    if len(batch.read_out_days) > 1:
        notes.append(tr("Read on {day}.", day=batch.read_out_day(sample)))
    return notes


def _expected_text(sample: BatchSample) -> str:
    if sample.basis is Basis.NONE:
        return ""
    low = format_number(sample.lower, digits=2)
    high = format_number(sample.upper, digits=2)
    return tr("{value} ({low} to {high})", value=format_number(sample.expected, digits=2), low=low, high=high)


def _volumes_text(sample: BatchSample) -> str:
    if not sample.bottles:
        return tr("your usual volumes")
    if all(bottle.factor == 1 for bottle in sample.bottles):
        return trn("{count} bottle, undiluted", "{count} bottles, undiluted", len(sample.bottles))
    if all(bottle.predilution == 1 for bottle in sample.bottles):
        return tr("{volumes} mL", volumes=listed([_typed(bottle.volume_ml) for bottle in sample.bottles]))
    return listed(
        [
            tr("{volume} mL of 1 in {parts}", volume=_typed(bottle.volume_ml), parts=int(bottle.predilution))
            if bottle.predilution > 1
            else tr("{volumes} mL", volumes=_typed(bottle.volume_ml))
            for bottle in sample.bottles
        ]
    )


def _typed(value: float) -> str:
    return format_number(float(value), AS_TYPED)
