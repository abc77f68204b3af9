"""The command line. Each command's code is imported only when it runs, so that --help is instant."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from spoofgauge import __version__
from spoofgauge.errors import plain_message
from spoofgauge.project.process_tuning import spare_full_collections


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "spoofgauge", description="Measure how audio deepfake detectors hold up under noise, editing and compression."
    )
    parser.add_argument("--version", action="version", version=f"spoofgauge {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, function: str, purpose: str, prints_json: bool = False) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        added.set_defaults(function=function)
        if prints_json:
            added.add_argument("--json", action="store_true", help="print JSON")
        return added

    init = command("init", "project:init", "make a project folder")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.add_argument("--preset", choices=("demo", "paper"), default="demo", help="default: demo")

    command("run", "project:run", "run the pipeline in this folder; any options go to Snakemake, such as --dry-run")

    corrupt = command("corrupt", "audio:corrupt", "corrupt one file")
    corrupt.add_argument("input", type=Path, metavar="INPUT")
    corrupt.add_argument("output", type=Path, metavar="OUTPUT", help="a .wav or .flac file; 16 bit, mono")
    step_help = "as in mp3:16 or background_noise:10,folder=noises; repeat it for a chain"
    corrupt.add_argument("--with", dest="steps", action="append", required=True, metavar="NAME:LEVEL", help=step_help)
    corrupt.add_argument("--seed", type=int, default=0)
    corrupt.add_argument("--sample-rate", type=int, default=16_000, metavar="HZ", help="of the output; default: 16000")

    quality = command("quality", "audio:quality", "give the ViSQOL and SNR of a file", prints_json=True)
    quality.add_argument("reference", type=Path, metavar="REFERENCE")
    quality.add_argument("degraded", type=Path, metavar="DEGRADED")

    detect = command("detect", "detect:detect", "give a score and a verdict for each file", prints_json=True)
    detect.add_argument("files", nargs="+", type=Path, metavar="FILE")
    detect.add_argument("--detector", required=True, metavar="NAME", help="in params.yaml; or an architecture")
    detect.add_argument("--checkpoint", help="the weights, where NAME is an architecture")
    detect.add_argument("--threshold", type=float, help="the log-odds from which a file counts as genuine")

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

    command("list", "catalogue:show", "list the corruptions, detectors and corpus formats")

    export = command("export", "sharing:export", "write a corpus's conditions as a dataset")
    export.add_argument("folder", type=Path, metavar="DIR", help="a new folder")
    export.add_argument("--corpus", help="needed if the project tests on several")
    chosen_help = "a corruption, or one of its levels; repeat it for more (default: all)"
    export.add_argument("--with", dest="chosen", action="append", metavar="NAME[:LEVEL]", help=chosen_help)
    export.add_argument("--form", choices=("shards", "flac"), default="shards", help="default: shards")

    verify = command("verify", "upkeep:verify", "check shards against their checksums")
    verify.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="an export (default: this project)")
    verify.add_argument("--repair", action="store_true", help="rebuild what is damaged, and nothing else")

    prune = command("prune", "upkeep:prune", "list stored work that no current parameter refers to")
    prune.add_argument("--delete", action="store_true", help="delete it")
    return parser


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    passes_through = words[:1] == ["run"] and words[1:] not in (["-h"], ["--help"])
    arguments = vars(_parser().parse_args(words[:1] if passes_through else words))
    module, function = arguments.pop("function").split(":")
    spare_full_collections()
    try:
        getattr(import_module(f"spoofgauge.cli.{module}"), function)(
            **{"options": words[1:]} if passes_through else arguments
        )
    except BrokenPipeError:  # the reader, such as `head`, has all it wants
        sys.exit(1)
    except Exception as error:
        sys.exit(f"error: {plain_message(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
