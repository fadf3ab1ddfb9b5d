"""Images in the plain loop: their shape and scale, their augmentation, and the built-in networks."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from complabel.errors import ComplabelError
from complabel.seeds import stream
from complabel.training import augmentation
from complabel.training.convolutional import NETWORKS
from complabel.training.feed import Feed, Inputs
from complabel.training.loop import train_plainly
from complabel.training.optimisers import FunctionalAdam, make_optimiser
from complabel.training.problem import Pixels, make_problem
from complabel.training.recipe import Architecture, Recipe, image_shape

LENET = Recipe(Architecture(factory="lenet", images=True), (0.0,), "scl-nl", "", steps=4, batch_size=8)


def image_problem(recipe, shape=(12, 14, 3)):
    rng, dim = np.random.default_rng(0), np.prod(shape)
    x, labels = rng.integers(256, size=(40, dim), dtype=np.uint8), rng.integers(4, size=40)
    pixels = Pixels(shape, np.array([[100] * dim, [50] * dim], np.float32), 0, 255)
    return make_problem(recipe, x, labels, np.zeros(40, bool), 4, partial(stream, 0), pixels=pixels)


@pytest.mark.parametrize(
    ("axes", "shape"),
    [
        ((5, 6), (1, 5, 6)),
        ((5, 6, 1), (1, 5, 6)),
        ((1, 5, 6), (1, 5, 6)),
        ((3, 5, 6), (3, 5, 6)),
        ((5, 6, 3), (5, 6, 3)),
        ((3, 5, 3), ()),
        ((5, 6, 4), ()),
        ((30,), ()),
    ],
)
def test_which_rows_are_images(axes, shape):
    assert image_shape(axes) == shape


@pytest.mark.parametrize("shape", [(12, 14, 3), (3, 12, 14)])
def test_rows_stay_bytes_and_a_batch_has_its_channels_first(shape):
    problem = image_problem(LENET, shape)
    feed = Feed(LENET, problem, "cpu")
    batch = next(feed.batches(0))
    stored = problem.train.x[batch.rows].reshape(8, *shape)
    assert feed.x.dtype == feed.held_out.dtype == torch.uint8
    expected = stored if shape[0] == 3 else stored.transpose(0, 3, 1, 2)
    np.testing.assert_allclose(batch.x, (expected - 100.0) / 50, rtol=1e-6)
    assert batch.x.view(8, -1).shape == (8, 3 * 12 * 14)  # which users' modules do


def test_a_flat_model_gets_augmented_images_in_the_order_of_the_file():
    recipe = replace(LENET, model=Architecture())
    problem, seen = image_problem(recipe), []
    x = Inputs(recipe, problem, "cpu")(
        torch.tensor(problem.train.x), [lambda each: seen.append(each) or each.flip(3)]
    )
    assert seen[0].shape == (30, 3, 12, 14) and (seen[0].min(), seen[0].max()) == (0, 1)
    mirrored = problem.train.x.reshape(30, 12, 14, 3)[:, :, ::-1].reshape(30, -1)
    np.testing.assert_allclose(x, (mirrored - 100.0) / 50, atol=1e-5)


def test_a_crop_shifts_each_image_by_up_to_four_of_32_pixels_and_fills_with_black():
    image = torch.arange(1.0, 32 * 32 + 1).view(32, 32)
    cropped, padded = augmentation.crop(image.expand(800, 2, 32, 32)), torch.nn.functional.pad(image, [4] * 4)
    shifts = [divmod(int(each[0, 16, 16]) - 1 - (12 * 32 + 12), 32) for each in cropped]
    assert set(shifts) == {(top, left) for top in range(9) for left in range(9)}
    for each, (top, left) in zip(cropped, shifts, strict=True):
        assert (each == padded[top : top + 32, left : left + 32]).all()


def test_a_flip_mirrors_about_half_and_a_cutout_blackens_at_most_a_quarter():
    images = torch.rand(400, 3, 8, 8) + 1
    flipped = augmentation.flip(images)
    same, mirrored = ((flipped == each).flatten(1).all(1) for each in (images, images.flip(3)))
    assert (same ^ mirrored).all() and 160 < same.sum() < 240
    black = augmentation.cutout(images) == 0
    assert (black == black[:, :1]).all()
    assert set(black[:, 0].sum((1, 2)).tolist()) == {tall * wide for tall in (2, 3, 4) for wide in (2, 3, 4)}


@pytest.mark.parametrize("shape", [(1, 12, 12), (12, 14, 3)])
def test_views_are_new_draws_that_follow_the_seed(shape):
    recipe = replace(LENET, augment=("crop", "flip"), strong_augment=("cutout", "autoaugment"))

    def views():
        torch.manual_seed(1)
        batch = next(Feed(recipe, image_problem(recipe, shape), "cpu").batches(0))
        return torch.stack([batch.x, *map(batch.view, ["weak", "strong", "strong", "plain"])])

    first = views()
    assert torch.equal(first, views()) and len(first.flatten(1).unique(dim=0)) == 5
    assert torch.equal(first[-1], next(Feed(LENET, image_problem(LENET, shape), "cpu").batches(0)).x)


def test_a_view_that_is_not_configured_is_refused():
    with pytest.raises(ComplabelError, match=r"kind 'strong'; set training\.strong_augment"):
        next(Feed(LENET, image_problem(LENET), "cpu").batches(0)).view("strong")


@pytest.mark.parametrize(
    ("name", "shape", "parameters"),
    [
        ("lenet", (1, 28, 28), 61_706),
        ("resnet18", (3, 32, 32), 11_173_962),
        ("resnet34", (3, 32, 32), 21_282_122),
    ],
)
def test_the_networks_have_their_usual_sizes(name, shape, parameters):
    with torch.device("meta"):
        network = NETWORKS[name](shape, 10, **({} if name == "lenet" else {"width": 64, "max_pool": False}))
        assert network.head(network.features(torch.empty(2, *shape))).shape == (2, 10)
    assert sum(each.numel() for each in network.parameters()) == parameters


@pytest.mark.parametrize("width", [7, 15, 16])
def test_a_narrow_resnet_keeps_the_memory_layout_that_does_not_crash_torch(width):
    weights = NETWORKS["resnet18"]((3, 8, 8), 4, width=width, max_pool=False).features[0][0].weight
    assert weights.is_contiguous() == (width < 16)


@pytest.mark.parametrize(("risk", "loss"), [("pc", "sigmoid"), ("fwd", ""), ("proden", ""), ("crdpll", "")])
def test_the_loop_reads_nothing_back_before_it_validates(risk, loss, monkeypatch):
    """The meta device has no values: the first attempt to read one fails, and shows how far training got."""
    changes = {"augment": ("crop", "flip"), "strong_augment": ("cutout",)}
    recipe = replace(LENET, risk=risk, loss=loss, steps=2, validate_every=2, clip_norm=1, **changes)
    updates = []
    monkeypatch.setattr(FunctionalAdam, "step", lambda self: updates.append(1))
    with pytest.raises(RuntimeError, match="meta"):
        train_plainly(recipe, image_problem(recipe), 0.0, "meta")
    assert len(updates) == 2


@pytest.mark.parametrize("risk", ["fwd", "proden"])
def test_mixed_precision_changes_only_the_rounding(risk):
    recipes = (replace(LENET, risk=risk, precision=each) for each in ("float32", "bfloat16"))
    full, mixed = (
        (torch.manual_seed(0), train_plainly(each, image_problem(each), 0.0))[1] for each in recipes
    )
    assert not torch.equal(full.losses, mixed.losses)
    torch.testing.assert_close(full.losses, mixed.losses, atol=0.01, rtol=0)


def test_clipping_bounds_an_update():
    recipe = replace(LENET, model=Architecture(), steps=1, optimiser="sgd", learning_rate=2, clip_norm=0.01)
    problem = image_problem(recipe)
    trained = train_plainly(recipe, problem, 0.0).model.parameters()
    moves = [
        after.detach().numpy() - before
        for after, before in zip(trained, problem.start(0.0).parameters, strict=True)
    ]
    assert np.linalg.norm(np.concatenate([each.ravel() for each in moves])) == pytest.approx(0.02, rel=1e-3)


@pytest.mark.parametrize("warmup", [1, 4])
def test_the_warm_up_multiplies_the_schedule(warmup):
    recipe = replace(LENET, steps=10, warmup=warmup, schedule="cosine", optimiser="sgd", nesterov=True)
    (optimiser, schedule), rates = make_optimiser(recipe, [(torch.zeros(1, requires_grad=True), 0)]), []
    for _ in range(10):
        rates.append(optimiser.param_groups[0]["lr"])
        optimiser.step()
        schedule.step()
    steps = np.arange(10)
    expected = 1e-3 * np.minimum((steps + 1) / warmup, 1) * (1 + np.cos(np.pi * steps / 10)) / 2
    np.testing.assert_allclose(rates, expected)
    assert optimiser.defaults["nesterov"]
    assert replace(recipe, epochs=9).in_steps(30).warmup == 4 * warmup
