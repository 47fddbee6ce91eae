"""`pointdrift sample`, `reconstruct` and `interpolate`: using a trained 3D model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pointdrift.cli.options import Overwrite
from pointdrift.cli.outputs import Outputs
from pointdrift.errors import InputError

if TYPE_CHECKING:
    from pointdrift.data.readers.cloudsets import CloudSet
    from pointdrift.models.shape_model import ShapeModel

#: In all the shapes of one command: 2.4 GB of float32.
MOST_POINTS = 200_000_000

Model = Annotated[Path, typer.Argument(help="A model.safetensors that the workflow wrote.")]
Out = Annotated[
    Path, typer.Option(help="A .npy or .npz stack, a .parquet table, or .ply or .xyz: a file per shape.")
]
Points = Annotated[int, typer.Option(min=1, max=1_000_000, help="Points a shape.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same shapes.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, or auto: a GPU when there is one.")]
AnyFrame = Annotated[
    bool, typer.Option("--any-frame", help="Accept shapes that seem to be in other units or another frame.")
]


def sample(
    model: Model,
    out: Out,
    shapes: Annotated[int, typer.Option(min=1, help="How many shapes.")] = 16,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Generate shapes, in the units and frame of the model's training data."""
    outputs = _outputs(out, shapes, points, [model], overwrite)
    from pointdrift.sampling import generation

    loaded = _load(model, device)
    if loaded.prior is None:
        raise InputError(
            f"{model}: is an auto-encoder, with no prior to sample. Give a variant's model, such as cnf."
        )
    _write(outputs, generation.sample(loaded, shapes, points, seed), loaded, seed)


def reconstruct(
    model: Model,
    clouds: Annotated[Path, typer.Argument(help="A cloud or mesh, a stack, or a folder of them.")],
    out: Out,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
    any_frame: AnyFrame = False,
) -> None:
    """Encode shapes and decode them again. Give them in the units and frame of the training data."""
    given = _read(clouds)
    outputs = _outputs(out, len(given.clouds), points, [model, clouds], overwrite)
    from pointdrift.sampling import frames, generation

    loaded = _load(model, device)
    if not any_frame:
        frames.require_model_frame(loaded, given, clouds)
    _write(outputs, generation.reconstruct(loaded, given.clouds, points, seed), loaded, seed)


def interpolate(
    model: Model,
    first: Annotated[Path, typer.Argument(help="The cloud or mesh to start from.")],
    last: Annotated[Path, typer.Argument(help="The cloud or mesh to end at.")],
    out: Out,
    shapes: Annotated[int, typer.Option(min=2, help="How many shapes, both ends included.")] = 8,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
    any_frame: AnyFrame = False,
) -> None:
    """Morph one shape into another through the latent space. The ends are their reconstructions."""
    outputs = _outputs(out, shapes, points, [model, first, last], overwrite)
    ends = {path: _read(path) for path in (first, last)}
    for path, given in ends.items():
        if len(given.clouds) > 1:
            raise InputError(f"{path}: holds {len(given.clouds):,} shapes. Give a file with one.")
    from pointdrift.sampling import frames, generation

    loaded = _load(model, device)
    if not any_frame:
        for path, given in ends.items():
            frames.require_model_frame(loaded, given, path)
    start, end = (ends[path].clouds[0] for path in (first, last))
    _write(outputs, generation.interpolate(loaded, start, end, shapes, points, seed), loaded, seed)


def _outputs(out: Path, shapes: int, points: int, inputs: list[Path], overwrite: bool) -> Outputs:
    """Refuse before the work what would be refused after it."""
    from pointdrift.data.readers.cloudsets import WRITTEN_SUFFIXES, cloud_set_files

    if out.suffix.lower() not in WRITTEN_SUFFIXES:
        raise InputError(
            f"{out}: cannot write this kind of file. End the name in one of {', '.join(WRITTEN_SUFFIXES)}."
        )
    if out.is_dir():
        raise InputError(f"{out}: is a folder. Choose another --out.")
    if shapes * points > MOST_POINTS:
        raise InputError(
            f"{out}: {shapes * points:,} points are over the limit of {MOST_POINTS:,}. Make several files."
        )
    return Outputs(out, cloud_set_files(out, shapes), inputs, overwrite)


def _read(path: Path) -> "CloudSet":
    from pointdrift.data.readers.clouds import require_3d
    from pointdrift.data.readers.cloudsets import read_cloud_set

    found = read_cloud_set(path, scans=True)
    for cloud in found.clouds:
        require_3d(cloud, str(path))
    return found


def _load(path: Path, device: str) -> "ShapeModel":
    from pointdrift.models.devices import choose_device
    from pointdrift.models.shape_model import load_model

    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"--device {device}: no such device. Choose auto, cpu or cuda.")
    return load_model(path, choose_device(device))


def _write(outputs: Outputs, clouds: Any, model: "ShapeModel", seed: int) -> None:
    from pointdrift.data.readers.cloudsets import write_cloud_set

    with outputs.writing() as folder:
        write_cloud_set(folder / outputs.path.name, clouds, {**model.metadata, "sampling_seed": seed})
    first, *others = outputs.files
    where = f"{first} to {others[-1]}" if others else first
    metadata = model.metadata
    learned = (
        f", from a model of {metadata['category']} ({metadata['source']})" if "category" in metadata else ""
    )
    print(f"{where}: {len(clouds):,} shape(s) of {clouds.shape[1]:,} points{learned}")
