from inspect import signature
from pkgutil import resolve_name

from pointdrift.report.page.contents import sections
from pointdrift.settings import load_settings
from pointdrift.workflow.catalogue import catalogue
from pointdrift.workflow.data_plan import DataPlan
from pointdrift.workflow.diffpcg_plan import DiffPcgPlan
from pointdrift.workflow.injected_plan import InjectedPlan


def entries(**diffpcg):
    settings, data = load_settings({"diffpcg": diffpcg}), DataPlan("cache", "package")
    return catalogue(
        "out", InjectedPlan("out", settings.injected, data), DiffPcgPlan("out", settings.diffpcg, data)
    )


def test_every_entry_fits_its_function_and_has_a_place_on_the_page():
    found = entries().values()
    for entry in found:
        signature(resolve_name(entry.qualified_function)).bind([], **entry.arguments)
    exhibits = [entry.exhibit for entry in found if entry.listed]
    assert len(exhibits) == len([exhibit for section in sections(exhibits) for exhibit in section]) == 36


def test_a_figure_is_listed_only_with_the_variants_that_it_shows():
    def listed(*variants):
        found = entries(variants=list(variants)).items()
        return {stem.removeprefix("diffpcg_") for stem, entry in found if entry.listed and "diffpcg" in stem}

    assert listed("tuned") == {"fig1", "fig6", "table1"}
    assert listed("cnf", "gaussian") - listed("cnf") == {"fig7", "fig8", "table2"}
