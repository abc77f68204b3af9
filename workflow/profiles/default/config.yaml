# A keyed path appears by rename, so it is whole and current exactly when it exists.
# Snakemake's own records of unfinished jobs and changed code are therefore not needed.
rerun-triggers: [mtime]
ignore-incomplete: true
drop-metadata: true
# spoofgauge takes a lock that cannot outlive a killed run.
nolock: true
# One detector's failure must not stop the others.
keep-going: true
# All but Snakemake's cache of Snakefiles, for which it would need a home folder that it can write to.
shared-fs-usage: [persistence, input-output, software-deployment, software-deployment-cache, sources, storage-local-copies]
scheduler: greedy
quiet: [rules, host, reason]
