import argparse
import os
import subprocess
import sys

for variable in ("OMP", "MKL", "OPENBLAS", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"

STAGES = ("quality", "corruptions", "scoring", "statistics", "commands", "whole_run", "scale")

parser = argparse.ArgumentParser("python -m benchmarks", description="Needs SPOOFGAUGE_REFERENCE_DATA.")
parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"of {', '.join(STAGES)} (default: all)")
chosen = parser.parse_args().stages or STAGES
if unknown := set(chosen) - set(STAGES):
    parser.error(f"no stage is called {', '.join(sorted(unknown))}; choose from {', '.join(STAGES)}")
for stage in chosen:
    print(f"\n{stage}", flush=True)
    # A process each, so that one stage's heap and allocator settings do not colour the next one's figures.
    if status := subprocess.call([sys.executable, "-c", f"from benchmarks.{stage} import main; main()"]):
        sys.exit(status)
