"""The loss of the classifier's default network, which keeps every class alive."""

from torch import Tensor

from complabel.methods.interface import Context
from complabel.methods.registry import PULL
from complabel.methods.surrogates import fwd
from complabel.paper.losses import softmax


def balanced(scores: Tensor, ruled_out: Tensor, context: Context) -> Tensor:
    """The labels' likelihood, and a pull of the batch's mean chances towards the classes' priors.

    The likelihood's slope for a class vanishes with its chance, so a class that has faded never comes back.
    The pull's slope does not.
    """
    shares = softmax(scores).mean(-2).clamp(min=1e-30)
    pull = (context.priors * shares.log()).sum(-1)
    return fwd(scores, ruled_out, context).mean(-1) - PULL / (context.n_classes - 1) * pull
