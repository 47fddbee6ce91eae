"""The forward process, and what a network is asked to predict.

`alpha_bar` is a number, or a tensor that broadcasts against the points, which have any shape.
"""

from typing import Literal

from torch import Tensor

Target = Literal["epsilon", "v"]
#: What a foreign network may predict besides.
Prediction = Literal["epsilon", "v", "x0"]


def diffuse(clean: Tensor, noise: Tensor, alpha_bar: Tensor | float) -> Tensor:
    """x_t = √ᾱ x_0 + √(1 - ᾱ) ε (InJecteD eq. 2, Diff-PCG eq. 3)."""
    return alpha_bar**0.5 * clean + (1 - alpha_bar) ** 0.5 * noise


def training_target(target: Target, clean: Tensor, noise: Tensor, alpha_bar: Tensor | float) -> Tensor:
    """ε, or v = √ᾱ ε - √(1 - ᾱ) x_0 (Salimans and Ho, 2022)."""
    if target == "epsilon":
        return noise
    return alpha_bar**0.5 * noise - (1 - alpha_bar) ** 0.5 * clean


def to_noise(target: Prediction, output: Tensor, noisy: Tensor, alpha_bar: Tensor | float) -> Tensor:
    """The ε that a network's output implies at x_t."""
    if target == "epsilon":
        return output
    if target == "x0":
        return implied_noise(output, noisy, alpha_bar)
    return alpha_bar**0.5 * output + (1 - alpha_bar) ** 0.5 * noisy


def to_clean(noise: Tensor, noisy: Tensor, alpha_bar: Tensor | float) -> Tensor:
    """The x_0 that ε implies at x_t."""
    return (noisy - (1 - alpha_bar) ** 0.5 * noise) / alpha_bar**0.5


def implied_noise(clean: Tensor, noisy: Tensor, alpha_bar: Tensor | float) -> Tensor:
    """The ε that leads from x_0 to x_t."""
    return (noisy - alpha_bar**0.5 * clean) / (1 - alpha_bar) ** 0.5


def reverse_mean(noise: Tensor, noisy: Tensor, alpha: float, alpha_bar: float) -> Tensor:
    """The mean of one reverse step, (x_t - (1 - α) / √(1 - ᾱ) ε) / √α (InJecteD eq. 12, Diff-PCG eq. 4)."""
    return (noisy - (1 - alpha) / (1 - alpha_bar) ** 0.5 * noise) / alpha**0.5
