# What a manuscript takes beside the tables. No experiment's name starts with an underscore.


rule collect:
    """List every cell and every trial, and define each cell as a LaTeX macro."""
    input:
        summaries=lambda wildcards: expand(
            rules.aggregate.output, experiment=displays.collected
        ),
        layout=displays.collect_layout,
    output:
        cells="results/tables/cells.csv",
        trials="results/tables/trials.csv",
        macros="results/tables/cells.tex",
    log:
        "results/logs/collect.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} collect --summaries {input.summaries} --folder results/tables 2> {log}"


rule _table_part:
    """Write a table's notes, or its comparison with published numbers."""
    input:
        summary=rules.aggregate.output,
        table="results/tables/{experiment}.tex",  # making it removes outdated parts
    output:
        "results/tables/{experiment}.{part,notes|published}.tex",
    log:
        "results/logs/table/{experiment}.{part}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} table_part --summary {input.summary} --output {output} 2> {log}"


rule _figure:
    """Draw an experiment's accuracies, or its methods' ranks."""
    input:
        rules.aggregate.output,
    output:
        png=r"results/figures/{experiment}{kind,(\.ranks)?}.png",
        pdf=r"results/figures/{experiment}{kind,(\.ranks)?}.pdf",
    log:
        "results/logs/figure/{experiment}{kind}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} figure --summary {input} --output {output.png} 2> {log}"


rule export:
    """Gather the curves, predictions, weights and splits that an experiment keeps."""
    input:
        displays.records,
        displays.kept,
        layout=displays.export_layout,
    output:
        folder=directory("results/details/{experiment}"),
        listing="results/details/{experiment}/index.json",
    log:
        "results/logs/export/{experiment}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} export --results results --folder {output.folder} < {input.layout} 2> {log}"


rule pdf:
    """Compile the tables of the experiments in `run`."""
    input:
        displays.results_for_latex,
        tex=expand("results/tables/{name}.tex", name=wiring.config.run),
        layout=displays.pdf_layout,
    output:
        "results/tables/tables.pdf",
    log:
        "results/logs/pdf.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} pdf --tex {input.tex} --output {output} 2> {log}"


rule supplement:
    """Pack the experiments in `run`: their configuration, the user's files, the records and the versions."""
    input:
        displays.packed_files,
        summaries=expand(rules.aggregate.output, experiment=wiring.config.run),
        layout=displays.supplement_layout,
    output:
        "results/supplement.zip",
    log:
        "results/logs/supplement.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} supplement --summaries {input.summaries} --results results"
        " --output {output} < {input.layout} 2> {log}"


rule supplement_tables:
    """In an unpacked supplement, write the tables from its records. With no outputs, it always runs."""
    log:
        "results/logs/supplement_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} supplement_tables --config supplement.yaml --results results 2> {log}"
