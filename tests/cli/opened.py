"""The tests' one door to the reader, for what no command prints: a table's fields, features and labels."""

from complabel.tables import columns, labelling, table
from complabel.tables.classes import Classes
from complabel.tables.reading import open_table


def fields_in(source, column="not"):
    """The header and the rows, as text."""
    frame = open_table(source, column)
    return [[heading.name for heading in frame], *map(list, table.text_rows(frame, list(frame)))]


def row_numbers_in(source):
    return open_table(source, "not").index.tolist()


def features_in(source, count=1, column="not"):
    """The first columns, as `fit` reads them."""
    frame = open_table(source, column)
    contents = {heading: columns.content_of(frame, heading) for heading in frame.columns[:count]}
    return columns.read_columns(frame, contents, "mend it")


def labels_in(source, classes=None, **options):
    names = labelling.LabelColumns(**options or {"ruled_out": "not"})
    return labelling.read_labels(open_table(source, names.names[0]), names, classes and Classes(classes))
