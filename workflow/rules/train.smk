rule compile_kernels:
    """Compile the fused engine once for all training jobs."""
    output:
        steps.KERNELS,
    log:
        "results/logs/compile_kernels/{key}.log",
    priority: 10**6 + 2
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=wiring.planned_command("compile_kernels"),
    shell:
        "{params.command:q} {log:q}"


rule train:
    """One table cell, or one block of its trials, with every decay candidate."""
    input:
        unpack(wiring.inputs),
    output:
        steps.RECORD,
    log:
        "results/logs/train/{dataset}/{method}-{key}.log",
    wildcard_constraints:
        # A cluster job was told what to make, and must find this rule in any case.
        key=wiring.unfinished_keys() if workflow.is_main_process else KEY_PATTERN,
    priority: wiring.longest_first
    group:
        lambda wildcards: submissions.group(wiring.job(wildcards))
    conda:
        ENVIRONMENT
    resources:
        mem_mb=wiring.memory_mb,
        runtime=wiring.minutes,
        turn=submissions.turn,
        gpu=lambda wildcards: gpus,
    params:
        command=wiring.planned_command("train"),
    shell:
        "{params.command:q} {log:q}"
