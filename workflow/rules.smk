localrules:
    round,


# The first stage of dvc.yaml: the audio and its quality, which others can pull and score.
rule shards:
    input:
        spoofgauge.shards,


# A run goes in rounds, since what is left to do depends on what the last round found: the clips' content, what a
# user's detector does, a trained checkpoint.
checkpoint round:
    input:
        spoofgauge.round_inputs,
    output:
        touch(spoofgauge.round_output),


# A job makes many cached units and skips those that exist, so its only declared output is a mark that it is done.
for job in spoofgauge.kinds_of_job():

    rule:
        name:
            job.rule
        input:
            job.inputs,
        output:
            spoofgauge.job_output(job.rule),
        priority: job.priority
        threads: job.threads
        resources:
            **job.resources(),
        params:
            job=spoofgauge.job_file,
        shell:
            spoofgauge.command


onsuccess:
    spoofgauge.succeed()


onerror:
    spoofgauge.fail()
