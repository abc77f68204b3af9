"""The search against random chains, on the detectors of a project that has been run.

    python -m benchmarks.search PROJECT [--detector NAME] [--queries N] [--clips N] [--seeds N] [--without-grid]

Both start from the clips that the grid left, as a run does. They draw on the same chains, and neither spends a
query on one that sounds too bad.
"""

import argparse
import time
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from spoofgauge import load_results, seeds
from spoofgauge.audio.pcm import as_stored
from spoofgauge.corpora.inspection import load_clip
from spoofgauge.project.deployed import open_named
from spoofgauge.project.params import read_params
from spoofgauge.study.search.chains import chains_among, random_chain
from spoofgauge.study.search.climbing import Search
from spoofgauge.study.search.records import Target
from spoofgauge.study.steps import CleanClip, condition_rate

PARAMS = Path("params.yaml")


def random_chains(trials, least_visqol, rng):
    while True:
        yield random_chain(rng)


def standing(rows, paths, rate, most):
    """The clips that no condition among `rows` flips, and at most that many of each class."""
    is_wrong = pl.col("accepted") != (pl.col("label") == "genuine")
    rows = rows.filter(~(is_wrong & (pl.col("visqol") >= 3)).any().over("id")).fill_null(np.nan)
    for (label,), of_class in rows.sort("label").group_by("label", maintain_order=True):
        for clip_id in sorted(set(of_class["id"]), key=lambda name: seeds.fraction(0, name))[:most]:
            grid = {name: rest for name, *rest in of_class.filter(id=clip_id)["condition", "score", "visqol"].rows()}
            clip = CleanClip(clip_id, as_stored(load_clip(paths[clip_id], rate, None)), rate)
            yield Target(clip, label == "genuine", grid)


def queries_to_flip(name, search, targets, seed_count):
    started = time.process_time()
    findings = [found for seed in range(seed_count) for found in replace(search, seed=seed).findings(targets)]
    each_ms = 1000 * (time.process_time() - started) / sum(finding.queries for finding in findings)
    needed = sorted(finding.queries for finding in findings if finding.is_flipped)
    print(f"  {name} ({each_ms:.0f} ms of CPU time a query): {needed}", flush=True)
    return needed


def compare(name, given):
    params, results, deployed = read_params(PARAMS), load_results("results"), open_named(name, {}, PARAMS)
    corpus = params.tested_corpora[0]
    paths = dict(deployed.plan.manifests[corpus].split("test")["id", "path"].rows())
    rows, rate = results.clips.filter(corpus=corpus, detector=name), condition_rate(deployed.detector.sample_rate)
    targets = list(standing(rows.filter(condition="clean") if given.without_grid else rows, paths, rate, given.clips))
    threshold = results.detectors.filter(corpus=corpus, detector=name)["threshold"].item()
    grid = {} if given.without_grid else chains_among(params.recipes_of(corpus))
    search = Search(deployed.detector, threshold, given.queries, 0, grid)
    print(f"{name}: the queries that each flipped clip took, of {len(targets)} clips with {given.seeds} seeds")
    by_chance = queries_to_flip("random chains", replace(search, choose=random_chains, grid={}), targets, given.seeds)
    by_search = queries_to_flip("the search", replace(search, queries=given.queries // 2), targets, given.seeds)
    for count in sorted({len(by_chance) * quarters // 4 for quarters in (1, 2, 3, 4)} - {0}):
        needed = by_search[count - 1] if count <= len(by_search) else f"over {given.queries // 2}"
        print(f"  To flip {count}, random chains need {by_chance[count - 1]} queries and the search {needed}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("project", type=Path)
    parser.add_argument("--detector", action="append")
    parser.add_argument("--queries", type=int, default=100, help="for random chains; the search gets half")
    parser.add_argument("--clips", type=int, default=16, help="of each class")
    parser.add_argument("--without-grid", action="store_true", help="on all clips, knowing only their clean scores")
    parser.add_argument("--seeds", type=int, default=1, help="how often each clip is searched")
    given = parser.parse_args()
    with chdir(given.project):
        for name in given.detector or read_params(PARAMS).detectors:
            compare(name, given)


if __name__ == "__main__":
    main()
