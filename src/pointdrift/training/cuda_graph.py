"""Replaying a training step on a GPU. Launched one by one, its hundreds of kernels leave the GPU idle."""

from collections.abc import Callable

import torch
from torch import Tensor

Step = Callable[[], dict[str, Tensor]]
#: Compiling, and making the optimisers' state, must be over before the recording.
WARM_UP_STEPS = 2


class CudaGraph:
    """`step`, recorded as a CUDA graph after its first calls.

    It must never wait for the GPU, and must read all that varies from tensors or from `random`.
    """

    def __init__(self, step: Step, random: torch.Generator) -> None:
        self.step, self.calls = step, 0
        self.values: dict[str, Tensor] = {}
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        if torch.__version__ < "2.14":  # Later releases find the generator themselves.
            self.graph.register_generator_state(random)

    def __call__(self) -> dict[str, Tensor]:
        self.calls += 1
        if self.calls <= WARM_UP_STEPS:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.values = self.step()
            torch.cuda.current_stream().wait_stream(self.stream)
        else:
            if self.calls == WARM_UP_STEPS + 1:
                with torch.cuda.graph(self.graph, stream=self.stream):
                    self.values = self.step()
            self.graph.replay()
        return {name: value.clone() for name, value in self.values.items()}
