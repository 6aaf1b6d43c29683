"""wqdesk setup: write the setup that a file suggests, to edit and to give to the other verbs."""

import argparse
from dataclasses import replace
from pathlib import Path

from wqdesk.commands.outcome import Outcome
from wqdesk.commands.reading import add_reading_options, read_files
from wqdesk.engine.compliance.permit_file import Permit, load_permit, read_permit
from wqdesk.engine.core.file_types import FileType
from wqdesk.engine.core.files import check_writable
from wqdesk.engine.core.progress import Progress
from wqdesk.engine.core.text import tr, with_unit
from wqdesk.engine.setup.differences import short_name
from wqdesk.engine.setup.document import setup_document
from wqdesk.engine.setup.kind import Kind
from wqdesk.engine.setup.proposal import propose
from wqdesk.engine.workspace.setup_file import SetupFile, SetUpReading


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--out", required=True, type=Path, metavar="SETUP.toml")
    parser.add_argument("--kind", type=Kind, choices=list(Kind), help="a treatment plant, or a sewer or river network")
    parser.add_argument("--permit", type=Path, metavar="FILE.toml", help="a permit to keep in the setup")
    add_reading_options(parser)


def run(options: argparse.Namespace, progress: Progress) -> Outcome:
    """Saves the proposed setup, or the one that --setup names with the answers given, and returns its columns."""
    check_writable(options.out, FileType.SETUP, [*options.files, options.permit])
    reading = read_files(options, progress)
    file = reading.setup_file if isinstance(reading, SetUpReading) else SetupFile(propose(reading))
    setup = replace(file.setup, kind=options.kind or file.setup.kind)
    permit = Permit(tuple(load_permit(options.permit)), read_permit(options.permit).details) if options.permit else None
    SetupFile(setup, file.sampling, permit or file.permit).save(options.out)
    samples = reading.samples
    lines = [f"{each.header}: {with_unit(short_name(each), each.unit)}" for each in setup.results]
    lines.append(tr("Saved {path}. Check it, and give it to the other verbs with --setup.", path=str(options.out)))
    questions = [{"topic": question.topic, "text": question.text} for question in samples.questions]
    return Outcome({**setup_document(setup), "questions": questions}, "\n".join(lines), samples.notices)
