"""White noise whose level is given for each sample, as a share of the highest."""

import numpy as np

from .._numerics.tiles import box_mean, map_tiles
from ..checks import Floats

NEAR = {1: 7, 2: 3, 3: 3}  # samples along an axis, over which a map's roughness is evened out
BASELINE = {1: 65, 2: 17, 3: 9}  # and over which the baseline is taken
BETTER = 0.6  # a sample with less than this share of its neighbours' noise moves less than they do
LEAST_LOCAL = 0.2  # of its neighbours' level: a better sample would rule their weighted mean
LEAST_LEVEL = 1e-6  # of the highest level, so that the weights stay finite


def even_out(plane: Floats, levels: Floats) -> Floats:
    """Make the noise alike among neighbours, by drawing the worst samples to theirs, in place.

    Returns the smooth map of the noise that is left.
    """
    halo = (4 * (NEAR[plane.ndim] // 2),) * plane.ndim
    plane[...] = map_tiles(_drawn_in, plane, levels, halo=halo, dtype=plane.dtype)
    return map_tiles(_smooth_levels, levels, halo=halo, dtype=np.float32)


def unlevelled(noise: Floats, smooth: Floats, levels: Floats) -> Floats:
    """The noise found in `levelled` data, back on the scale of the map."""
    return noise * np.minimum(smooth, levels / BETTER)


def levelled(y: Floats, levels: Floats) -> Floats:
    """y over a smooth map, less a baseline that would otherwise print the map onto the signal."""
    side = BASELINE[y.ndim]

    def tile(y: Floats, levels: Floats) -> Floats:
        return (y - _mean(_weighted_mean(y, levels, side), side)) / levels

    return map_tiles(tile, y, levels, halo=(side,) * y.ndim, dtype=y.dtype)


def _drawn_in(y: Floats, levels: Floats) -> Floats:
    levels, kept = _kept(levels)
    return y - (1 - kept) * (y - _weighted_mean(y, levels, NEAR[y.ndim]))


def _smooth_levels(levels: Floats) -> Floats:
    side = NEAR[levels.ndim]
    levels, kept = _kept(levels)
    return np.sqrt(_mean(_mean((kept * levels) ** 2, side), side))


def _kept(levels: Floats) -> tuple[Floats, Floats]:
    """The levels without zeros, and how much of each sample's own deviation is kept."""
    side = NEAR[levels.ndim]
    levels = np.maximum(levels, LEAST_LOCAL * _mean(levels, side), dtype=float).clip(
        min=LEAST_LEVEL
    )
    typical = np.exp(_mean(np.log(levels), side))
    return levels, np.minimum((typical / levels) ** 2, 1)


def _weighted_mean(y: Floats, levels: Floats, side: int) -> Floats:
    weights = np.where(np.isnan(y), 0, levels.astype(float) ** -2)
    return _mean(np.nan_to_num(y) * weights, side) / _mean(weights, side).clip(min=1e-9)


def _mean(values: Floats, side: int) -> Floats:
    return box_mean(values, [side] * values.ndim)
