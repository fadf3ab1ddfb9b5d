# These rules edit committed files in place. They declare no outputs, which Snakemake would delete
# first, and so they always run. Each takes seconds.
#
# To replace a committed experiment, run `snakemake --cores N save_reference --config run=NAME`. For the theory,
# run `snakemake --cores 1 theory` and copy the file that it names to results/reference/studies/theory.json.


rule reference_tables:
    """Write the committed runs' tables again from their records, in the configured style."""
    log:
        "results/logs/reference_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
        root=ROOT,
        config=lambda wildcards: json.dumps({"config": wiring.raw_config}),
    shell:
        "{params.stage} reference_tables --source {params.root:q}/results/reference"
        " --destination results/reference <<< {params.config:q} 2> {log}"


rule reference_docs:
    """Write the committed records' findings into the docs and the README."""
    input:
        displays.committed,
        layout=displays.studies_layout,
    log:
        "results/logs/reference_docs.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
        root=ROOT,
    shell:
        "{params.stage} reference_docs --root {params.root:q} < {input.layout} 2> {log}"


rule save_reference:
    """Make the experiments in `run` a committed reference run."""
    input:
        expand(rules.aggregate.output, experiment=wiring.config.run),
    log:
        "results/logs/save_reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
        name=displays.reference_name,
    shell:
        "{params.stage} save_reference --summaries {input} --results results"
        " --folder results/reference/{params.name} 2> {log}"
