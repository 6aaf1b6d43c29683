"""Where the bundled program starts."""

import importlib
import os
import sys
import types

from wqdesk.cli import main


def find_streams() -> None:
    """wqdesk.exe has no console. Unless it was given a pipe or a file, it prints to its caller's."""
    import ctypes

    attached = len(sys.argv) > 1 and sys.platform == "win32" and ctypes.windll.kernel32.AttachConsole(-1)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open("CONOUT$" if attached else os.devnull, "w", encoding="utf-8"))  # noqa: PTH123, SIM115


def restore_library_path() -> None:
    """The loader has read it by now. A spreadsheet program started from here must not get the bundle's libraries."""
    os.environ.pop("LD_LIBRARY_PATH", None)
    if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = original


def stand_in_for_opengl() -> None:
    """pyqtgraph imports these modules, and uses them only when told to draw with OpenGL. They would add 10 MB."""
    for name in ("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"):
        sys.modules[name] = types.ModuleType(name)
    vars(sys.modules["PySide6.QtOpenGLWidgets"])["QOpenGLWidget"] = type("QOpenGLWidget", (), {})


def check_imports() -> int:
    """For the build: tries each line of standard input, `module` or `module name`, and prints what fails."""
    failures: dict[str, str] = {}
    for line in sys.stdin:
        module, *names = line.split()
        try:
            importlib.import_module(module)
            for name in names:
                getattr(__import__(module, fromlist=[name]), name)
        except Exception as error:
            failures.setdefault(repr(error), line.strip())
    for failure, first in failures.items():
        print(f"{first}: {failure}")
    return int(bool(failures))


if sys.stdout is None or sys.stderr is None:
    find_streams()
if sys.platform == "linux":
    restore_library_path()
stand_in_for_opengl()
sys.exit(check_imports() if sys.argv[1:] == ["--check-imports"] else main())
