"""Derive the jobs and their keys. A key hashes all that decides a path's content, and nothing else."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from spoofgauge import exports
from spoofgauge.corruptions.catalogue import CORRUPTIONS
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.detectors.card import read_card
from spoofgauge.detectors.catalogue import ARCHITECTURES
from spoofgauge.errors import SpoofgaugeError, some, unknown
from spoofgauge.files import digest_file, key, remove, safe_name
from spoofgauge.pipeline import places, sources
from spoofgauge.pipeline.manifests import Listing, Manifest, content_key
from spoofgauge.pipeline.params import Params
from spoofgauge.pipeline.plan import Job, Plan
from spoofgauge.pipeline.sources import Source, Sources

# Raise one when that stage's output changes. Corruptions and architectures have their own in their catalogues.
REVISIONS = {"clean": 1, "quality": 1, "train": 1, "score": 1}
FLAC_BYTES_PER_SAMPLE = 1.3  # the mean over the demo's conditions
TAR_BYTES_PER_CLIP = 800
_NOT_IN_KEY = {"batch_size", "threads", "timeout_s", "threshold", "files", "checkpoint", "onnx", "scores", "train"}


def make_plan(params: Params, fetch: bool = True) -> Plan:
    """With `fetch`, whatever a pending job needs is then here, or its absence is an error."""
    found = Sources()
    listings = [Listing(name, corpus, params.seed, found.remembered) for name, corpus in params.corpora.items()]
    try:
        planner = _Planner(params, found)
        planner.identify_sources()
        manifests = {listing.name: listing.manifest() for listing in listings}
        plan = planner.plan(manifests)
        # Fetching may bring other content than was remembered, which changes keys.
        while fetch and (needed := {name for job in plan.pending() for name in job.sources} & found.absent.keys()):
            for name in sorted(needed):
                found.require(name)
            plan = _Planner(params, found).plan(manifests)
    finally:
        found.keep_digests()
    for job in plan.pending() if fetch else ():
        if job.rule == "train":
            _check_no_older_scores(job, plan)
        if job.rule in ("clean", "import_shard") and not manifests[job.corpus].has_source:
            raise SpoofgaugeError(
                f"corpus {job.corpus}: {job.output} is needed, and the corpus's audio is not here "
                "to make it from. Fetch the shards with `dvc pull`, or put the corpus back."
            )
    return plan


def _check_no_older_scores(training: Job, plan: Plan) -> None:
    """Training on other hardware gives other weights, whose scores must not share a table with the first's."""
    for job in plan.of_rule("score"):
        if job.detector == training.detector and Path(job.output).exists():
            raise SpoofgaugeError(
                f"{training.output} is needed and missing, but some of its scores are here. Fetch it with `dvc pull`, "
                f"or delete {Path(job.output).parents[1]} to train and score anew."
            )


@dataclass(frozen=True)
class _Audio:
    """One corruption of one split of a corpus. Its key leaves out the shard size, which does not change the audio."""

    corruption: str
    key: str
    shards: list[str]


class _Planner:
    def __init__(self, params: Params, found: Sources) -> None:
        self.params, self.found = params, found
        self.jobs: dict[str, Job] = {}
        self.manifests: dict[str, Manifest] = {}
        self._clean: dict[tuple[str, str], _Audio] = {}

    def identify_sources(self) -> None:
        """Find every missing input at once, before the audio is read."""
        wanted = [source for name in self.params.detectors for source in self._detector_sources(name)]
        for corpus in self.params.tested_corpora:
            if self.params.corpora[corpus].format != "export":
                wanted += [source for recipe in self.params.recipes_of(corpus) for source in sources.of_recipe(recipe)]
        faults = []
        for source in {source.name: source for source in wanted}.values():
            try:
                self.found.identity(source)
            except SpoofgaugeError as error:
                faults.append(str(error))
        if faults:
            raise SpoofgaugeError("\n".join(faults))

    def plan(self, manifests: dict[str, Manifest]) -> Plan:
        self.manifests = manifests
        self._check_studies()
        for name, manifest in manifests.items():
            self._add(Job("manifest", str(manifest.path), corpus=name))
        detectors = {name: self._detector(name) for name in self.params.detectors}
        examples: list[str] = []
        for corpus in self.params.tested_corpora:
            if manifests[corpus].split("test").is_empty():
                raise SpoofgaugeError(f"corpus {corpus} has no test clips. To test on all of it, set `split: test`.")
            variants = [
                self._clean_audio(corpus, "test"),
                *(self._corrupted(corpus, r) for r in self.params.recipes_of(corpus)),
            ]
            examples += [audio.shards[0] for audio in variants]
            for audio in variants:
                self._quality(corpus, audio)
                for name, detector in detectors.items():
                    self._scores(name, *detector, corpus, "test", audio)
            for name, detector in detectors.items():
                settings = self.params.detectors[name]
                if (
                    settings.threshold is None
                    and not settings.scores
                    and manifests[corpus].has_both_classes("validation")
                ):
                    self._scores(name, *detector, corpus, "validation", self._clean_audio(corpus, "validation"))
        self._results(examples if self.params.report.audio else [])
        return Plan(self.params, self.jobs, self.found.stamps, self.found.remembered)

    def _add(self, job: Job) -> str:
        self.jobs[job.output] = job
        return job.output

    def _identities(self, used: Iterable[Source]) -> dict[str, str]:
        return {source.name: self.found.identity(source) for source in used}

    def _folder(self, top: Path, corpus: str, name: str, content: str) -> Path:
        return top / safe_name(corpus) / f"{safe_name(name)}-{key(content, self.params.shard_size)}"

    def _shard_bytes(self, corpus: str, split: str) -> list[int]:
        parts = self.manifests[corpus].split(split).select("samples").iter_slices(self.params.shard_size)
        return [
            int(int(part["samples"].sum()) * FLAC_BYTES_PER_SAMPLE) + len(part) * TAR_BYTES_PER_CLIP for part in parts
        ]

    def _clean_audio(self, corpus: str, split: str) -> _Audio:
        if (corpus, split) not in self._clean:
            manifest = self.manifests[corpus]
            content = key(content_key(manifest.split(split)), REVISIONS["clean"])
            folder = self._folder(places.SHARDS, corpus, CLEAN if split == "test" else f"{CLEAN}_{split}", content)
            rule = "import_shard" if self.params.corpora[corpus].format == "export" else "clean"
            shards = [
                self._add(
                    Job(
                        rule, f"{folder}/{n:05d}", {"manifest": [str(manifest.path)]}, corpus, split, n, disk_bytes=size
                    )
                )
                for n, size in enumerate(self._shard_bytes(corpus, split))
            ]
            self._clean[corpus, split] = _Audio(CLEAN, content, shards)
        return self._clean[corpus, split]

    def _recipe_key(self, recipe: Recipe) -> str:
        """Paths are left out: the identity of what they hold stands for them."""
        steps = [
            (
                step.corruption,
                step.entry.revision,
                step.level,
                {name: value for name, value in step.options.items() if name in step.entry.options}
                if step.corruption in CORRUPTIONS
                else step.options,
            )
            for step in recipe.steps
        ]
        identities = [self.found.identity(source) for source in sources.of_recipe(recipe)]
        return key(recipe.name, [recipe.condition(level) for level in recipe.levels], steps, identities)

    def _corrupted(self, corpus: str, recipe: Recipe) -> _Audio:
        clean, settings = self._clean_audio(corpus, "test"), self.params.corpora[corpus]
        export = exports.read_export(settings.location) if settings.format == "export" else None
        used: list[str] = []
        if export and export.holds(recipe):
            tars = [tar for level in recipe.levels for tar in export.tars(settings.location, recipe.condition(level))]
            rule, content = "import_shard", key(clean.key, [_index_digest(tar) for tar in tars])
        else:
            rule = "corrupt_neural" if recipe.is_neural else "corrupt"
            content = key(clean.key, self._recipe_key(recipe), self.params.seed)
            used = [source.name for source in sources.of_recipe(recipe)]
        folder, shards = self._folder(places.SHARDS, corpus, recipe.name, content), []
        for n, size in enumerate(self._shard_bytes(corpus, "test")):
            inputs = (
                {"manifest": [str(self.manifests[corpus].path)]}
                if rule == "import_shard"
                else {CLEAN: [clean.shards[n]]}
            )
            job = Job(rule, f"{folder}/{n:05d}", inputs, corpus, shard=n, corruption=recipe.name, sources=used)
            job.disk_bytes, job.memory_mb = size * len(recipe.levels), 4000 if recipe.is_neural else job.memory_mb
            shards.append(self._add(job))
        return _Audio(recipe.name, content, shards)

    def _quality(self, corpus: str, audio: _Audio) -> None:
        folder = self._folder(places.QUALITY, corpus, audio.corruption, key(audio.key, REVISIONS["quality"]))
        for n, (clean, shard) in enumerate(zip(self._clean_audio(corpus, "test").shards, audio.shards, strict=True)):
            inputs = {CLEAN: [clean], "shards": [shard]}
            self._add(Job("quality", f"{folder}/{n:05d}.parquet", inputs, corpus, shard=n, corruption=audio.corruption))

    def _detector_sources(self, name: str) -> list[Source]:
        settings = self.params.detectors[name]
        used = list(self.found.of_detector(settings))
        # A checkpoint of ours describes its backbone itself.
        if not (settings.checkpoint or "").endswith(".safetensors"):
            used += sources.of_backbone(settings)
        if settings.train and settings.train.augment:
            used += [source for recipe in settings.train.augment.recipes for source in sources.of_recipe(recipe)]
        return used

    def _detector(self, name: str) -> tuple[str, Job]:
        """The detector's key, and what all its scoring jobs have in common."""
        settings = self.params.detectors[name]
        identities = self._identities(self._detector_sources(name))
        described = settings.model_dump(
            exclude=_NOT_IN_KEY | {"backbone", "huggingface", "size"}, exclude_defaults=True
        )
        revision = ARCHITECTURES[settings.architecture].revision if settings.architecture else 0
        weights_mb = sum(int(s.split()[0]) for n in identities for s in self.found.stamps.get(n, {}).values()) // 2**20
        common = Job("import_scores" if settings.scores else "score", "", detector=name, sources=list(identities))
        common.threads, common.memory_mb = settings.threads or 1, 1500 + 3 * weights_mb
        content = key(settings.kind, described, revision, list(identities.values()))
        if settings.architecture and not settings.checkpoint:
            described.pop("precision", None)
            trained = self._training(name, key(described, revision, list(identities.values())), common, weights_mb)
            common.inputs, common.sources, content = {"checkpoint": [trained]}, [], key(content, trained)
        elif settings.checkpoint and Path(settings.checkpoint).expanduser().is_file():
            read_card(Path(settings.checkpoint).expanduser())  # a damaged or newer file stops the run here
        return key(content, self.params.seed, REVISIONS["score"]), common

    def _training(self, name: str, network: str, common: Job, weights_mb: int) -> str:
        train = self.params.training(name)
        corpus, architecture = str(train.corpus), str(self.params.detectors[name].architecture)
        self._check_training_data(name, corpus)
        audio = {split: self._clean_audio(corpus, split) for split in ("train", "validation")}
        augment = train.augment and (train.augment.probability, [self._recipe_key(r) for r in train.augment.recipes])
        data = [part.key for part in audio.values()]
        content = key(network, asdict(train.recipe(architecture)), augment, data, self.params.seed, REVISIONS["train"])
        output = places.CHECKPOINTS / f"{safe_name(name)}-{content}"
        job = Job("train", str(output), {split: part.shards for split, part in audio.items()}, corpus, detector=name)
        job.sources, job.threads, job.memory_mb = common.sources, train.threads, 4000 + 6 * weights_mb
        job.disk_bytes = weights_mb * 2**20
        return self._add(job)

    def _check_training_data(self, detector: str, corpus: str) -> None:
        manifest = self.manifests[corpus]
        for split in ("train", "validation"):
            if not manifest.has_both_classes(split):
                raise SpoofgaugeError(
                    f"{detector} is to be trained on {corpus}, whose {split} split lacks genuine or fake clips. "
                    "Use a larger corpus, or give the splits in a manifest."
                )
        seen = manifest.clips.filter(manifest.clips["split"].is_in(["train", "validation"])).select("digest")
        for tested in set(self.params.tested_corpora) - {corpus}:
            if shared := self.manifests[tested].split("test").join(seen, on="digest", how="semi")["id"].to_list():
                raise SpoofgaugeError(
                    f"{detector} would be tested on audio that it was trained on: {some(shared)} of {tested} "
                    f"are in {corpus} too. Remove them from one corpus."
                )

    def _scores(self, name: str, content: str, common: Job, corpus: str, split: str, audio: _Audio) -> None:
        variant = safe_name(audio.corruption) + ("" if split == "test" else f"_{split}")
        output = places.SCORES / f"{safe_name(name)}-{content}" / safe_name(corpus) / f"{variant}-{audio.key}.parquet"
        inputs = (
            {"manifest": [str(self.manifests[corpus].path)]}
            if common.rule == "import_scores"
            else {"shards": audio.shards}
        )
        job = replace(common, output=str(output), inputs=common.inputs | inputs)
        self._add(replace(job, corpus=corpus, split=split, corruption=audio.corruption))

    def _results(self, examples: list[str]) -> None:
        def outputs(*rules: str) -> list[str]:
            return [output for output, job in self.jobs.items() if job.rule in rules]

        # These two are quick, so any change to the parameters or to their code simply makes them again.
        code = [
            digest_file(file) for file in sorted(places.PACKAGE.rglob("*")) if file.suffix in (".py", ".jinja", ".css")
        ]
        measured = outputs("manifest", "quality", "score", "import_scores")
        content = key(measured, self.params.model_dump_json(), code)
        metrics = self._add(Job("metrics", f"{places.STATE}/metrics/{content}", {"measured": measured}, memory_mb=2000))
        inputs = {
            "metrics": [metrics],
            "examples": examples,
            "manifests": outputs("manifest"),
        }
        report = self._add(Job("report", f"{places.STATE}/report/{content}", inputs, memory_mb=2000))
        # Whoever deletes scores wants them made again, and the tables to follow.
        if not all(Path(output).exists() for output in measured):
            remove(Path(metrics))
            remove(Path(report))

    def _check_studies(self) -> None:
        study = self.params.studies.speakers
        if study:
            corpus = study.corpus or self.params.tested_corpora[0]
            present = sorted(set(self.manifests[corpus].split("test")["speaker"]) - {""})
            if not present:
                raise SpoofgaugeError(f"studies.speakers: the corpus {corpus} names no speakers. Choose another.")
            for speaker in study.speakers or ():
                if speaker not in present:
                    raise SpoofgaugeError(f"studies.speakers: {unknown('speaker', speaker, present)}")


def _index_digest(tar: Path) -> str:
    if not tar.with_suffix(".parquet").is_file():
        raise SpoofgaugeError(f"{tar.parent} is missing from the export. Fetch it, or remove that corruption or level.")
    return digest_file(tar.with_suffix(".parquet"))
