"""The smoke run's page in headless Chromium, alone in a folder and with no network."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

from pointdrift.files import folder_name
from pointdrift.parquet import read_parquet, write_parquet
from pointdrift.report.page.build import write_page
from pointdrift.report.page.contents import Exhibit

pytestmark = pytest.mark.slow
webdriver = pytest.importorskip("selenium.webdriver")

NAMES = ["my data (v2)", "données", "a$b_c", "<b>x</b>", "</script><img src=x>"]
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-prefers-reduced-motion",  # Nothing plays unasked.
]


class Page:
    def __init__(self, driver, file):
        self.driver = driver
        driver.set_window_size(1300, 1100)
        driver.get(file.as_uri())
        self.settle()

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def each(self, selector, field):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found[arguments[1]])"
        return self.driver.execute_script(script, selector, field)

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def settle(self):
        self.until(lambda: set(self.each(".player", "ariaBusy")) == {"false"})

    def choose(self, player, menu, index):
        self.find(f"#{player} [name={menu}] option:nth-child({index + 1})").click()
        self.settle()

    def picture(self, player):
        return self.driver.execute_script("return arguments[0].toDataURL()", self.find(f"#{player} canvas"))

    def position(self, player):
        return self.find(f"#{player} output").text


@pytest.fixture(scope="module")
def chromium():
    binary, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (binary and chromedriver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    for flag in [*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


@pytest.fixture
def driver(chromium):
    yield chromium
    assert chromium.get_log("browser") == []


@pytest.fixture
def page(driver, smoke, tmp_path):
    shutil.copy(smoke / "results/smoke/index.html", tmp_path)
    return Page(driver, tmp_path / "index.html")


def test_a_console_error_would_be_seen(page):
    page.driver.execute_script("setTimeout(() => missing())")
    page.until(lambda: any("missing" in entry["message"] for entry in page.driver.get_log("browser")))


def test_every_figure_and_table_is_there_and_every_link_leads_somewhere(page, smoke):
    results = smoke / "results" / "smoke"
    stems = {file.stem for kind in ("figures", "tables") for file in (results / kind).iterdir()}
    assert set(page.each(".exhibit[id]", "id")) == stems
    widths = page.each(".picture img", "naturalWidth")
    assert len(widths) == len(list(results.glob("figures/*.png"))) and min(widths) > 0
    assert len(page.each("#claims .verdict", "id")) == len(pd.read_csv(results / "tables/claims.csv"))
    for selector in (".summary", "#shapes .note", "#run"):
        assert "built-in shapes, not ShapeNet" in page.find(selector).text
    for link in page.driver.execute_script("return [...document.links].map((a) => a.getAttribute('href'))"):
        assert page.each(link, "id") if link.startswith("#") else (results / link).is_file()


@pytest.mark.parametrize("player", ["planar", "shapes"])
def test_a_player_scrubs_by_keyboard_and_plays(page, player):
    assert page.position(player).endswith("t = 0")
    pictures = [page.picture(player)]
    for key in (webdriver.Keys.HOME, webdriver.Keys.RIGHT):
        page.find(f"#{player} [name=frame]").send_keys(key)
        pictures.append(page.picture(player))
    assert page.position(player).startswith("step 1,")
    assert len(set(pictures)) == 3

    play = page.find(f"#{player} [name=play]")
    play.send_keys(webdriver.Keys.ENTER)
    page.until(lambda: not page.position(player).startswith("step 1,"))
    assert play.text == "Pause"
    page.until(lambda: play.text == "Play")
    assert page.position(player).endswith("t = 0")


@pytest.mark.parametrize(
    ("player", "menu", "count"), [("planar", "model", 3), ("shapes", "model", 3), ("shapes", "cloud", 2)]
)
def test_each_choice_shows_something_else(page, player, menu, count):
    pictures = set()
    for index in range(count):
        page.choose(player, menu, index)
        pictures.add(page.picture(player))
    assert len(pictures) == count


def test_each_layer_of_the_2d_player_can_be_switched(page):
    pictures = {page.picture("planar")}
    for layer in ("drift", "trails", "data"):
        page.find(f"#planar [name={layer}]").click()
        pictures.add(page.picture("planar"))
    assert len(pictures) == 4


def test_the_2d_player_draws_the_stored_points(page, smoke):
    stored = pd.read_parquet(smoke / "results/smoke/injected/dino/tuned/trajectories.parquet")
    points = stored.query("seed == 0 and t == 0")[["x", "y"]].to_numpy() / 3
    points = points[np.abs(points).max(axis=1) < 0.95]
    page.find("#planar [name=drift]").click()
    script = """
        const [canvas, points] = arguments, half = canvas.width / 2;
        const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        pen.drawImage(canvas, 0, 0);
        const { data } = pen.getImageData(0, 0, canvas.width, canvas.height);
        const pixel = (place) => Math.floor(half * (1 + place));
        return points.map(([x, y]) => data[4 * (pixel(-y) * canvas.width + pixel(x)) + 3]);
    """
    there, mirrored = (
        np.array(page.driver.execute_script(script, page.find("#planar canvas"), places.tolist())) > 128
        for places in (points, points * [1, -1])
    )
    assert len(there) > 50 and there.all() and mirrored.mean() < 0.3


def test_the_shape_turns_by_keyboard_and_by_dragging(page):
    canvas, pictures = page.find("#shapes canvas"), {page.picture("shapes")}
    canvas.send_keys(webdriver.Keys.LEFT)
    pictures.add(page.picture("shapes"))
    webdriver.ActionChains(page.driver, duration=0).drag_and_drop_by_offset(canvas, 60, 20).perform()
    assert len({*pictures, page.picture("shapes")}) == 3


def test_a_figure_enlarges_by_keyboard(page):
    page.find("#diffpcg_fig2 .picture").send_keys(webdriver.Keys.ENTER)
    assert page.find("dialog img").is_displayed()
    assert page.each("dialog img", "src") == page.each("#diffpcg_fig2 img", "src")
    webdriver.ActionChains(page.driver).send_keys(webdriver.Keys.ESCAPE).perform()
    assert not page.find("dialog").is_displayed()


def test_nothing_overflows_a_narrow_screen(page):
    screen = {"width": 340, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    widths = page.each("html", "scrollWidth")
    page.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert widths[0] <= 340


def test_many_awkwardly_named_data_sets_stay_text_and_can_be_chosen(driver, smoke, tmp_path):
    results = shutil.copytree(smoke / "results/smoke", tmp_path / "results")
    for number, name in enumerate(NAMES):
        folder = shutil.copytree(results / "injected/dino", results / "injected" / folder_name(name))
        points, metadata = read_parquet(folder / "data.parquet")
        write_parquet(folder / "data.parquet", points[number::5], {**metadata, "name": name})
    exhibits = [Exhibit("injected_fig3", "Overview", "", "injected", name) for name in NAMES]
    folders = [results / "injected" / folder_name(name) for name in NAMES]
    # With no 3D models, as in a run with `diffpcg: false`.
    write_page(results / "index.html", exhibits, {f: {"tuned": f / "tuned"} for f in folders}, {}, [])

    page, pictures = Page(driver, results / "index.html"), set()
    assert page.each("#planar [name=subject] option", "textContent") == NAMES
    assert page.each("#injected summary", "textContent") == NAMES
    page.find("#planar [name=data]").click()
    for index in range(len(NAMES)):
        page.choose("planar", "subject", index)
        pictures.add(page.picture("planar"))
    assert len(pictures) == len(NAMES)

    assert page.each("#injected details", "open") == [True, False, False, False, False]
    page.find("nav [href='#injected-4']").click()
    page.until(lambda: page.each("#injected-4", "open") == [True])
