"""The data sets, models and files of a run's 2D study."""

from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pointdrift.data.plan import Points, distinct_points
from pointdrift.files import folder_name
from pointdrift.runtime.user_code import describe_class
from pointdrift.settings import Injected, Model
from pointdrift.training.planar.recipe import Recipe
from pointdrift.training.planar.recipes import CUSTOM, RECIPES
from pointdrift.workflow.compared import located
from pointdrift.workflow.data_plan import DataPlan, favourite

DIAGNOSTICS = [f"{name}.parquet" for name in ("steps", "paths", "clusters", "summary")]
#: The data set and kind of each of the paper's figures.
PAPER_FIGURES = {
    1: ("bullseye", "overview"),
    2: ("circle", "overview"),
    3: ("dino", "overview"),
    4: ("dino", "formation"),
}


class InjectedPlan:
    space = "2d"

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
        self.recipes = RECIPES | {
            name: _recipe(model) for name, model in settings.models.items() if name in settings.configs
        }
        self.configs = list(settings.configs)
        # The paper draws its figures from one configuration. Failing that, the nearest one listed does.
        ours = [name for name in self.configs if name in RECIPES] or self.configs[:1]
        self.lead = max(ours, key=lambda name: (name.count("fourier"), name != "tuned", name))
        self._theirs = {
            (dataset, folder_name(name)): located(entry, points.name)
            for name, entry in settings.compare.items()
            for dataset, points in self.listed.items()
        }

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

    def compared(self, dataset: str, *, moving: bool = False) -> dict[str, str]:
        """The folder of each other method, by its name. Those that are `moving` have trajectories."""
        entries = self.settings.compare.items() if dataset in self.listed else ()
        names = [name for name, entry in entries if not (moving and isinstance(entry, str))]
        return {name: f"{self.out}/{dataset}/compare/{folder_name(name)}" for name in names}

    def compared_files(self, dataset: str) -> list[str]:
        names = ["trajectories.parquet", *DIAGNOSTICS]
        return [f"{folder}/{name}" for folder in self.compared(dataset).values() for name in names]

    def diagnostics(self) -> list[str]:
        return [file for dataset in self.listed for file in self.files(dataset, *DIAGNOSTICS)]

    def all_prepared(self) -> list[str]:
        return [self.tables[dataset] for dataset in self.listed]

    def models(self, *, unlisted: bool = False) -> list[str]:
        datasets = self.datasets if unlisted else self.listed
        return [file for dataset in datasets for file in self.files(dataset, "model.safetensors")]

    def played(self) -> dict[str, dict[str, str]]:
        """For each data set's folder, the folder of each model that the page plays."""
        return {f"{self.out}/{d}": self.folders(d) | self.compared(d, moving=True) for d in self.listed}

    def animated(self) -> str:
        return self.folders(favourite(self.listed, "dino"))[favourite([self.lead, *self.configs], "tuned")]

    # The rest are the rules' functions of their wildcards.

    def source(self, wildcards: Any) -> str:
        points = self.datasets[wildcards.dataset]
        return str(points.file or f"Datasaurus's {points.name}")

    def recipe(self, wildcards: Any) -> Recipe:
        return self.recipes[unquote(wildcards.config)]

    def theirs(self, wildcards: Any) -> dict[str, Any]:
        return self._theirs[wildcards.dataset, wildcards.method]


def _recipe(model: Model) -> Recipe:
    base = RECIPES[model.base] if model.base else CUSTOM
    config = replace(base.config, denoiser=describe_class(model.denoiser) if model.denoiser else None)
    return replace(
        base, config=config, rate=model.learning_rate or base.rate, batch=model.batch or base.batch
    )
