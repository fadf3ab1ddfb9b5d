"""`complabel evaluate`: estimate the accuracy of a saved model, or of a column of predictions."""

import json
from argparse import Namespace

from complabel.classifier.model_file import load_model
from complabel.cli.options import keywords
from complabel.errors import ComplabelError
from complabel.estimate.any_model import evaluate_predictions


def run(options: Namespace) -> None:
    paths = [path for path in (options.saved, options.file) if path is not None]
    if len(paths) == 2 and options.predictions is None:
        estimate = load_model(paths[0]).evaluate(paths[1], **keywords(options))
    elif len(paths) == 1 and options.predictions is not None:
        estimate = evaluate_predictions(paths[0], options.predictions, **keywords(options))
    else:
        raise ComplabelError("give either MODEL and FILE, or FILE and --predictions COLUMN")
    print(json.dumps(estimate.as_dict()) if options.json else estimate)
