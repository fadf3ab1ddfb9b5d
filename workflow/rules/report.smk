from dataclasses import asdict

from complabel.digests import code_digest, key_of
from complabel.report.contents import choose_contents
from complabel.theory.record import CODE as THEORY_CODE

STUDIES = wiring.config.report.model_dump()
THEORY = f"{plan.RESULTS}/theory/{key_of([wiring.config.seed, code_digest(THEORY_CODE)])}.json"


def report_contents():
    with short_errors():
        return choose_contents(wiring.plan.table, wiring.config.run, STUDIES, ROOT)


def report_inputs(wildcards):
    """Records, not summaries: an experiment keeps the summary of only one reading at a time."""
    contents = report_contents()
    records = [f"{plan.RESULTS}/{name}" for name in contents.records()]
    return [*records, THEORY] if contents.compares else records


rule theory:
    """Measure the estimator's bias and errors on a known distribution."""
    output:
        THEORY,
    log:
        "results/logs/theory.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: wiring.command(
            "measure_theory", output=output[0], seed=wiring.config.seed
        ),
    shell:
        "{params.command:q} {log:q}"


# The rules below declare no output, so they always run and cannot be stale. Each takes seconds.


rule report:
    """Report on the experiments in `run`; for the paper's tables, on both readings and all studies."""
    input:
        report_inputs,
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards: wiring.command(
            "report",
            contents=asdict(report_contents()),
            results=plan.RESULTS,
            theory=THEORY,
            root=str(ROOT),
            folder="results/report",
        ),
    shell:
        "{params.command:q} {log:q}"


rule reference_report:
    """The report on the paper's tables, from the committed records."""
    log:
        "results/logs/reference_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards: wiring.command(
            "reference_report",
            root=str(ROOT),
            studies=STUDIES,
            folder="results/reference_report",
        ),
    shell:
        "{params.command:q} {log:q}"


rule reference_docs:
    """For maintainers: write the committed records' findings into the docs and the README."""
    log:
        "results/logs/reference_docs.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards: wiring.command(
            "reference_docs", root=str(ROOT), studies=STUDIES
        ),
    shell:
        "{params.command:q} {log:q}"
