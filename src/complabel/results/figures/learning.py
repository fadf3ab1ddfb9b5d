"""Learning curves: a line for each trial's selected run."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from complabel.results.figures.style import WIDTH, label, legend, line_look
from complabel.results.layout import Table

_QUANTITIES = ("Training loss", "Validation score (lower is better)", "Test accuracy (%)")


def learning_figure(table: Table, curves: Mapping[tuple[int, int], Sequence[np.ndarray]]) -> Figure:
    """Draw three panels a setting. By row and column, `curves` has each trial's steps and quantities."""
    settings: dict[str, dict[str, Sequence[np.ndarray]]] = {}
    for (row, column), trials in curves.items():
        setting = f"{table.rows[row].title} {table.rows[row].classes}"
        settings.setdefault(setting, {})[table.columns[column].label] = trials
    figure, entries = Figure((1.3 * WIDTH, 0.6 + 2.6 * len(settings))), {}
    for panels, (setting, methods) in zip(
        figure.subplots(len(settings), 3, squeeze=False), settings.items(), strict=True
    ):
        for column, (axes, quantity) in enumerate(zip(panels, _QUANTITIES, strict=True), 1):
            for index, (method, trials) in enumerate(methods.items()):
                style = line_look(index) | {"marker": "", "alpha": 0.8}
                for points in trials:
                    (entries[method],) = axes.plot(points[:, 0], points[:, column], **style)
            axes.set(xlabel="Step", ylabel=quantity)
        panels[1].set_title(label(setting))
    legend(figure, [(line, label(method)) for method, line in entries.items()], 4)
    return figure
