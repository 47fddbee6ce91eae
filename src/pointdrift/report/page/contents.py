"""Which figures and tables the page shows, in what order and under which headings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from pointdrift.report.page.planning import CAPTIONS

#: A heading for each caption in workflow/report.
_TITLES = {
    "claims": "The papers' claims",
    "injected_metrics": "Metrics",
    "injected_overview": "Overview",
    "injected_formation": "Formation",
    "injected_process": "Forward process",
    "injected_drift": "Drift fields",
    "injected_diagnostics": "Diagnostics",
    "diffpcg_fig1": "Generated shapes",
    "diffpcg_fig2": "Architecture",
    "diffpcg_fig3": "The flow prior",
    "diffpcg_fig4": "Local descriptors",
    "diffpcg_fig5": "Visual words",
    "diffpcg_fig6": "Methods side by side",
    "diffpcg_fig7": "Samples of each prior",
    "diffpcg_fig8": "Scores over training",
    "diffpcg_fig9": "Reconstructions",
    "diffpcg_table1": "Generation",
    "diffpcg_table2": "Scores of each prior",
    "diffpcg_table3": "Auto-encoding",
    "diffpcg_table4": "Classification",
    "diagnostics_overview": "Overview",
    "diagnostics_formation": "Formation",
}


@dataclass(frozen=True)
class Exhibit:
    """A figure or table: its files' stem, the name of its caption, and any number that a paper gives it."""

    stem: str
    kind: str
    is_table: bool = False
    number: str = ""

    @property
    def title(self) -> str:
        return f"{self.number} · {_TITLES[self.kind]}" if self.number else _TITLES[self.kind]

    @property
    def caption(self) -> str:
        return (CAPTIONS / f"{self.kind}.rst").read_text(encoding="utf-8").strip()

    @property
    def files(self) -> list[Path]:
        """Within the results folder. The first is the one that the page shows."""
        folder, suffixes = ("tables", "md csv tex") if self.is_table else ("figures", "png svg pdf")
        return [Path(folder, f"{self.stem}.{suffix}") for suffix in suffixes.split()]


@dataclass(frozen=True)
class Section:
    """`groups` hold the exhibits of each data set or category, by its name, and fold away."""

    anchor: str
    title: str
    exhibits: Sequence[Exhibit]
    groups: Mapping[str, Sequence[Exhibit]]

    def __iter__(self) -> Iterator[Exhibit]:
        for exhibits in (*self.groups.values(), self.exhibits):
            yield from exhibits


def sections(datasets: Mapping[str, Mapping[str, str]], categories: Sequence[str]) -> list[Section]:
    """`datasets` maps a data set's folder to its figures' names by kind; `categories` are folders too."""
    planar = {
        unquote(folder): [_planar_figure(kind, name) for kind, name in names.items()]
        for folder, names in datasets.items()
    }
    shapes = {
        unquote(folder): [
            Exhibit(f"diagnostics_{folder}_{kind}", f"diagnostics_{kind}")
            for kind in ("formation", "overview")
        ]
        for folder in categories
    }
    figures = [Exhibit(f"diffpcg_fig{n}", f"diffpcg_fig{n}", False, f"Figure {n}") for n in range(1, 10)]
    tables = [Exhibit(f"diffpcg_table{n}", f"diffpcg_table{n}", True, f"Table {n}") for n in range(1, 5)]
    return [
        Section(
            "injected", "InJecteD, in 2D", [Exhibit("injected_metrics", "injected_metrics", True)], planar
        ),
        Section("diffpcg", "Diff-PCG, in 3D", [*figures, *tables], {}),
        Section("diagnostics", "Trajectories in 3D", [], shapes),
        Section("verdicts", "Claims", [Exhibit("claims", "claims", True)], {}),
    ]


def _planar_figure(kind: str, name: str) -> Exhibit:
    number = "" if name.endswith(kind) else name.replace("fig", "Figure ")
    return Exhibit(f"injected_{name}", f"injected_{kind}", number=number)
