# Training is the longest job, so it starts first.
rule train:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("train"),
    priority: 1
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(720),
        gpu=pipeline.gpu,
    shell:
        pipeline.command + " {output:q}"


rule score:
    input:
        pipeline.inputs,
    output:
        "{path}",
    wildcard_constraints:
        path=pipeline.pattern("score"),
    threads: pipeline.threads
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(120),
        gpu=pipeline.gpu,
    shell:
        pipeline.command + " {output:q}"


rule import_scores:
    input:
        pipeline.inputs,
    output:
        "{path}",
    wildcard_constraints:
        path=pipeline.pattern("import_scores"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(20),
    shell:
        pipeline.command + " {output:q}"
