"""The open sheet's results together with the estimates of them."""

from wqdesk.engine.prediction.estimates import Estimates
from wqdesk.engine.prediction.parameters import Parameter, parameters_of
from wqdesk.ui.workspace import Workspace


def open_estimates(workspace: Workspace) -> list[Estimates]:
    return [selection.assessment.estimates for selection in workspace.selections.values()]


def open_parameters(workspace: Workspace) -> list[Parameter]:
    return [] if workspace.samples is None else parameters_of(workspace.samples, open_estimates(workspace))
