import csv

import pandas as pd

from pointdrift.report.table import Block, latex, markdown, save_table

NAMES = [
    "my data (v2)",
    "données",
    "a$b_c",
    "<b>x</b>",
    r"50% & {more} \input{x} | ~#^",
    "[1] *",
    "δ 椅子 🙂",
]
BLOCK = Block("a$b_c", pd.DataFrame({"Name": NAMES, "ᾱ ↓": "1 ± 2"}))


def test_markdown_keeps_text_as_text():
    text = markdown([BLOCK], ["<script>"])
    assert r"\<b\>x\</b\>" in text and r"a\$b\_c" in text and r"\<script\>" in text
    assert {line.replace(r"\|", "").count("|") for line in text.splitlines() if line.startswith("|")} == {3}


def test_latex_compiles_with_any_names(pdflatex):
    scripts = [
        " ".join(map(chr, range(start, start + 256))) for start in (0, 256, 512, 768, 1024, 8192, 8704)
    ]
    pdflatex(latex([BLOCK], [*NAMES, *scripts]))


def test_latex_spells_greek_out_and_hides_no_character():
    assert r"$\delta$ é [U+6905]" in latex([], ["δ e\u0301 椅"])


def test_csv_holds_no_formula_and_keeps_numbers(tmp_path):
    names = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1", "-1+1"]
    data = pd.DataFrame({"=name": [*names, "a=b", "-0.5", None], "value": -1.5})
    save_table([tmp_path / "table.csv"], data, [])
    header, *rows = csv.reader((tmp_path / "table.csv").read_text().splitlines())
    assert header == ["'=name", "value"]
    assert rows == [[name, "-1.5"] for name in [*(f"'{name}" for name in names), "a=b", "-0.5", ""]]
