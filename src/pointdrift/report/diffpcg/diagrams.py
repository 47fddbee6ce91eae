"""Figures 2 to 5, from a trained model's activations."""

from collections.abc import Iterable

from pointdrift.data.npz import read_arrays
from pointdrift.files import StrPath
from pointdrift.report.diffpcg.architecture import architecture_figure, flow_figure
from pointdrift.report.diffpcg.labels import provenance
from pointdrift.report.diffpcg.stages import neighbours_figure, vlad_figure
from pointdrift.report.figure import save_figure


def draw_diagram(paths: Iterable[StrPath], activations: StrPath, number: int) -> None:
    arrays, metadata = read_arrays(activations)
    on_clouds = {2: architecture_figure, 4: neighbours_figure, 5: vlad_figure}
    figure = flow_figure(arrays) if number == 3 else on_clouds[number](arrays, metadata["up"])
    model = f"From the trained model of {metadata['category']}."
    save_figure(figure, paths, f"{provenance(metadata['source'], metadata['size'])} {model}")
