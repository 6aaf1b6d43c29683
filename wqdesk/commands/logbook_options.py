"""The options of a verb that can keep its work in a logbook."""

import argparse
from pathlib import Path

from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import tr


def add_logbook_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the logbook")
    group.add_argument("--logbook", type=Path, metavar="FILE", help="keep the estimates and match results in this file")
    group.add_argument("--plant", metavar="NAME", help="the plant that the files belong to; it may be new")
    group.add_argument("--replace-results", action="store_true", help="let these files replace logged results")


def check_logbook_path(options: argparse.Namespace) -> None:
    """Raises UserError if the report would take the place of a logbook that this run is about to make."""
    if options.out and options.logbook and options.logbook.resolve() == options.out.resolve():
        text = tr("The report and the logbook have the same name. Choose another for the report.")
        raise UserError("own_file", text, options="--out")
