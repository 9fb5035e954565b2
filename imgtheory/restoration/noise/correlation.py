"""How much noise the channels share, as after demosaicing, or when grey is stored as colour."""

import math
from collections.abc import Sequence

import numpy as np

from ...checks import Floats
from ..dct import patch_spectra
from ..sampling import Shape, fitting_patch, sample_patches
from .model import ChannelNoise
from .spectra import TINY, on_grid
from .survey import RANGE
from .white import SIDES

SAMPLES, FEWEST_PATCHES = 2**15, 8  # more are more precise, and take longer
# A patch's energy over the noise's: silent below the one, and quiet below the other.
SILENT, QUIET = 0.3, 1.5
QUIET_SHARE = 0.1  # that count as quiet in any case: more lets in signal that the channels share
STANDARD_ERRORS = 4  # within which a correlation is put down to chance
LEAST_CORRELATION = 0.2  # fine texture that the channels share gives nearly as much


def correlation(planes: Sequence[Floats], channels: Sequence[ChannelNoise | None]) -> Floats:
    """The correlation matrix of the channels' noise, from patches that are quiet in all."""
    result = np.eye(len(planes))
    noisy = {n: noise for n, noise in enumerate(channels) if noise and not noise.compressed}
    if len(noisy) < 2:
        return result
    shape = fitting_patch(planes[0].shape, SIDES[planes[0].ndim])
    details = np.array([_whitened(planes[n], noise, shape) for n, noise in noisy.items()])
    activity = np.mean(details**2, axis=(0, 2))
    if np.count_nonzero(usable := activity > SILENT) < FEWEST_PATCHES:  # gaps fail this too
        return result
    limit = max(np.quantile(activity[usable], QUIET_SHARE), QUIET)
    quiet = details[:, usable & (activity <= limit)]
    # The median over frequencies ignores a tone that the channels share.
    products = quiet.transpose(2, 0, 1) @ quiet.transpose(2, 1, 0)
    covariance = np.median(products, axis=0) / quiet.shape[1]
    variances = np.diag(covariance).clip(min=TINY)
    found = covariance / np.sqrt(np.outer(variances, variances))
    # What a channel has beyond its noise is signal, which may be all that it shares.
    signal = np.sqrt((1 - 1 / variances).clip(min=0))
    chance = STANDARD_ERRORS / np.sqrt(min(quiet[0].size, planes[0].size))
    found[np.abs(found) < max(LEAST_CORRELATION, chance) + np.outer(signal, signal)] = 0
    result[np.ix_(list(noisy), list(noisy))] = found
    np.fill_diagonal(result, 1)
    return result


def _whitened(plane: Floats, noise: ChannelNoise, shape: Shape) -> Floats:
    """Patches' DCTs without their means, in units of the noise that each should have."""
    patches = sample_patches(plane, shape, SAMPLES // math.prod(shape)).astype(float)
    means = patches.reshape(len(patches), -1).mean(axis=1, keepdims=True)
    variances = noise.growth.relative_variance(means)
    if noise.spectrum is not None:
        variances = variances * on_grid(noise.spectrum, shape).ravel()
    details = patch_spectra(patches) / noise.growth.level / np.sqrt(variances)
    return details[:, 1:].clip(-RANGE, RANGE)
