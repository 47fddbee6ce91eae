"""Model files: safetensors, with a JSON description that is enough to rebuild the network."""

import json
from collections.abc import Mapping
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic, require_version

FORMAT_VERSION = 1


def save_tensors(path: StrPath, kind: str, tensors: Mapping[str, Tensor], about: Mapping[str, Any]) -> None:
    """Write atomically. `kind` says what the file holds, in words fit for an error message."""
    header = json.dumps({"format_version": FORMAT_VERSION, "kind": kind, "about": dict(about)})
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(plain, {"pointdrift": header}))


def load_tensors(path: StrPath, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    remedy = f"Give the .safetensors file of a {kind} that pointdrift wrote."
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {}).get("pointdrift", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: cannot be read as safetensors ({error}). {remedy}") from error
    require_version(path, header.get("format_version", FORMAT_VERSION), FORMAT_VERSION)
    if header.get("kind") != kind:
        raise InputError(f"{path}: holds a {header.get('kind', 'model from another program')}. {remedy}")
    return tensors, header["about"]


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undo `prefixed`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}
