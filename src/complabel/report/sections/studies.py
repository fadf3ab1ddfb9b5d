"""The smaller experiments: open choices, α, and the search for explanations."""

from functools import partial

from complabel.report.blocks import Block, Detail, Grid, Heading, Picture, interval_text, quoted, signed
from complabel.report.evidence import Evidence, Result
from complabel.report.figures.accuracy import alpha_figure, effects_figure
from complabel.report.gaps import Pair, average, fits, gap
from complabel.report.scores import score_of
from complabel.report.variants import GapSearch, effect, effects, searches
from complabel.util.prose import listed

_WITHOUT_FACTOR = "Without the factor K−1, α = ½ weighs the two kinds of label as Eq. 16 does at α = (K−1)/K."


def sensitivity(evidence: Evidence) -> list[Block]:
    blocks = [block for result in evidence.studies.get("sensitivity", []) for block in effect_blocks(result)]
    if not blocks:
        return []
    return [
        Heading("Sensitivity"),
        "The paper leaves several choices open. All readings take the default of Chainer, the paper's "
        "framework, where it has one. Variants named “Printed” each undo one departure of the “matched” "
        "reading. Each decay candidate starts from weights of its own; that choice was settled after a run "
        "with one shared start had come out below the paper.",
        *blocks,
        "The configuration cannot vary these open choices, so their effect is unmeasured: decay added to "
        "the gradient; biases that start at zero; batches from reshuffled passes; a full batch of each "
        "kind of label when both are used; standardising before the holdout; a holdout drawn without "
        "regard to class; and the order among decays whose scores tie.",
    ]


def effect_blocks(result: Result) -> list[Block]:
    found = effects(result)
    if not found:
        return []
    clear = sorted((item for item in found if item.mean.sign), key=lambda item: -abs(item.mean.value))
    moves = [f"{quoted(item.label)} ({signed(item.mean.value)})" for item in clear]
    outcome = f"{len(clear)} of {len(found)} changes: {listed(moves)}" if clear else "no change"
    caption = "Each change's effect on accuracy, with 95% intervals of the paired differences."
    return [
        f"{_scope(result)} The mean effect's interval, not corrected for the number of changes, excludes "
        f"zero for {outcome}.",
        Grid(
            ["Variant", "Of", "Change", "Mean effect (points)"],
            [[item.label, item.base, item.change, interval_text(item.mean)] for item in found],
        ),
        Detail(
            [
                Picture(
                    f"{result.table.name}-effects", caption, partial(effects_figure, result.row_names, found)
                )
            ]
        ),
    ]


def alpha(evidence: Evidence) -> list[Block]:
    blocks = [block for result in evidence.studies.get("alpha", []) for block in _alpha_blocks(result)]
    return [Heading("The weight α"), *blocks] if blocks else []


def _alpha_blocks(result: Result) -> list[Block]:
    alphas = {column: result.choices(column)["alpha"] for column in range(len(result.table.columns))}
    order = sorted(alphas, key=alphas.__getitem__)
    base = min(order, key=lambda column: abs(alphas[column] - 0.5))
    found = {column: effect(result, column, base) for column in order if column != base}
    curves = {
        name: [average([score_of(result.column(column)[row])]) for column in order]
        for row, name in enumerate(result.row_names)
    }
    better, worse = ([f"{alphas[of]:g}" for of in found if found[of].mean.sign == sign] for sign in (1, -1))
    outcome = " and ".join(
        f"significantly {word} at {f'α = {listed(values)}' if values else 'no α'}"
        for word, values in (("higher", better), ("lower", worse))
    )
    picture = Picture(
        f"{result.table.name}-curves",
        "Mean accuracy against α, with 95% intervals.",
        partial(alpha_figure, [alphas[column] for column in order], curves),
    )
    rows = [[f"{alphas[of]:g}", *map(interval_text, [*item.rows, item.mean])] for of, item in found.items()]
    return [
        f"{_scope(result)} Entries are changes from α = {alphas[base]:g}, in points. On average over the "
        f"rows, accuracy is {outcome}.",
        Grid(["α", *result.row_names, "Mean"], rows),
        *([] if result.choices(base)["class_factor"] else [_WITHOUT_FACTOR]),
        Detail([picture]),
    ]


def explanations(evidence: Evidence) -> list[Block]:
    blocks = [block for search in searches(evidence) for block in _search_blocks(search)]
    if not blocks:
        return []
    return [
        Heading("The search for explanations"),
        "The two departures of “reconstructed” were found in pilot runs, and then held under fresh seeds; "
        "for OL, also on 16 rows that were not searched. Those pilot runs are not committed. The searches "
        "below are, with candidates and rows that were fixed before they were run. Those under “matched” "
        "came before the two departures were known.",
        "A candidate is one change, made in all rows. It fits if neither its mean gap to the paper nor any "
        "row's gap is significant at 5%, the rows with Bonferroni's correction. It explains a gap only if it "
        "fits the searched rows, and also fits other rows under a fresh seed where the unchanged method does "
        "not. “Ruled out” applies to that value alone, and assumes that the paper drew new rows and labels "
        "for each trial.",
        *blocks,
    ]


def _conclusion(search: GapSearch) -> str:
    subject = f"Under {quoted(search.result.table.reading)}, the gap of {search.subject}"
    tried = f"{len(search.candidates)} candidates"
    if explaining := search.labels("explains"):
        return f"{subject} is explained by {' or '.join(map(quoted, explaining))}, of {tried}."
    fates = {
        "ruled out": "ruled out",
        "fails confirmation": "fitted the searched rows but not fresh ones",
        "not confirmed": "fitted without confirmation",
    }
    counts = [f"{len(search.labels(of))} {fate}" for of, fate in fates.items() if search.labels(of)]
    return f"{subject} is unexplained after {tried} ({', '.join(counts)})."


def _search_blocks(search: GapSearch) -> list[Block]:
    def entries(label: str, pairs: list[Pair]) -> list[str]:
        return [label, *(signed(gap([pair]).value) for pair in pairs), interval_text(gap(pairs))]

    def unchanged(pairs: list[Pair]) -> list[str]:
        return [*entries(f"{search.method} unchanged", pairs), "fits" if fits(pairs) else "does not fit"]

    rows = [[*entries(item.label, item.searched), item.verdict] for item in search.candidates]
    blocks: list[Block] = [
        f"{_conclusion(search)} {_scope(search.result)} Entries are gaps to the published {search.method}.",
        Grid(
            ["Candidate", *search.result.row_names, "Mean gap", "Verdict"],
            [unchanged(search.unchanged), *rows],
        ),
    ]
    if not gap(search.unchanged).sign:
        blocks.append(
            f"On these rows even the unchanged {search.method} has no clear mean gap, so they are a weak "
            "test."
        )
    if search.confirmation:
        rows = [[*entries(item.label, item.fresh), item.verdict] for item in search.candidates if item.fresh]
        headings = ["Candidate", *search.confirmation.row_names, "Mean gap", "Verdict"]
        blocks += [
            f"The confirmation for {search.method}. {_scope(search.confirmation)}",
            Grid(headings, [unchanged(search.unchanged_fresh), *rows]),
        ]
    return blocks


def _scope(result: Result) -> str:
    table = result.table
    return (
        f"The experiment {quoted(table.name)} runs {table.trials} paired trials on "
        f"{listed(result.row_names)}, under the {quoted(table.reading)} reading with seed "
        f"{result.choices(0)['seed']}."
    )
