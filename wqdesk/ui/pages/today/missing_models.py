"""One action that trains a model for each test that takes days and has none yet."""

from wqdesk.engine.core.notice import Notice, UserError
from wqdesk.engine.core.text import listed, tr, trn
from wqdesk.engine.models.model import Model
from wqdesk.engine.samples.columns import Column
from wqdesk.engine.training.targets import possible_targets
from wqdesk.ui.state.window_state import WindowState

JOB = "train the missing models"


def untrained_tests(workspace: WindowState) -> list[Column]:
    """Returns the open sheet's tests that take days, and that no model estimates."""
    estimated = {model.schema.target.heading.name for model in workspace.models}
    estimated |= {column.name for each in workspace.assessed.values() if (column := each.assessment.estimates.measured)}
    targets = possible_targets(workspace.samples) if workspace.samples else []
    return [column for column in targets if column.name not in estimated]


def train_missing_models(workspace: WindowState) -> None:
    """Trains the tests that have no model yet. A model that the user has set up is never replaced."""
    from wqdesk.engine.workspace.first_models import train_each

    samples = workspace.samples
    targets = [column.name for column in untrained_tests(workspace)]
    if samples is None or not targets:
        text = tr("There is nothing to train: no test that takes days, such as BOD5, is without a model.")
        workspace.messages.report(UserError("nothing_to_train", text))
        return
    left_out = workspace.left_out
    exclusions = workspace.exclusions

    def use(outcomes: dict[str, Model | Notice]) -> None:
        if workspace.samples is not samples:
            text = tr("The workbook changed during training, so the models were not kept. Train them again.")
            workspace.messages.report(UserError("not_ready", text))
            return
        models = [each for each in outcomes.values() if isinstance(each, Model)]
        # The model that is added last is the one on show, and that should be the effluent's.
        for model in reversed(models):
            workspace.add_model(model)
        workspace.messages.post(JOB, [each for each in outcomes.values() if isinstance(each, Notice)])
        if names := [model.schema.target.heading.short_name for model in models]:
            text = trn("Trained a model for {tests}.", "Trained models for {tests}.", len(names), tests=listed(names))
            workspace.messages.confirm(text)
            workspace.page_wanted.emit("today")

    workspace.jobs.start(
        JOB, tr("Training"), lambda progress: train_each(samples, targets, left_out, exclusions, progress), use
    )
