"""`index.html`: what was run, the two players, and every figure and table."""

import json
import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import quote

import pandas as pd
import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from pointdrift.files import StrPath, write_text
from pointdrift.report.camera import VIEW
from pointdrift.report.claims.rules import Verdict
from pointdrift.report.page import TEMPLATE_FOLDERS, commands, embed, scenes
from pointdrift.report.page.contents import Exhibit, sections
from pointdrift.report.page.players import Runs, planar_player, shape_player

#: The bytes that all pictures share, before base64 adds a third.
PICTURE_BUDGET = 5_400_000


def write_page(
    path: StrPath, exhibits: Sequence[Exhibit], planar: Runs, shapes: Runs, arguments: Sequence[str]
) -> None:
    """Write the page for the results in its folder, which is relative to where the workflow runs.

    `planar` and `shapes` are what the players show. `arguments` give the run's settings.
    """
    folder = Path(path).parent
    record = json.loads((folder / "run.json").read_bytes())
    settings, contents = record["settings"], sections(exhibits)
    figures = [exhibit.files[0] for exhibit in exhibits if not exhibit.is_table]
    tally = {}
    if any(exhibit.stem == "claims" for exhibit in exhibits):
        verdicts = pd.read_csv(folder / "tables" / "claims.csv")["verdict"]
        tally = {verdict: int((verdicts == verdict).sum()) for verdict in Verdict}
    players = {
        "palette": scenes.PALETTE.tolist(),
        "yaw": math.radians(VIEW[0]),
        "pitch": math.radians(VIEW[1]),
        "planar": planar_player(planar),
        "shapes": shape_player(shapes),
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
            tally=tally,
            pictures=embed.pictures(folder, figures, PICTURE_BUDGET),
            table=lambda file: embed.table(folder / file),
            command=lambda file=None: commands.command(arguments, file and folder / file),
        )
    )
    write_text(path, html)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATE_FOLDERS),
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
