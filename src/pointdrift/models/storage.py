"""Model files: safetensors, with a checksum and a JSON description that is enough to rebuild the network."""

import hashlib
import json
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from pointdrift.data.names import listed
from pointdrift.errors import InputError
from pointdrift.files import StrPath, atomic, read_versioned, versioned

#: Version 1 has no checksum.
FORMAT_VERSION = 2
#: The limit on each number that describes a network, such as a width or a count of steps.
MOST_SIZE = 65_536
#: Training never takes this many weights in a row to exactly zero.
_ZEROS_IN_A_ROW = 32


def save_tensors(
    path: StrPath, kind: str, tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]
) -> None:
    """Write atomically. `kind` says what the file holds, in words fit for an error message."""
    # Copies, as safetensors refuses weights that share their memory.
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    header = {"kind": kind, "about": dict(metadata), "sha256": checksum(plain, dict(metadata))}
    with atomic(path) as scratch:
        scratch.write_bytes(save(plain, {"pointdrift": versioned(FORMAT_VERSION, header)}))


def load_tensors(path: StrPath, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    tensors, header = _read(path, kind)
    return tensors, header["about"]


def load_network[Network: nn.Module](
    path: StrPath,
    kind: str,
    build: Callable[[dict[str, Any]], Network],
    described_by: Sequence[str],
    migrate: Callable[[dict[str, Any], dict[str, Tensor]], dict[str, Tensor]] | None = None,
    custom: bool = False,
) -> tuple[Network, dict[str, Any]]:
    """The network that `build` makes of the file's `metadata`, with the file's weights, and that `metadata`.

    `described_by` names the entries of `metadata` that give the network's sizes. A `custom` network
    holds a user's module, so weights that do not fit it are no sign of damage.
    """
    tensors, header = _read(path, kind)
    metadata = header["about"]
    try:
        tensors = migrate(metadata, tensors) if migrate else tensors
        for key in described_by:
            _require_sizes(key, metadata[key])
        # The slack lets a file that lacks a few tensors be told which.
        with _at_most(math.inf if custom else 2 * sum(map(torch.numel, tensors.values())) + 1_000_000):
            network = build(metadata)
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
        if custom:  # The user needs the traceback of their own code.
            raise
        cause = f"{error} is missing or unknown" if isinstance(error, KeyError) else error
        raise _damaged(path, f"it describes no network that can be built ({cause})") from error
    fresh, misfit = network.state_dict(), _other_class if custom else _damaged
    if missing := sorted(fresh.keys() - tensors.keys()):
        raise misfit(path, f"it is missing the tensor(s) {listed(missing)}")
    for name, tensor in tensors.items():
        if name not in fresh or tensor.shape != fresh[name].shape:
            needed = tuple(fresh[name].shape) if name in fresh else "no such tensor"
            raise misfit(path, f"{name} has shape {tuple(tensor.shape)}, and its network needs {needed}")
        if header["format_version"] == 1 and _wiped(tensor, fresh[name]):
            raise _damaged(path, f"{name} has a run of zeros in place of its weights")
    network.load_state_dict(tensors)
    return network.eval(), metadata


def _read(path: StrPath, kind: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    remedy = f"Give the .safetensors file of a {kind} that pointdrift wrote."
    try:
        with safe_open(path, "pt") as file:
            header = _header(path, (file.metadata() or {}).get("pointdrift"))
            if header.get("kind") != kind:
                raise InputError(
                    f"{path}: holds a {header.get('kind', 'model from another program')}. {remedy}"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path}: cannot be read as safetensors ({error}). {remedy}") from error
    if header["format_version"] != 1 and header.get("sha256") != checksum(tensors, header["about"]):
        raise _damaged(path, "its contents do not match its checksum")
    return tensors, header


def _header(path: StrPath, text: str | None) -> dict[str, Any]:
    if text is None:
        return {}
    try:
        version, header = read_versioned(path, text, FORMAT_VERSION)
        return {**header, "format_version": version, "about": dict(header["about"])}
    except InputError:
        raise
    except (KeyError, RecursionError, TypeError, ValueError) as error:
        raise _damaged(path, "its description cannot be read") from error


def checksum(tensors: Mapping[str, Tensor], metadata: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(metadata).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype} {list(tensor.shape)}".encode())
        if tensor.numel():
            digest.update(tensor.detach().cpu().flatten().view(torch.uint8).numpy().data)
    return digest.hexdigest()


def _require_sizes(name: str, value: Any) -> None:
    if isinstance(value, dict):
        for key, part in value.items():
            _require_sizes(key, part)
    elif isinstance(value, list):
        for part in value:
            _require_sizes(name, part)
    elif isinstance(value, int | float) and not abs(value) <= MOST_SIZE:
        raise ValueError(f"{name} is {value:,}, and the limit is {MOST_SIZE:,}")


@contextmanager
def _at_most(weights: float) -> Iterator[None]:
    """Stop this thread from building a larger network. A layer is counted before its memory is filled."""
    thread = threading.get_ident()

    def count(module: nn.Module, name: str, parameter: nn.Parameter) -> None:
        nonlocal weights
        if threading.get_ident() == thread and (weights := weights - parameter.numel()) < 0:
            raise ValueError("it needs far more weights than the file holds")

    with nn.modules.module.register_module_parameter_registration_hook(count):
        yield


def _wiped(stored: Tensor, fresh: Tensor) -> bool:
    """Whether many weights in a row are zero that did not start at zero, as after a copy that broke off."""
    lost = ((stored == 0) & (fresh != 0)).flatten()
    return len(lost) >= _ZEROS_IN_A_ROW and bool(lost.unfold(0, _ZEROS_IN_A_ROW, 1).all(1).any())


def _damaged(path: StrPath, cause: str) -> InputError:
    return InputError(
        f"{path}: is damaged: {cause}. Copy it again from where it was made, or train it again."
    )


def _other_class(path: StrPath, cause: str) -> InputError:
    return InputError(f"{path}: does not fit this denoiser: {cause}. Give the class that it was trained as.")


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {f"{prefix}/{name}": tensor for name, tensor in tensors.items()}


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Undo `prefixed`."""
    start = f"{prefix}/"
    return {name.removeprefix(start): tensor for name, tensor in tensors.items() if name.startswith(start)}
