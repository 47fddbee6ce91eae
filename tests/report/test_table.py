import shutil
import subprocess

import pandas as pd
import pytest

from pointdrift.report.table import Block, latex, markdown

NAMES = ["my data (v2)", "données", "a$b_c", "<b>x</b>", r"50% & {more} \input{x} | ~#^", "[1] *"]
BLOCK = Block("a$b_c", pd.DataFrame({"Name": NAMES, "ᾱ ↓": "1 ± 2"}))


def test_markdown_keeps_text_as_text():
    text = markdown([BLOCK], ["<script>"])
    assert r"\<b\>x\</b\>" in text and r"a\$b\_c" in text and r"\<script\>" in text
    assert {line.replace(r"\|", "").count("|") for line in text.splitlines() if line.startswith("|")} == {3}


def test_latex_compiles_with_any_names(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    preamble = (
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,graphicx}\begin{document}"
    )
    (tmp_path / "a.tex").write_text(f"{preamble}\n{latex([BLOCK], NAMES)}\\end{{document}}")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-2000:]
