# The targets beside `all`, and the rules that only some runs need.

for name in wiring.config.experiments:

    rule:
        name:
            name
        input:
            launch.refuse_a_second_run,
            lambda wildcards, name=name: wiring.results_of(name),
        localrule: True


rule data:
    """Only download, for example while a network is at hand."""
    input:
        wiring.data_of_run,
    localrule: True


rule compile_kernels:
    """Compile the fused engine once for all batches."""
    output:
        paths.KERNELS,
    log:
        "results/logs/compile_kernels/{key}.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: wiring.command(
            "training:compile_kernels", output=output[0]
        ),
    shell:
        "{params.command:q} {log:q}"


rule collect:
    """All cells and all trials of the experiments in `run`."""
    input:
        wiring.summaries,
    output:
        **COLLECTED,
    log:
        "results/logs/collect.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        summaries=wiring.summaries,
        command=lambda wildcards, input: wiring.command(
            "table:collect", summaries=list(input), **COLLECTED
        ),
    shell:
        "{params.command:q} {log:q}"


# No experiment's name, and so no target's, starts with an underscore.


rule _table_part:
    """A table's notes, or its comparison with published numbers."""
    input:
        summary_of,
        "results/tables/{experiment}.tex",
    output:
        "results/tables/{experiment}.{part,notes|published}.tex",
    log:
        "results/logs/table/{experiment}.{part}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        summary=summary_of,
        command=lambda wildcards, input, output: wiring.command(
            "table:write_table_part", summary=input[0], output=output[0]
        ),
    shell:
        "{params.command:q} {log:q}"


rule _figure:
    input:
        summary_of,
    output:
        multiext(r"results/figures/{experiment}{kind,(\.ranks)?}", ".png", ".pdf"),
    log:
        "results/logs/figure/{experiment}{kind}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        summary=summary_of,
        command=lambda wildcards, input, output: wiring.command(
            "table:draw_figure", summary=input[0], output=output[0]
        ),
    shell:
        "{params.command:q} {log:q}"


rule export:
    """Gather the curves, predictions, weights and splits that an experiment keeps."""
    name:
        wiring.rule_name("export")
    input:
        wiring.export_inputs,
    output:
        paths.DETAILS,
    log:
        "results/logs/export/{experiment}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        summary=summary_of,
        keep=lambda wildcards: wiring.config.experiments[wildcards.experiment].keep,
        command=wiring.export_command,
    shell:
        "{params.command:q} {log:q}"


rule pdf:
    """Compile the tables of the experiments in `run`."""
    input:
        wiring.tex_files,
        wiring.stamp,
    output:
        "results/tables/tables.pdf",
    log:
        "results/logs/pdf.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        summaries=wiring.summaries,
        command=lambda wildcards, output: wiring.command(
            "table:compile_pdf",
            tex=[f"results/tables/{name}.tex" for name in wiring.config.run],
            output=output[0],
        ),
    shell:
        "{params.command:q} {log:q}"


rule theory:
    """Measure the estimator's bias and errors on a known distribution."""
    output:
        wiring.theory,
    log:
        "results/logs/theory.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: wiring.command(
            "report:measure_theory", output=output[0], seed=wiring.config.seed
        ),
    shell:
        "{params.command:q} {log:q}"


# The rules below declare no output, so they always run and cannot be stale. Each takes seconds.


rule report:
    """Report on the experiments in `run`; for the paper's tables, on the readings and all studies."""
    input:
        wiring.report_inputs,
    log:
        "results/logs/report.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, input: wiring.command(
            "report:report",
            contents=asdict(wiring.report_contents),
            results=paths.RESULTS,
            theory=wiring.theory,
            root=str(ROOT),
            folder="results/report",
        ),
    shell:
        "{params.command:q} {log:q}"


rule reference_tables:
    """Write the committed runs' tables again from their records."""
    log:
        "results/logs/reference_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards: wiring.command(
            "table:reference_tables",
            source=str(ROOT / "results/reference"),
            destination="results/reference",
            config=wiring.raw_config,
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
            "report:reference_report",
            root=str(ROOT),
            studies=wiring.config.report.model_dump(),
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
            "report:reference_docs",
            root=str(ROOT),
            studies=wiring.config.report.model_dump(),
        ),
    shell:
        "{params.command:q} {log:q}"


rule save_reference:
    """For maintainers: make the experiments in `run` a committed reference run."""
    input:
        wiring.summaries,
    log:
        "results/logs/save_reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, input: wiring.command(
            "table:save_reference",
            summaries=list(input),
            results=paths.RESULTS,
            folder=wiring.reference_folder(),
        ),
    shell:
        "{params.command:q} {log:q}"
