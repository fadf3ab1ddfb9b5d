"""The examples in the docs run, and their links lead somewhere."""

import csv
import re

import pytest
import yaml

import complabel
from complabel.experiments import schema
from complabel.experiments.config import load_config
from complabel.experiments.plan import Plan
from examples import example, own_method_example, text_of
from pipeline import ROOT, snakemake, tables

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def test_the_library_examples_learn():
    names, examples = {}, re.findall("```python\n(.*?)```", text_of("docs/library.md"), re.DOTALL)
    assert len(examples) == 2
    for code in examples:
        exec(code, names)
        assert names.pop("accuracy") > 0.4  # chance is 0.1


def test_the_own_method_example_gets_its_column_tests_and_figure(tmp_path):
    snakemake(tmp_path, config=own_method_example(tmp_path))
    cells = list(csv.DictReader(tables(tmp_path)["mine.csv"].decode().splitlines()))
    assert [cell["method"] for cell in cells] == ["Squared", "SCL-NL", "FWD"]
    assert all(float(cell["mean"]) > 70 for cell in cells)  # chance is 25
    assert any(cell["p_value"] for cell in cells)
    assert b"Squared" in tables(tmp_path)["mine.tex"]
    assert (tmp_path / "results/figures/mine.png").read_bytes().startswith(b"\x89PNG")


def test_every_method_is_documented():
    assert [name for name in complabel.METHODS if f"`{name}`" not in text_of("docs/methods.md")] == []


@pytest.mark.parametrize(
    ("page", "language"), [("docs/own-labels.md", "sh"), ("docs/classifier.md", "python")]
)
def test_the_readme_shows_the_examples_that_other_tests_run(page, language):
    assert example(page, language) in text_of("README.md")


def test_the_configuration_example_plans():
    defaults, own = (
        yaml.safe_load(text_of("config/config.yaml")),
        yaml.safe_load(example("config/README.md", "yaml")),
    )
    merged = {key: defaults[key] | value if isinstance(value, dict) else value for key, value in own.items()}
    assert len(Plan(load_config(ROOT / "config", merged)).jobs_of("mine")) == 2


def test_every_public_name_and_key_is_documented():
    assert [name for name in complabel.__all__ if f"`{name}" not in text_of("docs/library.md")] == []
    sections = (
        schema.Config,
        schema.Training,
        schema.ModelConfig,
        schema.MethodConfig,
        schema.Experiment,
        schema.Setting,
        schema.LabelModelConfig,
    )
    keys = {key for section in sections for key in section.model_fields}
    assert [key for key in keys if f"`{key}" not in text_of("config/README.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
