from dataclasses import asdict

from pointdrift.report.page import TEMPLATE_FOLDERS
from pointdrift.runtime.code_digest import module_digest
from pointdrift.workflow.provenance import note_data, start_run, without_secrets

LISTED = [entry for entry in CATALOGUE.values() if entry.listed]
RESULTS, RUN_RECORD, PAGE = files_of(LISTED), f"{OUT}/run.json", f"{OUT}/index.html"
RECORDED_SETTINGS = without_secrets(settings.model_dump(mode="json"))
# No input of `record_run`, so that redrawing a figure never fetches or prepares anything.
config["data"] = PREPARED

PLAYED = {plan.space: plan.played() for plan in PLANS}
ANIMATED = {plan.space: plan.animated() for plan in PLANS}
ANIMATIONS = [f"{OUT}/animations/forming_{space}.gif" for space in ANIMATED]


rule models:
    input:
        lambda wildcards: engine.wanted_models(workflow, PLANS),


rule animations:
    input:
        ANIMATIONS,


# Each figure and table that a paper numbers is a target, as is each that is not of one data set or category.
for stem, entry in CATALOGUE.items():
    if not entry.exhibit.group or re.fullmatch(r"injected_fig\d", stem):

        rule:
            name:
                stem
            input:
                files_of([entry]),


for kind, suffixes, style in (
    ("figure", ["png", "svg", "pdf"], [str(PROJECT / "resources" / "style.mplstyle")]),
    ("table", ["csv", "md", "tex"], []),
):
    first, *others = [f"{OUT}/{kind}s/{{stem}}.{suffix}" for suffix in suffixes]
    stems = [stem for stem, entry in CATALOGUE.items() if entry.exhibit.is_table == (kind == "table")]
    caption = str(PROJECT / "workflow" / "report" / "caption.rst")
    add_rule(
        f"make_{kind}",
        runs="draw",
        input=needs(reads=lambda wildcards: list(CATALOGUE[wildcards.stem].reads), style=style),
        output=[report(first, caption=caption, category=f"{kind.title()}s"), *others],
        params=dict(
            function=lambda wildcards: CATALOGUE[wildcards.stem].qualified_function,
            function_code=lambda wildcards: module_digest(
                CATALOGUE[wildcards.stem].qualified_function.split(":")[0]
            ),
            arguments=lambda wildcards: CATALOGUE[wildcards.stem].arguments,
            caption=lambda wildcards: CATALOGUE[wildcards.stem].exhibit.caption,
        ),
        where=dict(stem="|".join(map(re.escape, stems))),
        local=True,
    )

add_rule(
    "animate",
    input=needs(trajectories=lambda wildcards: f"{ANIMATED[wildcards.space]}/trajectories.parquet"),
    output=f"{OUT}/animations/forming_{{space}}.gif",
    where=dict(space="[23]d"),
    local=True,
)
add_rule(
    "record_run",
    input=needs(results=RESULTS),
    output=update(RUN_RECORD),
    params=dict(settings=RECORDED_SETTINGS),
    local=True,
)
add_rule(
    "page",
    input=needs(
        run=RUN_RECORD,
        results=RESULTS,
        points=[f"{folder}/data.parquet" for folder in PLAYED.get("2d", [])],
        drift=(
            [file for name in INJECTED.listed for file in INJECTED.files(name, "drift.parquet")]
            if INJECTED
            else []
        ),
        trajectories=[
            f"{folder}/trajectories.parquet"
            for subjects in PLAYED.values()
            for models in subjects.values()
            for folder in models.values()
        ],
        templates=sorted(str(file) for folder in TEMPLATE_FOLDERS for file in folder.glob("[a-z]*.*")),
    ),
    output=PAGE,
    params=dict(
        exhibits=lambda wildcards: [asdict(entry.exhibit) for entry in LISTED],
        planar=lambda wildcards: PLAYED.get("2d", {}),
        shapes=lambda wildcards: PLAYED.get("3d", {}),
        arguments=lambda wildcards: engine.arguments_of(workflow),
    ),
    local=True,
)


# These keep the record true in a run of any other target. Snakemake calls them only if there is work to do.
onstart:
    checked(start_run, RUN_RECORD, RECORDED_SETTINGS)
    checked(note_data, RUN_RECORD, PREPARED)  # The page reads it while the run lasts.
    engine.lift_rate_limit(workflow)


onsuccess:
    checked(note_data, RUN_RECORD, PREPARED)


onerror:
    checked(note_data, RUN_RECORD, PREPARED)
