# Mirrors and tokens are no parameters: they may be secret, and they do not change what is fetched.
rule fetch:
    output:
        f"{CACHE}/fetched/{{source}}/{{file}}",
    log:
        log_of("fetch/{source}/{file}"),
    benchmark:
        benchmark_of("fetch/{source}/{file}")
    localrule: True
    conda:
        ENV
    script:
        script_of("fetch")
