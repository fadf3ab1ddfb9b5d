"""What a caption says about the training: where it departs from the paper's text, and in which cells."""

from collections.abc import Callable, Sequence
from dataclasses import fields

from complabel.experiments.schema import Range
from complabel.experiments.search import DECAY, Search
from complabel.experiments.sweeps import Trained
from complabel.labels.model import LabelModel
from complabel.methods.registry import spec_of
from complabel.results.layout import Table
from complabel.training.recipe import Architecture, Recipe
from complabel.util.prose import listed

_PAPER: Trained = {
    **{field.name: field.default for part in (Recipe, Architecture, LabelModel) for field in fields(part)},
    "validation_fraction": 0.25,
    "standardise": "features",
}
_MOST_NAMES = 4

# What is said of one cell, by topic. An empty text says that it is as usual, None that it has no bearing.
Statements = dict[str, str | None]


def departures_of(stated: Trained) -> Statements:
    """What is not stated counts as the paper's. Choices that its text leaves open are no departures."""
    of = _PAPER | stated
    is_summed = of["loss_scale"] == of["batch_size"] > 1
    length = f"{of['epochs']} epochs" if of["epochs"] else f"{of['steps']} steps"
    interval = "epoch" if of["validate_every"] == "epoch" else f"{of['validate_every']} steps"
    optimiser = {"adamw": "AdamW", "sgd": "SGD"}.get(of["optimiser"])
    departing = {
        "model": _model(of),
        "validation": {
            "hits": "validation counts predictions that contradict their label "
            "instead of using the zero-one risk",
            "covering": "validation uses the covering rate instead of the zero-one risk",
        }.get(of["validation"]),
        "factor": not of["class_factor"] and "training drops the factor K-1 from the complementary loss",
        "sum": is_summed and "a batch's loss is summed instead of averaged",
        "scale": not is_summed
        and of["loss_scale"] != 1
        and f"the loss is multiplied by {of['loss_scale']:g}",
        "thinning": of["thin_ordinary"] and "ordinary labels alone (α = 1) train on one K-th of their rows",
        "optimiser": optimiser and f"the optimiser is {optimiser}",
        "schedule": of["schedule"] != "constant" and f"the learning rate follows a {of['schedule']} schedule",
        "length": length != "5000 steps" and f"training takes {length}",
        "batch": of["batch_size"] != 100 and f"a batch has {of['batch_size']} rows",
        "interval": of["validate_every"] != 1 and f"validation comes every {interval}",
        "holdout": of["validation_fraction"] != 0.25
        and f"{100 * of['validation_fraction']:g}% of the training rows are held out",
        "dropout": of["dropout"] and f"dropout is {of['dropout']:g}",
        "features": of["standardise"] in ("unit", "range", "none") and "the features are not standardised",
        "labels": (of["bias"] != "uniform" or of["noise"] or of["matrix"]) and "labels are not uniform",
        "label count": of["per_row"] > 1 and "a row has several complementary labels",
    }
    return {topic: clause or "" for topic, clause in departing.items()}


def departures_in(cell: Trained) -> Statements:
    """Without the topics that the cell's method or data never meets."""
    alpha = cell["alpha"]
    idle = {
        "factor": alpha == 1 or not spec_of(cell["risk"]).unbiased,
        "thinning": alpha != 1,
        "labels": cell["given"],
    }
    return {topic: None if idle.get(topic) else clause for topic, clause in departures_of(cell).items()}


def remarks_on(cell: Trained, search: Search) -> Statements:
    """Whole sentences, but for the full stop."""
    share, sample = cell["test_share"], cell.get("sample")
    which = "the last" if sample == "first" else "a random"
    shared = "rows and labels" if cell.get("label_draw") == "once" else "rows"
    remarks = {
        "given": cell["given"] and "The training labels came with the data, and are used as they are",
        "share": share and f"The test rows are {which} {100 * share:g}% of the data, whatever their class",
        "sample": sample in ("once", "first") and f"All trials use the same {shared}",
        "search": _searched(search),
    }
    return {topic: sentence or "" for topic, sentence in remarks.items()}


def qualified(table: Table, of_cells: Sequence[Statements]) -> dict[str, str]:
    """Each statement on one of `table.cells`, with where it holds, unless that is everywhere."""
    found = {}
    for topic in of_cells[0]:
        cells = zip(table.cells, of_cells, strict=True)
        texts = {(cell.row, cell.column): said[topic] for cell, said in cells if said[topic] is not None}
        for text in filter(None, dict.fromkeys(texts.values())):
            found[text] = text + _where(table, {place: said == text for place, said in texts.items()})
    return found


def _model(of: Trained) -> str | None:
    """The paper has a linear model and d-3-1."""
    hidden, per_class = of["hidden"], of["per_class"]
    if of["factory"]:
        return f"the model is {of['factory']}"
    if hidden == 3 and not per_class:
        return "the classes share one hidden layer (d-3-K) instead of having one d-3-1 network each"
    return None if hidden in (0, 3) else f"the model is d-{hidden}-{1 if per_class else 'K'}"


def _searched(search: Search) -> str:
    """Nothing for the paper's own search, a grid of weight decays."""
    varied = {
        key: values for key, values in search.values.items() if isinstance(values, Range) or len(values) > 1
    }
    if not varied or (list(varied) == [DECAY] and not search.draws):
        return ""
    keys = listed([key.replace("_", " ") for key in varied])
    if search.draws:
        first = ", the first of them with fixed values" if search.first else ""
        return f"Each trial selects {keys} by validation, from {search.draws} random draws{first}"
    sizes = " × ".join(str(len(values)) for values in varied.values() if isinstance(values, list))
    return f"Each trial selects {keys} by validation, from a grid of {sizes} values"


def _where(table: Table, holds: dict[tuple[int, int], bool]) -> str:
    if all(holds.values()):
        return ""
    kinds: list[tuple[str, int, Callable[[int], str]]] = [
        ("methods", 1, table.method_name),
        ("settings", 0, table.setting_name),
    ]
    for kind, axis, name in kinds:
        inside, outside = ({place[axis] for place in holds if holds[place] is side} for side in (True, False))
        if inside.isdisjoint(outside):
            word, named = ("only", inside) if len(inside) <= len(outside) else ("except", outside)
            names = listed(list(map(name, sorted(named))))
            return f" ({word} for {names if len(named) <= _MOST_NAMES else f'{len(named)} of the {kind}'})"
    return " (in some cells)"
