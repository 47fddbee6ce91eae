"""`index.html`: what was run, the two players, and every figure and table."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pointdrift.files import StrPath, write_text
from pointdrift.report.claims.rules import Verdict
from pointdrift.report.page import embed, planning, scenes
from pointdrift.report.page.contents import sections
from pointdrift.report.page.players import planar_player, shape_player

#: The bytes that all pictures share, before base64 adds a third.
PICTURE_BUDGET = 5_400_000


def write_page(
    path: StrPath,
    datasets: Mapping[str, Mapping[str, str]],
    categories: Sequence[str],
    arguments: Sequence[str],
) -> None:
    """Write the page for the results in its folder, which is relative to where the workflow runs.

    `datasets` and `categories` are as `contents.sections` takes them. `arguments` give the run's settings.
    """
    folder = Path(path).parent
    record = json.loads((folder / "run.json").read_bytes())
    settings, contents = record["settings"], sections(datasets, categories)
    figures = [exhibit.files[0] for section in contents for exhibit in section if not exhibit.is_table]
    verdicts = pd.read_csv(folder / "tables" / "claims.csv")["verdict"]
    players = {
        "palette": scenes.PALETTE.tolist(),
        "yaw": scenes.YAW,
        "pitch": scenes.PITCH,
        "planar": planar_player(
            [folder / "injected" / name for name in datasets], settings["injected"]["configs"]
        ),
        "shapes": shape_player(
            [folder / "diffpcg" / name for name in categories], settings["diffpcg"]["variants"]
        ),
    }
    html = (
        _environment()
        .get_template("page.html")
        .render(
            record=record,
            settings=settings,
            sections=contents,
            players=players,
            background=scenes.BACKGROUND,
            tally={verdict: int((verdicts == verdict).sum()) for verdict in Verdict},
            pictures=embed.pictures(folder, figures, PICTURE_BUDGET),
            table=lambda file: embed.table(folder / file),
            command=lambda file=None: planning.command(arguments, file and folder / file),
        )
    )
    write_text(path, html)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(planning.TEMPLATE_FOLDERS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["address"] = lambda file: quote(Path(file).as_posix())
    environment.filters["yaml"] = partial(
        yaml.safe_dump, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    return environment
