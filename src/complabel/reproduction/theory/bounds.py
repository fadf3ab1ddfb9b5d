"""The bounds of Section 4 of Ishida et al. (2017). Each holds with probability at least 1 - delta."""

from math import log, sqrt

from complabel.errors import ComplabelError

LIPSCHITZ = {"sigmoid": 0.25, "ramp": 0.5}


def linear_complexity(weight_norm: float, feature_norm: float, n: int) -> float:
    """A bound on the Rademacher complexity of linear scores whose weights and features have bounded norms."""
    if n < 1 or min(weight_norm, feature_norm) < 0:
        raise ComplabelError(f"expected norms >= 0 and n >= 1, got {weight_norm}, {feature_norm} and {n}")
    return weight_norm * feature_norm / sqrt(n)


def deviation_bound(
    form: str, n_classes: int, n: int, complexity: float, lipschitz: float, delta: float = 0.05
) -> float:
    """Lemma 5: how far the estimate of Eq. 8 is from the risk, for all models of the class at once."""
    if n_classes < 2 or n < 1 or not 0 < delta < 1 or min(complexity, lipschitz) < 0:
        raise ComplabelError(
            "expected K >= 2, n >= 1, 0 < delta < 1, and a complexity and a Lipschitz constant >= 0, "
            f"got {n_classes}, {n}, {delta}, {complexity} and {lipschitz}"
        )
    k, confidence = n_classes, log(2 / delta) / n
    if form == "ova":
        return 2 * k * (k - 1) * lipschitz * complexity + (k - 1) * sqrt(2 * confidence)
    if form == "pc":
        return 4 * k * (k - 1) ** 2 * lipschitz * complexity + (k - 1) ** 2 * sqrt(confidence / 2)
    raise ComplabelError(f"unknown form {form!r}; valid: ova, pc")


def estimation_error_bound(
    form: str, n_classes: int, n: int, complexity: float, lipschitz: float, delta: float = 0.05
) -> float:
    """Theorem 6: how much more risk the minimiser of Eq. 8 has than the best model of the class."""
    return 2 * deviation_bound(form, n_classes, n, complexity, lipschitz, delta)
