"""Which workflow jobs run again: those whose record no longer holds, and no others.

Snakemake goes by dates, and by notes that stay behind in `.snakemake`. So each rule takes its inputs from
`Planner.needs`. A job that holds gets them as `ancient`, and any other also gets a file that is newer than
its outputs.
"""

import dataclasses
import os
import runpy
import shutil
import sys
import time
from collections import namedtuple
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from pointdrift.errors import InputError
from pointdrift.files import write_text
from pointdrift.workflow.records import Json, Records, describe_outputs, describe_params, is_training, version

#: Snakemake's reason for a job then reads "Updated input files: .snakemake/record-differs".
_OUTDATED = ".snakemake/record-differs"
Inputs = dict[str, str | list[str]]
_DECLARED: dict[int, "Needs"] = {}


@dataclasses.dataclass(eq=False)
class Needs:
    """A rule's input function. `sets` are functions that give several named inputs."""

    planner: "Planner"
    sets: tuple[Callable[[Any], Inputs], ...]
    named: Mapping[str, Any]

    def __call__(self, wildcards: Any) -> Inputs:
        try:
            return self.planner.inputs(self, wildcards)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)

    def expand(self, wildcards: Any) -> Inputs:
        def files(entry: Any) -> Any:
            if callable(entry):
                return entry(wildcards)
            if isinstance(entry, str):
                return entry.format_map(wildcards._asdict())
            return list(_flat(map(files, entry)))

        entries = {name: files(entry) for name, entry in self.named.items()}
        return entries | {name: entry for given in self.sets for name, entry in given(wildcards).items()}


class Job:
    """A rule with its wildcards filled in."""

    def __init__(self, rule: Any, wildcards: Mapping[str, str]) -> None:
        self.rule, self.needs = rule, _needs_of(rule)
        self.wildcards: Any = namedtuple("Wildcards", wildcards)(**wildcards)
        self.output = rule.expand_output(wildcards)[0]
        self.first, self.training = str(self.output[0]), is_training(self.output)

    @cached_property
    def inputs(self) -> Inputs:
        return self.needs.expand(self.wildcards) if self.needs else {}

    @cached_property
    def files(self) -> list[str]:
        return list(_flat(self.inputs.values()))

    @cached_property
    def params(self) -> Json:
        given = self.rule.params.items()
        return {name: value(self.wildcards) if callable(value) else value for name, value in given}

    @property
    def is_made(self) -> bool:
        return all(map(os.path.exists, self.output))


class Planner:
    """Decides for the rules of one results folder. `ancient` is Snakemake's flag of that name."""

    def __init__(self, workflow: Any, settings: Mapping[str, Any], ancient: Callable[[Any], Any]) -> None:
        self.workflow, self.settings, self.ancient = workflow, settings, ancient
        self.records = Records.of(settings)
        self._makers: dict[str, Job | None] = {}
        self._holds: dict[str, bool] = {}

    def needs(self, *sets: Callable[[Any], Inputs], **named: Any) -> Needs:
        """Its rule must flag it with its `id`, under the name `needs`."""
        needs = Needs(self, sets, named)
        return _DECLARED.setdefault(id(needs), needs)

    def inputs(self, needs: Needs, wildcards: Any) -> Inputs:
        rule = next(rule for rule in self.workflow.rules if _needs_of(rule) is needs)
        job = Job(rule, dict(wildcards.items()))
        if not self.workflow.is_main_process:  # On a cluster's node, all is decided.
            return job.inputs
        planned = self._planned
        if not self.holds(job):
            for file in filter(os.path.exists, job.output):
                if Path(file).stat().st_mtime >= planned:  # A copy from a machine whose clock is ahead.
                    os.utime(file, (planned - 2, planned - 2))
            return job.inputs | {"outdated": _OUTDATED}

        if rule.name in self.workflow.dag_settings.targets and not Path(rule.benchmark).exists():
            write_text(rule.benchmark, "")  # Snakemake would run a target again for its timings alone.

        # Snakemake would make a missing input for some other job, and then run this one as well.
        def at_hand(entry: str | list[str]) -> bool:
            return all(self._is_ready(file) for file in _flat([entry]) if self.records.is_cached(file))

        inputs = {name: entry for name, entry in job.inputs.items() if at_hand(entry)}
        inputs["outdated"] = _OUTDATED
        self._forget_other_notes(job, list(_flat(inputs.values())))
        return {name: self.ancient(entry) for name, entry in inputs.items()}

    def holds(self, job: Job) -> bool:
        """Whether the job's outputs are what it would make now."""
        if job.first not in self._holds:
            self._holds[job.first] = self._judge(job)
        return self._holds[job.first]

    @cached_property
    def _planned(self) -> float:
        write_text(_OUTDATED, f"{time.time_ns()}\n")  # Snakemake overlooks a new date on the same text.
        return Path(_OUTDATED).stat().st_mtime

    def _judge(self, job: Job) -> bool:
        if not job.needs or not Path(job.first).exists():
            return job.is_made and not self._is_forced(job)
        record = self.records.read(job.first)
        if self.workflow.touch and job.is_made and not self.records.is_cached(job.first):
            self._accept(job)
            return True
        change = "forced" if self._is_forced(job) else self._change(job, record)
        if change and job.training and self.workflow.executor_plugin:
            self._give_up_model(job, record, change)
        return not change

    def _change(self, job: Job, record: Json) -> str | None:
        """What differs from the record, if anything."""
        if record.get("outputs") != describe_outputs(job.output):
            return "its files"
        params = describe_params(job.params)
        changed = [
            name for name in params | record["params"] if params.get(name) != record["params"].get(name)
        ]
        if changed and record["source"] == job.params.get("source"):
            return ", ".join(changed)
        if len(job.files) != len(record["inputs"]) or not all(
            self._is_same(job, file, was) for file, was in zip(job.files, record["inputs"], strict=True)
        ):
            return "its data"
        return ", ".join(changed) or None

    def _is_same(self, job: Job, file: str, was: Json) -> bool:
        maker = self._maker(file)
        if maker and self.records.is_cached(file):
            if was.get("origin") == self._origin(maker):
                return True
            # Other dates, paths or reading code may well give the same points. Only preparing them tells.
            if self.records.is_cached(job.first) or not self._prepare(maker):
                return False
        elif maker and not self.holds(maker):
            return False
        return was["digest"] == self.records.describe_input(file, job.training)["digest"]

    def _origin(self, maker: Job) -> str:
        return self.records.origin(maker.first, describe_params(maker.params))

    def _maker(self, file: str) -> Job | None:
        if file not in self._makers:
            rule = next((rule for rule in self.workflow.rules if rule.is_producer(file)), None)
            self._makers[file] = rule and Job(rule, rule.get_wildcards(file))
        return self._makers[file]

    def _is_ready(self, file: str) -> bool:
        return self.holds(maker) if (maker := self._maker(file)) else Path(file).exists()

    def _prepare(self, job: Job) -> bool:
        """Make an entry of the cache now, in this process, unless that takes a download."""
        if self.holds(job):
            return True
        if not job.needs or not all(self._prepare(maker) for maker in map(self._maker, job.files) if maker):
            return False
        log = job.rule.expand_log(job.wildcards._asdict())
        Path(log[0]).parent.mkdir(parents=True, exist_ok=True)
        named = type(job.output)
        given = SimpleNamespace(
            rule=job.rule.name,
            wildcards=job.wildcards,
            input=named(fromdict=job.inputs),
            params=named(fromdict=job.params),
            output=job.output,
            log=log,
            threads=1,
            resources={},
            config=self.settings,
        )
        print(f"Preparing {job.first}, to compare its points with the records.", file=sys.stderr)
        try:
            runpy.run_path(job.rule.script, {"snakemake": given})
        except SystemExit as stop:
            if stop.code:
                raise
        self._holds[job.first] = True
        return True

    def _is_forced(self, job: Job) -> bool:
        asked = self.workflow.dag_settings
        named = {*asked.forcerun, *(asked.targets if asked.forcetargets else ())}
        files = {Path(name).resolve() for name in named}
        is_named = job.rule.name in named or any(
            Path(file).resolve() in files for file in job.output if files
        )
        return asked.forceall or is_named

    def _accept(self, job: Job) -> None:
        """Under `--touch`, record a job's outputs as made from what is there now."""
        inputs = []
        for file in job.files:
            if (maker := self._maker(file)) and self.records.is_cached(file) and not self._prepare(maker):
                inputs.append({"digest": None, "origin": self._origin(maker)})
            else:
                inputs.append(self.records.describe_input(file, job.training))
        given = {"params": describe_params(job.params), "source": job.params.get("source"), "inputs": inputs}
        if not self.workflow.dryrun:
            self.records.write(job.first, given | {"outputs": describe_outputs(job.output)})

    def _give_up_model(self, job: Job, record: Json, change: str) -> None:
        """Refuse to train over a model unless the user brought that about, and keep a copy even then."""
        if record and record["outputs"] is None:
            return
        if not self._is_forced(job) and (objection := self._objection(job, record, change)):
            rules = [rule for rule in self.workflow.rules if is_training(rule.output)]
            if record:
                rules = [rule for rule in rules if rule.script == job.rule.script]
            raise InputError(
                f"{job.first}: {objection}\nNo model was changed. To train beside it, set another `name`. "
                f"To train over it, add --forcerun {' '.join(rule.name for rule in rules)}"
            )
        model = Path(job.first)
        trained = datetime.fromtimestamp(model.stat().st_mtime, UTC)
        copy = model.with_name("replaced") / f"{trained:%Y-%m-%d-%H%M%S}{model.suffix}"
        print(
            f"{model} will be trained again (reason: {change}). The old one goes to {copy}.", file=sys.stderr
        )
        if not self.workflow.dryrun:
            copy.parent.mkdir(exist_ok=True)
            shutil.copy2(model, copy)

    def _objection(self, job: Job, record: Json, change: str) -> str | None:
        keep = "To keep the trained models as they are, run once with `models --touch` and the same settings."
        if missing := [str(file) for file in job.output if not Path(file).exists()]:
            return f"its training also wrote {missing[0]}, which is missing. Put that file back."
        if not record:
            return f"has no record of what trained it; the first release kept none. {keep}"
        if change == "its files":
            return f"it or a file beside it is not what its training wrote, and may be damaged. {keep}"
        if change == "its data" and record["source"] != job.params["source"]:
            return f"was trained on {record['source']}, and these settings name {job.params['source']}."
        if record["version"] != version():
            return f"was trained by pointdrift {record['version']}, and {change} changed since. {keep}"
        entries = [self._maker(file) for file in job.files if self.records.is_cached(file)]
        if change == "its data" and not all(self._prepare(entry) for entry in entries if entry):
            return "its data may have changed, and is not downloaded. Run the target `data` first."
        return None

    def _forget_other_notes(self, job: Job, inputs: list[str]) -> None:
        """Do as `--cleanup-metadata` does, where Snakemake's own notes would run a job that holds."""
        params = {repr(value) for value in job.params.values() if not dataclasses.is_dataclass(value)}
        expected = sorted(inputs), params, job.rule.run_func_src
        for file in job.output:
            notes = self.workflow.persistence.metadata(file)
            if (
                not notes
                or (notes.input, set(notes.params or ()), notes.code) != expected
                or self.workflow.deployment_settings.deployment_method
            ):
                self.workflow.persistence.cleanup_metadata(file)


def _needs_of(rule: Any) -> Needs | None:
    flags = getattr(rule.input[0], "flags", {}) if rule.input else {}
    return _DECLARED.get(flags.get("needs", 0))


def _flat(entries: Any) -> Iterator[str]:
    for entry in entries:
        yield from [str(entry)] if isinstance(entry, str) else _flat(entry)
