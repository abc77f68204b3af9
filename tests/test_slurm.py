"""The Slurm profile on a real single-node Slurm. The GPU is a dummy device, so this tests scheduling and not CUDA.

The cluster lives in namespaces of its own: a network with loopback only, its own /etc/slurm and /run, and
its own processes, which all end with it.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

CONFIG = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
MpiDefault=none
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
StateSaveLocation=/run/state
SlurmdSpoolDir=/run/spool
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/completed.txt
NodeName=localhost NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:1
PartitionName=cpu Nodes=localhost Default=YES State=UP
PartitionName=gpu Nodes=localhost State=UP
"""
START = """
set -e -o pipefail
ip link set lo up
ip address add 127.0.0.2/8 dev lo
hostname localhost
mount --bind "$1" /etc/slurm
mount -t tmpfs -o mode=755 tmpfs /run
mkdir /run/munge /run/state /run/spool
mknod /run/gpu0 c 1 3
mungekey --create --keyfile /run/munge/key
munged --force --key-file /run/munge/key --log-file /run/munge/log --seed-file /run/munge/seed
slurmctld
slurmd
for _ in $(seq 60); do sinfo --noheader --format %T | grep -qx idle && break; sleep 1; done
timeout --kill-after 10 600 spoofgauge run shards --profile profiles/slurm

# The connection drops while the scoring job is at work, which then goes on for a while.
spoofgauge run --profile profiles/slurm --set-resources score:runtime=77 &
for _ in $(seq 3000); do [ -e at-work ] && break; sleep 0.1; done
kill -KILL $!
(until grep -qs "Waiting for jobs" second.log; do sleep 1; done; touch may-end) &
SNAKEMAKE_PROFILE=profiles/slurm timeout --kill-after 10 600 dvc repro 2>&1 | tee second.log
"""
DETECTOR = """
import os, time
from pathlib import Path
from brightness import load as brightness

def load():
    print(os.environ["SLURM_JOB_PARTITION"], os.environ["CUDA_VISIBLE_DEVICES"], file=open("placed.txt", "a"))
    loads = len(Path("placed.txt").read_text().splitlines())  # the first is the probe's
    if loads == 2:
        raise RuntimeError("a passing fault")
    if loads == 3:
        Path("at-work").touch()
        while not Path("may-end").exists():
            time.sleep(0.1)
    return brightness()
"""
ISOLATED = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.mark.slow
def test_a_cluster_gives_the_metrics_of_a_local_run_despite_a_failure_and_a_dropped_connection(project, tmp_path):
    if not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "git"))):
        pytest.skip("it needs slurmctld, slurmd, slurm-client, munge, iproute2 and git")
    if os.geteuid() or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("it needs root, to make namespaces")
    project.params["corruptions"] = {"gaussian_noise": [10]}
    local = project.build(report=True), project.results()
    for folder in ("data", "results", ".spoofgauge"):
        shutil.rmtree(folder)
    Path("placed.py").write_text(DETECTOR)
    project.params["detectors"]["mine"] |= {"python": "placed.py:load", "gpu": True}
    project.save()

    etc = tmp_path / "etc"
    etc.mkdir()
    (etc / "slurm.conf").write_text(CONFIG.format(folder=tmp_path))
    (etc / "gres.conf").write_text("Name=gpu File=/run/gpu0\n")
    yaml, profile = YAML(typ="safe"), Path("profiles/slurm/config.yaml")
    quick = dict.fromkeys(("slurm-init-seconds-before-status-checks", "seconds-between-status-checks"), 2)
    # This cluster has no accounting database.
    yaml.dump(yaml.load(profile) | quick | {"slurm-status-command": "squeue", "slurm-no-account": True}, profile)
    project.call("git", "init", "--quiet")
    project.call(*ISOLATED, "bash", "-c", START, "start", str(etc), DVC_SITE_CACHE_DIR=str(tmp_path / "site"))

    assert project.results().equals(local[1])
    # A probe, a failure, its retry, and the second run's probe. That run had nothing left to score.
    assert Path("placed.txt").read_text().splitlines() == ["gpu 0"] * 4
    assert "Waiting for jobs that an earlier run left at work: Slurm job" in Path("second.log").read_text()
    completed = (tmp_path / "completed.txt").read_text().splitlines()
    on_gpu = [line for line in completed if "Partition=gpu" in line]
    assert (len(on_gpu), sum("TimeLimit=77" in line for line in on_gpu), len(completed)) == (4, 2, 7)
