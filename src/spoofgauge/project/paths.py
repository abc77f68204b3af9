"""Where things are, in a project folder and in the installed package."""

from pathlib import Path

from spoofgauge.storage.files import safe_name

PARAMS = Path("params.yaml")
DATA = Path("data")
MANIFESTS, SHARDS, QUALITY = DATA / "manifests", DATA / "shards", DATA / "quality"
CHECKPOINTS, SCORES = DATA / "checkpoints", DATA / "scores"
IDENTITIES, MODELS = MANIFESTS / "identities.json", SCORES / "models.json"

# This machine's working state. Deleting it costs only time.
STATE = Path(".spoofgauge")
LOCK, RUNS, TRAINING, INSPECTIONS = STATE / "lock", STATE / "runs", STATE / "training", STATE / "inspections"
SEARCHES = STATE / "searches"  # the finished clips of shards that are being searched
AUDIO_IN_FLIGHT = STATE / "audio"  # with `store_audio: false`

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
TEMPLATE = PACKAGE / "template" if (PACKAGE / "template").is_dir() else PACKAGE.parents[1]


def keyed_folder(top: Path, name: str, key: str) -> Path:
    """The name is only for the reader, so a folder that has the key under an earlier name is used as it is."""
    usual = top / f"{safe_name(name)}-{key}"
    return usual if usual.exists() else min(top.glob(f"*-{key}"), default=usual)


def training_state(checkpoint_folder: Path) -> Path:
    """Where the training of a checkpoint keeps its last finished epoch."""
    return TRAINING / f"{checkpoint_folder.name.rpartition('-')[2]}.pt"
