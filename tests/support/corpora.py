"""Miniature corpora in the layouts of the real archives."""

from spoofgauge.corpora.vocoded import LIBRISEVOC_VOCODERS, PAPER_VOCODERS


def touch(path, *_, **__):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def wavefake(root, utterances, write=touch):
    endings = {"hifiGAN": "_generated", "waveglow": ""}
    for number in range(utterances):
        name = f"LJ001-{number:04d}"
        write(root / "LJSpeech-1.1" / "wavs" / f"{name}.wav", number)
        for place, vocoder in enumerate([*PAPER_VOCODERS, "melgan_large"]):
            folder = root / "wavefake" / "generated_audio" / f"ljspeech_{vocoder}"
            write(folder / f"{name}{endings.get(vocoder, '_gen')}.wav", number + 60 * place, dull=True)
    return {"format": "wavefake", "root": str(root / "wavefake"), "ljspeech": str(root / "LJSpeech-1.1")}


def in_the_wild(root, speakers, write=touch):
    folder, lines = root / "release_in_the_wild", ["file,speaker,label"]
    for number in range(2 * len(speakers)):
        write(folder / f"{number}.wav", 600 + number, dull=number % 2)
        lines.append(f"{number}.wav,{speakers[number // 2]},{'spoof' if number % 2 else 'bona-fide'}")
    (folder / "meta.csv").write_text("\n".join(lines))
    return {"format": "in_the_wild", "root": str(root)}


def librisevoc(root):
    for name in ("19_198_000001_000002", "26_495_000004_000000"):
        touch(root / "LibriSeVoc" / "gt" / f"{name}.wav")
        for vocoder in LIBRISEVOC_VOCODERS:
            touch(root / "LibriSeVoc" / vocoder / f"{name}_gen.wav")
    return {"format": "librisevoc", "root": str(root)}


def _protocol(path, audio, *lines):
    touch(path)
    path.write_text("\n".join(lines) + "\n")
    touch(audio / "not_in_the_protocol.flac")
    for line in lines:
        touch(audio / f"{line.split()[1]}.flac")


def asvspoof2019(root):
    base = root / "LA" / "LA"
    for part, kind in (("train", "trn"), ("dev", "trl"), ("eval", "trl")):
        protocol = base / "ASVspoof2019_LA_cm_protocols" / f"ASVspoof2019.LA.cm.{part}.{kind}.txt"
        lines = f"LA_01 LA_{part}_1 - - bonafide", f"LA_02 LA_{part}_2 - A03 spoof"
        _protocol(protocol, base / f"ASVspoof2019_LA_{part}" / "flac", *lines)
    return {"format": "asvspoof2019", "root": str(root)}


def asvspoof2021(root):
    trials = (
        "DF_1 mp3 vcc - bonafide notrim eval",
        "DF_2 mp3 vcc A14 spoof notrim eval",
        "DF_3 mp3 vcc A14 spoof notrim progress",
    )
    lines = (f"LA_01 {trial} vocoder - - - -" for trial in trials)
    _protocol(root / "keys" / "DF" / "CM" / "trial_metadata.txt", root / "ASVspoof2021_DF_eval" / "flac", *lines)
    return {"format": "asvspoof2021", "root": str(root), "track": "DF"}


def asvspoof5(root):
    for name, folder in (("train", "T"), ("dev.track_1", "D"), ("eval.track_1", "E_eval")):
        mark = folder[0]
        lines = f"S1 {mark}_1 M - - - - bonafide bonafide -", f"S2 {mark}_2 M - - - AC1 A26 spoof -"
        _protocol(
            root / f"ASVspoof5.{name}.tsv",
            root / f"flac_{folder}",
            *lines,
            f"S2 {mark}_3 M C05 2 {mark}_2 AC1 A26 spoof -",
        )
    return {"format": "asvspoof5", "root": str(root)}
