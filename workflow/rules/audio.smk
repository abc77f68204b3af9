rule manifest:
    input:
        pipeline.inputs,
    output:
        "{path}",
    wildcard_constraints:
        path=pipeline.pattern("manifest"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(10),
    shell:
        pipeline.command + " {output:q}"


rule clean:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("clean"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(20),
    shell:
        pipeline.command + " {output:q}"


rule corrupt:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("corrupt"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(60),
    shell:
        pipeline.command + " {output:q}"


rule corrupt_neural:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("corrupt_neural"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(120),
        gpu=pipeline.gpu,
    shell:
        pipeline.command + " {output:q}"


rule import_shard:
    input:
        pipeline.inputs,
    output:
        directory("{path}"),
    wildcard_constraints:
        path=pipeline.pattern("import_shard"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(20),
    shell:
        pipeline.command + " {output:q}"


rule quality:
    input:
        pipeline.inputs,
    output:
        "{path}",
    wildcard_constraints:
        path=pipeline.pattern("quality"),
    resources:
        mem_mb=pipeline.memory_mb,
        runtime=pipeline.minutes(30),
    shell:
        pipeline.command + " {output:q}"
