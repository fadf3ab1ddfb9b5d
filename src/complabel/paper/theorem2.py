"""The constants of Theorem 2, apart from the losses so that they need no torch."""


def loss_constants(form: str, n_classes: int) -> tuple[int, int]:
    """M1 sums the complementary loss over all labels; M2 is a label's ordinary plus complementary loss."""
    k = n_classes
    return {"ova": (k, 2), "pc": (k * (k - 1) // 2, k - 1)}[form]
