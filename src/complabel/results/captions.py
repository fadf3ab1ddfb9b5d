"""What a caption says about the training, and in which cells that holds.

An experiment states its own protocol, or with `departures: true` where it departs from the 2017 paper's text.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from decimal import Decimal

from complabel.config.schema import Range
from complabel.errors import listed
from complabel.experiments.choices import DECAY, Choices
from complabel.labels.model import LabelModel
from complabel.methods.registry import spec_of
from complabel.results.departures import FEWER_ROWS, NO_FACTOR, Trained, clauses_of, has_several_labels
from complabel.results.layout import Table
from complabel.sections import as_list
from complabel.training.recipe import CONVOLUTIONAL

_MOST_NAMES = 4
_ORACLE = "Selection is by an oracle, which sees the true classes of the held-out rows"

# What is said of one cell, by topic. An empty text says that it is as usual, None that it has no bearing.
Statements = dict[str, str | None]
Position = tuple[int, int]  # a cell's row and column

_OPTIMISERS = {"adam": "Adam", "adamw": "AdamW", "sgd": "SGD"}
_CHANGES = {"crop": "a random crop", "flip": "a horizontal flip", "autoaugment": "AutoAugment"}
_FEATURES = {
    "features": "standardised on the training rows",
    "file": "standardised on all rows, test rows included",
    "rows": "standardised within each row",
    "unit": "divided by their largest training magnitude",
    "range": "mapped to [0, 1] on all rows, test rows included",
    "none": "used as they are",
}
_SELECTED_BY = {
    "hits": "the fewest predictions that contradict a label",
    "covering": "the highest covering rate",
    "scel": "the lowest surrogate complementary estimation loss (SCEL)",
    "oracle": "the highest accuracy",
    "zero-one": "the lowest zero-one risk",
    **{
        f"zero-one-{form}": f"the lowest zero-one risk in {form.upper()}'s form"
        for form in ("pc", "ova", "ml")
    },
}


def departures_in(cell: Trained) -> Statements:
    """Say how a cell departs from the paper's text, apart from topics that its method or data never meets."""
    idle = {departure.name: not departure.touches(cell) for departure in (NO_FACTOR, FEWER_ROWS)}
    idle["labels"] = cell["given"]
    return {topic: None if idle.get(topic) else clause for topic, clause in clauses_of(cell).items()}


def protocol_of(cell: Trained) -> dict[str, Statements]:
    """State how a cell is trained: for each sentence, its first words and the clauses that follow them."""

    def stated(clause: str, *keys: str) -> str:
        """A key that is searched is not in `cell`, and is left to the sentence on the search."""
        return clause.format(*(_plainly(cell[key]) for key in keys)) if {*keys} <= cell.keys() else ""

    def length(key: str) -> str:
        return stated("{} " + (unit[:-1] if cell.get(key) == 1 else unit), key)

    is_ceiling = spec_of(cell["risk"]).is_supervised
    decays, is_drawn = cell.get("weight_decays", ()), not (cell["given"] or is_ceiling)
    optimiser, every = _OPTIMISERS.get(cell.get("optimiser", ""), ""), cell.get("validate_every")
    unit = "steps" if cell.get("epochs", "searched") is None else "epochs"
    rate = cell["partial_rate"]
    by_matrix = is_drawn and rate is None and not cell["draw"]
    held_out = 100 * cell.get("validation_fraction", 0)
    score = _SELECTED_BY.get(cell["validation"], f"the best score by {cell['validation']}")
    selects, features = cell["validation"] != "none", _FEATURES.get(cell.get("standardise", ""), "")
    if cell.get("shape") and cell.get("standardise") in ("features", "file"):
        features = features.replace("standardised", "standardised by channel")
    momentum = " with Nesterov momentum {}" if cell.get("nesterov") else " with momentum {}"
    sentences: dict[str, dict[str, str | bool | None]] = {
        "A training row has": {"labels": _labels_a_row(cell) if is_drawn else None},
        "Complementary labels are drawn": {"draw": _draw(cell) if by_matrix else None},
        "Each wrong class is a candidate with a chance of": {
            "rate": _plainly(rate) if is_drawn and rate is not None else None
        },
        "The features are": {"features": features},
        "Training rows are augmented by": {"augment": _in_turn(cell.get("augment", ()))},
        "Strong views add": {"strong": _in_turn(cell.get("strong_augment", ())) or None},
        "The model is": {"model": _model(cell)},
        "Training uses": {
            "optimiser": optimiser + (stated(momentum, "momentum") if optimiser == "SGD" else ""),
            "rate": stated("a learning rate of {}", "learning_rate"),
            "schedule": cell.get("schedule") != "constant" and stated("a {} schedule", "schedule"),
            "warmup": cell.get("warmup") and f"a warm-up of {length('warmup')}",
            "clip": cell.get("clip_norm") and stated("gradients clipped to a norm of {}", "clip_norm"),
            "precision": cell.get("precision") == "bfloat16" and "mixed precision (bfloat16)",
            "decay": len(decays) == 1 and f"a weight decay of {_plainly(decays[0])}",
            "dropout": cell.get("dropout") != 0 and stated("a dropout of {}", "dropout"),
            "batch": stated("batches of {} rows", "batch_size"),
            "length": length(unit),
            "thinned": FEWER_ROWS.is_made(cell) and "one K-th of the rows with a true label, for K classes",
        },
        "The loss is": {
            "scale": cell.get("loss_scale") != 1 and stated("multiplied by {}", "loss_scale"),
            "factor": NO_FACTOR.is_made(cell)
            and NO_FACTOR.touches(cell)
            and "not multiplied by the number of wrong classes",
        },
        "Validation": {
            "share": held_out and f"holds out {held_out:g}% of the training rows",
            "interval": {1: "runs after every step", "epoch": "runs after every epoch"}.get(every or 0)
            or stated("runs every {} steps", "validate_every"),
            "score": None if is_ceiling else f"keeps the model with {score}",
        },
        "No rows are held out, and the accuracy is": {"last": not selects and _last_models(cell)},
    }
    if not selects:
        sentences["Validation"] = dict.fromkeys(sentences["Validation"])
    return {
        opening: {topic: None if text is None else str(text or "") for topic, text in clauses.items()}
        for opening, clauses in sentences.items()
    }


def _labels_a_row(cell: Trained) -> str:
    per_row = " to ".join(map(str, as_list(cell["per_row"])))
    count = "one complementary label" if per_row == "1" else f"{per_row} complementary labels"
    if cell["partial_rate"] is not None:
        count = "a candidate set"
    if cell["draw"]:
        count = f"the complementary labels that {cell['draw']} gives it"
    return f"its true label or {count}" if cell["ordinary"] else count


def _draw(cell: Trained) -> str:
    if cell["matrix"]:
        return "from a stated transition matrix"
    noise = f", but {100 * cell['noise']:g}% name the true class" if cell["noise"] else ""
    return ("uniformly" if cell["bias"] == "uniform" else f"with a {cell['bias']} bias") + noise


def _in_turn(changes: Sequence[str]) -> str:
    return listed([_CHANGES.get(name, name) for name in changes])


def _last_models(cell: Trained) -> str:
    count, every = cell["average_last"], cell["validate_every"]
    if count == 1:
        return "that of the last model"
    models = {1: "steps", "epoch": "epochs"}.get(every, f"models, {every} steps apart")
    return f"the mean over the last {count} {models}"


def _model(cell: Trained) -> str:
    if factory := cell["factory"]:
        name, defaults = CONVOLUTIONAL[factory][:2] if factory in CONVOLUTIONAL else (factory, {})
        stated = [key for key in cell["model_options"] if cell.get(key) not in (None, defaults.get(key))]
        options = listed([f"{key} {_plainly(cell[key])}" for key in stated])
        return f"{name} with {options}" if options else name
    if cell.get("hidden") == 0:
        return "linear"
    units = f"{cell['hidden']} ReLU units" if "hidden" in cell else "ReLU units"
    network = f"a network with one hidden layer of {units}"
    return f"{network} for each class" if cell["per_class"] else network


def _plainly(value: object) -> str:
    """Write a number without an exponent."""
    return f"{Decimal(repr(value)).normalize():f}" if isinstance(value, float) else str(value)


def protocol_sentences(table: Table, trained: Sequence[Trained]) -> list[str]:
    """State the protocol of `table.cells`. A clause gives the usual value, and the others in brackets."""
    protocols, sentences = list(map(protocol_of, trained)), []
    for opening, topics in protocols[0].items():
        of_cells = [protocol[opening] for protocol in protocols]
        clauses = (_with_exceptions(table, _by_position(table, of_cells, topic)) for topic in topics)
        if text := listed(filter(None, clauses)):
            sentences.append(f"{opening} {text}.")
    return sentences


def remarks_on(cell: Trained, search: Choices, stands_alone: bool) -> Statements:
    """Describe a cell's labels, split, search and code, in sentences that lack only their full stop.

    Unless the caption `stands_alone`, the paper's own search, a grid of weight decays, goes without saying.
    """
    share, sample = cell["test_share"], cell.get("sample")
    which = "the last" if sample == "first" else "a random"
    shared = "rows and labels" if cell.get("label_draw") == "once" else "rows"
    edited = [file for file, _ in cell.get("edits", ())]
    method = spec_of(cell["risk"], cell["takes_masks"])
    several = cell["given"] == "several" or has_several_labels(cell)
    counts, matrix = cell.get("train_counts"), "uniform" if cell["assumed"] == "uniform" else "stated"
    remarks = {
        "counts": counts and f"The classes have from {min(counts)} to {max(counts)} training rows",
        "pairs": several
        and not method.several_labels
        and "Each pair of a row and one of its labels counts as an example",
        "matrix": cell["assumed"] and f"Training assumes a {matrix} transition matrix",
        "given": cell["given"] and "The training labels came with the data, and are used as they are",
        "share": share and f"The test rows are {which} {100 * share:g}% of the data, whatever their class",
        "sample": sample in ("once", "first") and f"All trials use the same {shared}",
        "search": _searched(search, stands_alone),
        "edits": edited and f"The training used an edited {listed(edited)}",
    }
    return {topic: sentence or "" for topic, sentence in remarks.items()}


def disclosures_on(cell: Trained) -> Statements:
    """Say what a caption must tell even if its author wrote it. A ceiling sees the truth in any case."""
    method = spec_of(cell["risk"])
    is_skewed = LabelModel(cell["bias"], cell["noise"], cell["matrix"]).is_skewed
    has_true_matrix = is_skewed and not (cell["given"] or cell["draw"])  # of others, it is only stated
    if method.is_supervised:
        return dict.fromkeys(["oracle", "matrix", "score"])
    trains_with_it, selects_by_it = method.uses_matrix or cell["loss"] == "fwd", cell["validation"] == "scel"
    said: Statements = {
        "matrix": "Training is given the true transition matrix"
        if trains_with_it and not cell["assumed"]
        else "",
        "score": "Validation uses the true transition matrix"
        if selects_by_it and not cell["assumed"]
        else "",
    }
    oracle = _ORACLE if cell["validation"] == "oracle" else ""
    return {"oracle": oracle, **(said if has_true_matrix else dict.fromkeys(said))}


def qualified(table: Table, of_cells: Sequence[Statements]) -> dict[str, str]:
    """Gather the statements on `table.cells`, each with where it holds, unless that is everywhere."""
    found = {}
    for topic in of_cells[0]:
        texts = _by_position(table, of_cells, topic)
        for text in filter(None, dict.fromkeys(texts.values())):
            found[text] = text + _where(table, {place: said == text for place, said in texts.items()})
    return found


def _by_position(table: Table, of_cells: Sequence[Statements], topic: str) -> dict[Position, str]:
    cells = zip(table.cells, of_cells, strict=True)
    return {(cell.row, cell.column): text for cell, said in cells if (text := said[topic]) is not None}


def _with_exceptions(table: Table, texts: dict[Position, str]) -> str:
    groups: dict[str, set[Position]] = defaultdict(set)
    for position, text in texts.items():
        groups[text].add(position)
    if len(groups) < 2 or "" in groups:  # there is no usual value to make exceptions from
        holds = {text: {each: each in group for each in texts} for text, group in groups.items() if text}
        return " or ".join(text + _where(table, where) for text, where in holds.items())
    rows = [{row for row, _ in group} for group in groups.values()]
    if all(len(each) == 1 for each in rows) and len(set().union(*rows)) == len(rows):
        return f"{' or '.join(groups)}, by setting"
    usual = max(groups, key=lambda text: len(groups[text]))
    others = (
        f"for {_named(table, group, texts.keys() - group)[1] or 'some cells'}, {text}"
        for text, group in groups.items()
        if text != usual
    )
    return f"{usual} ({'; '.join(others)})"


def _searched(search: Choices, stands_alone: bool) -> str:
    varied = {
        key: values for key, values in search.search.items() if isinstance(values, Range) or len(values) > 1
    }
    if not varied or (list(varied) == [DECAY] and not (search.draws or stands_alone)):
        return ""
    keys = listed([key.replace("_", " ") for key in varied])
    if search.draws:
        first = ", the first of them with fixed values" if search.first else ""
        return f"Each trial selects {keys} by validation, from {search.draws} random draws{first}"
    sizes = " × ".join(str(len(values)) for values in varied.values() if isinstance(values, list))
    return f"Each trial selects {keys} by validation, from a grid of {sizes} values"


def _where(table: Table, holds: dict[Position, bool]) -> str:
    if all(holds.values()):
        return ""
    inside, outside = ({place for place in holds if holds[place] is side} for side in (True, False))
    (count, names), (other_count, others) = _named(table, inside, outside), _named(table, outside, inside)
    if not names:
        return " (in some cells)"
    return f" (only for {names})" if count <= other_count else f" (except for {others})"


def _named(table: Table, inside: set[Position], outside: set[Position]) -> tuple[int, str]:
    """Count and name the methods, or else the settings, that hold the cells `inside` and none `outside`."""
    kinds: list[tuple[str, int, Callable[[int], str]]] = [
        ("methods", 1, table.method_name),
        ("settings", 0, table.setting_name),
    ]
    for kind, axis, name in kinds:
        indices = {place[axis] for place in inside}
        if indices.isdisjoint(place[axis] for place in outside):
            names = listed(map(name, sorted(indices)))
            return len(indices), names if len(indices) <= _MOST_NAMES else f"{len(indices)} of the {kind}"
    return 0, ""
