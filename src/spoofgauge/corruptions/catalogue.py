"""Every built-in corruption and chain. Reading this imports none of their code."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from spoofgauge.corruptions import pinned
from spoofgauge.corruptions.bit_rates import AAC_KBPS, AMR_NB_KBPS, AMR_WB_KBPS, MP3_KBPS, OPUS_KBPS
from spoofgauge.corruptions.levels import DEFAULT, Between, Level, OneOf
from spoofgauge.libraries import EXTRAS, SYSTEM
from spoofgauge.storage.downloads import PinnedFile
from spoofgauge.storage.weights import Weights

PAPER_FAMILIES = ("noise", "modification", "compression")
FAMILIES = (*PAPER_FAMILIES, "channel", "chain")


@dataclass(frozen=True)
class Corruption:
    function: str  # "module:function" within this package
    family: str
    axis: str  # what a level measures
    levels: tuple[Level, ...]  # the defaults; words are listed from mildest to harshest
    legal: Between | OneOf | None = None  # none: the defaults only
    harmless: float = 1e9  # the numeric level that would change least; severity is the distance from it
    options: Mapping[str, Between | OneOf] = field(default_factory=dict)
    folder_option: str | None = None  # the option that names a folder of recordings
    needs_folder: bool = False
    weights: Weights | None = None  # of a torch network
    pinned_files: tuple[PinnedFile, ...] = ()
    keeps_waveform: bool = True  # whether SNR against the clean clip means anything; a filter's delay spoils it
    libraries: tuple[
        str, ...
    ] = ()  # the distributions and system libraries whose build decides the output beyond rounding
    cost: float = 0.0001  # rough CPU seconds for a second of 16 kHz audio, at one level
    revision: int = 1  # raise it when the output changes; it is part of the cache key

    @property
    def is_optional(self) -> bool:
        """Whether it needs a system library, an extra or pinned files."""
        return bool(self.pinned_files or set(self.libraries) & {*SYSTEM, *EXTRAS})

    def severity(self, level: Level) -> float:
        return self.levels.index(level) if isinstance(level, str) else abs(level - self.harmless)

    def weights_from(self, options: Mapping[str, object]) -> Weights:
        assert self.weights is not None
        return replace(self.weights, source=str(options.get("weights", self.weights.source)))


def _neural(name: str, weights: Weights, *kbps: float, cost: float, legal: OneOf | None = None) -> Corruption:
    axis, levels = ("bit rate (kbps)", kbps) if kbps else ("configuration", (DEFAULT,))
    return Corruption(
        f"neural:{name}", "compression", axis, levels, legal, weights=weights, keeps_waveform=False, cost=cost
    )


def _codec(
    name: str, family: str, axis: str, levels: tuple[Level, ...], legal: Between | OneOf | None = None, *, cost: float
) -> Corruption:
    return Corruption(f"codecs:{name}", family, axis, levels, legal, libraries=("av",), cost=cost)


def _call_codec(
    name: str, kbps: tuple[float, ...], *libraries: str, cost: float, legal: OneOf | None = None
) -> Corruption:
    return Corruption(
        f"call_codecs:{name}", "channel", _KBPS, kbps, legal, keeps_waveform=False, libraries=libraries, cost=cost
    )


_SWITCH = OneOf(("true", "false"))
_SNR_DB = ("SNR (dB)", (5, 10, 20, 30, 40), Between(-20, 80))
_CUTOFF = ("cutoff (fraction of 8 kHz)", (0.1, 0.2, 0.3, 0.4, 0.5), Between(0.005, 0.99))
_LOSS = ("packets lost (%)", (1, 3, 5, 10, 20), Between(0.1, 90))
_KBPS = "bit rate (kbps)"
_MIMI_KBPS = OneOf(tuple(round(0.1375 * codebooks, 4) for codebooks in range(2, 33)))
_FACODEC = Weights("amphion/naturalspeech3_facodec", ("ns3_facodec_encoder.bin", "ns3_facodec_decoder.bin"))
_AUDIODEC = Weights(
    "https://github.com/facebookresearch/AudioDec/releases/download/pretrain_models_v02/exp.zip",
    (
        "exp/autoencoder/symAD_libritts_24000_hop300/checkpoint-500000steps.pkl",
        "exp/vocoder/AudioDec_v1_symAD_libritts_24000_hop300_clean/checkpoint-500000steps.pkl",
    ),
    terms="AudioDec is licensed CC BY-NC 4.0: for non-commercial use only.",
)

CORRUPTIONS = {
    "gaussian_noise": Corruption("noise:gaussian_noise", "noise", *_SNR_DB, revision=2),
    "background_noise": Corruption("noise:background_noise", "noise", *_SNR_DB, folder_option="folder", revision=2),
    "low_pass": Corruption("filters:low_pass", "modification", *_CUTOFF, keeps_waveform=False),
    "high_pass": Corruption("filters:high_pass", "modification", *_CUTOFF, harmless=0, keeps_waveform=False),
    "pitch_shift": Corruption(
        "phase_vocoder:pitch_shift",
        "modification",
        "shift (semitones)",
        (-2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2),
        Between(-12, 12),
        cost=0.0003,
        harmless=0,
        keeps_waveform=False,
    ),
    "time_stretch": Corruption(
        "phase_vocoder:time_stretch",
        "modification",
        "speed",
        (0.7, 0.9, 1.1, 1.3, 1.5),
        Between(0.25, 4),
        harmless=1,
        keeps_waveform=False,
    ),
    "echo": Corruption(
        "edits:echo", "modification", "delay (s)", (0.1, 0.3, 0.5, 0.7, 0.9), Between(0.001, 5), harmless=0, revision=2
    ),
    "smooth": Corruption(
        "edits:smooth",
        "modification",
        "window (samples)",
        (6, 10, 14, 18, 22, 26),
        Between(2, 512, whole=True),
        harmless=0,
        options={"window": OneOf(("gaussian", "box"))},
    ),
    "replay": Corruption(
        "rooms:replay",
        "modification",
        "loudspeaker",
        ("perfect", "high", "low"),
        folder_option="impulse_responses",
        libraries=("pyroomacoustics",),
        cost=0.0007,
        revision=2,
    ),
    "replay_transfer": Corruption(
        "transfer:replay_transfer",
        "modification",
        "configuration",
        (DEFAULT,),
        folder_option="folder",
        needs_folder=True,
        cost=0.004,
    ),
    "quantization": Corruption("edits:quantization", "compression", "bits", (2, 4, 6, 8, 10), Between(1, 15, True)),
    "mp3": replace(
        _codec("mp3", "compression", _KBPS, (8, 16, 24, 32, 40), OneOf(MP3_KBPS), cost=0.002),
        options={"quality": Between(0, 9, whole=True)},
    ),
    "opus": _codec("opus", "compression", _KBPS, (6, 8, 16, 32, 64, 128, 256), OPUS_KBPS, cost=0.006),
    "encodec": _neural("encodec", Weights("facebook/encodec_24khz"), 1.5, 3, 6, 12, 24, cost=0.15),
    "dac": _neural("dac", Weights("descript/dac_44khz"), cost=3),
    "facodec": _neural("facodec", _FACODEC, cost=1),
    "audiodec": _neural("audiodec", _AUDIODEC, cost=0.7),
    "mimi": _neural("mimi", Weights("kyutai/mimi"), 0.55, 1.1, 2.2, 4.4, cost=0.2, legal=_MIMI_KBPS),
    "lyra": Corruption(
        "lyra:lyra",
        "compression",
        _KBPS,
        (3.2, 6, 9.2),
        pinned_files=(pinned.LYRA_ENCODER, pinned.LYRA_QUANTIZER, pinned.LYRA_DECODER),
        keeps_waveform=False,
        libraries=("ai-edge-litert",),
        cost=0.015,
    ),
    "aac": _codec("aac", "channel", _KBPS, (12, 16, 24, 32, 48), AAC_KBPS, cost=0.005),
    "g711": _codec("g711", "channel", "law", ("mulaw", "alaw"), cost=0.0001),
    "g722": _codec("g722", "channel", _KBPS, (48, 56, 64), cost=0.001),
    "g726": _codec("g726", "channel", _KBPS, (16, 24, 32, 40), cost=0.001),
    "g723_1": _codec("g723_1", "channel", _KBPS, (6.3,), cost=0.007),
    "amr_nb": _call_codec("amr_nb", (4.75, 7.4, 12.2), "opencore-amrnb", cost=0.004, legal=OneOf(AMR_NB_KBPS)),
    "amr_wb": _call_codec(
        "amr_wb", (6.6, 12.65, 23.85), "opencore-amrwb", "vo-amrwbenc", cost=0.008, legal=OneOf(AMR_WB_KBPS)
    ),
    "gsm": Corruption("file_codecs:gsm", "channel", _KBPS, (13,), libraries=("soundfile",), cost=0.002),
    "g729": _call_codec("g729", (8,), "bcg729", cost=0.003),
    "msbc": _codec("msbc", "channel", _KBPS, (60.8,), cost=0.001),
    "vorbis": Corruption(
        "file_codecs:vorbis", "channel", "quality", (0, 3, 6), Between(0, 10), libraries=("soundfile",), cost=0.002
    ),
    "opus_loss": Corruption(
        "call_codecs:opus_loss",
        "channel",
        *_LOSS,
        harmless=0,
        options={"kbps": OPUS_KBPS, "fec": _SWITCH, "burst_packets": Between(1, 100)},
        keeps_waveform=False,
        libraries=("av",),
        cost=0.008,
    ),
    "gtcrn": Corruption(
        "enhancers:gtcrn",
        "channel",
        "configuration",
        (DEFAULT,),
        pinned_files=(pinned.GTCRN,),
        libraries=("onnxruntime",),
        cost=0.03,
    ),
    "webrtc": Corruption(
        "enhancers:webrtc",
        "channel",
        "suppression",
        (1, 2, 3, 4),
        harmless=0,
        options={"gain_control": _SWITCH},
        keeps_waveform=False,
        libraries=("webrtc-noise-gain",),
        cost=0.002,
    ),
    "packet_loss": Corruption(
        "edits:packet_loss",
        "channel",
        *_LOSS,
        harmless=0,
        options={"burst_packets": Between(1, 100)},
        revision=2,
    ),
    "reverb": Corruption(
        "rooms:reverb",
        "channel",
        "T60 (s)",
        (0.2, 0.4, 0.6, 0.9),
        Between(0.1, 3),
        harmless=0,
        libraries=("pyroomacoustics",),
        cost=0.0003,
        revision=2,
    ),
    "resample": Corruption("edits:lower_rate", "channel", "sample rate (kHz)", (4, 6, 8, 12), Between(1, 15.9)),
    "clipping": Corruption(
        "edits:clipping", "channel", "limit below the peak (dB)", (3, 6, 12, 20), Between(0.1, 60), harmless=0
    ),
    "gain": Corruption("edits:gain", "channel", "gain (dB)", (-30, -20, -10, 6), Between(-60, 40), harmless=0),
    "trim_silence": Corruption(
        "edits:trim_silence",
        "channel",
        "pauses removed",
        ("edges", "all"),
        options={"threshold_db": Between(10, 80)},
        revision=2,
        keeps_waveform=False,
    ),
    "pad_silence": Corruption(
        "edits:pad_silence",
        "channel",
        "padding (s)",
        (0.25, 0.5, 1, 2),
        Between(0.01, 10),
        harmless=0,
        options={"side": OneOf(("both", "start", "end")), "below_db": Between(20, 120)},
        keeps_waveform=False,
    ),
}

CHAINS = {
    "phone_call": ("background_noise:25", "high_pass:0.0375", "packet_loss:2", "g711:mulaw"),
    "voice_note": ("reverb:0.3", "background_noise:30", "opus:16"),
    "video_reupload": ("aac:48", "opus:32", "aac:32"),
    "mobile_call": ("background_noise:25", "amr_nb:12.2", "g711:alaw"),
    "volte_call": ("background_noise:25", "amr_wb:12.65"),
    "video_meeting": ("reverb:0.3", "background_noise:25", "webrtc:2", "opus_loss:3,kbps=32,fec=true"),
}
