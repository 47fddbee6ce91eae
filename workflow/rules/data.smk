from pointdrift.data.prepared import CATEGORY_FILE

PREPARED = [file for plan in PLANS for file in checked(plan.all_prepared)]


rule data:
    input:
        PREPARED,


# Mirrors and tokens are no parameters. They may be secret, and they do not change what is fetched.
add_rule("fetch", input=None, output=f"{DATA.cache}/fetched/{{source}}/{{file}}", local=True)

# Runs share the cache. `update` keeps Snakemake from deleting what another run has just made and is reading.
add_rule(
    "prepare_points",
    input=needs(DATA.point_inputs),
    output=update(f"{DATA.cache}/points/{{table}}.parquet"),
    params=dict(name=lambda wildcards: DATA.points[wildcards.table].name, file=DATA.own_table),
    local=True,
)
add_rule(
    "prepare_builtin",
    input=needs(),
    output=update(f"{DATA.cache}/prepared/builtin/{{category}}/{{up}}-0/{CATEGORY_FILE}"),
    local=True,
)
add_rule(
    "prepare_shapes",
    input=needs(DATA.shape_inputs),
    output=update(f"{DATA.cache}/prepared/{{data}}/{{category}}/{{up}}-{{stamp}}/{CATEGORY_FILE}"),
    params=dict(path=DATA.own_path),
    where=dict(data="(?!builtin/)[^/]+"),
)
add_rule(
    "prepare_tar",
    input=needs(),
    output=update(f"{DATA.cache}/repacked/{{data}}/{{stamp}}.zip"),
    params=dict(path=DATA.own_path),
)
