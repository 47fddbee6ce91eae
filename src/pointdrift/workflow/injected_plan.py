"""The data sets, models and files of a run's 2D study."""

from typing import Any

from pointdrift.data.plan import Points, distinct_points
from pointdrift.files import folder_name
from pointdrift.settings import Injected
from pointdrift.training.planar.recipes import RECIPES
from pointdrift.workflow.data_plan import DataPlan

DIAGNOSTICS = [f"{name}.parquet" for name in ("steps", "paths", "clusters", "summary")]
#: The data set and kind of each of the paper's figures.
PAPER_FIGURES = {
    1: ("bullseye", "overview"),
    2: ("circle", "overview"),
    3: ("dino", "overview"),
    4: ("dino", "formation"),
}


class InjectedPlan:
    def __init__(self, out: str, settings: Injected, data: DataPlan) -> None:
        self.out, self.settings = f"{out}/injected", settings
        entries = [(e,) if isinstance(e, str) else (e.file, e.name) for e in settings.datasets]
        listed = distinct_points(Points.of(*entry) for entry in entries)
        #: Data sets by their folder. The paper's can be asked for whatever is listed.
        self.listed = {folder_name(points.name): points for points in listed}
        papers = {self.paper_folder(name): Points.of(name) for name, _ in PAPER_FIGURES.values()}
        self.datasets = self.listed | {
            key: points for key, points in papers.items() if key not in self.listed
        }
        self.tables = {folder: data.table(points) for folder, points in self.datasets.items()}
        self.recipes = RECIPES
        self.configs = list(settings.configs)
        # The paper draws its figures from one configuration. Failing that, the nearest one listed does.
        self.lead = max(self.configs, key=lambda name: (name.count("fourier"), name != "tuned", name))

    def paper_folder(self, name: str) -> str:
        """Where one of the paper's data sets goes, even if a user's file has taken its name."""
        taken = {folder.casefold() for folder, points in self.listed.items() if points.file}
        while name in taken:
            name += "-datasaurus"
        return name

    def folders(self, dataset: str) -> dict[str, str]:
        """Each model's folder, by its name."""
        return {name: f"{self.out}/{dataset}/{folder_name(name)}" for name in self.configs}

    def files(self, dataset: str, *names: str) -> list[str]:
        """These files of each configuration."""
        return [f"{folder}/{name}" for folder in self.folders(dataset).values() for name in names]

    def diagnostics(self) -> list[str]:
        return [file for dataset in self.listed for file in self.files(dataset, *DIAGNOSTICS)]

    def source(self, wildcards: Any) -> str:
        points = self.datasets[wildcards.dataset]
        return str(points.file or f"Datasaurus's {points.name}")
