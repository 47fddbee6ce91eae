"""A digest of the code behind a job, so that an edit reruns the jobs that use it and no others."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).resolve().parents[1]
#: These decide how a job reports and where it writes, never what it computes.
_NEUTRAL = {"errors", "files", "gpus", "job", "progress", "code_digest"}


def code_digest(path: Path) -> str:
    """Digest the syntax trees of a file and of every pointdrift module it imports, however indirectly.

    Comments, docstrings and formatting do not count.
    """
    seen, waiting = set(), [path]
    while waiting:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            waiting.extend(_parse(file)[1])
    return hashlib.sha256("".join(sorted(_parse(file)[0] for file in seen)).encode()).hexdigest()[:16]


@cache
def _parse(file: Path) -> tuple[str, list[Path]]:
    tree = ast.parse(file.read_bytes())
    imported: list[Path] = []
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            imported.extend(path for alias in node.names for path in _locate(alias.name))
        elif isinstance(node, ast.ImportFrom) and node.module:
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
            imported.extend(path for name in names for path in _locate(name))
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imported


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Every statement under `node`. Docstrings are dropped from the tree on the way."""
    for field in ("body", "orelse", "handlers", "finalbody", "cases"):
        children = getattr(node, field, [])
        children[:] = [child for child in children if not _is_docstring(child)]
        for child in children:
            yield child
            yield from _statements(child)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _locate(module: str) -> list[Path]:
    package, _, rest = module.partition(".")
    if package != "pointdrift" or not rest or rest in _NEUTRAL:
        return []
    file = _SOURCE.joinpath(*module.split(".")).with_suffix(".py")
    return [file] if file.is_file() else []
