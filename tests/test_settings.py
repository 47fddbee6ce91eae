import json
import re

import pytest
import yaml

from pointdrift.errors import InputError
from pointdrift.files import PROJECT
from pointdrift.settings import Settings, load_settings, schema


def test_a_users_values_are_layered_over_the_defaults():
    settings = load_settings(
        {"diffpcg": {"scoring": {"shapes": "7"}, "checkpoint_seconds": "1e-3"}, "injected": None}
    )
    assert (settings.diffpcg.scoring.shapes, settings.diffpcg.checkpoint_seconds) == (7, 0.001)
    assert (settings.diffpcg.scoring.protocols, settings.injected.epochs) == (["exact"], 2000)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"diffpcg": {"sise": "small"}}, "diffpcg: unknown key 'sise'; did you mean 'size'"),
        ({"diffpcg": {"size": "huge"}}, "diffpcg.size is 'huge': should be 'small'"),
        ({"injected": {"seeds": 0}}, "injected.seeds is 0"),
        ({"injected": {"configs": []}}, "injected.configs is \\[\\]"),
        ({"diffpcg": {"variants": ["cnf", "cnf"]}}, "'cnf' is listed twice"),
        ({"diffpcg": {"compare": {"cnf": "x"}}}, "'cnf' under compare is taken"),
        ({"name": 1.10}, "name is 1.1: should be text, in quotes"),
        ({"injected": {"epochs": "2.000"}}, "injected.epochs: 2.000 may mean 2 or 2000"),
        ({"injected": "False", "diffpcg": False}, "nothing to run"),
        ({"diffpcg": {"variants": ["mine"]}}, "variants lists 'mine'; use one of cnf"),
        ({"diffpcg": {"models": {"Tuned": {"base": "cnf"}}}}, "'Tuned' under models is taken"),
        ({"injected": {"models": {"mine": {"batch": 3}}}}, "injected.models.mine: give either base"),
        ({"name": "../up"}, "name: .*slash"),
    ],
)
def test_bad_settings_name_the_file_and_the_key(overrides, message):
    with pytest.raises(InputError, match=f"^mine.yaml: .*{message}"):
        load_settings(overrides, "mine.yaml")


def test_a_later_file_can_leave_a_study_out_or_bring_it_back():
    assert (
        load_settings([{"injected": {"seeds": 2}}, {"injected": "false"}]).model_dump()["injected"] is False
    )
    assert load_settings([{"injected": "no"}, {"injected": {"seeds": 2}}]).injected.epochs == 2000


@pytest.mark.parametrize("preset", ["smoke", "paper", "modelnet", "as-published"])
def test_each_preset_is_valid_and_has_its_own_name(preset):
    assert load_settings(yaml.safe_load((PROJECT / "config" / f"{preset}.yaml").read_bytes())).name == preset


def test_the_schema_file_is_current():
    assert json.loads((PROJECT / "config" / "schema.json").read_bytes()) == schema()


def test_every_key_is_documented():
    documented = set(
        re.findall(r"\w+", " ".join(re.findall("`(.+?)`", (PROJECT / "config" / "README.md").read_text())))
    )
    sections = [schema(), *schema()["$defs"].values()]
    assert {key for section in sections for key in section["properties"]} - documented == set()
    assert set(Settings.model_fields) == set(schema()["properties"])
