"""A digest of the code behind a job, so that an edit reruns the jobs that use it and no others."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).resolve().parents[1]
#: These decide how a job reports and stores, never what it computes.
_NEUTRAL = ("errors.", "files.", "gpus.", "parquet.", "runtime.", "workflow.job.", "models.storage.")


@cache
def code_digest(path: Path, beside: Path | None = None) -> str:
    """Digest the syntax trees of a file and of every pointdrift module it imports, however indirectly.

    The modules and packages that it imports from the folder `beside` count too.
    Comments, docstrings, formatting, the wording of messages and Python's version do not count.
    """
    trees = sorted(_parse(file)[0] for file in files_behind(path, beside))
    return hashlib.sha256("".join(trees).encode()).hexdigest()[:16]


def module_digest(name: str) -> str:
    """`code_digest` of a pointdrift module, by its dotted name."""
    return code_digest(_locate(name)[-1])


def files_behind(path: Path, beside: Path | None = None) -> set[Path]:
    seen, waiting = set(), [path]
    while waiting:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            for name in _parse(file)[1]:
                waiting.extend(_locate(name))
                if beside and (top := name.partition(".")[0]).isidentifier():
                    waiting.extend([*beside.glob(f"{top}.py"), *beside.glob(f"{top}/**/*.py")])
    return seen


@cache
def _parse(file: Path) -> tuple[str, set[str]]:
    """The digest of a file's tree, and the dotted names that it may import."""
    package = ".".join(file.relative_to(_PACKAGE.parent).parts[:-1]) if file.is_relative_to(_PACKAGE) else ""
    nodes: list[ast.AST] = []
    tree = _outline(ast.parse(file.read_bytes(), file), nodes)
    return hashlib.sha256(repr(tree).encode()).hexdigest(), set(_imported(nodes, package))


def _outline(node: Any, seen: list[ast.AST], message: bool = False) -> Any:
    """A tree as nested lists, without empty fields, since each Python adds some. `seen` gathers its nodes."""
    if isinstance(node, list):
        return [outline for child in node if (outline := _outline(child, seen, message)) != []]
    if not isinstance(node, ast.AST):
        return node
    seen.append(node)
    match node:
        case ast.Expr(value=ast.Constant()):
            return []
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return _outline(node.orelse, seen)
        case ast.Constant(value=str()) | ast.JoinedStr() if message:
            seen.extend(ast.walk(node))
            return []
        case ast.Raise() | ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id="log")))):
            message = True
    fields = ((name, _outline(value, seen, message)) for name, value in ast.iter_fields(node))
    return [type(node).__name__, *(field for field in fields if field[1] not in (None, []))]


def _imported(nodes: list[ast.AST], package: str) -> Iterator[str]:
    aliases = {
        node.asname or node.name
        for node in nodes
        if isinstance(node, ast.alias) and node.name == "pointdrift"
    }
    for node in nodes:
        match node:
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom() if package or not node.level:
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{module}.{alias.name}" for alias in node.names)
            case ast.Attribute(value=ast.Name(id=name)) if name in aliases | {"pointdrift"}:
                yield f"pointdrift.{node.attr}"
            case ast.Call(args=[ast.Constant(value=str(name)), *_]) if "import" in ast.unparse(node.func):
                yield resolve_name(name, package) if package else name


@cache
def _locate(name: str) -> list[Path]:
    """The files that run when a dotted name is imported. The top package only hands names on."""
    package, *parts = name.split(".")
    if package != "pointdrift" or not parts or f"{'.'.join(parts)}.".startswith(_NEUTRAL):
        return []
    stems = [_PACKAGE.joinpath(*parts[: end + 1]) for end in range(len(parts))]
    files = [file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py")]
    exported = [
        f"{node.module}.{alias.name}"
        for node in ast.walk(_top_package())
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if parts[0] in (alias.asname or alias.name, "*")
    ]
    behind = [file for origin in exported if origin != name for file in _locate(origin)]
    return [*filter(Path.is_file, files), *behind]


@cache
def _top_package() -> ast.Module:
    return ast.parse((_PACKAGE / "__init__.py").read_bytes())
