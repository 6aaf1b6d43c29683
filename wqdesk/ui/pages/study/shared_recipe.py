"""The samples and the recipe that the study pages share, and putting a study's recipe to use."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from wqdesk.engine.core.text import tr
from wqdesk.engine.models.model import Model
from wqdesk.engine.monitoring.replacement import train_replacement
from wqdesk.engine.samples.samples import Samples
from wqdesk.engine.studies.model_in_use import model_in_use
from wqdesk.engine.training.input_screening import likeliest_target
from wqdesk.engine.training.recipe import Recipe
from wqdesk.engine.training.train import train
from wqdesk.ui.pages.filtering import current_filter, filtered_samples
from wqdesk.ui.pages.replace_dialog import ReplaceDialog
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.window_state import WindowState


def study_recipe(workspace: WindowState) -> Recipe:
    """Returns the user's own choice or, failing that, the recipe of the model on show if it fits the sheet.

    It is for the samples that pass the filter.
    """
    assert workspace.samples is not None
    samples = filtered_samples(workspace)
    recipe = workspace.study or _recipe_of(workspace.model, samples)
    recipe = recipe or Recipe(likeliest_target(samples).name if samples.results else "")
    if not workspace.left_out:
        return replace(recipe, left_out=())
    passing = np.flatnonzero(current_filter(workspace).keeps(workspace.samples))
    return replace(recipe, left_out=tuple(np.flatnonzero(np.isin(passing, list(workspace.left_out))).tolist()))


def _recipe_of(model: Model | None, samples: Samples) -> Recipe | None:
    if model is None or not model.card.recipe:
        return None
    recipe = Recipe.from_json(model.card.recipe)
    return recipe if {recipe.target, *recipe.inputs} <= {column.name for column in samples.results} else None


def present_model(workspace: WindowState, recipe: Recipe) -> Model | None:
    """Returns the model in use for the recipe's target."""
    on_show_first = sorted(workspace.models, key=lambda model: model is not workspace.model)
    return model_in_use(on_show_first, filtered_samples(workspace), recipe.target)


def put_to_use(
    workspace: WindowState, parent: QWidget, recipe: Recipe, adopted: Callable[[], None] = lambda: None
) -> None:
    """Trains a study's recipe. It replaces a model in use only if the user agrees, after seeing the two compared.

    The filter has no say in what a model learns from. `adopted` is called just before the new model is put in use.
    """
    samples = workspace.samples
    assert samples is not None
    recipe = replace(recipe, left_out=tuple(sorted(workspace.left_out)), exclusions=workspace.exclusions)
    if present := present_model(workspace, recipe):
        title = tr("Replace the model of {target}?", target=present.schema.target.heading.short_name)
        dialog = ReplaceDialog(workspace, title, partial(train_replacement, present, samples, recipe), parent)
        dialog.accepted.connect(adopted)
        dialog.open()
        return

    def trained(model: Model) -> None:
        adopted()
        workspace.add_model(model)
        see_it = MessageAction(tr("See it"), partial(workspace.page_wanted.emit, "model"))
        workspace.messages.confirm(tr("{model} is now in use.", model=model.name), see_it)

    workspace.jobs.start("keep", tr("Training"), partial(train, samples, recipe), trained)
