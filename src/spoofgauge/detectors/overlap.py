"""What the results must say when a detector may have been trained on the clips that test it."""

import re

from spoofgauge.detectors.kinds.base import Kind

# How the corpora that cards name are found in other text, once it has only its letters and digits.
_CORPORA = (
    *("asvspoof2019", "asvspoof2021", "asvspoof5", "wavefake", "ljspeech", "librisevoc", "inthewild", "libritts"),
    *("mlaad", "codecfake", "dfadd", "spoofceleb", "voxceleb", "fakeorreal", "cvoicefake", "deepfakeeval2024"),
)
_WAVEFAKE = " About 70 % of these test clips are in the training set of the paper's authors."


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
        notes.append(
            "it was trained elsewhere, and spoofgauge split this corpus by a hash of its own. "
            "If it was trained on this corpus, it has heard most of the test clips."
            + _WAVEFAKE
            * (corpus_format == "wavefake")
        )
    return notes


def _corpora_in(text: str) -> set[str]:
    plain = re.sub("[^a-z0-9]", "", text.lower())
    return {corpus for corpus in _CORPORA if corpus in plain}
