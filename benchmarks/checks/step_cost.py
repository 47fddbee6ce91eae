"""What a training step of `cnf` at size `full` asks of a GPU, counted on a CPU.

Run it as: python -m benchmarks.checks.step_cost ODE_STEPS
"""

import sys
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from pointdrift.models.diffpcg import untrained
from pointdrift.training.descent import Learner
from pointdrift.training.feed import Feed
from pointdrift.training.objective import Objective
from pointdrift.training.recipes import recipe


class OperatorCounter(TorchDispatchMode):
    """Counts the operators that are no views, since a view launches no kernel."""

    calls = 0

    def __torch_dispatch__(self, operator: Any, types: Any, arguments: Any = (), options: Any = None) -> Any:
        self.calls += not operator.is_view
        return operator(*arguments, **(options or {}))


def main(ode_steps: int) -> None:
    chosen = recipe("cnf", "full")
    model = untrained(chosen.blueprint, 0, {})
    clouds = np.random.default_rng(0).standard_normal((64, 2048, 3), dtype=np.float32)
    objective = Objective(model, chosen, Feed([clouds], False, model.device), "y")
    objective.cnf.steps, learner, evaluations = ode_steps, Learner(model, chosen.descent), []
    model.prior.field.register_forward_hook(lambda *_: evaluations.append(None))
    with FlopCounterMode(display=False) as flops, OperatorCounter() as operators:
        learner.update(objective(torch.Generator())["loss"])
    print(f"{len(evaluations)} field evaluations, {operators.calls:,} operator calls", end=", ")
    print(f"{flops.get_total_flops() / 1e9:.0f} GFLOP of matrix products and convolutions")


if __name__ == "__main__":
    main(int(sys.argv[1]))
