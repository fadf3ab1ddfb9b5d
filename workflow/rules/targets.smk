# A target for each experiment, and the steps that can be taken before training.

for name in wiring.config.experiments:

    rule:
        name:
            name
        input:
            lambda wildcards, name=name: displays.targets(name),
            lambda wildcards: rules.collect.output,
        localrule: True


rule data:
    """Only download, for example while a network is at hand."""
    input:
        lambda wildcards: displays.data_of(*wiring.config.run),
    localrule: True


rule compile_kernels:
    """Fill numba's cache once, so that parallel jobs do not each compile the fused engine."""
    output:
        touch("results/kernels/{key}.compiled"),
    log:
        "results/logs/compile_kernels/{key}.log",
    priority: FIRST
    localrule: True
    conda:
        ENVIRONMENT
    params:
        stage=STAGE,
    shell:
        "{params.stage} compile_kernels 2> {log}"
