"""`pointdrift train`: from a folder of shapes to a model, a sheet of its samples, and their scores."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Literal

import typer

import pointdrift
from pointdrift.cli.evaluate import describe
from pointdrift.cli.options import Denoiser, Device, Overwrite
from pointdrift.cli.outputs import Outputs
from pointdrift.errors import InputError
from pointdrift.files import write_text

#: Shapes in each row of the sheet.
_SHOWN = 6


def train(
    data: Annotated[str, typer.Argument(help="A folder, archive or stack of at least 8 meshes or clouds.")],
    out: Annotated[Path, typer.Option(help="The model's .safetensors file.")],
    variant: Annotated[
        str | None, typer.Option(help="tuned (the default), cnf, gaussian or pointnet.")
    ] = None,
    size: Annotated[str | None, typer.Option(help="small (the default), medium or full.")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, help="Training steps, in place of the size's own.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Fixes the first weights and every batch.")] = 0,
    up: Annotated[
        Literal["auto", "x", "y", "z"], typer.Option(help="The vertical axis; auto is usually y.")
    ] = "auto",
    init: Annotated[Path | None, typer.Option(help="A model to go on from, on these shapes.")] = None,
    category: Annotated[str | None, typer.Option(help="The one to train on, if DATA has several.")] = None,
    denoiser: Denoiser = None,
    learning_rate: Annotated[float | None, typer.Option(help="In place of the recipe's own.")] = None,
    batch: Annotated[
        int | None, typer.Option(help="Shapes in each step, in place of the recipe's own.")
    ] = None,
    device: Device = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Train a model on your shapes. Beside it go a sheet of samples and their scores on held-out shapes."""
    from pointdrift.data.category import prepare_category
    from pointdrift.data.references import choose_references
    from pointdrift.metrics.frames import require_same_frame

    if out.suffix.lower() != ".safetensors":
        raise InputError(f"{out}: is not the name of a model's file. End it in .safetensors.")
    inputs = [Path(data), *([init] if init else [])]
    picture, table = out.with_suffix(".samples.png"), out.with_suffix(".scores.json")
    # Apart, so that the model is safe before anything else can fail.
    saved, shown = (
        Outputs(out, [out], inputs, overwrite),
        Outputs(picture, [picture, table], inputs, overwrite),
    )
    checkpoints = out.with_name(f".{out.name}.checkpoints")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        shapes = prepare_category(data, category, up, Path(scratch))
        seen, held_out = shapes.splits["train"], shapes.splits[shapes.reference()]
        require_same_frame(list(seen), list(held_out))
        print(f"{shapes.name}: {len(seen):,} shapes to train on, and {len(held_out):,} held out.", flush=True)
        for finding in shapes.findings:
            print(finding, flush=True)
        labels = {"category": shapes.name, "source": shapes.source}
        model = pointdrift.train(
            seen, variant, size, steps, seed, init,
            denoiser=denoiser, up=shapes.up, device=device, checkpoints=checkpoints, metadata=labels,
            learning_rate=learning_rate, batch=batch,
        )  # fmt: skip
        with saved.writing() as folder:
            model.save(folder / out.name)
        shutil.rmtree(checkpoints, ignore_errors=True)
        print(f"Wrote {out}", flush=True)

        references = choose_references(shapes, model.metadata["size"], "auto", "auto", "auto")[0]
        samples = model.sample(max(_SHOWN, len(references)), references.shape[1], seed)
        scores = pointdrift.evaluate(samples[: len(references)], references, train=seen)
        rows = {"Samples": samples[:_SHOWN], "Held-out shapes": references[:_SHOWN]}
        with shown.writing() as folder:
            pointdrift.render(rows, folder / picture.name, up=shapes.up, pixels=280, rays=8)
            write_text(folder / table.name, json.dumps(scores.as_dict(), indent=1) + "\n")
    print(f"\n{describe(scores)}\n\nWrote {picture} and {table}")
