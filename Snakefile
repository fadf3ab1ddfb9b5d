# Tables 1-3 of "Learning from Complementary Labels" (Ishida, Niu, Hu, Sugiyama, NeurIPS 2017).

import sys
from pathlib import Path

ROOT = Path(workflow.basedir)
sys.path.insert(0, str(ROOT / "src"))  # a clone runs its own code, installed or not


configfile: ROOT / "config/config.yaml"
configfile: ROOT / "config/benchmarks.yaml"
configfile: ROOT / "config/studies.yaml"


include: "workflow/rules/setup.smk"


rule all:
    input:
        wiring.results_of(*wiring.config.run),
        wiring.stamp,
    localrule: True


include: "workflow/rules/data.smk"
include: "workflow/rules/train.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/report.smk"
