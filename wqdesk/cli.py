"""Picks the window or a verb. Heavy libraries load only once it is known which are needed."""

import argparse
import atexit
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from wqdesk import __version__
from wqdesk.engine.core.notice import UserError
from wqdesk.engine.core.text import listed, tr

VERBS = {
    "inspect": "show how a file is read",
    "setup": "write the setup that a file suggests",
    "train": "train a model and save it",
    "predict": "estimate the samples in a file",
    "review": "compare past estimates with the results that came back",
    "select": "rank inputs, or sets of inputs",
    "today": "show where each limit stands, and what to do",
    "sites": "give each site's mean, grade and trend",
    "selftest": "train, predict, draw and export on the example",
}
# At Python's 700, a tenth of a short run goes to searching the libraries for cycles as they load.
OBJECTS_BETWEEN_COLLECTIONS = 200_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a verb or the window, and returns the exit code."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    # BLAS is kept to one thread anyway. Told before numpy loads, it starts no others, which would spin for a while.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if words and words[0] in VERBS:
        return _run_verb(words[0], words[1:])

    parser = argparse.ArgumentParser(
        prog="wqdesk",
        description="With no verb, opens the window.",
        epilog="verbs (each takes --help):\n" + "\n".join(f"  {name:9} {job}" for name, job in VERBS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="a workbook or a model to open")
    parser.add_argument("--version", action="version", version=f"wqdesk {__version__}")
    files = parser.parse_args(words).files
    if missing := [file for file in files if not file.exists() and not file.suffix]:
        text = tr(
            "{word} is neither a file nor a verb. The verbs are {verbs}.",
            word=str(missing[0]),
            verbs=listed(list(VERBS)),
        )
        parser.error(text)

    from wqdesk.ui.app.application import run_window

    return run_window(files)


def _run_verb(name: str, words: Sequence[str]) -> int:
    from wqdesk.commands.terminal import TerminalProgress, notice_line, print_outcome

    # On its way out, Python would search all that numba made for cycles, which is a fifth of a short run.
    atexit.register(gc.freeze)
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    verb = importlib.import_module(f"wqdesk.commands.{name}")
    parser = argparse.ArgumentParser(prog=f"wqdesk {name}", description=VERBS[name].capitalize() + ".")
    verb.add_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args(words)
    try:
        print_outcome(verb.run(options, TerminalProgress()), options.json)
    except UserError as error:
        print(notice_line(error.notice), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it flushed on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
