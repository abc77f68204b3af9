"""Whether two clips have only a part in common. ViSQOL looks at matched patches alone, and would not notice."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spoofgauge.audio.samples import Audio

LEAST_SHARED = 0.8  # of the longer clip's energy
NEAR_COPY = 0.82  # a similarity that a change of speed does not leave


class Match(NamedTuple):
    """A patch of the reference, and the stretch of the degraded clip that is most like it."""

    reference: Audio
    degraded: Audio
    offset_frames: int
    similarity: float


def shares_only_a_part(reference: Audio, degraded: Audio, matches: Sequence[Match]) -> bool:
    """True where sound was added or cut away. Silence may come and go, and the speed may change."""
    if not matches or abs(len(reference) - len(degraded)) < len(matches[0].reference):
        return False
    shared = _in_step(matches)
    if 2 * len(shared) <= len(matches):
        return False
    # If both clips hold the same sound, the matches are the same share of each.
    of_reference = sum(_energy(match.reference) for match in shared) / _energy(reference)
    of_degraded = sum(_energy(match.degraded) for match in shared) / _energy(degraded)
    if len(degraded) > len(reference):
        return of_degraded < LEAST_SHARED * of_reference
    return of_reference < LEAST_SHARED * of_degraded


def _in_step(matches: Sequence[Match]) -> list[Match]:
    """The matches that lie as far off as a neighbour, or are near copies. At another speed, few do."""
    keeps_place = np.diff([match.offset_frames for match in matches]) == 0
    beside_one = np.append(keeps_place, False) | np.append(False, keeps_place)
    return [match for match, kept in zip(matches, beside_one, strict=True) if kept or match.similarity > NEAR_COPY]


def _energy(audio: Audio) -> float:
    return float(np.square(audio).sum(dtype=np.float64))
