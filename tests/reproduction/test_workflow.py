"""The report through Snakemake, on made-up records in the places that the plan gives them."""

import shutil
from html.parser import HTMLParser

import pytest

from complabel.config.loading import shipped_config
from complabel.errors import ComplabelError
from complabel.experiments.plan import Plan
from complabel.keys import key_of, package_digest
from complabel.reproduction.contents import PAPER, choose_contents
from complabel.results.describe import table_of
from reproduction.made_up import CONFIG, STUDIES, THEORY, paper_plan, write_records
from running import ROOT, snakemake


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.addresses, self.texts, self.cells = [], [], [], []
        self.feed((folder / "results/report/index.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)
        if self.lasttag == "td":
            self.cells.append(data)


def figure_files(folder):
    return {path.name: path.read_bytes()[:4] for path in (folder / "results/report/figures").glob("*.p??")}


def test_the_papers_report_has_every_cell_and_figure(template, tmp_path):
    for runs in template.glob("results/reference/**/runs"):
        shutil.copytree(runs, tmp_path / "results/runs", dirs_exist_ok=True)
    (tmp_path / "results/theory").mkdir()
    shutil.copy(
        ROOT / THEORY,
        tmp_path / f"results/theory/{key_of([CONFIG.seed, package_digest('reproduction/theory'), ()])}.json",
    )
    snakemake(tmp_path, "report", "--allowed-rules", "report", config={"run": PAPER})
    page = Page(tmp_path)
    verdicts = sum(page.cells.count(verdict) for verdict in ("agrees", "close", "differs", "higher", "lower"))
    assert verdicts == 3 * (176 + 10)  # cells and columns
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    assert not any("url(" in text or "@import" in text for text in page.texts)
    names = [
        "departures",
        "gaps",
        "ml-trials",
        "sensitivity-effects",
        "alpha-curves",
        "losses",
        "estimates",
        "rates",
    ]
    starts = {"png": b"\x89PNG", "pdf": b"%PDF"}
    assert figure_files(tmp_path) == {f"{name}.{kind}": starts[kind] for name in names for kind in starts}
    assert page.tags.count("img") == len(names)


def test_an_own_experiment_is_reported_alone_and_never_stale(tmp_path):
    text = r"_<b>$\oops$</b> & 中"
    setting = {
        "dataset": "digits",
        "classes": [0, 1, 2],
        "train": 40,
        "test": 20,
        "label": text,
        "note": text,
    }
    config = {
        "run": ["mine"],
        "report": {role: [] for role in STUDIES},
        "methods": {
            "pl": {"risk": "pl", "loss": "squared-hinge", "label": "PL"},
            "odd": {"risk": "pl", "loss": "sigmoid", "label": text, "varies": "pl"},
        },
        "experiments": {
            "mine": {
                "title": text,
                "model": "linear",
                "methods": ["pl", "odd"],
                "trials": 3,
                "settings": [setting],
            }
        },
    }
    plan = Plan(shipped_config(config))
    write_records(
        plan, table_of(plan, "mine"), tmp_path / "results", lambda column: 7 * (column.method == "odd")
    )
    (tmp_path / "results/report/figures").mkdir(parents=True)
    for old in ("index.html", "figures/gaps.png"):
        (tmp_path / "results/report" / old).write_text("newer than the records")
    done = snakemake(tmp_path, "report", config=config)
    page = Page(tmp_path)
    assert "Warning" not in done.stdout
    assert text in page.texts and "b" not in page.tags
    assert {"77.0 (3.0)", "+7.0 [+7.0, +7.0]"} <= set(page.texts) and "Published" not in page.texts
    assert {name.partition(".")[0] for name in figure_files(tmp_path)} == {"mine-trials", "mine-effects"}


def test_only_the_published_cells_are_compared():
    assert choose_contents(paper_plan(), PAPER, STUDIES, ROOT).compares
    assert not choose_contents(paper_plan(), ["table2"], STUDIES, ROOT).compares
    raw = CONFIG.model_dump(by_alias=True)
    raw["experiments"]["table1"]["settings"].pop()
    fewer = Plan(shipped_config(raw))
    assert not choose_contents(fewer, PAPER, STUDIES, ROOT).compares


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"report": {"search": ["serch-ml"]}}, r"report\.search: unknown experiment"),
        ({"methods": {"pl": {"risk": "pl", "loss": "ramp", "varies": "pl"}}}, r"methods\.pl\.varies"),
    ],
)
def test_dangling_names_are_refused(change, path):
    with pytest.raises(ComplabelError, match=path):
        shipped_config(change)


def test_methods_that_do_not_share_their_rows_are_not_paired():
    names = "search-ml-rest", "search-drive", "variance-table2"
    assert [table_of(paper_plan(), name).test for name in names] == ["paired", "welch", "welch"]
