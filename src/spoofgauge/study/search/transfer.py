"""Try the most promising chains on every clip. They come from half of the groups, so that the rest can test them."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import polars as pl

from spoofgauge.audio.pcm import as_stored
from spoofgauge.corpora.labels import GENUINE
from spoofgauge.corruptions.parsing import make_recipe
from spoofgauge.detectors.detector import Heard
from spoofgauge.detectors.window import Window
from spoofgauge.parallel import ahead, usable_cores
from spoofgauge.storage.files import key
from spoofgauge.study.search.chains import from_text
from spoofgauge.study.search.climbing import Search
from spoofgauge.study.search.listening import Listener
from spoofgauge.study.search.records import Target, Transfer, is_for_choosing
from spoofgauge.study.steps import CleanClip

Candidates = Mapping[bool, Sequence[str]]  # by whether they are for genuine clips


def candidates(findings: pl.DataFrame, clips: pl.DataFrame, resample_by: str, seed: int, most: int) -> Candidates:
    """The chains that moved their own clip's score furthest."""
    found = clips.filter(is_for_choosing(clips[resample_by], seed)).select("id", "label").join(findings, on="id")
    found = found.filter(pl.col("moved") > 0, pl.col("chain") != "")
    found = found.sort("is_flipped", pl.col("moved").round_sig_figs(4), "chain", descending=True)
    is_genuine = found["label"] == GENUINE
    return {
        wanted: found.filter(is_genuine == wanted)["chain"].unique(maintain_order=True).head(most).to_list()
        for wanted in (False, True)
    }


def name_of(chain: str) -> str:
    """For params.yaml. A condition's name draws its noise, so under this one a grid makes the same audio."""
    return f"found_{key(chain)[:6]}"


def transfers(targets: Iterable[Target], chains: Candidates, search: Search) -> Iterator[Transfer]:
    """Each chain is heard as a condition of the grid is. One that sounds too bad on a clip gets no row."""
    started: deque[tuple[Target, str]] = deque()
    asked: deque[tuple[Target, str]] = deque()

    def calls() -> Iterator[partial[Heard | None]]:
        for target in targets:
            for chain in chains[target.is_genuine]:
                started.append((target, chain))
                yield partial(
                    _if_acceptable, target.clip, chain, search.detector.window, search.seed, search.least_visqol
                )

    def acceptable() -> Iterator[Heard]:
        for heard in ahead(search.pool, calls(), 2 * usable_cores()):
            subject = started.popleft()
            if heard:
                asked.append(subject)
                yield heard

    for score in search.detector.hear(acceptable()):
        target, chain = asked.popleft()
        yield Transfer(target.clip.id, chain, (score >= search.threshold) != target.is_genuine)


def _if_acceptable(clip: CleanClip, chain: str, window: Window, seed: int, least_visqol: float) -> Heard | None:
    [corrupted] = clip.corrupted(make_recipe(name_of(chain), None, {"chain": chain.split()}), seed)
    audio = as_stored(corrupted)
    is_acceptable = Listener(clip).quality(audio, from_text(chain)) >= least_visqol
    return clip.placement(window, seed).heard(audio, chain) if is_acceptable else None
