"""`pointdrift.load`, and the model that it and `pointdrift.train` return."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import torch

from pointdrift.api.arguments import require_choice, require_count, require_draw
from pointdrift.data.readers.clouds import CloudSet, require_3d
from pointdrift.data.readers.cloudsets import as_cloud_set
from pointdrift.data.validation import as_array
from pointdrift.errors import InputError
from pointdrift.files import StrPath
from pointdrift.models.custom import Network
from pointdrift.models.devices import choose_device
from pointdrift.models.encoding import encode
from pointdrift.models.shape_model import ShapeModel, load_model, save_model
from pointdrift.sampling import generation

if TYPE_CHECKING:
    from pointdrift.api.inspection import Inspection


class Model:
    """A trained model. It takes and returns NumPy arrays in the units and frame of its training data.

    Wherever it takes clouds, they may be arrays, tensors, lists of clouds or paths. Clouds that seem to be
    in other units or another frame are refused, unless `any_frame` is true.

    Attributes:
        module: the torch module, which works in normalised units.
        history: the training curves, if the model was trained in this process.
    """

    def __init__(self, module: ShapeModel, history: pd.DataFrame | None = None) -> None:
        self.module, self.history = module, history

    @property
    def metadata(self) -> dict[str, Any]:
        """What it was trained on, and how."""
        return self.module.metadata

    @property
    def alpha_bar(self) -> np.ndarray:
        """ᾱ at each timestep, counted from 0."""
        return self.module.schedule.alpha_bar[1:].copy()

    def sample(self, shapes: int = 16, points: int = 2048, seed: int = 0) -> np.ndarray:
        """Generate (shapes, points, 3). A seed gives the same first shapes, however many are drawn.

        Example:
            >>> model.sample(2, points=256).shape
            (2, 256, 3)
        """
        require_draw(shapes, points, seed)
        return generation.sample(self.module, shapes, points, seed)

    def encode(self, clouds: Any, *, any_frame: bool = False) -> np.ndarray:
        """The latent of each cloud, (shapes, latent): the mean of its posterior.

        Example:
            >>> model.encode("chairs/", any_frame=True).shape
            (12, 192)
        """
        return encode(self.module, self._given(clouds, "clouds", any_frame).clouds).cpu().numpy()

    def decode(self, latents: Any, points: int = 2048, seed: int = 0) -> np.ndarray:
        """A cloud for each of the `latents`, (shapes, latent).

        Example:
            >>> model.decode(np.zeros((1, 192)), points=256).shape
            (1, 256, 3)
        """
        latents, size = np.atleast_2d(as_array(latents, "latents")), self.module.config.latent
        if latents.shape[1:] != (size,) or not np.isfinite(latents).all():
            raise InputError(
                f"latents: have shape {latents.shape}. Give a row of {size} finite numbers each."
            )
        require_draw(len(latents), points, seed)
        codes = torch.tensor(latents.copy(), dtype=torch.float32, device=self.module.device)
        return generation.decode(self.module, codes, points, seed)

    def reconstruct(
        self, clouds: Any, points: int = 2048, seed: int = 0, *, any_frame: bool = False
    ) -> np.ndarray:
        """Encode each cloud and decode it again.

        Example:
            >>> model.reconstruct(model.sample(2), points=256, any_frame=True).shape
            (2, 256, 3)
        """
        given = self._given(clouds, "clouds", any_frame).clouds
        require_draw(len(given), points, seed)
        return generation.reconstruct(self.module, given, points, seed)

    def interpolate(
        self, a: Any, b: Any, shapes: int = 8, points: int = 2048, seed: int = 0, *, any_frame: bool = False
    ) -> np.ndarray:
        """Shapes along the line between the latents of two clouds. The ends are their reconstructions.

        Example:
            >>> first, last = pointdrift.read("chairs/")[:2]
            >>> model.interpolate(first, last, 3, points=256, any_frame=True).shape
            (3, 256, 3)
        """
        require_count("shapes", shapes, 2)
        require_draw(shapes, points, seed)
        (first,), (last,) = (
            self._given(end, name, any_frame, one=True).clouds for end, name in ((a, "a"), (b, "b"))
        )
        return generation.interpolate(self.module, first, last, shapes, points, seed)

    def inspect(self, shapes: int = 4, points: int = 1024, seed: int = 0) -> "Inspection":
        """Sample, and measure how the points moved, with the excess error and the prior gap.

        Example:
            >>> "excess_error" in model.inspect(1, points=128).steps
            True
        """
        from pointdrift.api.inspection import Inspection
        from pointdrift.measure.diffpcg.sampling import record
        from pointdrift.trajectories.implied import diagnose_shapes
        from pointdrift.trajectories.inspection import OWN_CLOUD
        from pointdrift.trajectories.tables import Inspected

        require_draw(shapes, points, seed)
        require_count("shapes × points", shapes * points, 2, 1_000_000)
        run, means = record(self.module, shapes, points, seed)
        inspected = Inspected(run, diagnose_shapes(run, means.positions), [OWN_CLOUD])
        return Inspection({self.metadata.get("variant", "model"): inspected})

    def save(self, path: StrPath) -> None:
        """Write a .safetensors file. Of your own denoiser it holds the weights, and never the code."""
        save_model(path, self.module)

    def __repr__(self) -> str:
        shown = (key for key in ("variant", "size", "steps", "category", "source") if key in self.metadata)
        return f"Model({', '.join(f'{key}={self.metadata[key]!r}' for key in shown)})"

    def _given(self, clouds: Any, what: str, any_frame: bool, one: bool = False) -> CloudSet:
        from pointdrift.sampling.frames import require_model_frame

        given = as_cloud_set(clouds, what)
        if one and len(given.clouds) > 1:
            raise InputError(f"{given.where}: holds {len(given.clouds):,} shapes. Give a single one.")
        for cloud in given.clouds:
            require_3d(cloud, given.where)
        if not any_frame:
            require_model_frame(self.module, given, given.where)
        return given


def load(path: StrPath, denoiser: Network | None = None, device: str = "auto") -> Model:
    """Open a model that `Model.save`, `pointdrift train` or the workflow wrote. No code in it is ever run.

    Args:
        path: its .safetensors file.
        denoiser: for a model of your own denoiser: a module to load the weights into, its class, or
            `file.py:Class`.
        device: "cpu", "cuda", or "auto" for a GPU when there is one.

    Example:
        >>> model.save("chairs.safetensors")
        >>> pointdrift.load("chairs.safetensors").metadata["variant"]
        'tuned'
    """
    require_choice("device", device, ("auto", "cpu", "cuda"))
    return Model(load_model(path, choose_device(device), denoiser))
