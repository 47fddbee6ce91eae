from pointdrift.provenance import note_data, start_run, without_secrets

RESULTS = [*INJECTED_OUTPUTS, *DIFFPCG_OUTPUTS, *DIAGNOSTICS_3D_OUTPUTS, *files_of("claims")]
RUN_RECORD = f"{OUT}/run.json"
RECORDED_SETTINGS = without_secrets(settings.model_dump(mode="json"))
RECORDED_DATA = [*map(points_of, settings.injected.datasets), *all_shapes()]


rule data:
    input:
        RECORDED_DATA,


def trained_models(wildcards):
    """Under `--touch`, which accepts the models as they are, only those that exist."""
    variants = runs(dict.fromkeys([*VARIANTS, *PRIORS]))
    models = [
        *expand(of_each_config("model.safetensors"), dataset=DATASETS if workflow.touch else LISTED),
        *each("model.safetensors", dict.fromkeys([*variants, RECONSTRUCTOR])),
        f"{JOINT}/model.safetensors",
    ]
    return [model for model in models if os.path.exists(model) or not workflow.touch]


rule models:
    input:
        trained_models,


rule record_run:
    input:
        needs(results=RESULTS, data=RECORDED_DATA),
    output:
        update(RUN_RECORD),
    log:
        log_of("record_run"),
    benchmark:
        benchmark_of("record_run")
    localrule: True
    conda:
        ENV
    params:
        code=code("provenance"),
        settings=RECORDED_SETTINGS,
    script:
        script_of("provenance")


# These keep the record true in a run of any other target. Snakemake calls them only if there is work to do.
onstart:
    checked(start_run, RUN_RECORD, RECORDED_SETTINGS)
    checked(note_data, RUN_RECORD, RECORDED_DATA)  # The page reads it while the run lasts.
    if workflow.local_exec:
        # Snakemake's limit on submissions is for clusters. It starts an endless timer for each finished
        # job, and those come to use a tenth of a run's CPU time.
        workflow.scheduler.job_rate_limiter = None


onsuccess:
    checked(note_data, RUN_RECORD, RECORDED_DATA)


onerror:
    checked(note_data, RUN_RECORD, RECORDED_DATA)
