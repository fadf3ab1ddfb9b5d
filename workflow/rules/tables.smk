CSV_FILES = {"cells": "results/tables/cells.csv", "trials": "results/tables/trials.csv"}
TEX_FILES = [f"results/tables/{name}.tex" for name in wiring.config.run]
PDF = "results/tables/tables.pdf"


rule aggregate:
    """Select each trial's candidate by validation, and compare the methods."""
    input:
        unpack(wiring.inputs),
    output:
        steps.SUMMARY,
    log:
        "results/logs/aggregate/{experiment}-{key}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=wiring.planned_command("aggregate"),
    shell:
        "{params.command:q} {log:q}"


rule write_tables:
    input:
        lambda wildcards: wiring.summary(wildcards.experiment),
    output:
        multiext("results/tables/{experiment}", ".tex", ".md", ".csv"),
    log:
        "results/logs/write_tables/{experiment}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, input, output: wiring.command(
            "write_tables", summary=input[0], folder=str(Path(output[0]).parent)
        ),
    shell:
        "{params.command:q} {log:q}"


rule _figure:  # no experiment's name can start so
    input:
        lambda wildcards: wiring.summary(wildcards.experiment),
    output:
        multiext("results/figures/{experiment}", ".png", ".pdf"),
    log:
        "results/logs/figure/{experiment}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, input, output: wiring.command(
            "draw_figure", summary=input[0], folder=str(Path(output[0]).parent)
        ),
    shell:
        "{params.command:q} {log:q}"


rule collect:
    """All cells and all trials of the experiments in `run`."""
    input:
        wiring.summaries,
    output:
        **CSV_FILES,
        stamp=wiring.stamp,
    log:
        "results/logs/collect.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, input, output: wiring.command(
            "collect", summaries=list(input), **dict(output.items())
        ),
    shell:
        "{params.command:q} {log:q}"


for name in wiring.config.experiments:

    rule:
        name:
            name
        input:
            lambda wildcards, name=name: wiring.results_of(name),
        localrule: True


rule pdf:
    """Compile the tables of the experiments in `run`."""
    input:
        lambda wildcards: wiring.checked_for_latex(TEX_FILES),
        wiring.stamp,
    output:
        PDF,
    log:
        "results/logs/pdf.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards, output: wiring.command(
            "compile_pdf", tex=TEX_FILES, output=output[0]
        ),
    shell:
        "{params.command:q} {log:q}"


rule reference_tables:
    """Write the committed runs' tables again from their records. With no output, it always runs."""
    log:
        "results/logs/reference_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=lambda wildcards: wiring.command(
            "reference_tables",
            source=str(ROOT / "results/reference"),
            destination="results/reference",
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
            "save_reference",
            summaries=list(input),
            results=steps.RESULTS,
            folder=wiring.reference_folder(),
        ),
    shell:
        "{params.command:q} {log:q}"
