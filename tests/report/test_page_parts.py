import io
import shlex
from html import unescape
from pathlib import Path
from re import DOTALL, findall

import numpy as np
import pandas as pd
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from pointdrift.files import PROJECT
from pointdrift.report.page import embed
from pointdrift.report.page.commands import command, settings_arguments
from pointdrift.report.table import Block, save_table
from pointdrift.workflow.data_plan import favourite


@given(st.text("ab1 .#-+!é\\`*_[]()<>|$&~;:/", min_size=1).map(lambda text: f"a{' '.join(text.split())}z"))
@example("<b>x</b>")
@example("<script>alert(1)</script>")
@example("[a](http://b.example) ![c](d) &lt;")
@example("1. my data (v2)")
def test_a_users_text_stays_text_in_a_table(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "table.md"
    save_table([path], pd.DataFrame(), [Block(text, pd.DataFrame({text: [text], "n": ["1"]}))], [text])
    html = str(embed.table(path))
    assert set(findall(r"<(\w+)", html)) == {
        "p",
        "strong",
        "div",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    found = findall(r"<(?:strong|th|td|p)>([^<]+)</", html, DOTALL)
    assert [unescape(cell) for cell in found] == [text, text, "n", text, "1", text]


def test_pictures_share_their_budget(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (300, 1000, 3), np.uint8)
    Image.fromarray(noise).save(tmp_path / "busy.png")
    Image.new("RGBA", (1000, 300), "white").save(tmp_path / "plain.png")
    busy, plain = files = [Path("busy.png"), Path("plain.png")]
    made = embed.pictures(tmp_path, files, 80_000)
    assert 40_000 < len(made[busy].webp) < 80_000 - len(made[plain].webp)
    assert made[plain].width == 1000 > made[busy].width
    assert Image.open(io.BytesIO(made[busy].webp)).size == (made[busy].width, made[busy].height)


def test_a_command_names_the_runs_settings_but_no_mirror(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [PROJECT / "config" / "smoke.yaml", tmp_path / "my data (v2).yaml", tmp_path.parent / "far.yaml"]
    overrides = {"name": "a$b_c", "mirrors": {"modelnet10": "https://me:secret@mirror.example/a.zip"}}
    assert shlex.split(command(settings_arguments(files, overrides), "results/a$b_c/x.png")) == [
        *["pointdrift", "run", "--force", "results/a$b_c/x.png", "--preset", "smoke"],
        *["--configfile", "my data (v2).yaml", "--configfile", str(files[2]), "--config", 'name="a$b_c"'],
    ]


def test_a_preset_that_overrides_a_users_file_keeps_its_place(tmp_path):
    files = [tmp_path / "mine.yaml", PROJECT / "config" / "smoke.yaml"]
    assert settings_arguments(files, {})[::2] == ["--configfile", "--configfile"]


def test_the_favourite_is_chosen_only_if_listed():
    assert favourite(["car", "Chair"], "chair") == "Chair"
    assert favourite(["table", "car"], "chair") == "table"
