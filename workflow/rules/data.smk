# These rules take seconds and come before all training, so they run on the launching node.


rule data:
    """Only download, for example while a network is at hand."""
    input:
        wiring.downloads(),
    localrule: True


rule download:
    """Fetch a data set, parse it and check it against its pin."""
    output:
        steps.DATA,
    log:
        "results/logs/download/{dataset}-{key}.log",
    priority: 10**6 + 3
    retries: 0  # it retries by itself
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=wiring.planned_command("download"),
    shell:
        "{params.command:q} {log:q}"


rule split:
    """Sample each trial's training and test rows, and standardise them."""
    input:
        unpack(wiring.inputs),
    output:
        rows=steps.SPLIT,
        truth=steps.TRUTH,
    log:
        "results/logs/split/{dataset}-{key}.log",
    priority: 10**6 + 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=wiring.planned_command("split"),
    shell:
        "{params.command:q} {log:q}"


rule draw_labels:
    """The only rule that reads the training rows' true classes."""
    input:
        unpack(wiring.inputs),
    output:
        steps.LABELS,
    log:
        "results/logs/draw_labels/{dataset}-{key}.log",
    priority: 10**6 + 1
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=wiring.planned_command("draw_labels"),
    shell:
        "{params.command:q} {log:q}"
