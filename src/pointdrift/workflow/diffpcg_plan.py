"""The categories, models and files of a run's 3D study.

A "run" is a folder within a category's: a variant, one of its seeds, or `compare/<name>`.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pointdrift.data.readers.cloudsets import find_cloud_set
from pointdrift.errors import InputError
from pointdrift.files import folder_name
from pointdrift.settings import DiffPcg
from pointdrift.training.recipe import Recipe
from pointdrift.training.recipes import VARIANTS, recipe
from pointdrift.workflow.data_plan import DataPlan

PRIORS = ["gaussian", "cnf"]
_PAPER_CATEGORIES = ["airplane", "chair", "car"]


class DiffPcgPlan:
    def __init__(self, out: str, settings: DiffPcg, data: DataPlan) -> None:
        self.out, self.joint, self.settings, self.data = (
            f"{out}/diffpcg",
            f"{out}/autoencoder",
            settings,
            data,
        )
        present = data.shapes_of(settings.data).categories
        usual = _PAPER_CATEGORIES if set(_PAPER_CATEGORIES) <= set(map(str.lower, present)) else present
        #: Their folders.
        self.categories = list(map(folder_name, self._chosen(settings.categories, usual)))
        self.joint_categories = self._chosen(settings.autoencoder.categories, present)
        self.variants = list(settings.variants)
        self.run_pattern = rf"({'|'.join(map(re.escape, [*VARIANTS, 'autoencoder']))})(/seed\d+)?"
        self.steps = None if settings.steps == "auto" else settings.steps
        self.scoring = {"size": settings.size, **settings.scoring.model_dump(exclude={"protocols"})}
        #: What reconstructs one category. A small run spares itself a model for that alone.
        self.reconstructor = "cnf" if settings.size == "small" else "autoencoder"
        #: Table 4's sets by folder, as (name, data, up). The data's own categories serve if none is listed.
        self.labelled: dict[str, tuple[str | None, str, str]] = {
            folder_name(name): (name, entry, "auto")
            if isinstance(entry, str)
            else (name, entry.data, entry.up)
            for name, entry in settings.classification.items()
        }
        if not self.labelled and len(present) > 1:
            self.labelled["categories"] = None, settings.data, settings.up
        for _, source, _ in self.labelled.values():
            if len(data.shapes_of(source).categories) < 2:
                raise InputError(
                    f"{source}: diffpcg.classification needs a category for each of at least two classes."
                )
        # Other methods' files are parameters, since Snakemake takes <word> in an input's path for a variable.
        # A `Path` among the parameters counts by its content.
        self._theirs = {
            (category, f"{kind}/{folder_name(name)}"): {
                "path": Path(find_cloud_set(folder, unquote(category)))
            }
            for kind in ("compare", "reconstructions")
            for name, folder in getattr(settings, kind).items()
            for category in self.categories
        }

    def _chosen(self, names: str | list[str], otherwise: list[str]) -> list[str]:
        names = otherwise if isinstance(names, str) else names
        return list(dict.fromkeys(self.data.category_named(self.settings.data, name) for name in names))

    def runs(self, variants: Iterable[str]) -> list[str]:
        """Each variant's folders: its own for the first seed, and one inside it for each of the others."""
        seeds = ["", *(f"/seed{seed}" for seed in range(1, self.settings.seeds))]
        return [folder_name(variant) + seed for variant in dict.fromkeys(variants) for seed in seeds]

    def others(self, kind: str) -> list[str]:
        """The folders of other methods, from the setting `compare` or `reconstructions`."""
        return [f"{kind}/{folder_name(name)}" for name in getattr(self.settings, kind)]

    def files(self, runs: Iterable[str], *names: str) -> list[str]:
        """These files of each of these runs of each category."""
        folders = [f"{self.out}/{category}/{run}" for category in self.categories for run in runs]
        return [f"{folder}/{name}" for folder in folders for name in names]

    def scores(self, runs: Iterable[str]) -> list[str]:
        return self.files(runs, *(f"scores-{name}.parquet" for name in self.settings.scoring.protocols))

    def folders(self, category: str) -> dict[str, str]:
        """The folder of each model that has trajectories, by its name."""
        return {name: f"{self.out}/{category}/{folder_name(name)}" for name in self.variants}

    def models(self) -> list[str]:
        runs = dict.fromkeys([*self.runs([*self.variants, *PRIORS]), self.reconstructor])
        return [*self.files(runs, "model.safetensors"), f"{self.joint}/model.safetensors"]

    def prepared(self, categories: Iterable[str]) -> list[str]:
        return [self.data.prepared(self.settings.data, name, self.settings.up) for name in categories]

    def classes(self, labelled: str) -> list[str]:
        _, source, up = self.labelled[labelled]
        return [self.data.prepared(source, name, up) for name in self.data.shapes_of(source).categories]

    def all_prepared(self) -> list[str]:
        """Each category that any job reads."""
        own = self.prepared([*map(unquote, self.categories), *self.joint_categories])
        return list(dict.fromkeys([*own, *(file for name in self.labelled for file in self.classes(name))]))

    # The rest are the rules' functions of their wildcards.

    def shapes(self, wildcards: Any) -> str:
        return self.prepared([unquote(wildcards.category)])[0]

    def theirs(self, wildcards: Any) -> dict[str, Path] | None:
        return self._theirs.get((wildcards.category, wildcards.run))

    def method(self, wildcards: Any) -> str:
        return unquote(wildcards.run.split("/")[1 if self.theirs(wildcards) else 0])

    def seed(self, wildcards: Any) -> int:
        return 0 if self.theirs(wildcards) else int(wildcards.run.partition("/seed")[2] or 0)

    def recipe(self, wildcards: Any) -> Recipe:
        return recipe(self.method(wildcards), self.settings.size, self.steps)

    def scored(self, wildcards: Any) -> dict[str, str]:
        if self.theirs(wildcards) or wildcards.run == "train":
            return {}
        folder = f"{self.out}/{wildcards.category}/{wildcards.run}"
        return {"samples": f"{folder}/samples.parquet", "curves": f"{folder}/training.parquet"}

    def rendered(self, wildcards: Any) -> dict[str, str]:
        if self.theirs(wildcards) or wildcards.run == "reference":
            return {}
        files = {"reconstructed": f"{self.reconstructor}/reconstructions", "dense": "cnf/gallery"}
        file = files.get(wildcards.run, f"{wildcards.run}/gallery")
        return {"ours": f"{self.out}/{wildcards.category}/{file}.parquet"}
