"""The spectrum of a Gaussian smear, fitted to the floor in the band where the noise shows."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import ndimage
from scipy.fft import dctn
from scipy.linalg import toeplitz

from ...checks import Floats
from .growth import Growth, fit_growth
from .model import ChannelNoise
from .spectra import TINY, mean_power
from .survey import Survey

QUIET_SHARE = 0.15  # more measures each frequency better, and lets in more of the signal
WIDEST = 2.0  # in samples: a wider smear cannot be told from a smooth signal in one patch
KURTOSIS = 2.3, 3.3  # around a Gaussian's 3: tones have less, and texture more
ROUGHNESS = 0.2  # how far a real spectrum's logarithm strays from a bell; lines stray further
HEADROOM = 1.4  # how far the floor is followed above the bell, before the rest counts as signal
LEAKING = 0.7  # in samples: a narrower smear leaks little, and aliasing would spoil the formula
REFITS, REWEIGHTINGS = 2, 4  # rounds against leakage, and against tones: more take longer
LOG_RANGE = 50  # keeps the exponentials finite, far from the band
GROWTH_DOUBT = 0.8  # high, since texture reaches into these bands and may follow the brightness


@dataclass(frozen=True)
class Bell:
    """A floor that is freed of its growth, and the bell that fits it in a band."""

    patches: Survey
    growth: Growth | None
    band: np.ndarray
    floor: Floats
    misfit: Floats  # the floor over the bell
    power: Floats  # the bell, with what leaked out of it put back
    width: float  # the standard deviation of the smear, along its widest axis

    def excess(self, ring: np.ndarray) -> float:
        """How many times the floor is the bell, at these frequencies."""
        return np.median(self.misfit[ring])

    def unshared(self) -> float:
        return self.patches.unshared(self.band)

    def noise(self) -> ChannelNoise:
        """The bell up to the end of its band, and beyond it the floor, less any lines."""
        shape, radius = self.patches.shape, np.linalg.norm(self.patches.frequencies, axis=0)
        floor = self.floor.clip(max=self.power[self.band].max()).reshape(shape)
        beyond = (radius > radius[self.band].max()).reshape(shape)
        spectrum = np.where(beyond, ndimage.median_filter(floor, 3), self.power.reshape(shape))
        level = float(self.patches.unit * np.sqrt(mean_power(spectrum)))
        growth = self.growth.at_level(level) if self.growth else Growth(level)
        return ChannelNoise(growth, spectrum / mean_power(spectrum))


def fit_bell(
    patches: Survey, floor: Floats, bands: list[np.ndarray], angles: Floats
) -> Bell | None:
    """Fit exp(−Σ (width · angle)²), if in the bands the floor is Gaussian and has no lines."""
    band = np.concatenate(bands)
    if growth := fit_growth(patches, bands, floor, GROWTH_DOUBT):
        patches = patches.over(growth.relative_variance(patches.means))
    quiet = patches.quiet(QUIET_SHARE)
    floor = patches.floor(quiet).clip(min=TINY)
    if not KURTOSIS[0] < patches.kurtosis(quiet, band) < KURTOSIS[1]:
        return None
    terms = np.c_[np.ones(floor.size), -(angles.T**2)]
    fit = _robust_fit(terms[band], np.log(floor[band]))
    misfit = (np.log(floor) - terms @ fit).clip(-LOG_RANGE, LOG_RANGE)
    error = patches.error(quiet[:, band].sum(axis=0).mean())
    if np.median(np.abs(misfit[band])) > ROUGHNESS + error:
        return None
    # A patch's edges leak power upwards, which flattens the bell: undo that, and fit again.
    for _ in range(REFITS):
        widths = np.sqrt(fit[1:].clip(0, WIDEST**2))
        sealed = floor / reduce(np.multiply.outer, map(_leakage, patches.shape, widths)).ravel()
        fit = _robust_fit(terms[band], np.log(sealed[band]))
    bell = np.exp((terms @ fit).clip(-LOG_RANGE, LOG_RANGE))
    power = sealed.clip(bell, HEADROOM * bell)
    return Bell(patches, growth, band, floor, np.exp(misfit), power, widths.max())


def _robust_fit(terms: Floats, values: Floats) -> Floats:
    """Least squares that gives little weight to values far off, such as the lines of tones."""
    weights = np.ones(len(values))
    for _ in range(REWEIGHTINGS):
        fit = np.linalg.lstsq(terms * weights[:, None], values * weights)[0]
        weights = 1 / np.hypot(1, (values - terms @ fit) / ROUGHNESS)
    return fit


def _leakage(length: int, width: float) -> Floats:
    """The variances of a patch's DCT in smeared noise, over the spectrum at their frequencies."""
    if width < LEAKING:
        return np.ones(length)
    lags = np.arange(length)
    covariance = toeplitz(np.exp(-((lags / (2 * width)) ** 2))) / (2 * width * np.sqrt(np.pi))
    return np.diag(dctn(covariance, norm="ortho")) * np.exp((np.pi * width * lags / length) ** 2)
