"""Detectors that their makers have published, and what the makers say of them. Reading this does not import torch."""

from dataclasses import dataclass

from spoofgauge.detectors.published import networks
from spoofgauge.detectors.published.networks import Design
from spoofgauge.detectors.published.sources import ByHand, OnGitHub, OnHub, Source


@dataclass(frozen=True)
class Published:
    design: Design
    source: Source
    licence: str  # of the weights
    trained_on: tuple[str, ...]
    eer: str
    cpu_window_s: float  # roughly, on one core
    corpus_count: int = 1  # `trained_on` has only those that people also test on


_LA_2019 = ("ASVspoof 2019 LA",)
_AASIST = "clovaai/aasist", "a04c9863f63d44471dde8a6abcb3b082b07cd1d1"
_DRIVE = "https://drive.google.com/drive/folders"
RAWGAT_ST = OnGitHub(
    "eurecom-asp/RawGAT-ST-antispoofing",
    "e3b049f79b3cd9552e66f6d0ba844cbb9399c479",
    "Pre_trained_models/RawGAT_ST_mul/Best_epoch.pth",
    "8a91ce8201d42119cbfb9ebca8850e5914f1a85959b3ca962819783738c2a9e2",
    1_858_500,
)
_ANTIDEEPFAKE_CORPORA = (
    *("WaveFake", "ASVspoof 2019 LA (its evaluation set too)", "ASVspoof 2021 LA", "ASVspoof 2021 DF", "ASVspoof 5"),
    *("LJSpeech", "LibriTTS", "MLAAD", "Codecfake", "DFADD", "SpoofCeleb", "VoxCeleb2", "MLS"),
)


def _antideepfake(backbone: str, eer: float, cpu_window_s: float, sha256: str | None = None) -> dict[str, Published]:
    """The detector, and its twin that was trained with no data augmentation."""

    def entry(ending: str, sha256: str | None, eer: str) -> Published:
        source = OnHub(f"nii-yamagishilab/{backbone}-anti-deepfake{ending}", sha256)
        licence = "CC BY-NC-SA 4.0 (non-commercial)"
        return Published(networks.ANTIDEEPFAKE, source, licence, _ANTIDEEPFAKE_CORPORA, eer, cpu_window_s, 29)

    name = f"antideepfake_{backbone.replace('xls-r', 'xlsr').replace('-', '_')}"
    return {name: entry("", sha256, f"{eer:.2f} % on In-the-Wild"), f"{name}_nda": entry("-nda", None, "see its card")}


PUBLISHED = {
    "aasist": Published(
        networks.built_in("aasist"),
        OnGitHub(
            *_AASIST,
            "models/weights/AASIST.pth",
            "51d2d9cf0738172f61e2a384ec50a54a55363240f67c971ed55a92435bc1a1c0",
            1_281_532,
        ),
        "MIT",
        _LA_2019,
        "0.83 % on ASVspoof 2019 LA",
        0.1,
    ),
    "aasist_l": Published(
        networks.built_in("aasist_l"),
        OnGitHub(
            *_AASIST,
            "models/weights/AASIST-L.pth",
            "814331d088032bb4c3fa61cc014789eadeed464209dd094ab3a2dd6ffbdce27a",
            426_428,
        ),
        "MIT",
        _LA_2019,
        "0.99 % on ASVspoof 2019 LA",
        0.08,
    ),
    "rawgat_st": Published(
        networks.built_in("rawgat_st"), RAWGAT_ST, "MIT", _LA_2019, "1.06 % on ASVspoof 2019 LA", 0.2
    ),
    "aasist_asvspoof5": Published(
        networks.built_in("aasist"),
        OnGitHub(
            "asvspoof-challenge/asvspoof5",
            "fe23d3053a0889b305d98c9e4cadf418c213d972",
            "Baseline-AASIST/models/weights/AASIST/best.pth",
            "8f10fe1d1ce3ac62c19f00b86dfaf79f86f464301d23e08726b16b02edbb601c",
            1_275_639,
        ),
        "MIT",
        ("ASVspoof 5",),
        "15.2 % on ASVspoof 5's validation set",
        0.1,
    ),
    "w2v2_aasist": Published(
        networks.W2V2_AASIST,
        ByHand(f"{_DRIVE}/1c4ywztEVlYVijfwbGLl9OEa1SNtFKppB"),
        "none stated (its code is MIT)",
        _LA_2019,
        "0.82 % on ASVspoof 2021 LA; 2.85 % on DF, with the file for DF",
        0.7,
    ),
    "xlsr_sls": Published(
        networks.XLSR_SLS,
        ByHand(f"{_DRIVE}/13vw_AX1jHdYndRu1edlgpdNJpCX8OnrH"),
        "none stated",
        _LA_2019,
        "1.92 % on ASVspoof 2021 DF; 7.46 % on In-the-Wild",
        0.7,
    ),
    **_antideepfake("wav2vec-small", 4.24, 0.4, "828ee456122f86d5d631cb7895a10e5c62c78a4fcb8a8b1c42cb5838a9abcfe0"),
    **_antideepfake("wav2vec-large", 1.91, 1),
    **_antideepfake("mms-300m", 2.90, 1),
    **_antideepfake("mms-1b", 1.82, 3),
    **_antideepfake("xls-r-1b", 1.35, 3),
    **_antideepfake("xls-r-2b", 1.23, 6),
    **_antideepfake("hubert-xlarge", 5.23, 3),
}
