"""The examples in the docs run, and their links lead somewhere."""

import re

import pytest
import yaml

import complabel
from complabel.experiments import schema
from complabel.experiments.config import load_config
from complabel.experiments.plan import Plan
from pipeline import ROOT

PAGES = [ROOT / "README.md", ROOT / "config/README.md", *sorted(ROOT.glob("docs/*.md"))]


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", text_of(page), re.DOTALL)[1]


def test_the_library_example_learns():
    names = {}
    exec(example("docs/library.md", "python"), names)
    assert names["accuracy"] > 0.4  # chance is 0.1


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
    assert len(Plan(load_config(ROOT / "config/config.yaml", **merged)).records("mine")) == 2


def test_every_public_name_and_key_is_documented():
    assert [name for name in complabel.__all__ if f"`{name}" not in text_of("docs/library.md")] == []
    sections = schema.Config, schema.Training, schema.Model, schema.Method, schema.Experiment, schema.Setting
    keys = {key for section in sections for key in section.model_fields}
    assert [key for key in keys if f"`{key}" not in text_of("config/README.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []
