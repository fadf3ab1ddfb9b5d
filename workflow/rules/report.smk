# The HTML report: on this folder's records, or on the committed ones.


rule theory:
    """Measure the estimator's bias and errors on a known distribution."""
    output:
        displays.theory,
    log:
        "results/logs/theory.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
        seed=json.dumps({"seed": wiring.config.seed}),
    shell:
        "{params.stage} theory --output {output} <<< {params.seed:q} 2> {log}"


rule report:
    """Report on the experiments in `run`; for the paper's tables, on the readings and all studies."""
    input:
        displays.report_inputs,
        layout=displays.report_layout,
    output:
        page="results/report/index.html",
        figures=directory("results/report/figures"),
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
        root=ROOT,
        theory=rules.theory.output,
    shell:
        "{params.stage} report --root {params.root:q} --results results"
        " --theory {params.theory} --folder results/report < {input.layout} 2> {log}"


rule reference_report:
    """Report on the paper's tables from the committed records, with no training."""
    input:
        displays.committed,
        layout=displays.studies_layout,
    output:
        page="results/reference_report/index.html",
        figures=directory("results/reference_report/figures"),
    log:
        "results/logs/reference_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
        root=ROOT,
    shell:
        "{params.stage} reference_report --root {params.root:q}"
        " --folder results/reference_report < {input.layout} 2> {log}"
