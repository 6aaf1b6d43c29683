"""wqdesk train: train a model and save it."""

import argparse
from dataclasses import asdict, replace
from pathlib import Path

from wqdesk.commands.outcome import Outcome
from wqdesk.commands.reading import add_reading_options, read_files
from wqdesk.commands.recipe_options import add_recipe_options, checked_by, recipe_from
from wqdesk.commands.terminal import table_text
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import check_writable
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import in_english, listed, tr
from wqdesk.engine.models.model_file import save_model
from wqdesk.engine.report.views.advice import headline, scores_table
from wqdesk.engine.training.recipe import CONFIDENCE, DELAY
from wqdesk.engine.training.train import train


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    add_recipe_options(parser, model="auto", inputs="the usual same-day tests of the same water")
    parser.add_argument("--delay", type=checked_by(DELAY), metavar="DAYS", help="until a result is known (BOD5: 5)")
    parser.add_argument("--confidence", type=checked_by(CONFIDENCE), default=CONFIDENCE.default, help="default: 0.95")
    parser.add_argument("--out", required=True, type=Path, metavar="M.wqmodel")
    add_reading_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Trains a model, saves it, and returns its held-out scores beside the baselines'."""
    check_writable(options.out, FileType.MODEL, options.files)
    samples = read_files(options, progress).samples
    recipe = replace(recipe_from(options, samples), delay=options.delay, confidence=options.confidence)
    model = train(samples, recipe, progress)
    save_model(model, options.out)
    card = model.card
    inputs = [variable.heading.name for variable in model.schema.inputs]
    data: dict[str, object] = {
        "model": recipe.model,
        "target": model.schema.target.heading.name,
        "inputs": inputs,
        "metrics": asdict(card.held_out.scores()),
        "advice": card.advice.value,
        "rivals": {
            each.learner: asdict(each.scores) | {"within_chance": each.within_chance} for each in card.baselines
        },
        "provisional": card.provisional,
        "importance": dict(zip(inputs, card.importance, strict=True)),
        "card": {in_english(name): in_english(detail) for name, detail in card.facts},
    }
    lines = (
        headline(model),
        tr("Method: {method}. Inputs: {inputs}.", method=card.title, inputs=listed(inputs)),
    )
    saved = tr(
        "Saved {path}. The file contains the training samples, so share it only with people who may see them.",
        path=str(options.out),
    )
    text = "\n".join([*lines, table_text(scores_table(model)), saved])
    about_target_first = sorted(samples.notices, key=lambda notice: notice.column != data["target"])
    return Outcome(data, text, (*card.notices, *about_target_first))
