"""Train your own denoiser on rings, see how its points move, and score it: python own_denoiser.py [STEPS]"""

import sys

import numpy as np
from my_model import Net

import pointdrift

steps = int(sys.argv[1]) if sys.argv[1:] else 1500
random = np.random.default_rng(0)
around, across = random.uniform(0, 2 * np.pi, (2, 240, 512))
radius, tube = random.uniform(0.8, 1.2, (240, 1)), random.uniform(0.15, 0.3, (240, 1))
reach = radius + tube * np.cos(across)
rings = np.stack([reach * np.cos(around), tube * np.sin(across), reach * np.sin(around)], -1)
train, held_out = rings[:200], rings[200:]

model = pointdrift.train(train, denoiser=Net(), steps=steps)
model.save("rings.safetensors")  # Open it with pointdrift.load("rings.safetensors", denoiser=Net).

result = model.inspect(points=512)
result.save("inspected")
print(result.summary[["displacement", "straightness", "prior_gap"]].mean())

samples = model.sample(len(held_out), points=512)
pointdrift.render({"Samples": samples[:4], "Held out": held_out[:4]}, "rings.png")
scores = pointdrift.evaluate(samples, held_out, train=train)
print(f"1-NNA-CD: {scores.nna_cd:.0%}, where {scores.nna_chance:.0%} is ideal. {scores.copy_summary}")
