"""Fixed embeddings of a point and of the diffusion time (InJecteD eqs. 4 and 5)."""

import torch
from torch import Tensor, nn


class Embedding(nn.Module):
    """x ↦ [sin(xB), cos(xB)], followed by x itself if `raw`. B is (inputs, frequencies) and never trained.

    With no frequencies this is the identity, or nothing at all.
    """

    frequencies: Tensor

    def __init__(self, frequencies: Tensor, *, raw: bool) -> None:
        super().__init__()
        self.register_buffer("frequencies", frequencies)
        self.raw = raw
        self.width = 2 * frequencies.shape[1] + raw * frequencies.shape[0]

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat(self.parts(x), dim=-1)

    def parts(self, x: Tensor) -> list[Tensor]:
        """The pieces, for a caller that joins them to others and would rather copy once."""
        angles = x @ self.frequencies
        return [angles.sin(), angles.cos(), *[x] * self.raw]


def embedding(kind: str, inputs: int, count: int, generator: torch.Generator) -> Embedding:
    """`count` is the number of frequencies, for the kinds that have any.

    - `zero`: nothing. `identity` and `linear`: the input.
    - `fourier`: frequencies drawn from N(0, I), with no factor of 2π.
    - `sharp`: the same, four times as high.
    - `octaves`: random directions at frequencies from 1 to 32 in equal ratios, and the input.
    """
    drawn = torch.randn(inputs, count, generator=generator)
    match kind:
        case "zero" | "identity" | "linear":
            return Embedding(drawn[:, :0], raw=kind != "zero")
        case "fourier":
            return Embedding(drawn, raw=False)
        case "sharp":
            return Embedding(4 * drawn, raw=False)
        case "octaves":
            return Embedding(drawn / drawn.norm(dim=0) * torch.logspace(0, 5, count, base=2), raw=True)
    raise ValueError(f"unknown embedding {kind!r}")
