"""`pointdrift sample`, `reconstruct` and `interpolate`: using a trained 3D model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pointdrift.errors import InputError

if TYPE_CHECKING:
    from pointdrift.models.diffpcg import ShapeModel

#: In all the shapes of one command: 2.4 GB of float32.
MOST_POINTS = 200_000_000

Model = Annotated[Path, typer.Argument(help="A model.safetensors that the workflow wrote.")]
Out = Annotated[Path, typer.Option(help="A .npy stack, a .parquet table, or .ply: a file a shape.")]
Points = Annotated[int, typer.Option(min=1, max=1_000_000, help="Points a shape.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same shapes.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, or auto: a GPU when there is one.")]


def sample(
    model: Model,
    out: Out,
    shapes: Annotated[int, typer.Option(min=1, help="How many shapes.")] = 16,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Generate shapes, in the units and frame of the model's training data."""
    _require_writable(out, shapes * points)
    from pointdrift.models import generation

    loaded = _load(model, device)
    if loaded.prior is None:
        raise InputError(
            f"{model}: is an auto-encoder, with no prior to sample. Give a variant's model, such as cnf."
        )
    _write(out, generation.sample(loaded, shapes, points, seed), loaded, seed)


def reconstruct(
    model: Model,
    clouds: Annotated[Path, typer.Argument(help="A cloud or mesh, a stack, or a folder of them.")],
    out: Out,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Encode shapes and decode them again. Give them in the units and frame of the training data."""
    given = _read(clouds, out)
    _require_writable(out, len(given) * points)
    from pointdrift.models import generation

    loaded = _load(model, device)
    _write(out, generation.reconstruct(loaded, given, points, seed), loaded, seed)


def interpolate(
    model: Model,
    first: Annotated[Path, typer.Argument(help="The cloud or mesh to start from.")],
    last: Annotated[Path, typer.Argument(help="The cloud or mesh to end at.")],
    out: Out,
    shapes: Annotated[int, typer.Option(min=2, help="How many shapes, both ends included.")] = 8,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
) -> None:
    """Morph one shape into another through the latent space. The ends are their reconstructions."""
    _require_writable(out, shapes * points)
    ends = []
    for path in (first, last):
        ends.append((found := _read(path, out))[0])
        if len(found) > 1:
            raise InputError(f"{path}: holds {len(found):,} shapes. Give a file with one.")
    from pointdrift.models import generation

    loaded = _load(model, device)
    _write(out, generation.interpolate(loaded, ends[0], ends[1], shapes, points, seed), loaded, seed)


def _require_writable(out: Path, points: int) -> None:
    """Refuse before the work what would be refused after it."""
    if out.suffix.lower() not in (".npy", ".parquet", ".ply"):
        raise InputError(f"{out}: cannot write this kind of file. End the name in .npy, .parquet or .ply.")
    if points > MOST_POINTS:
        raise InputError(
            f"{out}: {points:,} points are over the limit of {MOST_POINTS:,}. Make several files."
        )


def _read(path: Path, out: Path) -> list[Any]:
    from pointdrift.data.cloudsets import read_shapes

    if out.resolve() == path.resolve():
        raise InputError(f"{out}: is also an input, and would be overwritten. Choose another --out.")
    return read_shapes(path)


def _load(path: Path, device: str) -> "ShapeModel":
    from pointdrift.models.devices import choose_device
    from pointdrift.models.diffpcg import load_model

    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"--device {device}: no such device. Choose auto, cpu or cuda.")
    return load_model(path, choose_device(device))


def _write(out: Path, clouds: Any, model: "ShapeModel", seed: int) -> None:
    from pointdrift.data.cloudsets import write_cloud_set

    try:
        first, *others = write_cloud_set(out, clouds, {**model.about, "sampling_seed": seed})
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror}). Choose another --out.") from error
    where = f"{first} to {others[-1]}" if others else first
    learned = f"{model.about['category']} ({model.about['source']})"
    print(f"{where}: {len(clouds):,} shape(s) of {clouds.shape[1]:,} points, from a model of {learned}")
