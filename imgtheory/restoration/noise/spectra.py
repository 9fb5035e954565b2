"""Power spectra: measure them through a taper, and read them at other frequencies.

Entry k of n along an axis of a spectrum is at k/n of Nyquist, as in a DCT.
"""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce

import numpy as np
from scipy.fft import fftfreq, rfftfreq, rfftn

from ...checks import Floats
from ..sampling import Shape, sample_patches

WELCH_BETA = 7  # Kaiser's β: higher leaks less from a steep slope, and resolves less
WELCH_OVERLAP, WELCH_SAMPLES = 4, 2**18  # how many times over, and the most: precision against time
TINY = 1e-30  # in place of no power at all, so that ratios and logarithms stay finite


def taper(shape: Shape, beta: float) -> Floats:
    """Kaiser's window, whose squares sum to 1."""
    return reduce(np.multiply.outer, [_kaiser(int(n), float(beta)) for n in shape])


def tapered_spectra(patches: Floats, beta: float) -> np.ndarray:
    """Each patch's Fourier coefficients. In white noise, their mean power is its variance."""
    return rfftn(patches * taper(patches.shape[1:], beta), axes=range(1, patches.ndim))


def tapered_frequencies(shape: Shape) -> list[Floats]:
    """Those of `tapered_spectra` along each axis, from 0 to 1 at Nyquist."""
    return [*(2 * np.abs(fftfreq(n)) for n in shape[:-1]), 2 * rfftfreq(shape[-1])]


def welch(z: Floats, shape: Shape) -> Floats:
    """The spectrum, as the mean power of tapered segments of this shape."""
    count = WELCH_OVERLAP * min(z.size, WELCH_SAMPLES) // math.prod(shape)
    spectra = tapered_spectra(sample_patches(z, shape, count), WELCH_BETA)
    power = np.mean(spectra.real**2 + spectra.imag**2, axis=0)
    *halves, last = (np.arange(max(n // 2, 1)) for n in shape)
    for axis, half in enumerate(halves):  # a DCT cannot tell a frequency from its mirror image
        power = (power.take(half, axis) + power.take(-half, axis)) / 2
    return power[..., last].clip(min=TINY)


def mean_power(spectrum: Floats) -> float:
    """The variance of noise with this spectrum."""
    return float(averaged(spectrum, spectrum.ndim))


def averaged(spectrum: Floats, leading: int) -> Floats:
    """The spectrum of a slice: the mean over the frequencies of this many leading axes."""
    for _ in range(leading):
        spectrum = np.trapezoid(np.r_[spectrum, spectrum[-1:]], axis=0) / len(spectrum)
    return spectrum


def along(spectrum: Floats, axis: int) -> Floats:
    """The spectrum of the lines that run along one axis."""
    return averaged(np.moveaxis(spectrum, axis, -1), spectrum.ndim - 1)


def neighbour_correlations(spectrum: Floats) -> list[float]:
    """Along each axis: the first term of the spectrum's cosine series."""
    lines = (along(spectrum, axis) for axis in range(spectrum.ndim))
    return [
        mean_power(line * np.cos(np.pi * np.arange(len(line)) / len(line))) * (len(line) > 1)
        for line in lines
    ]


def resampled(spectrum: Floats, frequencies: Sequence[Floats]) -> Floats:
    """The spectrum at other frequencies along each axis, by linear interpolation."""
    for axis, wanted in enumerate(frequencies):
        place = np.minimum(wanted * spectrum.shape[axis], spectrum.shape[axis] - 1)
        below = place.astype(np.intp)
        share = np.expand_dims(place - below, tuple(range(1, spectrum.ndim - axis)))
        low, high = (spectrum.take(at, axis, mode="clip") for at in (below, below + 1))
        spectrum = low + share.astype(spectrum.dtype) * (high - low)
    return spectrum


def on_grid(spectrum: Floats, shape: Sequence[int]) -> Floats:
    """The spectrum at the frequencies of a DCT of this shape."""
    return resampled(spectrum, [np.arange(n) / n for n in shape])


@lru_cache(64)
def _kaiser(length: int, beta: float) -> Floats:
    window = np.kaiser(length + 2, beta)[1:-1]  # its ends are nearly zero, and would waste samples
    return window / np.linalg.norm(window)
