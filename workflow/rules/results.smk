rule metrics:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("metrics"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(60),
    shell:
        pipeline.command + " {output:q}"


rule report:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("report"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(30),
    shell:
        pipeline.command + " {output:q}"
