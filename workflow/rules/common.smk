import os
import sys

from snakemake.io import flag

from pointdrift.code_digest import code_digest
from pointdrift.errors import InputError
from pointdrift.files import PROJECT, folder_name
from pointdrift.reruns import Planner
from pointdrift.settings import load_settings
from pointdrift.settings_file import typed_arguments, typed_layers


def refuse(message):
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def checked(function, *arguments):
    """Call `function` while planning, and stop with one message if the input is bad."""
    try:
        return function(*arguments)
    except InputError as error:
        refuse(error)


layers = checked(typed_layers, config, workflow.configfiles, workflow.config_settings)
settings = checked(load_settings, layers, ", ".join(map(str, workflow.configfiles)) or "--config")
CAPTIONS = str(PROJECT / "workflow" / "report")
# Scripts and captions read from here what must not rerun a job, such as the time between checkpoints.
config = {**settings.model_dump(), "captions": CAPTIONS}

OUT = f"results/{settings.name}"
CACHE = settings.cache
ENV = str(PROJECT / "envs" / "environment.yaml")
PRINTED = str(PROJECT / "resources" / "printed")
STYLE = str(PROJECT / "resources" / "style.mplstyle")


planner = Planner(workflow, config, ancient)


def needs(*sets, **named):
    """All of a rule's inputs. Its job then runs only if its record no longer holds: see `pointdrift.reruns`."""
    inputs = planner.needs(*sets, **named)
    return flag(unpack(inputs), "needs", id(inputs))


def script_of(name):
    if not workflow.is_main_process:
        return str(PROJECT / "scripts" / f"{name}.py")
    # Snakemake reruns a job whose script has a newer date, so it is given an old-looking copy.
    copy = str(workflow.source_path(f"../../scripts/{name}.py"))
    os.utime(copy, (1, 1))
    return copy


def code(name):
    """As a parameter, reruns a job when its script or any module behind it changes."""
    return code_digest(PROJECT / "scripts" / f"{name}.py")


def log_of(job):
    return f"{OUT}/logs/{job}.log"


def benchmark_of(job):
    return f"{OUT}/benchmarks/{job}.tsv"


def captioned(files, caption, category):
    """Outputs, of which the first goes into Snakemake's report with `workflow/report/<caption>.rst`."""
    # Snakemake fills no wildcards into a caption's path, so a template includes the right file.
    text = f"{CAPTIONS}/numbered.jinja" if "{" in caption else f"{CAPTIONS}/{caption}.rst"
    return [report(files[0], caption=text, category=category), *files[1:]]


def figure(name, caption=None):
    return captioned(
        [f"{OUT}/figures/{name}.{kind}" for kind in ("png", "svg", "pdf")], caption or name, "Figures"
    )


def table(name):
    return captioned([f"{OUT}/tables/{name}.{kind}" for kind in ("csv", "md", "tex")], name, "Tables")


def files_of(target):
    """The files of one of the named figures or tables, as a rule's input."""
    return [f"{file}" for file in (figure if "_fig" in target else table)(target)]


wildcard_constraints:
    dataset="[^/]+",
    category="[^/]+",
    variant="[^/]+",
    seed=r"\d+",
