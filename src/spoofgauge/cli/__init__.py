"""The command line. Each command's code is imported only when it runs, so that --help is instant."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from spoofgauge import __version__
from spoofgauge.errors import plain_message
from spoofgauge.process_tuning import spare_full_collections

_DETECTOR_HELP = "a published name, file.py:load, an ONNX file or a hub id"


def _add_detector_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("about the detector")
    group.add_argument("--checkpoint", metavar="FILE", help="the weights, where NAME is an architecture")
    group.add_argument("--sample-rate", type=int, metavar="HZ", help="that it listens at; default: 16000")
    group.add_argument("--window", metavar="SAMPLES", type=_window, help="or `whole`; default: 4 s")
    group.add_argument("--higher-means", choices=("genuine", "fake"), help="default: genuine")
    group.add_argument("--output", choices=("log_odds", "probability"), help="default: log_odds")
    group.add_argument("--genuine-column", type=int, choices=(0, 1), help="where it gives two values a clip")
    group.add_argument(
        "--enhance", metavar="NAME", help="gtcrn, webrtc or file.py:function, to clean all that it hears"
    )
    group.add_argument("--genuine-label", metavar="LABEL", help="of a hub model whose labels do not say")


def _window(word: str) -> int | str:
    return int(word) if word.isdigit() else word


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "spoofgauge", description="Measure how audio deepfake detectors hold up under noise, editing and compression."
    )
    parser.add_argument("--version", action="version", version=f"spoofgauge {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        name: str, function: str, purpose: str, prints_json: bool = False, reads_params: bool = False
    ) -> argparse.ArgumentParser:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        # `run` hands options that it does not know to Snakemake, which has --profile and --printshellcmds.
        added = commands.add_parser(name, help=purpose, description=description, allow_abbrev=name != "run")
        if reads_params:
            added.add_argument(
                "--params", type=Path, default=Path("params.yaml"), metavar="FILE", help="default: params.yaml"
            )
        added.set_defaults(function=function)
        if prints_json:
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    measure = command("measure", "measure:measure", "measure a detector on a corpus, without a project")
    measure.add_argument("corpus", type=Path, metavar="CORPUS", help="a folder with real/ and fake/, or a manifest")
    several = f"{_DETECTOR_HELP}; repeat it to compare several"
    measure.add_argument("--detector", dest="detectors", action="append", required=True, metavar="NAME", help=several)
    levels = "as in mp3, mp3:16 or mp3:8,16; repeat it for more (default: the paper's twelve that need no weights)"
    conditions = measure.add_mutually_exclusive_group()
    conditions.add_argument("--with", dest="chosen", action="append", default=[], metavar="NAME[:LEVEL]", help=levels)
    conditions.add_argument(
        "--suite", dest="corruptions", metavar="NAME", help="such as standard-1; it is averaged whole"
    )
    measure.add_argument("--acceptable-visqol", type=float, metavar="MOS", help="the quality gate's limit; default: 3")
    measure.add_argument("--results", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    search_help = "also look for chains that flip each clip's verdict, with at most N queries a clip"
    measure.add_argument("--search", type=lambda queries: {"queries": queries}, metavar="N", help=search_help)
    measure.add_argument("--seed", type=int)
    measure.add_argument("--threshold", type=float, help="the one you deploy, on the scale of the detector's output")
    _add_detector_options(measure)

    init = command("init", "project:init", "make a project folder")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--preset", choices=("demo", "findings", "paper"), default="demo", help="default: demo")

    command("run", "project:run", "run the pipeline in this folder; other options go to Snakemake", reads_params=True)

    corrupt = command("corrupt", "audio:corrupt", "corrupt one file", reads_params=True)
    corrupt.add_argument("input", type=Path, metavar="INPUT")
    corrupt.add_argument("output", type=Path, metavar="OUTPUT", help="a .wav or .flac file; 16 bit, mono")
    step_help = "as in mp3:16 or background_noise:10,folder=noises, or a name in params.yaml; repeat it for a chain"
    corrupt.add_argument("--with", dest="steps", action="append", required=True, metavar="NAME:LEVEL", help=step_help)
    corrupt.add_argument("--seed", type=int, default=0)
    corrupt.add_argument("--sample-rate", type=int, default=16_000, metavar="HZ", help="of the output; default: 16000")

    quality = command("quality", "audio:quality", "give the ViSQOL and SNR of a file", prints_json=True)
    quality.add_argument("reference", type=Path, metavar="REFERENCE")
    quality.add_argument("degraded", type=Path, metavar="DEGRADED")

    detect = command(
        "detect", "detect:detect", "give a score and a verdict for each file", prints_json=True, reads_params=True
    )
    detect.add_argument("files", nargs="+", type=Path, metavar="FILE")
    detect.add_argument("--detector", required=True, metavar="NAME", help=f"one in params.yaml, {_DETECTOR_HELP}")
    _add_detector_options(detect)
    detect.add_argument("--threshold", type=float, help="the one you deploy, on the scale of the detector's output")

    metrics = command("metrics", "metrics:metrics", "evaluate any score file", prints_json=True)
    metrics.add_argument("scores", type=Path, metavar="SCORES", help="lines of `id score`")
    metrics.add_argument("keys", type=Path, metavar="KEYS", help="an ASVspoof protocol, a key file or a manifest")
    metrics.add_argument("--score-column", metavar="C", help="a heading, or a position counted from 0")
    pair_help = "where there is a score for each class: 0 for the first of the two, 1 for the second, or a heading"
    metrics.add_argument("--genuine-column", metavar="C", help=pair_help)
    metrics.add_argument("--higher-means", choices=("genuine", "fake"), default="genuine")
    metrics.add_argument("--output", choices=("log_odds", "probability"), help="what a score is; default: log_odds")
    metrics.add_argument("--threshold", type=float, help="for the fixed-threshold rates, on the scale of the scores")
    metrics.add_argument("--label-column", metavar="C", help="in KEYS: a heading, or a position counted from 0")
    metrics.add_argument("--genuine-label", metavar="LABEL", help="for labels such as 0 and 1")
    metrics.add_argument("--resample-by", choices=("group", "speaker"), default="group")

    check = command("check", "check:check", "test results against `require` and an earlier run; exit 3 if they fail")
    check.add_argument("results", nargs="?", type=Path, metavar="RESULTS", help="default: this project's")
    check.add_argument("--against", type=Path, metavar="OLD_RESULTS", help="fail on a regression from these")
    check.add_argument("--detector", metavar="NAME", help="check this one alone (default: all)")

    command("list", "catalogue:show", "list the corruptions, detectors and corpus formats")

    export = command("export", "project:export", "write a corpus's conditions as a dataset", reads_params=True)
    export.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    export.add_argument("--corpus", help="needed if the project tests on several")
    chosen_help = "a corruption, or one of its levels; repeat it for more (default: all)"
    export.add_argument("--with", dest="chosen", action="append", default=[], metavar="NAME[:LEVEL]", help=chosen_help)
    export.add_argument("--form", choices=("shards", "flac"), default="shards", help="default: shards")
    export.add_argument("--sample-rate", type=int, default=16_000, metavar="HZ", help="default: 16000")

    verify = command("verify", "project:verify", "check shards and tables against their checksums", reads_params=True)
    verify.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="an export (default: this project)")
    verify.add_argument("--repair", action="store_true", help="rebuild what is damaged, and nothing else")

    prune = command("prune", "project:prune", "list stored work that no current parameter refers to", reads_params=True)
    prune.add_argument("--delete", action="store_true", help="delete it")
    return parser


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    if words[:1] == ["run"]:
        known, options = _parser().parse_known_args(words)
        arguments = vars(known)
        arguments["options"] = options
    else:
        arguments = vars(_parser().parse_args(words))
    module, function = arguments.pop("function").split(":")
    spare_full_collections()
    try:
        getattr(import_module(f"spoofgauge.cli.{module}"), function)(**arguments)
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        sys.exit(1)
    except Exception as error:
        sys.exit(f"error: {plain_message(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
