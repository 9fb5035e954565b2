"""Gaps are filled while a filter runs, so that they look like their surroundings."""

import numpy as np
from scipy import ndimage

from ..checks import Floats

DISTRUST = 0.6  # less gains more on smooth signals with many gaps, and harms pictures


def filled(y: Floats) -> Floats:
    """y, with a local mean put in place of each NaN."""
    if not (gaps := np.isnan(y)).any():
        return y
    if y.ndim == 1:
        y[gaps] = np.interp(np.flatnonzero(gaps), np.flatnonzero(~gaps), y[~gaps])
        return y
    y[gaps] = 0
    known = ndimage.uniform_filter(~gaps, 3, output=np.float32)
    near = known > 0.01  # any neighbour at all, beyond rounding error
    y[gaps & near] = ndimage.uniform_filter(y, 3)[gaps & near] / known[gaps & near]
    del known
    if near.all():
        return y
    # Deep in a gap, copy the nearest local mean.
    return y[
        tuple(ndimage.distance_transform_edt(~near, return_distances=False, return_indices=True))
    ]


def trust(gaps: np.ndarray) -> float:
    """How much to remove of the noise that a filter finds.

    Filled gaps are smoother than the signal, so where they are dense, its detail passes for noise.
    """
    before_a_gap = np.count_nonzero(gaps[..., 1:] > gaps[..., :-1]) / np.count_nonzero(~gaps)
    return 1 - DISTRUST * before_a_gap**2
