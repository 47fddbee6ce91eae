INJECTED = f"{OUT}/injected"
CONFIGS = list(settings.injected.configs)
# The paper draws its figures from one configuration. Failing that, the nearest one listed stands in.
LEAD_CONFIG = max(CONFIGS, key=lambda name: (name.count("fourier"), name != "tuned", name))
DIAGNOSTICS = ["steps", "paths", "clusters", "summary"]

# Entries of injected.datasets, by their folder.
LISTED = {folder_name(dataset_name(entry)): entry for entry in settings.injected.datasets}


def paper_folder(name):
    """Where one of the paper's data sets goes, even if a user's file has taken its name."""
    taken = {folder.casefold() for folder, entry in LISTED.items() if planar(entry).file}
    while name in taken:
        name += "-datasaurus"
    return name


PAPER_FIGURES = {"fig1": "bullseye", "fig2": "circle", "fig3": "dino", "fig4": "dino"}
DATASETS = {paper_folder(name): name for name in PAPER_FIGURES.values()} | LISTED
# The paper's figures can be asked for whatever is listed, so their data must be known too.
POINTS |= {points.key(settings.injected.datasaurus): points for points in map(planar, DATASETS.values())}


def planar_source(wildcards):
    points = planar(DATASETS[wildcards.dataset])
    return str(points.file or f"Datasaurus's {points.name}")


def figure_name(folder, kind):
    """The paper's figures go by their numbers, and the others by data set and kind."""
    for number, name in PAPER_FIGURES.items():
        if folder == paper_folder(name) and kind == ("formation" if number == "fig4" else "overview"):
            return number
    return f"{folder}_{kind}"


def drawn_folder(wildcards):
    name = wildcards.figure
    return f"{INJECTED}/{paper_folder(PAPER_FIGURES[name]) if name in PAPER_FIGURES else name.rpartition('_')[0]}"


def drawn_from(of_lead=(), of_each=()):
    """A figure's inputs: the data, some tables of the lead configuration, and some of every one."""

    def inputs(wildcards):
        tables = [f"{LEAD_CONFIG}/{name}" for name in of_lead]
        tables += [f"{config}/{name}" for config in CONFIGS for name in of_each]
        return [f"{drawn_folder(wildcards)}/{name}.parquet" for name in ["data", *tables]]

    return inputs


def stored(wildcards):
    return {"folder": drawn_folder(wildcards), "configs": CONFIGS, "lead": LEAD_CONFIG}


def of_each_config(*files):
    return [f"{INJECTED}/{{dataset}}/{config}/{file}" for config in CONFIGS for file in files]


INJECTED_CLAIM_INPUTS = [
    f"{INJECTED}/{folder}/{config}/{name}.parquet"
    for folder in LISTED
    for config in CONFIGS
    for name in DIAGNOSTICS
]
INJECTED_OUTPUTS = [
    *(
        f"{OUT}/figures/injected_{figure_name(folder, kind)}{suffix}"
        for kind in ("overview", "formation", "process", "drift", "diagnostics")
        for folder in LISTED
        for suffix in (".png", ".svg", ".pdf")
    ),
    *(f"{OUT}/tables/injected_metrics{suffix}" for suffix in (".csv", ".md", ".tex")),
]
