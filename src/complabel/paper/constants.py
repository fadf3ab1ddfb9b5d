"""The constants in the paper's risks. They need no torch, so every engine can read them."""


def loss_constants(form: str, n_classes: int) -> tuple[int, int]:
    """Theorem 2: M1 sums the complementary loss over all labels, and M2 is a label's two losses together."""
    k = n_classes
    return {"ova": (k, 2), "pc": (k * (k - 1) // 2, k - 1)}[form]


def term_weights(alpha: float, n_classes: int) -> tuple[float, float]:
    """Eq. 16's weights of the mean ordinary and the mean complementary loss. With α = 0 they are Eq. 8's."""
    return alpha, (1 - alpha) * (n_classes - 1)
