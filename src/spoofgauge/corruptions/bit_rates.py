"""The bit rates, in kbps, that each codec really has at each of its sample rates. Asked for others, encoders round."""

from collections.abc import Mapping

from spoofgauge.corruptions.levels import Between

BitRates = Mapping[int, Between | tuple[int, ...]]

_MPEG_1 = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
_MPEG_2 = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160)
_MPEG_2_5 = _MPEG_2[:8]  # LAME goes no higher there

MP3_KBPS = tuple(sorted({*_MPEG_1, *_MPEG_2}))
MP3: BitRates = (
    dict.fromkeys((8000, 11_025, 12_000), _MPEG_2_5)
    | dict.fromkeys((16_000, 22_050, 24_000), _MPEG_2)
    | dict.fromkeys((32_000, 44_100, 48_000), _MPEG_1)
)

# In the order of their modes.
AMR_NB_KBPS = (4.75, 5.15, 5.9, 6.7, 7.4, 7.95, 10.2, 12.2)
AMR_WB_KBPS = (6.6, 8.85, 12.65, 14.25, 15.85, 18.25, 19.85, 23.05, 23.85)

OPUS_KBPS = Between(6, 256)
OPUS: BitRates = dict.fromkeys((8000, 12_000, 16_000, 24_000, 48_000), OPUS_KBPS)

# The format has no list. These are the ranges in which FFmpeg's encoder spends on speech what it is asked to.
AAC_KBPS = Between(12, 128)
AAC: BitRates = {
    8000: Between(12, 32),
    11_025: Between(12, 40),
    12_000: Between(12, 44),
    16_000: Between(12, 64),
    22_050: Between(12, 72),
    24_000: Between(12, 80),
    32_000: Between(16, 96),
    44_100: Between(24, 128),
    48_000: Between(24, 128),
}


def nearest_rate(bit_rates: BitRates, kbps: float, sample_rate: int) -> int:
    """Of the codec's sample rates that have `kbps`, the lowest that keeps the audio's whole band, else the highest."""
    rates = [rate for rate, legal in bit_rates.items() if kbps in legal]
    return min((rate for rate in rates if rate >= sample_rate), default=max(rates))
