"""`complabel evaluate`: estimate a saved model's accuracy from the labels in another file."""

import json
from argparse import Namespace

from complabel.cli.options import keywords
from complabel.estimator.model_file import load_model


def run(options: Namespace) -> None:
    verdict = load_model(options.saved).evaluate(options.file, **keywords(options))
    print(json.dumps(verdict.as_dict() | {"notes": verdict.notes}) if options.json else verdict)
