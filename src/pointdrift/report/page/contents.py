"""The figures and tables of a run, as the page arranges them. `workflow.catalogue` lists them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

#: Each section's title, by its anchor.
SECTIONS = {
    "injected": "InJecteD, in 2D",
    "diffpcg": "Diff-PCG, in 3D",
    "diagnostics": "Trajectories in 3D",
    "verdicts": "Claims",
}


@dataclass(frozen=True)
class Exhibit:
    """A figure or table. `stem` names its files, and `group` is the data set or category that it shows."""

    stem: str
    title: str
    caption: str
    section: str
    group: str = ""
    is_table: bool = False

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
    exhibits: list[Exhibit] = field(default_factory=list)
    groups: dict[str, list[Exhibit]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Exhibit]:
        for exhibits in (*self.groups.values(), self.exhibits):
            yield from exhibits


def sections(exhibits: Sequence[Exhibit]) -> list[Section]:
    """Those that have an exhibit."""
    found = {anchor: Section(anchor, title) for anchor, title in SECTIONS.items()}
    for exhibit in exhibits:
        section = found[exhibit.section]
        (section.groups.setdefault(exhibit.group, []) if exhibit.group else section.exhibits).append(exhibit)
    return [section for section in found.values() if any(section)]
