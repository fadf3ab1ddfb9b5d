"""`complabel fit`: fit a table, save the model and print its estimate."""

from argparse import Namespace
from dataclasses import replace

from complabel.classifier import model_file
from complabel.classifier.table_fit import fit_table
from complabel.cli.options import keywords
from complabel.cli.output import output


def run(options: Namespace) -> None:
    out = output(options.out, options.file, options.transition)
    model, estimate = fit_table(options.file, **keywords(options))
    with out.open() as file:
        file.write(model_file.as_bytes(model))
    out.say(str(replace(estimate, notes=[*estimate.notes, f"Saved the model as {options.out}."])))
