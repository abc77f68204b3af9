"""Where things are, in a project folder and in the installed package."""

from pathlib import Path

PARAMS = Path("params.yaml")
DATA, RESULTS = Path("data"), Path("results")
MANIFESTS, SHARDS, QUALITY = DATA / "manifests", DATA / "shards", DATA / "quality"
CHECKPOINTS, SCORES = DATA / "checkpoints", DATA / "scores"
IDENTITIES = MANIFESTS / "identities.json"

# This machine's working state. Deleting it costs only time.
STATE = Path(".spoofgauge")
PLAN, LOCK, FAILURES = STATE / "plan.json", STATE / "lock", STATE / "failures"
TRAINING = STATE / "training"

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]
RULES = TEMPLATE / "workflow" / "rules"


def training_state(checkpoint: str) -> Path:
    """Where the training of a planned checkpoint keeps its last finished epoch."""
    return TRAINING / f"{Path(checkpoint).name}.pt"
