"""CPE-T (Lin and Lin 2023), which trains the transition matrix together with the model."""

from dataclasses import replace

from torch import Tensor, nn

from complabel.methods.interface import Batch, Context, Forward, Objective, TrainingSet, mean_over_pairs
from complabel.methods.surrogates import scel


class CpeT(Objective):
    """Each row of the matrix is a softmax, which starts at the given matrix. So its zeros stay zero."""

    def __init__(self, training: TrainingSet) -> None:
        self.given = training.context
        self.logits = nn.Parameter(self.given.log_transition.clone())

    def loss(self, model: Forward, batch: Batch) -> Tensor:
        return mean_over_pairs(
            scel(model(batch.x), batch.ruled_out, self._learnt_context(self.given)), batch.ruled_out
        )

    def _learnt_context(self, given: Context) -> Context:
        return replace(given, transition=self.logits.softmax(1))
