import argparse
import os
from importlib import import_module

for variable in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"

STAGES = ("quality", "corruptions", "scoring", "statistics", "commands", "scale")

parser = argparse.ArgumentParser("python -m benchmarks", description="Needs SPOOFGAUGE_REFERENCE_DATA, and ffmpeg.")
parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"of {', '.join(STAGES)} (default: all)")
for stage in parser.parse_args().stages or STAGES:
    print(f"\n{stage}", flush=True)
    import_module(f"benchmarks.{stage}").main()
