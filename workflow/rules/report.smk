from complabel.pipeline.report_wiring import ReportWiring

reporting = ReportWiring(wiring)


rule theory:
    """Measure the estimator's bias and errors on a known distribution."""
    output:
        reporting.theory,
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
        reporting.inputs,
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards: wiring.command(
            "report",
            contents=reporting.contents_as_json(),
            results=steps.RESULTS,
            theory=reporting.theory,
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
            studies=reporting.studies,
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
            "reference_docs", root=str(ROOT), studies=reporting.studies
        ),
    shell:
        "{params.command:q} {log:q}"
