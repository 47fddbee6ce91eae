"""The categories, models and files of a run's 3D study.

A "run" is a folder within a category's: a variant, one of its seeds, or `compare/<name>`.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from pointdrift.errors import InputError
from pointdrift.files import folder_name
from pointdrift.report.diffpcg.labels import their_name
from pointdrift.runtime.user_code import describe_class
from pointdrift.settings import DiffPcg
from pointdrift.training.recipe import Recipe
from pointdrift.training.recipes import VARIANTS, recipe
from pointdrift.training.variants import changed, with_denoiser
from pointdrift.workflow.compared import located
from pointdrift.workflow.data_plan import DataPlan, favourite

PRIORS = ["gaussian", "cnf"]
_PAPER_CATEGORIES = ["airplane", "chair", "car"]


class DiffPcgPlan:
    space = "3d"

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
        #: The variant that Figure 1 and the diagnostics show first.
        self.lead = "cnf" if "cnf" in self.variants else self.variants[0]
        self.steps = None if settings.steps == "auto" else settings.steps
        self.recipes = {name: self._recipe(name) for name in [*VARIANTS, "autoencoder", *self.variants]}
        self.run_pattern = rf"({'|'.join(re.escape(folder_name(name)) for name in self.recipes)})(/seed\d+)?"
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
        self._theirs = {
            (category, f"{kind}/{folder_name(name)}"): located(entry, unquote(category))
            for kind in ("compare", "reconstructions")
            for name, entry in getattr(settings, kind).items()
            for category in self.categories
        }

    def _chosen(self, names: str | list[str], otherwise: list[str]) -> list[str]:
        names = otherwise if isinstance(names, str) else names
        return list(dict.fromkeys(self.data.category_named(self.settings.data, name) for name in names))

    def _recipe(self, name: str) -> Recipe:
        if not (model := self.settings.models.get(name)):
            return recipe(name, self.settings.size, self.steps)
        base = recipe(model.base or "custom", self.settings.size, model.steps or self.steps)
        try:
            base = with_denoiser(base, describe_class(model.denoiser)) if model.denoiser else base
            return replace(changed(base, model.changes()), snapshots=0)
        except InputError as error:
            raise InputError(f"diffpcg.models.{name}: {error}") from None

    def lists(self, *variants: str) -> bool:
        return set(variants) <= set(self.variants)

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
        runs = {name: folder_name(name) for name in self.variants}
        for name, entry in self.settings.compare.items():
            if not isinstance(entry, str):
                runs[their_name(name)] = f"compare/{folder_name(name)}"
        return {name: f"{self.out}/{category}/{run}" for name, run in runs.items()}

    def played(self) -> dict[str, dict[str, str]]:
        return {f"{self.out}/{category}": self.folders(category) for category in self.categories}

    def animated(self) -> str:
        return self.folders(favourite(self.categories, "chair"))[favourite(self.variants, "tuned")]

    def models(self, *, unlisted: bool = False) -> list[str]:
        """Those that the target `all` trains, and with `unlisted` those that another figure may need."""
        runs, joint = self.runs([*self.variants, *PRIORS * unlisted]), []
        if unlisted or self.lists("cnf"):
            runs, joint = (
                list(dict.fromkeys([*runs, self.reconstructor])),
                [f"{self.joint}/model.safetensors"],
            )
        return [*self.files(runs, "model.safetensors"), *joint]

    def prepared(self, categories: Iterable[str]) -> list[str]:
        return [self.data.prepared(self.settings.data, name, self.settings.up) for name in categories]

    def classes(self, labelled: str) -> list[str]:
        _, source, up = self.labelled[labelled]
        return [self.data.prepared(source, name, up) for name in self.data.shapes_of(source).categories]

    def all_prepared(self) -> list[str]:
        """Each category that a job of the target `all` reads."""
        files = self.prepared(map(unquote, self.categories))
        if self.lists("cnf"):
            files += self.prepared(self.joint_categories)
            files += (file for name in self.labelled for file in self.classes(name))
        return list(dict.fromkeys(files))

    # The rest are the rules' functions of their wildcards.

    def shapes(self, wildcards: Any) -> str:
        return self.prepared([unquote(wildcards.category)])[0]

    def theirs(self, wildcards: Any) -> dict[str, Any] | None:
        return self._theirs.get((wildcards.category, wildcards.run))

    def method(self, wildcards: Any) -> str:
        return unquote(wildcards.run.split("/")[1 if self.theirs(wildcards) else 0])

    def seed(self, wildcards: Any) -> int:
        return 0 if self.theirs(wildcards) else int(wildcards.run.partition("/seed")[2] or 0)

    def recipe(self, wildcards: Any) -> Recipe:
        return self.recipes[self.method(wildcards)]

    def base(self, wildcards: Any) -> str:
        """The recipe that the variant is made from, which `train --init` goes on with."""
        model = self.settings.models.get(name := self.method(wildcards))
        return (model.base or "custom") if model else name

    def steps_of(self, wildcards: Any) -> int | None:
        """The steps that the settings ask of a training job, if not its size's own."""
        model = self.settings.models.get(self.method(wildcards)) if wildcards else None
        return (model and model.steps) or self.steps

    def scored(self, wildcards: Any) -> dict[str, str]:
        if self.theirs(wildcards) or wildcards.run == "train":
            return {}
        folder = f"{self.out}/{wildcards.category}/{wildcards.run}"
        return {"samples": f"{folder}/samples.parquet", "curves": f"{folder}/training.parquet"}

    def rendered(self, wildcards: Any) -> dict[str, str]:
        if self.theirs(wildcards) or wildcards.run == "reference":
            return {}
        files = {
            "reconstructed": f"{self.reconstructor}/reconstructions",
            "dense": f"{folder_name(self.lead)}/gallery",
        }
        file = files.get(wildcards.run, f"{wildcards.run}/gallery")
        return {"ours": f"{self.out}/{wildcards.category}/{file}.parquet"}
