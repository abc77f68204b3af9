# Every costly path ends in a key: a hash of all that decides its content. spoofgauge derives the paths
# from params.yaml, and the rules connect them to resources and one command.
from spoofgauge.project.workflow import Pipeline

pipeline = Pipeline(workflow, config)


localrules:
    all,
    manifest,


# It declares no output, so it runs every time and results/ never goes stale.
rule all:
    input:
        pipeline.goal,
    shell:
        pipeline.command + " publish"


# The first stage of dvc.yaml: the audio and its quality, which others can pull and score.
rule shards:
    input:
        pipeline.shared_stage(),


include: pipeline.rules / "audio.smk"
include: pipeline.rules / "detectors.smk"
include: pipeline.rules / "results.smk"


onstart:
    pipeline.start()


onerror:
    pipeline.report_failures()
