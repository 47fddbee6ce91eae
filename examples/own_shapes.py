"""From a folder of meshes to a picture of new shapes: python own_shapes.py [STEPS]

It reads the folder `mugs`, and fills it with sixty made-up mugs if there is none.
"""

import sys
from pathlib import Path

import numpy as np
import trimesh

import pointdrift

if not (folder := Path("mugs")).exists():
    folder.mkdir()
    sizes = np.random.default_rng(0).uniform([30, 70, 15], [48, 120, 28], (60, 3))  # In millimetres.
    for number, (radius, height, loop) in enumerate(sizes):
        cup = trimesh.creation.revolve([[0, 0], [radius, 0], [radius, height]])
        handle = trimesh.creation.torus(loop, 4).apply_transform(
            trimesh.geometry.align_vectors([0, 0, 1], [0, 1, 0])
        )
        (cup + handle.apply_translation([radius + loop, 0, height / 2])).export(folder / f"{number}.ply")

mugs = pointdrift.read(folder)
model = pointdrift.train(mugs, steps=int(sys.argv[1]) if sys.argv[1:] else None, up="z")
model.save("mugs.safetensors")
morph = model.decode(np.linspace(*model.encode(mugs[:2]), 6))
pointdrift.render({"Real": mugs[:6], "New": model.sample(6), "First to second": morph}, "mugs.png", up="z")
print("Wrote mugs.safetensors and mugs.png")
