# Tables 1-3 of "Learning from Complementary Labels" (Ishida, Niu, Hu, Sugiyama, NeurIPS 2017).
#
#     download -> prepare -> train -> aggregate -> table
#
# Each rule runs one function of src/complabel/pipeline/*_stages.py. docs/workflow.md has the rest.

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
        launch.refuse_a_second_run,
        lambda wildcards: wiring.results_of(*wiring.config.run),
        COLLECTED.values(),
    localrule: True


rule download:
    """Fetch a data set, parse it and check it against its pin."""
    output:
        paths.DATA,
    log:
        "results/logs/download/{dataset}-{key}.log",
    priority: FIRST
    retries: 0  # it retries by itself
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        downloads=1,  # one at a time, so that a failure is reported once
    params:
        command=wiring.download_command,
    shell:
        "{params.command:q} {log:q}"


rule prepare:
    """Sample the rows of a batch of jobs and draw their labels. Only this rule sees the true classes."""
    name:
        wiring.rule_name("prepare")
    input:
        wiring.data_of_batch,
    output:
        paths.ORDER,
    log:
        "results/logs/prepare/{batch}.log",
    priority: lambda wildcards: wiring.longest_first(wildcards) + 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=wiring.prepare_command,
    shell:
        "{params.command:q} {log:q}"


rule train:
    """Train a batch of jobs. Each writes its record to results/runs, and the receipt lists them."""
    input:
        wiring.kernels,
        order=paths.ORDER,
    output:
        receipt=paths.RECEIPT,
    log:
        "results/logs/train/{batch}.log",
    priority: wiring.longest_first
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
        gpu=lambda wildcards: gpus,
        mpi=0,  # its mere presence spares the Slurm plugin an inner srun, for which it drops SLURM_CONF
    params:
        command=lambda wildcards, input, output: wiring.command(
            "training:train", order=input.order, output=output.receipt
        ),
    shell:
        "{params.command:q} {log:q}"


rule aggregate:
    """Select each trial's candidate by validation, and compare the methods."""
    input:
        lambda wildcards: wiring.receipts(wiring.table(wildcards.experiment)),
    output:
        paths.SUMMARY,
    log:
        "results/logs/aggregate/{experiment}-{key}.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: wiring.command(
            "table:aggregate",
            table=asdict(wiring.table(wildcards.experiment)),
            results=paths.RESULTS,
            output=output[0],
        ),
    shell:
        "{params.command:q} {log:q}"


rule table:
    """Write an experiment's table as LaTeX, Markdown and CSV."""
    name:
        wiring.rule_name("table")
    input:
        summary_of,
    output:
        multiext("results/tables/{experiment}", ".tex", ".md", ".csv", ".choices.csv"),
    log:
        "results/logs/table/{experiment}.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    params:
        summary=summary_of,  # as a parameter too, so that a new one is noticed before it exists
        command=lambda wildcards, input: wiring.command(
            "table:write_tables", summary=input[0], folder="results/tables"
        ),
    shell:
        "{params.command:q} {log:q}"


include: "workflow/rules/more.smk"
