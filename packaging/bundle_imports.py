"""Checks that all that the source imports, however late, is in the bundle and loads there."""

import ast
import importlib.util
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

Import = tuple[str, ...]
"""A module, and the name taken from it if there is one."""


def source_modules(package: Path) -> dict[str, Path]:
    files = (file for file in sorted(package.rglob("*.py")) if file.stem != "__main__")
    return {
        ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for file in files
    }


def imports_of(sources: dict[str, Path]) -> list[Import]:
    found = {each for file in sources.values() for each in _imports(ast.parse(file.read_bytes()))}
    return sorted(each for each in found | {(name,) for name in sources} if not _of_another_system(each[0]))


def _imports(node: ast.AST) -> Iterator[Import]:
    if isinstance(node, ast.Import):
        yield from ((alias.name,) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield from ((node.module, alias.name) for alias in node.names)
    only_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if only_for_types else ast.iter_child_nodes(node):
        yield from _imports(child)


def _of_another_system(module: str) -> bool:
    """Such as fcntl on Windows."""
    return module in sys.stdlib_module_names and importlib.util.find_spec(module) is None


def check(program: Path, imports: list[Import]) -> None:
    lines = "".join(" ".join(each) + "\n" for each in imports)
    done = subprocess.run([program, "--check-imports"], input=lines.encode(), capture_output=True, timeout=600)
    if done.returncode:
        raise SystemExit("These imports fail in the bundle:\n" + (done.stdout + done.stderr).decode(errors="replace"))
    print(f"All {len(imports)} imports of the source work in the bundle.")
