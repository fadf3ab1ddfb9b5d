"""The examples in the docs, as a reader would copy them."""

import re

import yaml

from running import ROOT


def text_of(page):
    return (ROOT / page).read_text(encoding="utf-8")


def example(page, language, number=0):
    return re.findall(f"```{language}\n(.*?)```", text_of(page), re.DOTALL)[number]


def own_method_example(folder):
    """Write its file into `folder`, and give its configuration."""
    (folder / "squared.py").write_text(example("docs/methods.md", "python"), encoding="utf-8")
    return yaml.safe_load(example("docs/methods.md", "yaml"))
