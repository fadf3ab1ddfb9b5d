"""usage: stage.py PACKAGE_FOLDER STAGE ARGUMENTS.json LOG

Runs a stage with the very package that planned it, whether or not this Python has it installed.
Adding its parent to the path instead would let other packages there shadow a conda environment's.
"""

import gc
import importlib.util
import os
import sys

folder, *arguments = sys.argv[1:]
gc.set_threshold(100_000)  # collecting during the imports is a good part of a short job
spec = importlib.util.spec_from_file_location("complabel", f"{folder}/__init__.py")
sys.modules["complabel"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["complabel"])
status = importlib.import_module("complabel.pipeline.stages").run_stage(*arguments)
sys.stdout.flush()
os._exit(status)  # all files are closed, and tearing down numba takes longer than some jobs
