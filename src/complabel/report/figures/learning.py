"""Learning curves: a line for each trial's selected run."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from complabel.report.figures.style import WIDTH, label, legend, look

_QUANTITIES = ("Training loss", "Validation score (lower is better)", "Test accuracy (%)")
_DASHES = ("-", "--", "-.", ":")


def learning_figure(settings: Mapping[str, Mapping[str, Sequence[np.ndarray]]]) -> Figure:
    """Setting -> method -> for each trial, points of a step and the three quantities."""
    figure, entries = Figure((1.3 * WIDTH, 0.6 + 2.6 * len(settings))), {}
    for panels, (setting, methods) in zip(
        figure.subplots(len(settings), 3, squeeze=False), settings.items(), strict=True
    ):
        for column, (axes, quantity) in enumerate(zip(panels, _QUANTITIES, strict=True), 1):
            for index, (method, trials) in enumerate(methods.items()):
                style = {"color": look(index)["color"], "linestyle": _DASHES[index % len(_DASHES)]}
                for points in trials:
                    (entries[method],) = axes.plot(
                        points[:, 0], points[:, column], linewidth=1, alpha=0.8, **style
                    )
            axes.set(xlabel="Step", ylabel=quantity)
        panels[1].set_title(label(setting))
    legend(figure, [(line, label(method)) for method, line in entries.items()], 4)
    return figure
