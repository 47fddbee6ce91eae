include: "workflow/Snakefile"


# Snakemake looks for the default target in the file it starts from.
rule default:
    default_target: True
    input:
        rules.all.input,
