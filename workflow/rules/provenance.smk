from pointdrift.provenance import note_data, start_run, without_secrets

RESULTS = [*INJECTED_OUTPUTS, *DIFFPCG_OUTPUTS, *DIAGNOSTICS_3D_OUTPUTS, *files_of("claims")]
RUN_RECORD = f"{OUT}/run.json"
RECORDED_SETTINGS = without_secrets(settings.model_dump(mode="json"))
RECORDED_DATA = [*map(points_of, settings.injected.datasets), *all_shapes()]
# No input of `record_run`, so that redrawing a figure never fetches or prepares anything.
config["data"] = RECORDED_DATA


rule data:
    input:
        RECORDED_DATA,


rule models:
    input:
        trained_models,


rule record_run:
    input:
        needs(results=RESULTS),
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
