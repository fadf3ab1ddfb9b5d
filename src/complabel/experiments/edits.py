"""Finding the edits to complabel's own formulas, draws and methods that a job would use.

released_code.json has a digest of each definition as it was released. A definition with another digest is
an edit: it joins the job's key, and the job goes to an engine that reads it. So undoing the edit brings the
old key back. After a change that leaves the golden runs as they are, list the code as released with

    python -m complabel.experiments.edits
"""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from complabel.errors import ComplabelError
from complabel.experiments.specs import Edit, JobSpec
from complabel.labels.model import UNIFORM, LabelModel
from complabel.methods.registry import REGISTRY, MethodSpec
from complabel.training.choice import ChosenEngine
from complabel.training.recipe import Recipe
from complabel.util.definitions import Definition, Name, file_of, names_in, used_by
from complabel.util.digests import key_of, user_files

RELEASED = Path(__file__).with_name("released_code.json")

_ROWS = ("experiments.splits", "split_rows")
_LABELS = ("experiments.labelling", "draw_labels")
_LABEL_MODEL = ("labels.model", "LabelModel")
_PROBLEM = ("experiments.trials", "trial_problem")
_LOSSES = ("methods.adapters", "_LOSSES")
_CONTEXT = ("methods.context", "make_context")
_LOOP = ("training.plain_loop", "train_plainly")
# Checks and containers, and the code that only finds a method by its name.
_PLUMBING = frozenset(
    {"check_rows", "Problem", "Rows", "LoadedMethod", "context_of", "load", "seeded", "Checkpoint"}
)

# The engines that read each part of the code. The fused one has its own slopes, and only one is the loop.
_READERS: dict[str, Sequence[ChosenEngine]] = {
    "rows": get_args(ChosenEngine),
    "labels": get_args(ChosenEngine),
    "problem": get_args(ChosenEngine),
    "formula": ("hybrid", "torch", "plain"),
    "wrapper": ("hybrid", "torch"),
    "loop": ("plain",),
}


def with_edits(spec: JobSpec, able: Sequence[ChosenEngine]) -> JobSpec:
    """Return the job with the edits that it uses, on the first of the `able` engines that reads them all."""
    edits = edits_of(spec)
    for engine in able:
        if all(engine in _READERS[part] for part, _, _ in edits):
            return replace(spec, edits=edits, engine=engine) if edits else spec
    wanted = "; ".join(f"{name} is read by {' or '.join(_READERS[part])}" for part, name, _ in edits)
    raise ComplabelError(f"this job runs on {' or '.join(able)}, which would ignore an edit: {wanted}")


def edits_of(spec: JobSpec) -> tuple[Edit, ...]:
    if _is_untouched():
        return ()
    return (*of_labels(spec.label_model), *_of_training(spec.recipe))


@cache
def of_rows() -> tuple[Edit, ...]:
    return () if _is_untouched() else _edited("rows", used_by([_ROWS], skip=_PLUMBING))


@cache
def of_labels(model: LabelModel) -> tuple[Edit, ...]:
    """Return the edits to the draw of the labels, and to the rows that they are drawn for."""
    if _is_untouched():
        return ()
    draws = {
        "uniform_complementary_labels": model == UNIFORM,
        "draw_partial_labels": model.partial_rate is not None,
        "draw_with_own_function": bool(model.draw),
    }
    draws["draw_complementary_labels"] = not any(draws.values())
    unused = {name for name, is_used in draws.items() if not is_used}
    return *of_rows(), *_edited("labels", used_by([_LABELS, _LABEL_MODEL], skip=_PLUMBING | unused))


def require_unchanged(now: Iterable[Edit], planned: Iterable[Sequence[str]]) -> None:
    """Refuse to write a file under a key that was planned for other code."""
    if changed := sorted({name for _, name, _ in {*now} ^ {*map(tuple, planned)}}):
        raise ComplabelError(f"{' or '.join(changed)} changed during this run; run the same command again")


@cache
def _of_training(recipe: Recipe) -> tuple[Edit, ...]:
    method, form = recipe.method, recipe.validation_form
    unused = {*_PLUMBING, *(["ORDINARY", "combined_risk"] if recipe.alpha == 0 else ["unbiased_risk"])}
    unused |= {"COMPLEMENTARY", "VALIDATION_LOSSES"} if recipe.alpha == 1 else set()
    unused |= {"zero_one_loss"} if form == "hits" else set()

    loss = _of_method(REGISTRY[recipe.loss]) if recipe.loss in REGISTRY else {}  # mixup mixes a method
    loss |= used_by([_LOSSES], [recipe.loss]) | used_by(_named_in(recipe.user_code))
    loss |= used_by([_located(method.scel)] if recipe.validation == "scel" else [])
    formula = _of_method(method, recipe.alpha)
    risk = used_by([(_LOOP[0], "papers_risk" if method.unbiased else "methods_risk")], [recipe.risk], unused)
    chosen = [form, recipe.model.factory or "", *recipe.augment, *recipe.strong_augment]
    loop = used_by([_LOOP], chosen, {*unused, "papers_risk", "methods_risk"})
    # The plain loop calls Eqs. 8 and 16 itself, and so passes by what wraps them as methods.
    wrapper = formula.keys() - risk.keys() if method.unbiased else set()
    return (
        *_edited("problem", used_by([_PROBLEM], skip=_PLUMBING)),
        *_edited("formula", loss.keys() | (formula.keys() - wrapper)),
        *_edited("wrapper", wrapper),
        *_edited("loop", loop.keys() | (risk.keys() - formula.keys())),
    )


def _of_method(method: MethodSpec, alpha: float = 0.0) -> dict[Definition, str]:
    """Find a built-in method's entry in the registry, and the code that the entry names."""
    if method.name not in REGISTRY:
        return used_by([_CONTEXT])
    paths = [method.build if alpha < 1 else "", alpha and (method.true_label_loss or method.build)]
    roots = [_located(path) for path in (*paths, method.decoder) if path]
    roots += [_CONTEXT] if method.uses_matrix or not method.fused_form else []
    named = [path.rpartition(":")[2] for path in (method.build, method.true_label_loss, method.decoder)]
    entry = Definition(method.name, key_of([method.name, *named, method.unbiased]))
    return {entry: "methods.registry"} | used_by(roots)


def _named_in(user_code: list[str]) -> list[Name]:
    """List the formulas and methods that a user's files mention, and so may call."""
    words = {word for path in user_files(user_code) for word in re.findall(rb"\w+", path.read_bytes())}
    return [(module, name) for module, name in _formulas() if name.encode() in words]


@cache
def _formulas() -> list[Name]:
    modules = {"paper.losses", "paper.risks", *(_located(each.build)[0] for each in REGISTRY.values())}
    return [(module, name) for module in sorted(modules) for name in names_in(module) if name[0] != "_"]


def _located(path: str) -> Name:
    module, _, name = path.partition(":")
    return f"methods{module}", name


def _edited(part: str, definitions: Iterable[Definition]) -> tuple[Edit, ...]:
    edited = (each for each in definitions if each.digest not in _released()["definitions"])
    return tuple((part, each.name, each.digest) for each in sorted(edited))


@cache
def _released() -> dict[str, Any]:
    return json.loads(RELEASED.read_bytes())


@cache
def _is_untouched() -> bool:
    """Compare the files' bytes first, which spares every job the parsing."""
    return _text_digest(_released()["modules"]) == _released()["text"]


def _text_digest(modules: list[str]) -> str:
    files = filter(Path.exists, map(file_of, modules))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def listing() -> str:
    """Return the text of released_code.json for the code as it is now."""
    roots = [_ROWS, _LABELS, _LABEL_MODEL, _PROBLEM, _LOSSES, _CONTEXT, _LOOP, *_formulas()]
    found = used_by(roots, skip=_PLUMBING)
    for method in REGISTRY.values():
        found |= _of_method(method, 0.5)
    modules, digests = sorted({*found.values()}), {each.digest: each.name for each in sorted(found)}
    listed = {"modules": modules, "text": _text_digest(modules), "definitions": digests}
    return json.dumps(listed, indent=1) + "\n"


if __name__ == "__main__":
    RELEASED.write_text(listing(), encoding="utf-8")
