"""The ways in which this field defines its scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from pointdrift.errors import InputError
from pointdrift.metrics.inputs import Clouds, Mapped


@dataclass(frozen=True)
class Protocol:
    summary: str
    emd: Literal["exact", "soft", "soft squared"]
    #: JSD's ball about the origin; None fits it to the references.
    jsd_radius: float | None = 0.5
    #: If not 0, each shape is centred on its box, with the longest side scaled to [-boxed, boxed].
    boxed: float = 0
    #: Whose choice of PC15k's reference points its tables follow.
    convention: str = "pointflow"

    def normalise(self, clouds: Clouds) -> Clouds:
        return (
            Mapped(lambda cloud: self.boxed * _boxed(cloud.astype(float)), clouds) if self.boxed else clouds
        )


PROTOCOLS = {
    "exact": Protocol("clouds as given, exact EMD", "exact", jsd_radius=None),
    "pointflow": Protocol("clouds as given, EMD by soft matching", "soft"),
    "pvd": Protocol("clouds as given, EMD by soft matching with squared distances", "soft squared"),
    "dpm": Protocol("each shape scaled to [-1, 1], EMD by soft matching", "soft", boxed=1),
    "lion-boxed": Protocol(
        "each shape scaled to [-0.5, 0.5], EMD by soft matching with squared distances",
        "soft squared",
        boxed=0.5,
        convention="lion",
    ),
}


def protocol_named(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name]


def _boxed(cloud: np.ndarray) -> np.ndarray:
    low, high = cloud.min(axis=0), cloud.max(axis=0)
    return (cloud - (low + high) / 2) / ((high - low).max() / 2 or 1.0)
