"""What a caption says about the training: where it departs from the paper's text, and in which cells."""

from collections.abc import Callable, Sequence

from complabel.config.schema import Range
from complabel.experiments.search import DECAY, Search
from complabel.results.departures import FEWER_ROWS, NO_FACTOR, Trained, clauses_of
from complabel.results.layout import Table
from complabel.util.prose import listed

_MOST_NAMES = 4

# What is said of one cell, by topic. An empty text says that it is as usual, None that it has no bearing.
Statements = dict[str, str | None]


def departures_in(cell: Trained) -> Statements:
    """Say how a cell departs from the paper's text, apart from topics that its method or data never meets."""
    idle = {departure.name: not departure.touches(cell) for departure in (NO_FACTOR, FEWER_ROWS)}
    idle["labels"] = cell["given"]
    return {topic: None if idle.get(topic) else clause for topic, clause in clauses_of(cell).items()}


def remarks_on(cell: Trained, search: Search) -> Statements:
    """Describe a cell's labels, split, search and code, in sentences that lack only their full stop."""
    share, sample = cell["test_share"], cell.get("sample")
    which = "the last" if sample == "first" else "a random"
    shared = "rows and labels" if cell.get("label_draw") == "once" else "rows"
    edited = sorted({name for _, name, _ in cell.get("edits", ())})
    remarks = {
        "given": cell["given"] and "The training labels came with the data, and are used as they are",
        "share": share and f"The test rows are {which} {100 * share:g}% of the data, whatever their class",
        "sample": sample in ("once", "first") and f"All trials use the same {shared}",
        "search": _searched(search),
        "edits": edited and f"The training used an edited {listed(edited)}",
    }
    return {topic: sentence or "" for topic, sentence in remarks.items()}


def qualified(table: Table, of_cells: Sequence[Statements]) -> dict[str, str]:
    """Gather the statements on `table.cells`, each with where it holds, unless that is everywhere."""
    found = {}
    for topic in of_cells[0]:
        cells = zip(table.cells, of_cells, strict=True)
        texts = {(cell.row, cell.column): said[topic] for cell, said in cells if said[topic] is not None}
        for text in filter(None, dict.fromkeys(texts.values())):
            found[text] = text + _where(table, {place: said == text for place, said in texts.items()})
    return found


def _searched(search: Search) -> str:
    """Describe a search, unless it is the paper's own: a grid of weight decays."""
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
