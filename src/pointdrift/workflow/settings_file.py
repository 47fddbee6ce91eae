"""Settings files, read as they were typed.

Snakemake has read them already, but it keeps the last of two equal keys and turns `1.10` into 1.1. Here every
value stays text, and `settings` decides what is a number.
"""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import yaml

from pointdrift.errors import InputError
from pointdrift.files import StrPath

#: Of a file, and of what its aliases expand to.
MOST_CHARACTERS = 1_000_000
_WINDOWS_PATH = "Write a Windows path with / or in 'single quotes'"


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_settings_file(path: StrPath) -> dict[str, Any]:
    """A YAML or JSON file. Each fault is refused with its line."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Give the path of a YAML file of settings.")
    if Path(path).stat().st_size > MOST_CHARACTERS:
        raise InputError(f"{path}: is over {MOST_CHARACTERS:,} bytes, which no file of settings is.")
    data = Path(path).read_bytes()
    try:
        values = _parse(text := data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: is not UTF-8, which Snakemake needs. Save it so.") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}, {_explain(error, text)}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(f"{path}, line {line}: holds a control character. Save it as plain UTF-8.") from None
    except RecursionError:
        raise InputError(f"{path}: is nested too deeply for a file of settings.") from None
    if not isinstance(values, dict):
        raise InputError(
            f"{path}: holds no settings. Write them as `name: mine`, with a space after the colon."
        )
    return values


def _parse(text: str) -> Any:
    try:
        json.loads(text, parse_int=str)
    except ValueError:
        is_json = False
    else:  # JSON is YAML but for tabs, which are only ever between its values.
        is_json, text = True, text.replace("\t", " ")
    loader = _Loader(text)
    if (root := loader.get_single_node()) is None:
        return None
    _check(root)
    return json.loads(text, parse_int=str, parse_float=str) if is_json else loader.construct_document(root)


def _check(root: yaml.Node) -> None:
    """Walk the document as its aliases expand it, before anything is built."""

    def fault(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
        return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)

    size, waiting = 0, [root]
    while waiting:
        node = waiting.pop()
        if (size := size + len(node.value) + 1) > MOST_CHARACTERS:
            raise fault(node, f"its aliases expand to over {MOST_CHARACTERS:,} characters. Remove them")
        if isinstance(node, yaml.SequenceNode):
            waiting += node.value
        elif isinstance(node, yaml.MappingNode):
            lines: dict[str, int] = {}
            for key, value in node.value:
                waiting += key, value
                if isinstance(key, yaml.ScalarNode):
                    if key.value in lines:
                        raise fault(key, f"{key.value!r} is also on line {lines[key.value]}. Merge the two")
                    lines[key.value] = key.start_mark.line + 1
        elif node.style == '"' and set(node.value) & set("\0\a\b\t\n\v\f\r\x1b\x85\u2028\u2029"):  # type: ignore[attr-defined]
            raise fault(node, f"a backslash in double quotes makes this {node.value!r}. {_WINDOWS_PATH}")


def _explain(error: yaml.MarkedYAMLError, text: str) -> str:
    mark = error.problem_mark or error.context_mark
    assert mark
    cause = f"{error.problem}."
    if text[mark.index : mark.index + 1] == "\t":
        cause = "YAML allows no tab here. Use spaces."
    elif "escape" in cause:
        cause = f"a backslash in double quotes starts an escape. {_WINDOWS_PATH}."
    elif error.context and error.context_mark:
        cause = f"{error.problem} ({error.context} that starts on line {error.context_mark.line + 1})."
    return f"line {mark.line + 1}: {cause}"


def typed_arguments(given: Any) -> dict[str, Any]:
    """The values of `--config` in Snakemake's `ConfigSettings`, with each number as it was typed."""
    typed = dict(argument.split("=", 1) for argument in given.config_args or ())
    return {
        key: typed.get(key, value) if isinstance(value, int | float) else value
        for key, value in given.config.items()
    }


def typed_layers(config: Mapping[str, Any], files: Iterable[StrPath], given: Any) -> list[Mapping[str, Any]]:
    """What a Snakefile's `config` was merged from, or else `config` itself, as in a module."""
    layers = [read_settings_file(file) for file in files if Path(file).is_file()]
    merged = config == given.overwrite_config and len(layers) == len(given.configfiles)
    if not merged or any("__use_yte__" in layer for layer in layers):
        return [config]
    return [*layers, typed_arguments(given)]
