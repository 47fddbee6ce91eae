"""`pointdrift sample`, `reconstruct` and `interpolate`: using a trained 3D model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import pointdrift
from pointdrift.api.arguments import MOST_POINTS
from pointdrift.cli.options import Clouds, Denoiser, Device, Overwrite
from pointdrift.cli.outputs import Outputs
from pointdrift.errors import InputError

if TYPE_CHECKING:
    from pointdrift.api.model import Model as Loaded

Model = Annotated[Path, typer.Argument(help="A model.safetensors that the workflow or `train` wrote.")]
Out = Annotated[
    Path, typer.Option(help="A .npy or .npz stack, a .parquet table, or .ply or .xyz: a file per shape.")
]
Points = Annotated[int, typer.Option(min=1, max=1_000_000, help="Points per shape.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same shapes.")]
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
    denoiser: Denoiser = None,
) -> None:
    """Generate shapes, in the units and frame of the model's training data."""
    outputs = _outputs(out, shapes, points, [model], overwrite)
    loaded = pointdrift.load(model, denoiser, device)
    if loaded.module.prior is None:
        raise InputError(
            f"{model}: is an auto-encoder, with no prior to sample. Give a variant's model, such as cnf."
        )
    _write(outputs, loaded.sample(shapes, points, seed), loaded, seed)


def reconstruct(
    model: Model,
    clouds: Clouds,
    out: Out,
    points: Points = 2048,
    seed: Seed = 0,
    device: Device = "auto",
    overwrite: Overwrite = False,
    any_frame: AnyFrame = False,
) -> None:
    """Encode shapes and decode them again. Give them in the units and frame of the training data."""
    from pointdrift.data.readers.cloudsets import read_cloud_set

    given = read_cloud_set(clouds, scans=True)
    outputs = _outputs(out, len(given.clouds), points, [model, clouds], overwrite)
    loaded = pointdrift.load(model, device=device)
    made = loaded.reconstruct(given, points, seed, any_frame=any_frame)
    _write(outputs, made, loaded, seed)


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
    loaded = pointdrift.load(model, device=device)
    _write(outputs, loaded.interpolate(first, last, shapes, points, seed, any_frame=any_frame), loaded, seed)


def _outputs(out: Path, shapes: int, points: int, inputs: list[Path], overwrite: bool) -> Outputs:
    """Refuse before the work what would be refused after it."""
    from pointdrift.data.writers import WRITTEN_SUFFIXES, cloud_set_files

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


def _write(outputs: Outputs, clouds: Any, model: "Loaded", seed: int) -> None:
    from pointdrift.data.writers import write_cloud_set

    with outputs.writing() as folder:
        write_cloud_set(folder / outputs.path.name, clouds, {**model.metadata, "sampling_seed": seed})
    first, *others = outputs.files
    where = f"{first} to {others[-1]}" if others else first
    metadata = model.metadata
    learned = (
        f", from a model of {metadata['category']} ({metadata['source']})" if "category" in metadata else ""
    )
    print(f"{where}: {len(clouds):,} shape(s) of {clouds.shape[1]:,} points{learned}")
