"""The level and spectrum of a sample that holds noise alone."""

import math

import numpy as np
from scipy import ndimage

from ...checks import Floats
from .growth import Growth
from .model import ChannelNoise
from .spectra import WELCH_SAMPLES, mean_power, on_grid, welch

LONGEST = {1: 2048, 2: 64, 3: 16}  # segments, which sets the finest resolution in frequency
SHORTEST, FEWEST_SEGMENTS = 4, 4  # along an axis: fewer resolve more, with more error
FEWEST_SAMPLES = SHORTEST * FEWEST_SEGMENTS
BEST_PRECISION = (
    0.005  # a relative error that no sample is trusted to beat, so that white stays white
)
LINE, SLOPE = 4, 1.6  # standard errors that are believed: of one frequency, and of three together


def sampled_noise(plane: Floats) -> ChannelNoise | None:
    """Welch's estimate, taking at each frequency the shortest segments that do it justice.

    Longer segments resolve a hum or a steep slope, and shorter ones have less error. So each
    doubling replaces the estimate only where it plainly disagrees with it.
    """
    count = np.count_nonzero(~np.isnan(plane))
    if count < FEWEST_SAMPLES:
        raise ValueError(
            f"noise must hold at least {FEWEST_SAMPLES} samples a channel, not {count}"
        )
    z = plane - np.nanmean(plane, dtype=float)
    if not (unit := np.nanmax(np.abs(z))) > 0:
        return None
    z = np.nan_to_num(z / unit) * np.sqrt(z.size / count)
    spectrum, white, side = np.full((1,) * z.ndim, np.mean(z**2)), True, SHORTEST
    while side <= LONGEST[z.ndim] and side <= max(z.shape) // FEWEST_SEGMENTS:
        shape = tuple(min(side, max(n // FEWEST_SEGMENTS, 1)) for n in z.shape)
        finer = welch(z, shape)
        spectrum = on_grid(spectrum, finer.shape)
        error = np.sqrt(math.prod(shape) / min(z.size, WELCH_SAMPLES))
        change = np.log(finer / spectrum)
        white = white and np.abs(change).max() < LINE * (error + BEST_PRECISION)
        if not white:
            # A rough spectrum would make edges ring, so all but its lines are smoothed.
            smooth = ndimage.uniform_filter(change, 3)
            smooth = np.where(np.abs(smooth) > SLOPE * error, smooth, 0)
            change = np.where(np.abs(change) > LINE * error, change, smooth)
            # Too little noise in the model costs more than too much, so err upwards.
            spectrum = spectrum * np.exp(change + error / 2 * (change != 0))
        side *= 2
    power = mean_power(spectrum)
    return ChannelNoise(Growth(float(unit * np.sqrt(power))), None if white else spectrum / power)
