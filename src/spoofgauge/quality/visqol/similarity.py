"""The neurogram similarity (NSIM) of spectrogram patches, and the search for each patch's match.

Images have the shape (bands, frames). Local statistics use a 3 x 3 Gaussian, with a patch's edges repeated.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from spoofgauge.jit import kernel

Image = NDArray[np.float64]
Real = float | np.float32

PATCH_FRAMES = 20
SEARCH_FRAMES = 60 * PATCH_FRAMES
RELATIVE_FLOOR_DB = 45
CENTRE, SIDE, CORNER = 0.619485845753726, 0.0838251475442633, 0.0113033910173052
INTENSITY_CONSTANT, STRUCTURE_CONSTANT = np.float32(0.01**2), np.float32(0.03**2 / 2)


@kernel
def above_floor(reference: Image, degraded: Image) -> tuple[Image, Image]:
    """Floor each frame 45 dB under the louder clip's strongest band, and measure both from their lowest value."""
    reference, degraded = reference.copy(), degraded.copy()
    shared = min(reference.shape[1], degraded.shape[1])
    floor = np.full(shared, -np.inf)
    for band in range(len(reference)):
        for frame in range(shared):
            floor[frame] = max(floor[frame], max(reference[band, frame], degraded[band, frame]) - RELATIVE_FLOOR_DB)
    for image in (reference, degraded):
        for band in range(len(image)):
            for frame in range(shared):
                image[band, frame] = max(image[band, frame], floor[frame])
    lowest = min(reference.min(), degraded.min())
    return reference - lowest, degraded - lowest


@kernel
def _weights(column: int, width: int) -> Image:
    """The Gaussian at one column of a patch: the weight that would fall outside it goes to the edge."""
    weights = np.array([[CORNER, SIDE, CORNER], [SIDE, CENTRE, SIDE], [CORNER, SIDE, CORNER]])
    for outside, at_edge in ((0, column == 0), (2, column == width - 1)):
        if at_edge:
            weights[:, 1] += weights[:, outside]
            weights[:, outside] = 0
    return weights


@kernel
def _framed(image: Image, spare_frames: int) -> Image:
    """The image with its outer bands repeated, one frame of zeros before it, and some after it."""
    bands, frames = image.shape
    framed = np.zeros((bands + 2, frames + 1 + spare_frames))
    for row in range(bands + 2):
        framed[row, 1 : frames + 1] = image[min(max(row - 1, 0), bands - 1)]
    return framed


@kernel
def _moments(framed: Image, weights: Image, band: int, frame: int) -> tuple[float, float]:
    """The local mean and standard deviation."""
    mean = square = 0.0
    for row in range(3):
        for column in range(3):
            value = framed[band + row, frame + column]
            mean += weights[row, column] * value
            square += weights[row, column] * value * value
    return mean, np.sqrt(max(square - mean * mean, 0.0))


@kernel
def _nsim(mean: Real, spread: Real, other_mean: Real, other_spread: Real, covariance: Real) -> Any:
    agreement = ((mean + mean) * other_mean + INTENSITY_CONSTANT) * (covariance + STRUCTURE_CONSTANT)
    most = (mean * mean + other_mean * other_mean + INTENSITY_CONSTANT) * (spread * other_spread + STRUCTURE_CONSTANT)
    return agreement / most


@kernel
def similarity(reference: Image, degraded: Image) -> float:
    """The mean NSIM of two patches of one shape."""
    bands, width = reference.shape
    one, other, total = _framed(reference, 1), _framed(degraded, 1), 0.0
    product = one * other
    for frame in range(width):
        weights = _weights(frame, width)
        for band in range(bands):
            mean, spread = _moments(one, weights, band, frame)
            other_mean, other_spread = _moments(other, weights, band, frame)
            covariance = _moments(product, weights, band, frame)[0] - mean * other_mean
            total += _nsim(mean, spread, other_mean, other_spread, covariance)
    return total / reference.size


@kernel
def _local_moments(framed: Image) -> NDArray[np.float32]:
    """Shape (first, inner or last column of a patch; mean or spread; band; frame). All offsets share them."""
    bands, frames = framed.shape[0] - 2, framed.shape[1] - 2
    moments = np.empty((3, 2, bands, frames), np.float32)
    for kind in range(3):
        weights = _weights(kind, 3)
        for band in range(bands):
            for frame in range(frames):
                moments[kind, 0, band, frame], moments[kind, 1, band, frame] = _moments(framed, weights, band, frame)
    return moments


@kernel
def _slide(patch: Image, image: NDArray[np.float32], moments: NDArray[np.float32], low: int, high: int) -> Image:
    """The mean NSIM of `patch` at each offset from `low` up to `high`. The offsets are the vector lanes."""
    bands, framed = len(patch), _framed(patch, 1)
    totals, taps = np.zeros(high - low, np.float32), np.empty((3, 3), np.float32)
    for frame in range(PATCH_FRAMES):
        weights, kind = _weights(frame, PATCH_FRAMES), 0 if frame == 0 else 2 if frame == PATCH_FRAMES - 1 else 1
        for band in range(bands):
            mean, spread = _moments(framed, weights, band, frame)
            # With the patch's mean taken out first, float32 is enough for the covariance.
            for row in range(3):
                for column in range(3):
                    taps[row, column] = weights[row, column] * (framed[band + row, frame + column] - mean)
            a, b, c, d, e, f, g, h, i = taps.ravel()
            below, level, above = (
                image[band, low + frame :],
                image[band + 1, low + frame :],
                image[band + 2, low + frame :],
            )
            means, spreads = moments[kind, 0, band, low + frame :], moments[kind, 1, band, low + frame :]
            for n in range(high - low):
                covariance = a * below[n] + b * below[n + 1] + c * below[n + 2] + d * level[n] + e * level[n + 1]
                covariance += f * level[n + 2] + g * above[n] + h * above[n + 1] + i * above[n + 2]
                totals[n] += _nsim(np.float32(mean), np.float32(spread), means[n], spreads[n], covariance)
    return totals.astype(np.float64) / patch.size


@kernel
def match_patches(reference: Image, degraded: Image, starts: NDArray[np.int64]) -> tuple[NDArray[np.int64], Image]:
    """The offsets, in rising order, that give the highest total similarity, and each one's similarity.

    A patch that is better left without a match has the offset -1 and the similarity 0.
    """
    frames, framed = degraded.shape[1], _framed(degraded, PATCH_FRAMES)
    image, moments = framed.astype(np.float32), _local_moments(framed)
    lows, highs = np.maximum(starts - SEARCH_FRAMES, 0), np.minimum(starts + SEARCH_FRAMES + 1, frames)
    width = (highs - lows).max()
    found, came_from = np.zeros((len(starts), width)), np.full((len(starts), width), -1)
    best = np.zeros(frames)  # the highest total so far that ends at each offset
    for patch in range(len(starts)):
        low, high = lows[patch], highs[patch]
        found[patch, : high - low] = _slide(
            reference[:, starts[patch] : starts[patch] + PATCH_FRAMES].copy(), image, moments, low, high
        )
        if patch == 0:
            best[low:high] = found[0, : high - low]
            continue
        earlier, earlier_at = -np.inf, -1
        for offset in range(lows[patch - 1], high):
            unmatched = best[offset]
            if offset >= low:
                matched = earlier + found[patch, offset - low]
                best[offset] = max(matched, unmatched)
                came_from[patch, offset - low] = offset if unmatched > matched else earlier_at
            if unmatched >= earlier:
                earlier, earlier_at = unmatched, offset
    offsets, similarities = np.full(len(starts), -1), np.zeros(len(starts))
    offset = lows[-1] + best[lows[-1] : highs[-1]].argmax()
    for patch in range(len(starts) - 1, -1, -1):
        place = min(max(offset, lows[patch]), highs[patch] - 1) - lows[patch]
        if came_from[patch, place] != offset:
            offsets[patch], similarities[patch] = offset, found[patch, place]
        offset = came_from[patch, place]
    return offsets, similarities
