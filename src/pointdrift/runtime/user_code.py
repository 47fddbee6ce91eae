"""A class that settings or arguments name as `file.py:Class`. A model file never names one."""

import ast
import sys
from functools import cache
from importlib import util
from pathlib import Path
from typing import Any

from pointdrift.errors import InputError
from pointdrift.runtime.code_digest import code_digest


def describe_class(spec: str) -> dict[str, str]:
    """Its `name`, and a digest of its file's `code` and of the modules beside it that this imports."""
    file, name = _located(spec)
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes(), file)))
        code = code_digest(file, beside=file.parent)
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}. Correct it.") from None
    if not any(getattr(node, key, None) == name for node in nodes for key in ("name", "asname", "id")):
        raise InputError(f"{file}: defines no {name}. Name its torch module as {file}:Class.")
    return {"name": name, "code": code}


@cache
def load_class(spec: str) -> Any:
    """Run the file, which may import the modules beside it, and return the class."""
    file, name = _located(spec)
    describe_class(spec)
    sys.path.insert(0, str(file.parent.resolve()))
    loader = util.spec_from_file_location(f"pointdrift_user_{file.stem}", file)
    assert loader and loader.loader
    module = sys.modules[loader.name] = util.module_from_spec(loader)
    loader.loader.exec_module(module)
    return getattr(module, name)


def _located(spec: str) -> tuple[Path, str]:
    path, _, name = spec.rpartition(":")
    if not path.endswith(".py") or not name.isidentifier():
        raise InputError(f"{spec}: names no class. Write it as my_model.py:Net.")
    if not (file := Path(path).expanduser()).is_file():
        raise InputError(f"{file}: no such file. Give the path of the Python file that defines {name}.")
    return file, name
