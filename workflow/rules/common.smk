import posixpath
import re
import sys

from snakemake.io import flag

from pointdrift.errors import InputError
from pointdrift.files import PROJECT
from pointdrift.runtime.code_digest import code_digest
from pointdrift.workflow import engine
from pointdrift.workflow.catalogue import catalogue
from pointdrift.workflow.data_plan import DataPlan
from pointdrift.workflow.diffpcg_plan import DiffPcgPlan
from pointdrift.workflow.injected_plan import InjectedPlan
from pointdrift.workflow.reruns import Planner


def checked(function, *arguments):
    """Call `function` while planning, and stop with one message if the input is bad."""
    try:
        return function(*arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


settings = checked(engine.settings_of, workflow, config)
# Scripts read from here what must not rerun a job, such as the time between checkpoints.
config = settings.model_dump()

OUT = f"results/{settings.name}"
DATA = DataPlan(settings.cache, settings.injected.datasaurus if settings.injected else "package")
INJECTED = settings.injected and checked(InjectedPlan, OUT, settings.injected, DATA)
DIFFPCG = settings.diffpcg and checked(DiffPcgPlan, OUT, settings.diffpcg, DATA)
PLANS = [plan for plan in (INJECTED, DIFFPCG) if plan]
CATALOGUE = catalogue(OUT, INJECTED, DIFFPCG)
PLANNER = Planner(workflow, config, ancient)


def needs(*sets, **named):
    """All of a job's inputs. It then runs only if its record no longer holds (see `workflow.reruns`)."""
    inputs = PLANNER.needs(*sets, **named)
    return flag(unpack(inputs), "needs", id(inputs))


def add_rule(name, *, input, output, params={}, runs=None, local=False, threads=1, resources={}, where={}):
    """Declare jobs that run `scripts/<runs or name>.py`, with a log, a benchmark and a digest of their code.

    `output` is a file, a list, or files by name. `where` constrains wildcards. A `local` job takes less time
    than the wait in a cluster's queue, so it runs where Snakemake does.
    """
    runs = runs or name
    named = output if isinstance(output, dict) else {}
    plain = [] if named else output if isinstance(output, list) else [output]
    job = posixpath.join(name, *re.findall(r"\{\w+\}", [*plain, *named.values()][0]))
    code = {"code": code_digest(PROJECT / "scripts" / f"{runs}.py")} if input else {}
    path = engine.undated(workflow, str(workflow.source_path(f"../../scripts/{runs}.py")), runs)

    rule:
        name:
            name
        input:
            input or [],
        output:
            *plain,
            **named,
        log:
            f"{OUT}/logs/{job}.log",
        benchmark:
            f"{OUT}/benchmarks/{job}.tsv"
        wildcard_constraints:
            **where,
        localrule: local
        conda:
            str(PROJECT / "envs" / "environment.yaml")
        threads: threads
        resources:
            **resources,
        params:
            **code,
            **params,
        script:
            path


def files_of(entries):
    return [f"{OUT}/{file.as_posix()}" for entry in entries for file in entry.exhibit.files]


def listed_in(section):
    return files_of(
        entry for entry in CATALOGUE.values() if entry.listed and entry.exhibit.section == section
    )


wildcard_constraints:
    dataset="[^/]+",
    config="[^/]+",
    category="[^/]+",
    run=DIFFPCG.run_pattern if DIFFPCG else "[^/]+",
    protocol="[a-z-]+",
