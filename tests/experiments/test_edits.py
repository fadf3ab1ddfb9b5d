"""An edit to complabel's own code gives new keys to the jobs that use it, and an engine that reads it."""

import shutil
from functools import partial

import pytest

from complabel.errors import ComplabelError
from complabel.experiments import edits
from complabel.results.describe import table_of
from complabel.util import definitions
from complabel.util.digests import PACKAGE
from planning import plan_of
from running import edit

METHODS = ["pc-sigmoid", "pc-ramp", "ova-sigmoid", "pl", "ol", "fwd", "scl-nl", "mixup", "own"]
CONFIG = {
    "run": ["mine"],
    "methods": {"own": {"risk": "calls_ramp:loss"}},
    "experiments": {
        "mine": {
            "model": "linear",
            "methods": METHODS,
            "trials": 1,
            "training": {"validation": "hits"},
            "settings": [{"dataset": "digits", "classes": [0, 1, 2], "train": 40, "ordinary": 10, "test": 9}],
        }
    },
}
OWN = "from complabel import ramp_loss\n\ndef loss(scores, labels):\n    return ramp_loss(scores).sum(1)\n"
USUAL = dict.fromkeys(METHODS, "fused") | {"mixup": "plain", "own": "hybrid"}


def forget():
    for function in (*vars(edits).values(), *vars(definitions).values()):
        getattr(function, "cache_clear", lambda: None)()


def jobs(*overrides):
    forget()
    return dict(zip(METHODS, plan_of(CONFIG, *overrides).jobs_of("mine"), strict=True))


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the source, which planning reads in place of the package."""
    copy = shutil.copytree(PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "calls_ramp.py").write_text(OWN)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(definitions, "PACKAGE", copy)
    yield copy
    forget()


def test_this_checkout_has_the_code_that_is_listed_as_released():
    cure = "If the golden runs still pass, run `python -m complabel.experiments.edits`."
    assert edits.RELEASED.read_text(encoding="utf-8") == edits.listing(), cure


@pytest.mark.parametrize(
    ("file", "old", "new", "engines"),
    [
        ("paper/losses.py", "sigmoid(-z)", "sigmoid(z)", {"pc-sigmoid ova-sigmoid ol": "hybrid"}),
        ("paper/losses.py", "(1 - z, 0, 2)", "(1 - 2 * z, 0, 2)", {"pc-ramp own": "hybrid"}),
        ("paper/losses.py", "loss(candidates_mean)", "2 * loss(candidates_mean)", {"pl": "hybrid"}),
        ("paper/losses.py", "others + loss(-_at", "others + 2 * loss(-_at", {"ova-sigmoid": "hybrid"}),
        ("paper/losses.py", "(1 - torch.sign(z)) / 2", "(z <= 0) * 1.0", {}),  # `hits` does not use Eq. 12
        ("paper/risks.py", "return (n_classes - 1) *", "return", {"pc-sigmoid pc-ramp ova-sigmoid": "plain"}),
        ("paper/risks.py", "risk + alpha *", "risk + 2 * alpha *", {"ol": "plain"}),
        ("methods/ishida2017.py", "losses.partial_label_loss", "losses.multi_label_loss", {"pl": "hybrid"}),
        (
            "methods/adapters.py",
            '"ramp": losses.ramp_loss',
            '"ramp": losses.sigmoid_loss',
            {"pc-ramp": "hybrid"},
        ),
        (
            "methods/surrogates.py",
            "def scl_nl(",
            "@twice\ndef scl_nl(",
            {"scl-nl": "hybrid", "mixup": "plain"},
        ),
        ("labels/draws.py", "integers(1, n_classes", "integers(1, 2", USUAL),
        ("labels/draws.py", "rng.exponential", "rng.gamma", {}),  # no label here is biased
        ("experiments/splits.py", "(features[train])", "(features)", USUAL),
        ("training/make_problem.py", "rng.permutation(count)", "np.arange(count)", USUAL),
        ("training/convolutional.py", "(120, 84)", "(120, 85)", {}),  # no job here has that network
        ("training/augmentation.py", "< 0.5", "< 0.4", {}),
        ("training/plain_loop.py", "score < lowest", "score > lowest", dict.fromkeys(METHODS, "plain")),
    ],
)
def test_an_edit_reaches_the_jobs_that_use_it_until_it_is_undone(package, file, old, new, engines):
    before = jobs()
    edit(package / file, old, new)
    changed = {name: job.spec.engine for name, job in jobs().items() if job.key != before[name].key}
    assert changed == {name: engine for names, engine in engines.items() for name in names.split()}
    shutil.copy(PACKAGE / file, package / file)
    assert [job.key for job in jobs().values()] == [job.key for job in before.values()]


def test_an_edited_validation_score_is_computed_by_the_plain_loop(package):
    edit(package / "paper/losses.py", "(1 - torch.sign(z)) / 2", "(z <= 0) * 1.0")
    job = jobs({"experiments": {"mine": {"training": {"validation": "zero-one"}}}})["pl"]
    assert (job.spec.engine, job.spec.edited_names) == ("plain", ["zero_one_loss"])


def test_an_edited_network_or_augmentation_reaches_the_jobs_that_have_it(package):
    edit(package / "training/convolutional.py", ".relu_()", ".tanh()")
    edit(package / "training/augmentation.py", "< 0.5", "< 0.4")
    deep = "experiments: {mine: {methods: [pl], model: resnet18, training: {augment: flip}}}"
    job = plan_of(CONFIG, deep).jobs_of("mine")[0]
    assert job.spec.edited_names == ["_Residual", "flip"]


def test_an_edited_draw_gives_new_label_files_for_the_same_rows(package):
    before = jobs()["pl"].names
    edit(package / "labels/draws.py", "integers(1, n_classes", "integers(1, 2")
    assert {key for key, value in jobs()["pl"].names.items() if value != before[key]} == {"labels_key"}


def test_remarks_and_moved_code_are_no_edits(package):
    reword = partial(edit, package / "paper/losses.py")
    reword('"""Eq. 13."""', '"""The logistic function, mirrored."""  # Eq. 13')
    reword("def ramp_loss(z: Tensor) -> Tensor", "def ramp_loss(z)")
    edit(package / "labels/draws.py", "needs at least 2 classes", "takes two classes or more")
    (package / "util/seeds.py").rename(package / "util/streams.py")
    for file in ("splits", "labelling", "trials"):
        edit(package / f"experiments/{file}.py", "util.seeds", "util.streams")
    assert not any(job.spec.edits for job in jobs().values())
    edit(package / "util/streams.py", "def stream(", "@twice\ndef stream(")
    assert jobs()["pl"].spec.edited_names == ["stream"]


def test_an_engine_that_would_ignore_the_edit_is_refused_and_the_caption_names_it(package):
    edit(package / "paper/losses.py", "sigmoid(-z)", "sigmoid(-5 * z)")
    with pytest.raises(ComplabelError, match="fused, which would ignore an edit: sigmoid_loss is read by"):
        jobs({"engine": "fused"})
    plan = plan_of(CONFIG)
    assert "pc-sigmoid uses your edit of sigmoid_loss, on the hybrid engine" in plan.notes()
    assert any(
        "used an edited sigmoid_loss (only for " in remark for remark in table_of(plan, "mine").remarks
    )


def test_an_edit_during_a_run_stops_the_jobs_that_were_planned_before_it(package):
    spec = jobs()["pc-sigmoid"].spec
    edit(package / "paper/losses.py", "sigmoid(-z)", "sigmoid(z)")
    forget()
    with pytest.raises(ComplabelError, match="sigmoid_loss changed during this run"):
        edits.require_unchanged(edits.edits_of(spec), spec.edits)
