"""A summary as LaTeX to \\input into a document that loads booktabs and graphicx."""

import re
from math import ceil

from complabel.results.layout import Row, Table
from complabel.results.summary import CellSummary, Summary
from complabel.results.tables import wording
from complabel.results.tables.latex_text import escape

NUMBER_COMMENT = "% Table number: "  # lets the PDF keep the number, and leaves a user's document its own

# The most (settings, methods) in one float. A larger table continues in further floats.
_ACROSS_LIMITS = (30, 6)
_DOWN_LIMITS = (10, 12)
_FLOATS_AT_ONCE = 12  # LaTeX holds only so many unplaced floats

Cells = dict[tuple[int, int], CellSummary]


def render(summary: Summary) -> str:
    table = summary.table
    down = wording.methods_down(table)
    tabular = _methods_down if down else _methods_across
    most_rows, most_columns = _DOWN_LIMITS if down else _ACROSS_LIMITS
    cells = {(cell.row, cell.column): cell for cell in summary.cells}
    parts = [
        (rows, columns)
        for rows in _blocks(len(table.rows), most_rows)
        for columns in _blocks(len(table.columns), most_columns)
    ]
    lines = [r"% Written by complabel. Needs \usepackage{booktabs,graphicx}."]
    if re.fullmatch(r"[0-9]{1,6}", table.number):
        lines.append(NUMBER_COMMENT + table.number)
    for index, (rows, columns) in enumerate(parts):
        if index and index % _FLOATS_AT_ONCE == 0:
            lines.append(r"\clearpage")
        lines += [
            r"\begin{table}[!htbp]",
            r"\centering",
            *(_continued(index, len(parts)) if index else _caption(summary)),
            r"\smallskip",
            *_fitted(tabular(summary, cells, rows, columns)),
            *_notes(table, rows),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _blocks(count: int, most: int) -> list[range]:
    """As few blocks as the limit allows, of about equal size."""
    size = ceil(count / ceil(count / most))
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def _caption(summary: Summary) -> list[str]:
    title, *rest = (escape(sentence).replace(r"\# ", r"\#~") for sentence in wording.caption(summary))
    label = re.sub(r"[^A-Za-z0-9-]", "-", summary.table.name)
    return [f"\\caption[{title}]{{" + "\n".join([title, *rest]) + "}", rf"\label{{tab:{label}}}"]


def _continued(index: int, count: int) -> list[str]:
    return [r"\addtocounter{table}{-1}", rf"\caption[]{{Continued, part {index + 1} of {count}.}}"]


def _fitted(tabular: list[str]) -> list[str]:
    """Shrink the table if it is wider than the text, and never enlarge it."""
    return [
        r"\sbox0{%",
        *tabular,
        r"\end{tabular}}%",
        r"\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi",
    ]


def _methods_across(summary: Summary, cells: Cells, rows: range, columns: range) -> list[str]:
    table = summary.table
    methods = [table.columns[column] for column in columns]
    lines = [rf"\begin{{tabular}}{{lcccc{'c' * len(columns)}}}", r"\toprule"]
    lines.append(_line([escape(text) for text in wording.FACT_HEADINGS + [m.heading for m in methods]]))
    if any(method.subheading for method in methods):
        lines.append(_line([""] * len(wording.FACT_HEADINGS) + [escape(m.subheading) for m in methods]))
    for group in wording.groups(summary, rows):
        lines.append(r"\midrule")
        for row in group:
            title, classes, *sizes = map(escape, wording.fact_texts(summary, row, row == group[0]))
            numbers = [cells.get((row, column)) for column in columns]
            results = [_styled("".join(wording.number_texts(cell)), cell) for cell in numbers]
            lines.append(_line([title, classes + _mark(table, table.rows[row]), *sizes, *results]))
    return [*lines, r"\bottomrule"]


def _methods_down(summary: Summary, cells: Cells, rows: range, columns: range) -> list[str]:
    table = summary.table
    lines = [rf"\begin{{tabular}}{{l{'c' * len(rows)}}}", r"\toprule"]
    if not wording.one_data_set(table):
        lines += _data_set_spans(summary, rows)
    settings = [table.rows[row] for row in rows]
    lines.append(
        _line(["Method", *(escape(wording.classes_text(row)) + _mark(table, row) for row in settings)])
    )
    for column in columns:
        method = table.columns[column]
        numbers = [cells.get((row, column)) for row in rows]
        means, stds = (
            [_styled(wording.number_texts(cell)[part], cell) for cell in numbers] for part in (0, 1)
        )
        lines += [r"\midrule", _line([escape(method.heading), *means])]
        if method.subheading or any(stds):
            lines.append(_line([escape(method.subheading), *stds]))
    return [*lines, r"\bottomrule"]


def _data_set_spans(summary: Summary, rows: range) -> list[str]:
    spans, rules = [], []
    for group in wording.groups(summary, rows):
        first = group[0] - rows.start + 2
        spans.append(rf"\multicolumn{{{len(group)}}}{{c}}{{{escape(summary.table.rows[group[0]].title)}}}")
        rules.append(rf"\cmidrule(lr){{{first}-{first + len(group) - 1}}}")
    return [_line(["", *spans]), "".join(rules)]


def _line(entries: list[str]) -> str:
    line = " & ".join(entries).strip() + r" \\"
    return "{}" + line if line.startswith("(") else line  # booktabs would read a rule's trimming there


def _styled(text: str, cell: CellSummary | None) -> str:
    return rf"\textbf{{{escape(text)}}}" if text and cell and cell.bold else escape(text)


def _mark(table: Table, row: Row) -> str:
    return rf"\textsuperscript{{{wording.footnotes(table)[row.note]}}}" if row.note else ""


def _notes(table: Table, rows: range) -> list[str]:
    noted = {table.rows[row].note: table.rows[row] for row in rows if table.rows[row].note}
    if not noted:
        return []
    notes = [rf"{_mark(table, row)}\,{escape(note)}" for note, row in noted.items()]
    return [r"\par\smallskip", r"\parbox{\linewidth}{\footnotesize", *notes, "}"]
