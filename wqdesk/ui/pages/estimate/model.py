"""The model in use: how good it is, and what it was made from."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QInputDialog, QMenu, QPushButton

from wqdesk.engine.core.text import listed, tr
from wqdesk.engine.report.views.model import model_page
from wqdesk.ui.pages.estimate.model_view import ModelChooser, ModelView
from wqdesk.ui.pages.panel import EmptyState, Panel
from wqdesk.ui.pages.study.shared_recipe import put_to_use
from wqdesk.ui.state.messages import MessageAction
from wqdesk.ui.state.saving import export_report
from wqdesk.ui.state.window_state import WindowState
from wqdesk.ui.widgets.basic import button, extend, label

NAMED_FILES = 3


class ModelPanel(Panel):
    exports = True

    def __init__(self, workspace: WindowState) -> None:
        super().__init__(workspace, tr("Model"), workspace.models_changed, workspace.samples_changed)
        self.view = ModelView(workspace)
        self.view.simpler_wanted.connect(lambda recipe: put_to_use(workspace, self, recipe))
        self.train = button(tr("&Train another…"), workspace.commands["train"])
        self.view.method.hide()  # The line above it names the method.
        self.subject = label("", "faint")
        extend(self.body, self.subject, self.view, grow=self.view)
        self.manage = QPushButton(tr("Mana&ge"))
        menu = QMenu(self.manage)
        menu.addAction(tr("&Rename…"), self._rename)
        menu.addAction(tr("&Save to a file…"), workspace.commands["save model"].trigger)
        menu.addAction(tr("Sto&p using this model"), self._stop_using)
        self.manage.setMenu(menu)
        extend(self.tools, ModelChooser(workspace), self.manage, button(tr("E&xport…"), self.export), self.train)

    def need(self) -> EmptyState | None:
        return self.need_model()

    def refresh(self) -> None:
        self.train.setEnabled(self.workspace.samples is not None)
        if model := self.workspace.model:
            name = self.workspace.model_name(model)
            if model.card.sources:
                name = tr("{model}, trained on {files}", model=name, files=listed(model.card.sources, NAMED_FILES))
            self.subject.setText(name)
            rows = self.workspace.assessed.get(model)
            outgrown = rows is not None and not rows.assessment.estimates.provisional
            self.view.show_model(model, outgrown=outgrown, can_train=self.workspace.samples is not None)

    def export(self) -> None:
        if model := self.workspace.model:
            export_report(self.workspace, self, tr("Model card"), lambda: [model_page(model)])

    def _rename(self) -> None:
        workspace = self.workspace
        if model := workspace.model:
            dialog = QInputDialog(self)
            dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            dialog.setWindowTitle(tr("Rename the model"))
            dialog.setLabelText(tr("Name"))
            dialog.setTextValue(workspace.model_name(model))
            dialog.textValueSelected.connect(lambda name: workspace.rename_model(model, name))
            dialog.open()

    def _stop_using(self) -> None:
        workspace = self.workspace
        if model := workspace.model:
            workspace.set_models([each for each in workspace.models if each is not model])
            workspace.messages.confirm(
                tr("{model} is no longer in use.", model=workspace.model_name(model)),
                MessageAction(tr("Undo"), lambda: workspace.add_model(model)),
            )
