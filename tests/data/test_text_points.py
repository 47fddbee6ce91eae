import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pointdrift.data.readers.clouds import parse_cloud
from pointdrift.data.readers.cloudsets import read_cloud_set
from pointdrift.data.readers.text_points import read_planar
from pointdrift.data.sources.catalogue import DATASAURUS
from pointdrift.data.sources.datasaurus import packaged_datasaurus
from pointdrift.errors import InputError

POINTS = (np.random.default_rng(0).normal(size=(40, 2)) * 30).round(4)


def rows(layout="{x},{y}", points=POINTS):
    return "".join(layout.format(x=x, y=y, row=row) + "\n" for row, (x, y) in enumerate(points.tolist(), 1))


def commas(text):
    return text.replace(".", ",")


CLEAN = "x,y\n" + rows()
SAVED = {
    "clean": CLEAN,
    "no header": rows(),
    "no last line break": CLEAN.strip(),
    "semicolons": "x;y\n" + rows("{x};{y}"),
    "tabs": "x\ty\n" + rows("{x}\t{y}"),
    "aligned": "    x     y\n" + rows("{x:12} {y:12}"),
    "comma and space": rows("{x}, {y}"),
    "decimal commas": "x;y\n" + commas(rows("{x};{y}")),
    "decimal commas and spaces": commas(rows("{x} {y}")),
    "quoted decimal commas": "x,y\n" + commas(rows('"{x}"|"{y}"')).replace("|", ","),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR, with remarks": f"# one\nx y \n{rows('{x} {y} ')}# two\n".replace("\n", "\r"),
    "CRLF, with remarks": f"# one\n\nx y \n{rows('{x} {y} ')}# two\n".replace("\n", "\r\n"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": ("Données d'été\n" + CLEAN).encode("cp1252"),
    "capitals, swapped": "Y,X\n" + rows("{y},{x}"),
    "other names": "height,weight\n" + rows(),
    "units": "x [mm] y [mm]\n" + rows("{x} {y}"),
    "row of units": "y,x\nmm,mm\n" + rows("{y},{x}"),
    "title": "Survey of 2024, part 2\n\n" + CLEAN,
    "title with numbers": "Run,7\n" + CLEAN,
    "title with an open quote": '"A 12 inch plate\n' + CLEAN,
    "typographic minus": "label,x,y\n" + rows("dino,{x},{y}").replace("-", "−"),
    "title alone": "My points\n" + rows("{x} {y}"),
    "empty rows": CLEAN.replace("\n", "\n\n,\n"),
    "trailing separator": "x;y;\n" + rows("{x};{y};"),
    "extra columns": "id,note,x,z,y\n" + rows('{row},"a, b",{x},7,{y}'),
    "labels with numbers": "name\tx\ty\n" + rows("point {row}\t{x}\t{y}"),
    "R's write.csv": '"","x","y"\n' + rows('"{row}",{x},{y}'),
    "R's write.table": '"x" "y"\n' + rows('"{row}" {x} {y}'),
    "R's own names": '"V1" "V2"\n' + rows('"{row}" {x} {y}'),
    "pandas": pd.DataFrame(POINTS).to_csv(),
    "NumPy": "# x y\n" + rows("{x:.18e} {y:.18e}") + "# end\n",
    "joined files": "x,y\n" + rows(points=POINTS[:9]) + "x,y\n" + rows(points=POINTS[9:]),
    "long": "dataset,x,y\n" + rows("away,{y},{x}") + rows("dino,{x},{y}").replace("dino", "Dino", 1),
    "long, with no header": rows("away,{y},{x}") + rows("dino,{x},{y}"),
    "a remark of two words": "# units: mm\n" + rows("{x} {y}"),
    "a labelled remark as header": "# columns: y x\n" + rows("{y} {x}"),
    "a row put out of use": "id,x,y\n" + rows("{row},{x},{y}") + "# 41,1.5,2.5\n",
    "totals": "name,x,y\n" + rows("p{row},{x},{y}") + "Total,12.5,99\nAverage,0.3,2.4\n",
    "a total in the x column": CLEAN + "TOTAL:,99\n",
    "survey": "Point,Northing,Easting\n" + rows("{row},{y},{x}"),
    "notes on some rows": "x,y,note\n" + rows().replace("\n", ",first\n", 1),
    "dates": rows("2024-05-{row:02},{x},{y}"),
    "Markdown": "```\n| x | y |\n|---|---|\n" + rows("| {x} | {y} |") + "```\n",
    "shapes": "Shape;x;y\n" + rows("Dino;{x};{y}") + rows("star;{y};{x}"),
    "wide": "away,away,dino,dino\nx,y,x,y\n" + rows("{y},{x},{x},{y}") + "1,2,,\n",
}
REFUSED = {
    "line 2 .*NaN": "x,y\nNaN,1\n" + rows(),
    "line 1 has 'nan'": "nan,nan\n" + rows(),
    "line 1 has '1.2.3'": "1.2.3,4.5\n" + rows(),
    "line 42 has an empty cell": CLEAN + "3.5\n",
    "line 42 does not have 2 cells": CLEAN + "1,2,3\n",
    "line 44 has 'two'": f"Title\n{CLEAN}# note\n1,two\n".replace("\n", "\r\n"),
    "line 402, saw 3": "x,y\n" + rows() * 10 + "1,2,3\n",
    "line 41 does not have 3 cells": rows("{x} {y} 7") + "1.5 7\n",
    "last row is the sum": CLEAN + "{:.2f},{:.2f}\n".format(*POINTS.sum(axis=0)),
    "line 1 has '.*mm'": rows().replace(",", "mm,", 1),
    r"3 columns of numbers \(age, height, weight\)": "age,height,weight\n" + rows("{row},{x},{y}"),
    "line 42 has 'inf'": CLEAN + "1e999,2\n",
    "y column is constant": rows("{x},5"),
    "has 9 points": rows(points=POINTS[:9]),
    "3 columns of numbers": rows("{x},{y},{x}"),
    "header has 2 cells": "x,y\n" + commas(rows()),
    "decimals or thousands": rows("{row},125\t{row},250"),
    "column numbers that pandas writes": pd.DataFrame(POINTS).to_csv(index=False),
    r"2 data sets \(a, b\).*name: a": "dataset,x,y\n" + rows("a,{x},{y}") + rows("b,{x},{y}"),
    "'dino.', which may mean 'dino'": "dataset,x,y\ndino.,1,2\n" + rows("dino,{x},{y}"),
    "no rows": "x,y\n",
    "not text": b"PK\x03\x04\0\0\x08\xff\x81" * 9,
}


def read(folder, content):
    (folder / "my.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_planar(folder / "my.csv", "dino")


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_gives_the_clean_numbers(tmp_path, way):
    np.testing.assert_array_equal(read(tmp_path, SAVED[way]), POINTS)


@pytest.mark.parametrize("cause", REFUSED)
def test_a_fault_is_named(tmp_path, cause):
    with pytest.raises(InputError, match=rf"my\.csv: .*{cause}"):
        read(tmp_path, REFUSED[cause])


def test_marks_for_thousands(tmp_path):
    text, expected = rows("{x:,.2f};{y:,.2f}", POINTS * 100), (POINTS * 100).round(2)
    np.testing.assert_array_equal(read(tmp_path, text), expected)
    np.testing.assert_array_equal(read(tmp_path, text.translate(str.maketrans(".,", ",."))), expected)


def test_limits(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(InputError, match=r"2\.0 GiB"):
        read_planar(tmp_path / "huge.csv")
    monkeypatch.setattr("pointdrift.data.readers.text_points.MOST_PLANAR_POINTS", 39)
    with pytest.raises(InputError, match="more than 39 points"):
        read(tmp_path, CLEAN)


@given(
    st.lists(st.tuples(*[st.floats(-1e30, 1e30)] * 3), min_size=2, max_size=30),
    st.sampled_from([",", ";", "\t", " ", ", "]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_any_cloud_survives_text(points, separator, ending):
    text = ending.join(separator.join(map(repr, point)) for point in points)
    np.testing.assert_array_equal(parse_cloud("a.xyz", text.encode(), 0), points)


@pytest.mark.parametrize(
    ("head", "layout"),
    [
        ("40\n", "{x} {y} 1 255 0 0"),
        ("//R Z X Y\n", "9 1 {x} {y}"),
        ("", "{row},{x},{y},1"),
        ("", "{x} {y} 1"),
        ("# scanned at noon by Ann\n", "{x} {y} 1 90 80 70"),
        ("// unit: inch\n", "{x} {y} 1"),
        ("//X Y Z Intensity\n40\n", "{x} {y} 1 0.5"),
        ("Height (m);X (m);Y (m)\n", "1;{x};{y}"),
        ("x,y,z,elevation\n", "{x},{y},1,7"),
        ("id,Northing,Easting,Elev\n", "{row},{y},{x},1"),
        ("nx,ny,nz,px,py,pz\n", "0,1,0,{x},{y},1"),
        ("Normals:0,Points:0,Points:1,Points:2\n", "0,{x},{y},1"),
        (",V1,V2,V3\n", "{row},{x},{y},1"),
        ("", "10{row:02} {x} {y} 1"),
    ],
)
def test_a_clouds_columns(head, layout):
    cloud = parse_cloud("a.pts", (head + rows(layout)).encode(), 0)
    np.testing.assert_array_equal(cloud, np.c_[POINTS, np.ones(40)])


GRID = np.c_[np.arange(120) // 60 * 3, np.arange(120) % 60]
HEIGHTS, COLOURS = np.random.default_rng(1).normal(size=(120, 1)), np.arange(360).reshape(-1, 3) % 256
NORMALS = np.c_[np.sin(HEIGHTS), np.cos(HEIGHTS) * 0.6, np.cos(HEIGHTS) * 0.8].round(4)
ONE_READING = {
    "a grid with intensities.txt": np.c_[GRID, HEIGHTS, HEIGHTS / 9],
    "a grid with colours.txt": np.c_[GRID, HEIGHTS, COLOURS],
    "a grid with normals.txt": np.c_[GRID, HEIGHTS, NORMALS],
    "a grid whose first rows are whole.txt": np.c_[GRID / 7, HEIGHTS, HEIGHTS / 9],
    "voxels with normals.txt": np.c_[GRID, COLOURS[:, 0], NORMALS],
    "voxels with colours and normals.txt": np.c_[GRID, COLOURS[:, 0], COLOURS, NORMALS],
    "voxels with colours.xyzrgb": np.c_[GRID, COLOURS[:, 0], COLOURS / 255],
}


@pytest.mark.parametrize("name", ONE_READING)
def test_whole_numbers_are_coordinates_if_no_later_columns_can_be(name):
    text = "\n".join(" ".join(f"{value:.17g}" for value in row) for row in ONE_READING[name])
    np.testing.assert_array_equal(parse_cloud(name, text.encode(), 0), ONE_READING[name][:, :3])


def test_row_numbers_with_a_gap_are_skipped_in_a_long_cloud():
    cloud = np.random.default_rng(0).normal(size=(3000, 3))
    text = pd.DataFrame(cloud).drop(700).to_csv(header=False)
    np.testing.assert_array_equal(parse_cloud("a.csv", text.encode(), 0), np.delete(cloud, 700, axis=0))


def test_a_curve_may_start_at_zero_and_one(tmp_path):
    curve = np.c_[np.arange(20) / 7, np.cos(np.arange(20) / 7)]
    np.testing.assert_array_equal(read(tmp_path, rows(points=curve)), curve)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("41\n" + rows("{x} {y} 1"), "40 of 41"),
        ("x,y,w\n" + rows("{x},{y},{x}"), r"\(x, y, w\), and does not say"),
        ("z,x,w\n" + rows("{x},{y},{x}"), "does not say"),
        ("x,y,z,x\n" + rows("{x},{y},1,{y}"), "one each of x, y, z"),
        ("a,b,c,d,e,f\n" + rows("0,0,1,{x},{y},1"), "a, b, c, d, e, f"),
        (rows("{row}7 {x} {y} 1"), "no header"),
        (rows("{row} {x} {y}"), "no header"),
        (rows("4 {x} {y} {x}"), "no header"),
        (rows("{row}7 {x} {y} {x} 0 0.6 0.8"), "no header"),
        (rows("{row} {x} {y} 1") * 2, "no header"),
        ("0 1 2\n" + rows("{x} {y} 1"), "column numbers that pandas writes"),
        (rows("{row}0 0 9 {x} {y} 0.5"), "no header"),
        ("\n".join(" ".join(map(str, row)) for row in POINTS.T[[0, 1, 0]]), "40 columns"),
        (rows("[{x} {y} 1 0 0 9]"), "line 1 has '\\["),
        ("object,x,y,z\n" + rows("a,{x},{y},1") + rows("b,{x},{y},1"), "column 1 may tell shapes apart"),
        ("shape,step,x,y,z\n" + rows("0,0,{x},{y},1") + rows("0,1,{x},{y},1"), "column 2 may tell"),
        (rows("a {x} {y} 1") + rows("b {x} {y} 1"), "column 1 may tell shapes apart"),
        ("shape,x,y,z\nJug.,1,2,3\n" + rows("jug,{x},{y},1"), "'Jug.' and 'jug' may be one shape"),
        ("shape,x,y,z\n" + rows("a,{x},{y},1") + ",1,2,3\n", "line 42 names no shape"),
    ],
    ids=lambda value: value[:12],
)
def test_a_cloud_that_leaves_a_choice_is_refused(text, cause):
    with pytest.raises(InputError, match=rf"a\.pts: .*({cause})"):
        parse_cloud("a.pts", text.encode(), 0)


@pytest.mark.parametrize("way", ["csv", "csv index", "parquet", "parquet index", "parquet two levels"])
def test_a_shape_column_or_index_splits_shapes(tmp_path, way):
    clouds = np.random.default_rng(0).normal(size=(3, 15, 3))
    frame = pd.DataFrame(clouds.reshape(-1, 3), columns=[*"XYZ"])
    frame = frame.assign(
        dataset="mine", shape=np.repeat(["a", "b", "c"], 15), point=np.tile(np.arange(15), 3)
    )
    frame = frame.set_index("shape" if "index" in way else ["shape", "point"]) if " " in way else frame
    if way == "csv":
        frame.loc[3, "shape"] = "a "
    path = tmp_path / f"a.{way.split()[0]}"
    getattr(frame.sort_values("point", kind="stable"), f"to_{path.suffix[1:]}")(path)
    found = read_cloud_set(path)
    assert found.names == ["a", "b", "c"]
    np.testing.assert_array_equal(found.clouds, clouds)


@pytest.mark.slow
def test_one_odd_cell_far_down_a_long_table(tmp_path):
    points = np.random.default_rng(0).normal(size=(300_000, 2)).round(3)
    text = "x;y\n" + commas(rows("{x};{y}", points)) + "−1.000,5;2\n"
    np.testing.assert_array_equal(read(tmp_path, text), [*points, (-1000.5, 2)])


def test_the_packaged_sets_have_the_same_statistics():
    for name in DATASAURUS:
        points = packaged_datasaurus(name)
        assert points.shape == (142, 2)
        np.testing.assert_allclose(points.mean(axis=0), [54.265, 47.835], atol=0.01)


@pytest.mark.parametrize("form", ["Long", "Wide"])
def test_upstream_equals_the_package(real_data, form):
    for name in DATASAURUS:
        found = read_planar(real_data / "datasaurus" / f"DatasaurusDozen-{form}.tsv", name)
        np.testing.assert_allclose(found, packaged_datasaurus(name), atol=1e-9)
