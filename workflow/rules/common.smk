import sys

from pointdrift.code_digest import code_digest
from pointdrift.errors import InputError
from pointdrift.files import PROJECT, folder_name
from pointdrift.settings import load_settings


def checked(function, *arguments):
    """Call `function` while planning, and stop with one message if the input is bad."""
    try:
        return function(*arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


settings = checked(load_settings, config, ", ".join(map(str, workflow.configfiles)) or "--config")

OUT = f"results/{settings.name}"
CACHE = settings.cache
ENV = str(PROJECT / "envs" / "environment.yaml")
STYLE = str(PROJECT / "resources" / "style.mplstyle")


def script(name):
    return str(PROJECT / "scripts" / f"{name}.py")


def code(name):
    """As a parameter, reruns a job when its script or any module behind it changes."""
    return code_digest(PROJECT / "scripts" / f"{name}.py")


def log_of(job):
    return f"{OUT}/logs/{job}.log"


def benchmark_of(job):
    return f"{OUT}/benchmarks/{job}.tsv"


def captioned(stem, shown, others, category):
    """Outputs that differ in suffix. The first goes into Snakemake's report, with its caption."""
    caption = str(PROJECT / "workflow" / "report" / f"{category[1]}.rst")
    return [report(stem + shown, caption=caption, category=category[0]), *(stem + suffix for suffix in others)]


def figure(name, caption=None):
    """A figure's three files. The caption is `workflow/report/<caption or name>.rst`."""
    return captioned(f"{OUT}/figures/{name}", ".png", [".svg", ".pdf"], ("Figures", caption or name))


def table(name):
    return captioned(f"{OUT}/tables/{name}", ".csv", [".md", ".tex"], ("Tables", name))


wildcard_constraints:
    dataset="[^/]+",
    category="[^/]+",
    variant="[^/]+",
    seed=r"\d+",
