"""The derivatives of the losses in complabel.paper.losses, and of SCL-NL and FWD, with respect to the scores.

An ordinary loss is the complementary one with the scores negated (compare Eqs. 3 and 9, 4 and 10),
so one formula serves both kinds of label, with a sign of -1 or +1 a row.
"""

from math import inf, log

from numpy import ndarray

from complabel.training.fused.compiling import inlined
from complabel.training.fused.layers import score_of_label
from complabel.training.fused.simd import (
    LANES,
    Vector,
    fma,
    if_equal,
    if_less,
    load,
    magnitude,
    maximum,
    shift_into_exponent,
    splat,
    store,
)

SIGMOID, RAMP, SQUARED_HINGE = range(3)
OVA, PC, ML, PL, HITS, FORWARD = range(6)
LOSS_CODES = {"sigmoid": SIGMOID, "ramp": RAMP, "squared-hinge": SQUARED_HINGE, "": SIGMOID}
FORM_CODES = {"ova": OVA, "pc": PC, "ml": ML, "pl": PL, "hits": HITS, "scl-nl": FORWARD, "fwd": FORWARD}
# The rows of a `targets` matrix. FORWARD adds one a class: the log chance of the label under that class.
LABEL, SIGN, WEIGHT, LOG_LIKELIHOODS = range(4)

_LN2 = log(2)
# Adding this rounds to a whole number, and leaves that plus 127 in the lowest bits.
_ROUNDER = 1.5 * 2**23 + 127


@inlined
def _exp(z: Vector) -> Vector:
    """For z ≤ 0, to about 1e-6. It stops at e^-40, which keeps later products from turning subnormal."""
    z = maximum(z, -40)
    rounded = fma(z, 1 / _LN2, _ROUNDER)
    r = fma(rounded - _ROUNDER, -_LN2, z)
    series = fma(fma(fma(fma(fma(fma(1 / 720, r, 1 / 120), r, 1 / 24), r, 1 / 6), r, 1 / 2), r, 1), r, 1)
    return series * shift_into_exponent(rounded)


@inlined
def _slope(loss: int, z: Vector) -> Vector:
    if loss == SIGMOID:
        e = _exp(-magnitude(z))
        return e / ((1 + e) * (-1 - e))
    if loss == RAMP:
        return if_less(1, magnitude(z), 0, -0.5)  # both kinks count as sloped, as in torch.clamp
    return -2 * maximum(1 - z, 0)


@inlined
def _pc_slopes(loss: int, n_classes: int, scores: ndarray, j: int, targets: ndarray, out: ndarray) -> None:
    label, sign, weight = load(targets, LABEL, j), load(targets, SIGN, j), load(targets, WEIGHT, j)
    own, others = score_of_label(scores, n_classes, j, label), splat(0)
    for k in range(n_classes):
        slope = if_equal(label, k, 0, weight * sign * _slope(loss, sign * (load(scores, k, j) - own)))
        store(out, k, j, slope)
        others = others + slope
    for k in range(n_classes):
        store(out, k, j, if_equal(label, k, -others, load(out, k, j)))


@inlined
def _one_sided_slopes(
    form: int, loss: int, n_classes: int, scores: ndarray, j: int, targets: ndarray, out: ndarray
) -> None:
    """OVA and ML, which differ only in the weight of the other classes."""
    label, sign, weight = load(targets, LABEL, j), load(targets, SIGN, j), load(targets, WEIGHT, j)
    others_weight = weight / (n_classes - 1) if form == OVA else weight
    for k in range(n_classes):
        side = if_equal(label, k, -sign, sign)
        slope = side * _slope(loss, side * load(scores, k, j))
        store(out, k, j, if_equal(label, k, weight, others_weight) * slope)


@inlined
def _pl_slopes(loss: int, n_classes: int, scores: ndarray, j: int, targets: ndarray, out: ndarray) -> None:
    label, weight = load(targets, LABEL, j), load(targets, WEIGHT, j)
    candidates = splat(0)
    for k in range(n_classes):
        candidates = candidates + if_equal(label, k, 0, load(scores, k, j))
    share = splat(1 / (n_classes - 1))
    others = weight * share * _slope(loss, candidates * share)
    own = -weight * _slope(loss, -score_of_label(scores, n_classes, j, label))
    for k in range(n_classes):
        store(out, k, j, if_equal(label, k, own, others))


@inlined
def _forward_slopes(n_classes: int, scores: ndarray, j: int, targets: ndarray, out: ndarray) -> None:
    """The softmax, minus the softmax that has seen the label."""
    top = seen_top = splat(-inf)
    for k in range(n_classes):
        score = load(scores, k, j)
        top, seen_top = maximum(score, top), maximum(score + load(targets, LOG_LIKELIHOODS + k, j), seen_top)
    mass = seen_mass = splat(0)
    for k in range(n_classes):
        score = load(scores, k, j)
        store(out, k, j, _exp(score + load(targets, LOG_LIKELIHOODS + k, j) - seen_top))
        mass, seen_mass = mass + _exp(score - top), seen_mass + load(out, k, j)
    share, seen_share = load(targets, WEIGHT, j) / mass, load(targets, WEIGHT, j) / seen_mass
    for k in range(n_classes):
        store(out, k, j, share * _exp(load(scores, k, j) - top) - seen_share * load(out, k, j))


@inlined
def loss_slopes(
    form: int, loss: int, n_classes: int, scores: ndarray, targets: ndarray, out: ndarray
) -> None:
    for j in range(0, targets.shape[1], LANES):
        if form == PC:
            _pc_slopes(loss, n_classes, scores, j, targets, out)
        elif form == PL:
            _pl_slopes(loss, n_classes, scores, j, targets, out)
        elif form == FORWARD:
            _forward_slopes(n_classes, scores, j, targets, out)
        else:
            _one_sided_slopes(form, loss, n_classes, scores, j, targets, out)
