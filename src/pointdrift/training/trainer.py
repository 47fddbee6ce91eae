"""The trainer: gradient descent that can be stopped at any moment and resumed, bit for bit."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pointdrift.errors import InputError
from pointdrift.models.devices import clock
from pointdrift.models.storage import prefixed, under
from pointdrift.runtime.progress import progress
from pointdrift.training.checkpoints import Checkpoints
from pointdrift.training.cuda_graph import CudaGraph
from pointdrift.training.muon import Muon
from pointdrift.training.recipe import OptimiserConfig

if TYPE_CHECKING:
    from pointdrift.models.priors import Prior

#: Gets each new row of the training curves, and the number of `steps` in all.
Callback = Callable[[dict[str, Any]], object]
#: Draws a batch from the given stream; returns `loss` and whatever else is worth a curve.
Loss = Callable[[torch.Generator], dict[str, Tensor]]
#: Steps between entries of the training curves. Each entry waits for the GPU.
LOG_INTERVAL = 25


class Outcome(NamedTuple):
    curves: dict[str, list[float]]
    snapshots: dict[int, dict[str, Tensor]]
    seconds: float


class Trainer:
    """A module with its optimisers and the moving average of its weights."""

    def __init__(self, module: nn.Module, config: OptimiserConfig) -> None:
        self.module, self.config = module, config
        self.weights = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        self.average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        apart = config.muon or config.weight_decay
        hidden = [w for w in self.weights.values() if apart and w.ndim > 1 and min(w.shape[:2]) >= 16]
        others = [w for w in self.weights.values() if not any(w is matrix for matrix in hidden)]
        # What changes from step to step is held in tensors, so that a recorded update sees it.
        self.rates = others[0].new_tensor([config.adam, config.muon or config.adam])
        self.current_rates, self.recency = self.rates.clone(), self.rates.new_ones(())
        adam = partial(
            torch.optim.AdamW, betas=(0.9, 0.99), eps=1e-12, fused=True, capturable=self.rates.is_cuda
        )
        self.optimisers: list[torch.optim.Optimizer] = [adam(others, self.current_rates[0], weight_decay=0)]
        if hidden:
            optimiser = Muon if config.muon else adam
            self.optimisers.append(optimiser(hidden, self.current_rates[1], weight_decay=config.weight_decay))

    def set_step(self, step: int) -> None:
        """Set the learning rates and the moving average's horizon for this step, counted from 0."""
        torch.mul(self.rates, self.config.rate_factor(step), out=self.current_rates)
        self.recency.fill_(1 / max(1, min(self.config.averaging * self.config.steps, step / 4)))

    def update(self, loss: Tensor) -> None:
        weights: list[Tensor] = list(self.weights.values())
        for weight in weights:
            weight.grad = None
        loss.backward()
        nn.utils.clip_grad_norm_(weights, self.config.clip, foreach=True)
        for optimiser in self.optimisers:
            optimiser.step()
        with torch.no_grad():
            moves = torch._foreach_sub(weights, list(self.average.values()))
            torch._foreach_mul_(moves, self.recency)
            torch._foreach_add_(list(self.average.values()), moves)

    def state(self) -> dict[str, Tensor]:
        state = prefixed("weights", self.module.state_dict()) | prefixed("average", self.average)
        for i, optimiser in enumerate(self.optimisers):
            for j, slots in optimiser.state_dict()["state"].items():
                state |= prefixed(f"optimiser/{i}/{j}", slots)
        return {name: tensor.clone() for name, tensor in state.items()}

    def restore(self, state: dict[str, Tensor]) -> None:
        self.module.load_state_dict(under("weights", state))
        for name, tensor in under("average", state).items():
            self.average[name].copy_(tensor)
        for i, optimiser in enumerate(self.optimisers):
            count = len(optimiser.param_groups[0]["params"])
            slots = {j: found for j in range(count) if (found := under(f"optimiser/{i}/{j}", state))}
            optimiser.load_state_dict({**optimiser.state_dict(), "state": slots})
            optimiser.param_groups[0]["lr"] = self.current_rates[i]  # Loading put a copy in its place.


def optimise(
    module: nn.Module,
    loss: Loss,
    config: OptimiserConfig,
    seed: int,
    checkpoints: Checkpoints,
    snapshots: int = 0,
    replay: bool = False,
    prior: "Prior | None" = None,
    callback: Callback | None = None,
) -> Outcome:
    """Train `module` and leave it holding its averaged weights.

    Step k draws its shapes, points, times and noise from a stream seeded by (seed, k). So a checkpoint's
    step is also its random state and its place in the data. `replay` is for a loss that `CudaGraph` suits.
    `prior` is the one in the loss, whose solver is checked whenever the loss is logged.
    """
    trainer = Trainer(module.train(), config)
    random = torch.Generator(next(module.parameters()).device)
    snapshot_steps = set(np.linspace(0, config.steps, snapshots + 1)[1:].round().astype(int).tolist())
    done, good = checkpoints.latest()
    if good:
        trainer.restore(good)
    record = under("record", good)
    if prior and "curve/ode_steps" in record:
        prior.ode_steps = int(record["curve/ode_steps"][-1])
    began = clock(random.device) - float(record.get("seconds", 0))

    def diverged(step: int, cause: str) -> InputError:
        if good:
            checkpoints.save(done, good)
        kept = f" The last good state, at step {done}, is in {checkpoints.folder}."
        return InputError(
            f"training diverged by step {step}: {cause}.{kept if good and checkpoints.folder else ''} "
            "Look for outliers in the data, or lower the learning rate."
        )

    def learn() -> dict[str, Tensor]:
        values = loss(random)
        trainer.update(values["loss"])
        return {name: value.detach() for name, value in values.items()}

    advance = CudaGraph(learn, random) if replay else learn
    terms: list[dict[str, Tensor]] = []
    with progress(what="training", total=config.steps, initial=done) as bar:
        for step in range(done + 1, config.steps + 1):
            random.manual_seed(int(np.random.SeedSequence([seed, step]).generate_state(1, np.uint64)[0]))
            trainer.set_step(step - 1)
            terms.append(advance())
            if step in snapshot_steps:
                averaged = {name: weight.to("cpu", copy=True) for name, weight in trainer.average.items()}
                record |= prefixed(f"snapshot/{step}", averaged)
            if step % LOG_INTERVAL and step < config.steps:
                continue
            means = {name: torch.stack([term[name] for term in terms]).mean().item() for name in terms[0]}
            if not math.isfinite(means["loss"] + nn.utils.get_total_norm(trainer.weights.values()).item()):
                raise diverged(step, "the loss or the weights are not finite")
            if prior:
                recorded = prior.ode_steps
                try:
                    means |= prior.refine()
                except FloatingPointError as error:
                    raise diverged(step, str(error)) from error
                if replay and prior.ode_steps != recorded:
                    advance = CudaGraph(learn, random)
            for name, value in {"step": step, **means}.items():
                curve = record.get(f"curve/{name}", torch.empty(0))
                record[f"curve/{name}"] = torch.cat([curve, torch.tensor([value])])
            record["seconds"] = torch.tensor(clock(random.device) - began)
            bar.set_postfix_str(f"loss {means['loss']:.4f}", refresh=False)
            bar.update(step - done)
            done, good, terms = step, trainer.state() | prefixed("record", record), []
            if checkpoints.due() or step == config.steps:
                checkpoints.save(done, good)
            if callback:
                callback({"step": step, "steps": config.steps, **means})
    module.eval().load_state_dict(trainer.average, strict=False)
    return Outcome(
        {name: curve.tolist() for name, curve in under("curve", record).items()},
        {step: under(f"snapshot/{step}", record) for step in sorted(snapshot_steps) if step},
        float(record["seconds"]),
    )
