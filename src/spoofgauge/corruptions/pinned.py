"""Small weights that their makers serve, known by their checksums."""

from functools import cache

from spoofgauge.storage.downloads import PinnedFile

_LYRA = "https://raw.githubusercontent.com/google/lyra/47698dadf0010abff6a848e02642f55f806d4842/lyra/model_coeffs"
_GTCRN = "https://raw.githubusercontent.com/Xiaobin-Rong/gtcrn/3862c44808dca492ea5a8a145d2dc2a1028d08c8/stream"

LYRA_ENCODER = PinnedFile(
    f"{_LYRA}/soundstream_encoder.tflite", "237da0b16226fb0a68d49551c81bebf614e42142af72764448359f68581e88f1", 1_779_200
)
LYRA_QUANTIZER = PinnedFile(
    f"{_LYRA}/quantizer.tflite", "841ee05989687d32d1f616a8ad1419fc7eda37599d3c05c7cf5a0d60ccf8ac5c", 329_012
)
LYRA_DECODER = PinnedFile(
    f"{_LYRA}/lyragan.tflite", "50e7839cda4f30599a3a34cfaddcd9c98449b049eee884e1a74295780448ad06", 1_475_160
)
GTCRN = PinnedFile(
    f"{_GTCRN}/onnx_models/gtcrn_simple.onnx",
    "b4718df6228e7bdf1a8a435cf98f838636eb2fd331acabf86ba87c5192ebcb87",
    535_190,
)


@cache
def content_of(file: PinnedFile) -> bytes:
    return file.fetch().read_bytes()
