"""The properties that every corruption has, with weights or without."""

import numpy as np

CASES = ("silence", "50 ms", "60 s", "peak 1.5")


def hard_clip(case, speech):
    return {
        "silence": np.zeros(8000, np.float32),
        "50 ms": speech[8000:8800],
        "60 s": np.resize(speech, 60 * 16_000),
        "peak 1.5": speech[:16_000] * np.float32(1.5 / np.abs(speech[:16_000]).max()),
    }[case]


def check_properties(recipe, clip, rate=16_000):
    untouched = clip.copy()
    [result], [again] = (recipe.apply(clip, rate, 7, "clip") for _ in range(2))
    assert result.dtype == np.float32
    assert np.isfinite(result).all()
    assert np.array_equal(result, again)
    assert np.array_equal(clip, untouched)
    if recipe.name != "trim_silence" and len(clip) > 1 and clip.any():
        assert not np.array_equal(result, clip)
    if recipe.name == "trim_silence":
        assert 0 < len(result) <= len(clip)
    elif recipe.name == "pad_silence":
        assert len(result) - len(clip) == 2 * round(recipe.levels[0] * rate)
    elif recipe.name == "echo":
        assert len(result) - len(clip) in (0, round(recipe.levels[0] * rate))
    else:
        speed = recipe.levels[0] if recipe.name == "time_stretch" else 1
        assert len(result) == max(1, round(len(clip) / speed))
