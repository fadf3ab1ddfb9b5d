"""The training loop of Section 6, written plainly: one model, one batch at a time.

Read this to see what a run is. It trains every torch module, every method with state and all images, and
with `engine: plain` anything else. The other engines compute the same thing faster, and the tests hold them
to it. run.py makes the model and the optimiser, feed.py the batches, and scores.py the validation score.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import cast

import torch
from torch import Tensor, nn

from complabel.methods.adapters import LoadedMethod, checked_loss
from complabel.methods.context import Context
from complabel.methods.interface import Batch, Forward, Objective
from complabel.paper.losses import BinaryLoss
from complabel.paper.risks import COMPLEMENTARY, Form, combined_risk, unbiased_risk
from complabel.training.checkpoints import Checkpoint
from complabel.training.problem import Problem
from complabel.training.recipe import Recipe
from complabel.training.run import Run
from complabel.training.scores import validation_score


def train_plainly(
    recipe: Recipe, problem: Problem, decay: float, device: str = "cpu", checkpoint: Checkpoint | None = None
) -> Run:
    """Train one run: a trial's rows, with one weight decay. It stops early only if it diverges."""
    recipe = recipe.in_steps(max(problem.train.n_ordinary, problem.train.n_complementary))
    method = LoadedMethod(recipe.method, recipe.loss, dict(recipe.options))
    score_of, watched = validation_score(recipe, method, problem, device), recipe.curve_steps()
    n_true = recipe.batch_size if problem.train.n_ordinary else 0  # a batch starts with its true labels
    run = Run(recipe, method, problem, decay, device)
    run = checkpoint.resume(run) if checkpoint else run

    for batch in run.feed.batches(done=run.step):
        run.trained.train()  # the model, and whatever the method trains beside it
        loss = batch_loss(recipe, method, run, batch, n_true)
        run.optimiser.zero_grad()
        loss.backward()
        if recipe.clip_norm:
            nn.utils.clip_grad_norm_(run.trained.parameters(), recipe.clip_norm)
        run.optimiser.step()
        if run.schedule:
            run.schedule.step()

        run.trained.eval()
        with torch.no_grad():
            run.objective.after_step(run.model, batch)
            run.step, run.losses[batch.step - 1] = batch.step, loss
            if run.step % int(recipe.validate_every) == 0 or run.step == recipe.steps:
                if not loss.isfinite() and run.has_diverged():
                    break
                keep_if_best(recipe, run, score_of)
            if problem.watch and run.step in watched:
                run.show(partial(problem.watch, decay))
        if checkpoint:
            checkpoint.save_if_due(run)
    return run


def keep_if_best(recipe: Recipe, run: Run, score_of: Callable[[Tensor, Context], float]) -> None:
    """Score the held-out rows, and keep a copy of the model if none has done better."""
    if not recipe.selects and run.step < recipe.steps:
        return
    scorer, lowest = run.scorer(), run.validations.get(run.best_step, torch.inf)
    score = run.validations[run.step] = score_of(scorer.outputs(run.feed.held_out), scorer.context)
    if score < lowest or (score == lowest and recipe.ties == "latest"):
        run.keep_as_best()


def batch_loss(recipe: Recipe, method: LoadedMethod, run: Run, batch: Batch, n_true: int) -> Tensor:
    """Return the value to minimise. Under mixed precision, a function of scores still gets float32."""
    mixed = partial(torch.autocast, batch.x.device.type, torch.bfloat16, cache_enabled=False)
    with mixed() if recipe.precision == "bfloat16" else nullcontext():
        if method.is_objective:
            return methods_risk(recipe, run.objective, run.model, batch, n_true)
        scores = run.model(batch.x).float()
    if recipe.risk in COMPLEMENTARY and batch.labels.ndim == 1:
        return papers_risk(recipe, scores, batch.labels, n_true, method.keywords["loss"])
    return methods_risk(recipe, run.objective, lambda scores: scores, replace(batch, x=scores), n_true)


def papers_risk(recipe: Recipe, scores: Tensor, labels: Tensor, n_true: int, loss: BinaryLoss) -> Tensor:
    """Return Eq. 8 of a batch or, with true labels, Eq. 16. A reading may weigh their terms otherwise."""
    n_classes, form = scores.shape[1], cast(Form, recipe.risk)
    ordinary_weight, complementary_weight = recipe.loss_weights(n_classes)
    scale = ordinary_weight + complementary_weight / (n_classes - 1)  # 1, as printed
    if not n_true:
        return scale * unbiased_risk(scores, labels, form, loss)
    true, others = (scores[:n_true], labels[:n_true]), (scores[n_true:], labels[n_true:])
    return scale * combined_risk(*true, *others, ordinary_weight / scale, form, loss)


def methods_risk(recipe: Recipe, objective: Objective, model: Forward, batch: Batch, n_true: int) -> Tensor:
    """Return any method's loss of a batch, with its two kinds of label weighed as in Eq. 16."""
    ordinary_weight, complementary_weight = recipe.loss_weights(batch.ruled_out.shape[1])
    risk = torch.zeros(())
    for weight, loss, part in (
        (ordinary_weight, objective.true_label_loss, batch.part(slice(n_true))),
        (complementary_weight, objective.loss, batch.part(slice(n_true, None))),
    ):
        if n_rows := len(part.x):
            risk = risk + weight * checked_loss(recipe.risk, loss(model, part), n_rows, needs_gradient=True)
    return risk
