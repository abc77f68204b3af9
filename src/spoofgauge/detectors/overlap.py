"""What the results must say of where a detector comes from, and of whether it was trained on the test clips."""

import re
from collections.abc import Mapping

from spoofgauge.detectors.kinds.base import Kind

# How the corpora that cards name are found in other text, once it has only its letters and digits.
_CORPORA = (
    *("asvspoof2019", "asvspoof2021", "asvspoof5", "wavefake", "ljspeech", "librisevoc", "inthewild", "libritts"),
    *("mlaad", "codecfake", "dfadd", "spoofceleb", "voxceleb", "fakeorreal", "cvoicefake", "deepfakeeval2024"),
)
_SPLIT_ELSEWHERE = (
    "it was trained elsewhere, and spoofgauge split this corpus by a hash of its own. "
    "If it was trained on this corpus, it has heard most of the test clips."
)
_WAVEFAKE = " About 70 % of these test clips are in the training set of the paper's authors."


def origins(detectors: Mapping[str, Kind]) -> dict[str, str]:
    return {f"origin of {name}": origin for name, settings in detectors.items() if (origin := settings.origin())}


def overlap_notes(settings: Kind, corpus_format: str, split_by_hash: bool, corpus_name: str = "") -> list[str]:
    """Sentences to follow the detector's name. `corpus_name` gives away a corpus that has no format of its own."""
    tested = _corpora_in(corpus_format) | _corpora_in(corpus_name)
    notes = []
    if shared := [name for name in settings.trained_on() if _corpora_in(name) & tested]:
        notes.append(
            f"its card says that it was trained on {' and '.join(shared)}, "
            "so these figures do not show how it does on audio from elsewhere."
        )
    if split_by_hash and settings.is_foreign():
        notes.append(_SPLIT_ELSEWHERE + (_WAVEFAKE if corpus_format == "wavefake" else ""))
    return notes


def _corpora_in(text: str) -> set[str]:
    plain = re.sub("[^a-z0-9]", "", text.lower())
    return {corpus for corpus in _CORPORA if corpus in plain}
