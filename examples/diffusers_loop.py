"""Inspect the sampling loops of two diffusers schedulers: python diffusers_loop.py [STEPS]

It needs `pip install diffusers`.
"""

import sys

import torch
from diffusers import DDIMScheduler, DDPMScheduler
from my_model import Net

import pointdrift

steps = int(sys.argv[1]) if sys.argv[1:] else 2000
torch.manual_seed(0)
turn = torch.rand(2000) ** 0.5
spiral = 2 * turn[:, None] * torch.stack([torch.cos(10 * turn), torch.sin(10 * turn)], 1)
options = {"num_train_timesteps": 100, "beta_end": 0.1, "clip_sample": False}
schedulers = {"DDPM": (DDPMScheduler(**options), 100), "DDIM": (DDIMScheduler(**options), 25)}

net, ddpm = Net(dimensions=2), schedulers["DDPM"][0]
optimiser = torch.optim.Adam(net.parameters(), 3e-3)
for step in range(steps):
    optimiser.param_groups[0]["lr"] = 3e-3 * (1 - step / steps)
    clean, t = spiral[torch.randint(len(spiral), (16, 64))], torch.randint(100, (16,))
    noise = torch.randn_like(clean)
    optimiser.zero_grad()
    (net(ddpm.add_noise(clean, noise, t), t) - noise).square().mean().backward()
    optimiser.step()

states, timesteps = {}, {}
for name, (scheduler, count) in schedulers.items():
    scheduler.set_timesteps(count)
    states[name], timesteps[name] = [torch.randn(1, 1000, 2)], scheduler.timesteps
    for t in scheduler.timesteps:
        with torch.no_grad():
            x = states[name][-1]
            states[name].append(scheduler.step(net(x, t[None]), t, x).prev_sample)

result = pointdrift.inspect(
    states, denoiser=net, alpha_bar=ddpm.alphas_cumprod, timesteps=timesteps, data=spiral
)
result.save("inspected")
print(result.summary[["run", "w2", "w2_resampled", "excess_error", "prior_gap", "straightness"]])
