"""Patches and then groups, on the data and on ever smaller miniatures. The noise has variance 1.

A patch cannot tell noise that is wider than itself from signal. In a miniature, it can.
"""

from functools import partial

import numpy as np
from scipy import ndimage

from ..._numerics.mappers import started
from ..._numerics.tiles import Mapper
from ...checks import Floats
from ..sampling import Shape
from .groups import regroup
from .patches import SETTINGS, filter_patches, learn_profiles
from .plans import Plan

ZOOM = {1: 2, 2: 4, 3: 4}  # from one scale to the next: less gains a little, and takes longer
FEWEST_PATCHES = 4  # along an axis of a miniature; fewer could not learn their profiles
COARSE_BLUR = 1.2  # in the miniature's samples: more leaves it only the very lowest frequencies


def denoise_scales(y: Floats, mapper: Mapper, plan: Plan) -> Floats:
    profiles = started(partial(learn_profiles, y), mapper)
    zoom, coarse = ZOOM[y.ndim], None
    if min(y.shape) >= FEWEST_PATCHES * zoom * SETTINGS[y.ndim].side:
        coarse = denoise_scales(_miniature(y, zoom), mapper, plan)
    x = regroup(y, filter_patches(y, *profiles(), mapper), plan[y.ndim], mapper)
    if coarse is not None:  # only its lowest frequencies are better than those of x
        change = ndimage.gaussian_filter(coarse - _miniature(x, zoom), COARSE_BLUR)
        x += _enlarged(change, zoom, y.shape)
    return x


def passes(ndim: int, plan: Plan) -> float:
    """About how often the tiles of all scales cover data with that many axes."""
    return (1 + len(plan[ndim])) / (1 - ZOOM[ndim] ** -ndim)


def _miniature(y: Floats, zoom: int) -> Floats:
    """The sums of whole blocks, scaled so that their noise has variance 1 again."""
    for axis, n in enumerate(y.shape):
        lines = y.swapaxes(0, axis)[: n - n % zoom]
        y = sum((lines[i::zoom] for i in range(1, zoom)), lines[::zoom]).swapaxes(0, axis)
    return y / zoom ** (y.ndim / 2)


def _enlarged(miniature: Floats, zoom: int, shape: Shape) -> Floats:
    """Back to the full size and scale, by linear interpolation between the blocks' centres."""
    y = np.pad(miniature / zoom ** (len(shape) / 2), (1, 2), "edge")
    shares = (np.arange(zoom, dtype=y.dtype)[:, None] + 0.5) / zoom
    for axis in reversed(range(y.ndim)):
        lines = y.swapaxes(0, axis)
        rows = np.ascontiguousarray(lines).reshape(len(lines), 1, -1)
        between = shares * np.diff(rows, axis=0)
        between += rows[:-1]
        y = between.reshape(-1, *lines.shape[1:])[zoom // 2 :][: shape[axis]].swapaxes(0, axis)
    return y
