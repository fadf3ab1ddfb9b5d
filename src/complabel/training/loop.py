"""The training loop of Section 6, written plainly: one model, one batch at a time.

Read this to see what a run is. It can train anything, and the two accelerators in fused/ and stacked/ are
tested against it. run.py makes the model and the optimiser, feed.py the batches, loss.py the value to
minimise, and validation.py the score that chooses a step.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor, nn

from complabel.methods.adapters import LoadedMethod
from complabel.methods.interface import Batch
from complabel.training.checkpoints import Checkpoint
from complabel.training.loss import loss_of_objective, loss_of_scores, with_context
from complabel.training.modules import require_device
from complabel.training.problem import Diverged, Outcome, Problem
from complabel.training.recipe import Recipe
from complabel.training.run import Run
from complabel.training.validation import Validation
from complabel.user_code import seeded


def train_plainly(
    recipe: Recipe,
    problem: Problem,
    decay: float,
    device: str = "cpu",
    checkpoint: Checkpoint | None = None,
    progress: Callable[[Run], None] | None = None,
) -> Run:
    """Train one run: a trial's rows, with one weight decay. It stops early only if it diverges."""
    recipe = recipe.in_steps(problem.epoch_rows)
    method = LoadedMethod.of(recipe)
    validation, curve_steps = Validation(recipe, method, [problem], device), recipe.curve_steps()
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
                keep_if_best(recipe, run, validation)
            if run.step in curve_steps:
                run.add_point()
                if problem.watch:
                    run.show(partial(problem.watch, decay))
        if progress:
            progress(run)
        if checkpoint:
            checkpoint.save_if_due(run)
    return run


def batch_loss(recipe: Recipe, method: LoadedMethod, run: Run, batch: Batch, n_true: int) -> Tensor:
    """Return the value to minimise. Under mixed precision, a function of scores still gets float32."""
    mixed = partial(torch.autocast, batch.x.device.type, torch.bfloat16, cache_enabled=False)
    with mixed() if recipe.precision == "bfloat16" else nullcontext():
        if method.is_objective:
            return loss_of_objective(recipe, run.objective, run.model, batch, n_true)
        scores, context = run.model(batch.x).float(), run.training.context
    return loss_of_scores(recipe, method, scores, batch.labels, n_true, with_context(context))


def keep_if_best(recipe: Recipe, run: Run, validation: Validation) -> None:
    """Score the held-out rows, and keep a copy of the model if none has done better."""
    if not recipe.selects and run.step < recipe.steps:
        return
    scorer, lowest = run.scorer(), run.validations.get(run.best_step, torch.inf)
    score = run.validations[run.step] = validation.of_run(scorer.outputs(run.feed.held_out), scorer.context)
    if score < lowest or (score == lowest and recipe.ties == "latest"):
        run.keep_as_best()


@torch.inference_mode(False)  # which also enables gradients, whatever mode the caller is in
def train_one(
    recipe: Recipe,
    problem: Problem,
    decay: float,
    device: str = "cpu",
    checkpoint: Checkpoint | None = None,
    progress: Callable[[Run], None] | None = None,
) -> Outcome | Diverged:
    """Run the loop with the run's own seed, and report as the accelerators do."""
    require_device(device)
    torch.set_flush_denormal(True)  # weights that decay to subnormal numbers slow a CPU several times
    try:
        with seeded(problem.global_seed(decay), device):
            run = train_plainly(recipe, problem, decay, device, checkpoint, progress)
    finally:
        torch.set_flush_denormal(False)
    losses = run.losses[: run.step].detach()
    if not run.best_step or run.has_diverged():
        return Diverged(min([run.step, *(1 + (~losses.isfinite()).nonzero()[:1, 0]).tolist()]))
    run.warn_of_late_parameters(recipe.risk)
    with torch.no_grad():
        final_loss = float(losses[run.step * 9 // 10 :].mean())
        score = run.validations[run.best_step]
        return Outcome(run.best_step, score, run.best, run.scorer(), final_loss, run.objective)
