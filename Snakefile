# spoofgauge plans the missing work from params.yaml, and the rules connect its jobs to resources and one command.
from spoofgauge.project.workflow import Workflow

spoofgauge = Workflow(workflow, config, checkpoints)


rule all:
    input:
        spoofgauge.all,


include: spoofgauge.rules
