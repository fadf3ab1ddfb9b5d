"""The words that the LaTeX and Markdown tables share, as plain text for each to escape."""

import re
from collections.abc import Iterable
from itertools import groupby
from math import sqrt

from complabel.config.latex_style import DEFAULT_STYLE, LatexStyle
from complabel.errors import listed
from complabel.results import overall
from complabel.results.layout import Table
from complabel.results.summary import RowFacts, Summary

NO_RESULT = "–"
TEST_NAMES = {"paired": "paired t-test", "welch": "Welch t-test"}
SUMMARY_HEADINGS = {"mean": "Mean", "rank": "Mean rank", "record": "Win/tie/loss"}
PUBLISHED_HEADINGS = ["Published", "Reproduced", "Gap"]
_SIZE_HEADINGS = ["Dim", "# train", "# test"]
FIXED_HEADINGS = [
    *("Dataset", "Class", "Setting", "Method"),
    *_SIZE_HEADINGS,
    *SUMMARY_HEADINGS.values(),
    *PUBLISHED_HEADINGS,
]
_SPREAD_NAMES = {"std": "standard deviation", "se": "standard error"}


def methods_down(table: Table) -> bool:
    return table.layout == "methods-down"


def one_data_set(table: Table) -> bool:
    return len({row.dataset for row in table.rows}) == 1


def caption(summary: Summary, style: LatexStyle = DEFAULT_STYLE) -> list[str]:
    """The title, and then the sentences on the protocol."""
    table = summary.table
    title = table.title.strip() or table.name
    return [
        title if title.endswith((".", "?", "!")) else f"{title}.",
        _measure(table, style),
        *_emphasis(table, style),
        *_ceilings(table),
        *_key(summary, style),
        *_overall(summary, style),
        *_protocol(summary),
    ]


def published_caption(summary: Summary, style: LatexStyle) -> list[str]:
    return [
        "Published and reproduced results.",
        _measure(summary.table, style),
        *_published_trials(summary.table),
        "The gap is the reproduced mean less the published one.",
        *_ceilings(summary.table),
        *_key(summary, style.model_copy(update={"sizes": False})),
        *_protocol(summary),
    ]


def shows_settings(table: Table, style: LatexStyle = DEFAULT_STYLE) -> bool:
    """Whether the settings' labels are printed. One that every row has is left to the caption."""
    label = table.rows[0].classes
    if any(row.classes != label for row in table.rows) or label in style.headings:
        return True
    # The tables with departures keep the paper's form.
    return label != "all" and (len(table.rows) == 1 or not table.protocol)


def fact_headings(summary: Summary) -> list[str]:
    return ["Dataset", "Class" if _labels_name_classes(summary) else "Setting", *_SIZE_HEADINGS]


def fact_texts(summary: Summary, index: int, opens_group: bool) -> list[str]:
    """A row's entries under the fact headings."""
    row, facts = summary.table.rows[index], summary.rows[index]
    title, dim = (row.title, str(facts.dim)) if opens_group else ("", "")
    sizes = _size_texts(facts)
    if facts.train_rows and not _counts_all_classes(summary):
        sizes = [f"{size} in all" for size in sizes]
    return [title, setting_texts(summary)[index], dim, *sizes]


def setting_texts(summary: Summary) -> list[str]:
    """The settings' labels. They take the paper's notation only if all of them describe the classes."""
    labels = [row.printed for row in summary.table.rows]
    return list(map(_in_notation, labels)) if _labels_name_classes(summary) else labels


def score_texts(style: LatexStyle, mean: float, std: float | None, trials: int | None) -> tuple[str, str]:
    """The mean and its spread, which is empty if it is unwanted or unknown."""
    spreads = {"std": std, "se": std / sqrt(trials) if std is not None and trials else None, "none": None}
    spread = spreads[style.spread]
    return f"{mean:.{style.decimals}f}", "" if spread is None else f"{spread:.{style.decimals}f}"


def summary_texts(summary: Summary, style: LatexStyle) -> dict[str, list[str]]:
    """The summary rows that the style asks for, each with an entry for every method."""
    table, rows = summary.table, dict[str, dict[int, str]]()
    for kind in style.summary:
        if kind == "mean":
            means = enumerate(overall.mean_accuracies(summary))
            rows[kind] = {column: f"{mean:.{style.decimals}f}" for column, mean in means}
        else:
            ranks = zip(table.contenders, overall.mean_ranks(summary), strict=True)
            rows[kind] = {column: f"{rank:.2f}" for column, rank in ranks}
    if style.against:
        rival = _rival(table, style)
        rows["record"] = {
            column: "/".join(map(str, overall.wins_ties_losses(summary, column, rival)))
            for column in table.contenders
            if column != rival
        }
    columns = range(len(table.columns))
    return {kind: [texts.get(column, NO_RESULT) for column in columns] for kind, texts in rows.items()}


def groups(summary: Summary, indices: Iterable[int]) -> list[list[int]]:
    """The rows, cut wherever the data set or its dimension changes."""
    runs = groupby(indices, lambda index: (summary.table.rows[index].dataset, summary.rows[index].dim))
    return [list(group) for _, group in runs]


def footnotes(table: Table) -> dict[str, str]:
    """Each distinct note with its mark: a to z, then aa, bb and so on. Digits would read as powers."""
    notes = dict.fromkeys(row.note for row in table.rows if row.note)
    return {note: chr(ord("a") + index % 26) * (1 + index // 26) for index, note in enumerate(notes)}


def _labels_name_classes(summary: Summary) -> bool:
    pairs = zip(summary.table.rows, summary.rows, strict=True)
    return all(_names_classes(row.classes, facts.n_classes) for row, facts in pairs)


def _names_classes(label: str, n_classes: int) -> bool:
    """Whether a label is the classes' count, range (SATIMAGE's skips a number), list or a word for them."""
    if span := re.fullmatch(r"([0-9]{1,9})-([0-9]{1,9})", label):
        return int(span[2]) - int(span[1]) + 1 in (n_classes, n_classes + 1)
    is_list = "," not in label and len(label.split()) == n_classes
    return is_list or label in (str(n_classes), "even", "odd", "all")


def _in_notation(label: str) -> str:
    if label.isdigit():
        return f"{label} cls"
    return f"{label} #" if label in ("even", "odd") else re.sub(r"^([0-9]+)-([0-9]+)$", r"\1 ∼ \2", label)


def _counts_all_classes(summary: Summary) -> bool:
    return all(facts.train_rows for facts in summary.rows)


def _size_texts(facts: RowFacts) -> list[str]:
    """The rows of one class, or all the rows of a split that ignores the classes."""
    train, test, ordinary = facts.train_per_class, facts.test_per_class, facts.ordinary_per_class
    if facts.train_rows:
        train, test, ordinary = facts.train_rows, facts.test_rows, ordinary * facts.n_classes
    return [f"{ordinary}/{train - ordinary}" if ordinary else str(train), str(test)]


def _trial_counts(table: Table) -> list[int]:
    return [table.trials_of(row) for row in range(len(table.rows))]


def _measure(table: Table, style: LatexStyle) -> str:
    counts = _trial_counts(table)
    if max(counts) == 1:
        return "Test accuracy in per cent, from 1 trial."
    usual = table.trials if table.trials in counts and table.trials > 1 else max(counts)
    others = [f"{count} for {table.setting_name(row)}" for row, count in enumerate(counts) if count != usual]
    exceptions = f" ({'; '.join(others)})" if others else ""
    name = _SPREAD_NAMES.get(style.spread)
    spread = "" if name is None else f" ± {name}" if style.cell == "plus-minus" else f" ({name})"
    return f"Test accuracy in per cent: mean{spread} of {usual} trials{exceptions}."


def _published_trials(table: Table) -> list[str]:
    theirs = [cell["trials"] for cell in table.presentation.published]
    if theirs == [table.trials_of(cell.row) for cell in table.cells]:
        return []
    counts = " or ".join(map(str, sorted(set(theirs)))) if all(theirs) else "not known"
    return [f"For the published results, the number of trials is {counts}."]


def _test(table: Table) -> str:
    return f"a two-sided {TEST_NAMES[table.test]} at the {100 * table.level:g}% level"


def _emphasis(table: Table, style: LatexStyle) -> list[str]:
    if style.emphasis == "none" or len(table.contenders) < table.fewest_methods:
        return []
    if style.emphasis == "best":
        return ["Bold marks the best mean, and underlining the second best."]
    if max(_trial_counts(table)) == 1:
        return ["Bold marks the highest accuracy; one trial allows no t-test."]
    if max(_trial_counts(table)) < table.fewest_trials:
        return [
            f"Bold marks the best mean; fewer than {table.fewest_trials} trials are too few for a t-test."
        ]
    untested = []
    if min(_trial_counts(table)) < table.fewest_trials:
        untested = ["With one trial, only the highest accuracy is bold."]
        if table.fewest_trials > 2:
            untested = [f"With fewer than {table.fewest_trials} trials, only the best mean is bold."]
    return [f"Bold marks the best mean, and those that {_test(table)} does not separate from it.", *untested]


def _ceilings(table: Table) -> list[str]:
    names = [table.method_name(index) for index, column in enumerate(table.columns) if column.ceiling]
    if not names:
        return []
    what = "is a ceiling: it trains" if len(names) == 1 else "are ceilings: each trains"
    return [f"{listed(names)} {what} on the true classes, and takes no part in boldface, tests or ranks."]


def _key(summary: Summary, style: LatexStyle) -> list[str]:
    table = summary.table
    sentences = []
    if style.sizes and not methods_down(table):
        mixed = any(facts.ordinary_per_class for facts in summary.rows)
        kinds = " (with ordinary/complementary labels)" if mixed else ""
        whose, its = ("all", "all") if _counts_all_classes(summary) else ("a class's", "its")
        pairs = zip(table.rows, summary.rows, strict=True)
        is_average = any(row.uneven and not facts.train_rows for row, facts in pairs)
        average = ", on average over the classes" if is_average else ""
        sentences.append(
            f"“Dim” counts features, “# train” {whose} training and validation rows{kinds}, "
            f"and “# test” {its} test rows{average}."
        )
    is_named = style.caption is None and table.rows[0].title in table.title
    if not shows_settings(table, style):
        if table.rows[0].classes != "all":
            sentences.append(f"The setting is “{setting_texts(summary)[0]}” throughout.")
    elif methods_down(table) and one_data_set(table) and not is_named:
        sentences.append(f"The data set is {table.rows[0].title}.")
    if _labels_name_classes(summary) and any(row.classes.isdigit() for row in table.rows):
        sentences.append("“cls” gives the number of classes.")
    return sentences


def _rival(table: Table, style: LatexStyle) -> int:
    return next(index for index, column in enumerate(table.columns) if column.method == style.against)


def _overall(summary: Summary, style: LatexStyle) -> list[str]:
    table, sentences = summary.table, []
    if "mean" in style.summary:
        sentences.append("“Mean” weighs all settings equally.")
    if "rank" in style.summary:
        sentences.append("A setting's best mean has rank 1, and equal means share their ranks.")
    if style.against:
        rival = table.method_name(_rival(table, style))
        judge = _test(table) if max(_trial_counts(table)) >= table.fewest_trials else "its accuracy"
        sentences.append(
            f"“Win/tie/loss” counts the settings in which {judge} puts a method above "
            f"{rival}, does not separate the two, or puts it below."
        )
    if style.friedman:
        test = overall.friedman(summary)
        p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
        sentences.append(
            f"A Friedman test of the ranks in the {len(table.rows)} settings gives χ² = {test.statistic:.2f} "
            f"with {len(table.contenders) - 1} degrees of freedom ({p_value}); Nemenyi's critical difference "
            f"at the {100 * table.level:g}% level is {test.critical_difference:.2f}."
        )
    return sentences


def _protocol(summary: Summary) -> list[str]:
    table = summary.table
    sentences = [*table.protocol, *table.remarks] if table.protocol else [*table.remarks, *_departures(table)]
    sentences += table.disclosures
    if diverged := sum(cell.diverged for cell in summary.cells):
        sentences.append(f"Selection left out {diverged} diverged {'run' if diverged == 1 else 'runs'}.")
    return sentences


def _departures(table: Table) -> list[str]:
    if not table.reading:
        how = f"departs from the paper's text: {'; '.join(table.changes)}"
        return [f"This experiment {how}." if table.changes else "This experiment follows the paper's text."]
    sentences, reading = [], f"“{table.reading}” reading"
    if table.departures:
        sentences.append(f"The {reading} departs from the paper's text: {'; '.join(table.departures)}.")
    if table.changes:
        subject = "This experiment also" if table.departures else f"This experiment, under the {reading},"
        sentences.append(f"{subject} departs from the paper's text: {'; '.join(table.changes)}.")
    if not table.departures and not table.changes:
        unused = f"The {reading} departs from the paper's text only in ways that do not apply here."
        sentences.append(unused if table.departs_elsewhere else f"The {reading} follows the paper's text.")
    return sentences
