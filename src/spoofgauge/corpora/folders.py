"""A folder with real/ and fake/ in it."""

from typing import Literal

import polars as pl

from spoofgauge.audio.finding import find_audio
from spoofgauge.corpora.labels import FAKE, class_of
from spoofgauge.corpora.layout import LayoutError, clip_table, group_by_name, locate
from spoofgauge.corpora.settings import Corpus, RootedSettings
from spoofgauge.errors import some


class Folders(RootedSettings):
    layout = "ROOT/real/**/name.wav and ROOT/fake/GENERATOR/**/name.wav; a fake has the name of its source"

    format: Literal["folders"]

    def read(self) -> Corpus:
        root = locate(self.root, ".")
        names = find_audio(root)
        classes = {top: class_of(top) for top in {name.partition("/")[0] for name in names}}
        if not names or None in classes.values():
            stray = sorted(top for top, label in classes.items() if label is None)
            raise LayoutError(
                f"{root} has audio of no class, in {some(stray)}." if stray else f"{root} holds no audio."
            )
        clips = []
        for name in names:
            top, *folders, _ = name.split("/")
            label = str(classes[top])
            clips.append((name, f"{root}/{name}", label, "", "", folders[0] if folders and label == FAKE else ""))
        return Corpus(clip_table(clips).with_columns(group=group_by_name(pl.col("id"))))
