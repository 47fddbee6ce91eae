# Runs share the cache. `update` keeps Snakemake from deleting what another run has just made and is reading.
rule prepare_points:
    input:
        needs(point_inputs),
    output:
        update(f"{CACHE}/points/{{table}}.parquet"),
    log:
        log_of("prepare_points/{table}"),
    benchmark:
        benchmark_of("prepare_points/{table}")
    conda:
        ENV
    params:
        code=code("prepare_points"),
        name=lambda wildcards: POINTS[wildcards.table].name,
        file=own_table,
    script:
        script_of("prepare_points")


rule prepare_builtin:
    input:
        needs(),
    output:
        update(f"{CACHE}/prepared/builtin/{{category}}/{{up}}-0/{CATEGORY_FILE}"),
    log:
        log_of("prepare_builtin/{category}-{up}"),
    benchmark:
        benchmark_of("prepare_builtin/{category}-{up}")
    conda:
        ENV
    params:
        code=code("prepare_builtin"),
    script:
        script_of("prepare_builtin")


rule prepare_shapes:
    input:
        needs(shape_inputs),
    output:
        update(f"{CACHE}/prepared/{{data}}/{{category}}/{{up}}-{{stamp}}/{CATEGORY_FILE}"),
    log:
        log_of("prepare_shapes/{data}/{category}-{up}-{stamp}"),
    benchmark:
        benchmark_of("prepare_shapes/{data}/{category}-{up}-{stamp}")
    wildcard_constraints:
        data="(?!builtin/)[^/]+",
    conda:
        ENV
    params:
        code=code("prepare_shapes"),
        path=own_path,
    script:
        script_of("prepare_shapes")


rule prepare_tar:
    input:
        needs(),
    output:
        update(f"{CACHE}/repacked/{{data}}/{{stamp}}.zip"),
    log:
        log_of("prepare_tar/{data}-{stamp}"),
    benchmark:
        benchmark_of("prepare_tar/{data}-{stamp}")
    conda:
        ENV
    params:
        code=code("prepare_tar"),
        path=own_path,
    script:
        script_of("prepare_tar")
