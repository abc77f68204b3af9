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
set -e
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
SNAKEMAKE_PROFILE=profiles/slurm timeout --kill-after 10 600 dvc repro
"""
DETECTOR = """
import os
from brightness import load as brightness

def load():
    print(os.environ["SLURM_JOB_PARTITION"], os.environ["CUDA_VISIBLE_DEVICES"], file=open("placed.txt", "a"))
    return brightness()
"""
ISOLATED = ["unshare", "--net", "--mount", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]


@pytest.mark.slow
def test_a_cluster_gives_the_metrics_of_a_local_run(project, tmp_path):
    if not all(map(shutil.which, ("slurmctld", "slurmd", "sbatch", "munged", "ip", "unshare", "git"))):
        pytest.skip("it needs slurmctld, slurmd, slurm-client, munge, iproute2 and git")
    if os.geteuid() or subprocess.run([*ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("it needs root, to make namespaces")
    project.params["corruptions"] = {"gaussian_noise": [10]}
    local = project.build(report=True), project.results()
    for folder in ("data", "results", ".spoofgauge"):
        shutil.rmtree(folder)
    Path("placed.py").write_text(DETECTOR)
    project.params["detectors"]["mine"]["python"] = "placed.py:load"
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
    assert Path("placed.txt").read_text().splitlines() == ["gpu 0"] * 2
    completed = (tmp_path / "completed.txt").read_text()
    assert (completed.count("Partition=gpu"), completed.count("Partition=cpu")) == (2, 6)
