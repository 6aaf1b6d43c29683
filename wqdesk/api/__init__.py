"""The Python interface: the engine's one pipeline, taking and giving DataFrames. docs/python.md is its manual."""

from wqdesk.api.answers import Answer, grades, sites, today
from wqdesk.api.modeling import Model, load, select, train
from wqdesk.api.notices import WqdeskWarning
from wqdesk.api.reading import Samples, Setup, load_setup, read, setup
from wqdesk.engine.core.notice import UserError

__all__ = ["Answer", "Model", "Samples", "Setup", "UserError", "WqdeskWarning"]
__all__ += ["grades", "load", "load_setup", "read", "select", "setup", "sites", "today", "train"]
