"""What a training step of `cnf` at size `full` asks of a GPU, counted on a CPU.

Run it as: python -m benchmarks.checks.step_cost ODE_STEPS
"""

import sys
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from pointdrift.models.shape_model import untrained
from pointdrift.training.batches import BatchSampler
from pointdrift.training.recipes import recipe
from pointdrift.training.shapes import objective
from pointdrift.training.trainer import Trainer


class OperatorCounter(TorchDispatchMode):
    """Counts the operators that are no views, since a view launches no kernel."""

    calls = 0

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        self.calls += not operator.is_view
        return operator(*arguments, **(options or {}))


def main(ode_steps: int) -> None:
    chosen = recipe("cnf", "full")
    model = untrained(chosen.config, 0, {})
    clouds = np.random.default_rng(0).standard_normal((64, 2048, 3), dtype=np.float32)
    loss = objective(model, chosen, BatchSampler([clouds], False, model.device), "y")
    model.prior.ode_steps, trainer, evaluations = ode_steps, Trainer(model, chosen.optimiser), []
    model.prior.field.register_forward_hook(lambda *_: evaluations.append(None))
    with FlopCounterMode(display=False) as flops, OperatorCounter() as operators:
        trainer.update(loss(torch.Generator())["loss"])
    print(f"{len(evaluations)} field evaluations, {operators.calls:,} operator calls", end=", ")
    print(f"{flops.get_total_flops() / 1e9:.0f} GFLOP of matrix products and convolutions")


if __name__ == "__main__":
    main(int(sys.argv[1]))
