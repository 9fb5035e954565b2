"""How the noise's variance grows with the signal, and the change of scale that undoes it."""

from dataclasses import dataclass, replace

import numpy as np

from ...checks import Floats
from .survey import Survey

ANSCOMBE = 3 / 8
SATURATION = 1.7  # 1 − exp(−this · photons) is within 0.04 of the variance of Anscombe's root

BINS = 10  # of equal counts, and as many of equal widths, which find the rare bright patches
FEWEST_PATCHES, OUTLIERS = 12, 0.005  # in a bin, and the share at each end that sets no width
NOISE_LIKE = 2  # the most that a patch's coarse energy may be, over the fine, to count as quiet
# How far the logarithms of a bin's two bands may differ, and how many standard errors more.
# Looser reads more bins, and more texture.
BANDS_APART, STANDARD_ERRORS = 0.15, 4

FEWEST_BINS = 3  # any two lie on a line
RATIOS = np.exp(np.sinh(np.linspace(-2.7, 2.7, 121)))  # tried, of the variances at the two ends
MISFIT = 0.05  # how far the log variance of a real instrument strays from a line
BELOW = 1.5  # the power of the loss for a reading below the line: 2 would let one bin rule
LEAST_GROWTH = 1.2  # a variance that changes by less than this factor counts as constant
# The line must gain LEAST_GAIN on a level one, plus DOUBT times its own loss up to MOST_LOSS.
# Less finds fainter growth, and takes for it more texture that follows the brightness.
LEAST_GAIN, DOUBT, MOST_LOSS = 4, 0.3, 18
REACH = 0.8  # the line is followed down to this share of the quietest bin's variance


@dataclass(frozen=True)
class Growth:
    """Noise of variance level² (1 + slope · z), where z = (x − centre) / level for a signal x.

    For photons, slope · level is the gain. Below the signals that it was measured on, the line
    is not trusted, and the variance stays at level² · `least`.
    """

    level: float
    centre: float = 0.0
    slope: float = 0.0
    least: float = 1.0

    def relative_variance(self, x: Floats) -> Floats:
        return np.maximum(1 + self.slope * ((x - self.centre) / self.level), self.least)

    def at_level(self, level: float) -> "Growth":
        """The same line, with every variance scaled alike."""
        return replace(self, level=level, slope=self.slope * (level / self.level))

    def stabilise(self, z: Floats) -> Floats:
        """The integral of 1 / √variance: Anscombe's root, continued below as a straight line."""
        variance = self.slope * z + (1 + ANSCOMBE * self.slope**2)
        root = np.sqrt(np.maximum(variance, self._knee))
        return (root + variance / root) / self.slope

    def restored(self, u: Floats) -> Floats:
        """The inverse of `stabilise`."""
        root = np.maximum(self.slope / 2 * u, self._knee**0.5)
        return root * (u - root / self.slope) - (1 / self.slope + ANSCOMBE * self.slope)

    def shortfall(self, mean: Floats) -> Floats:
        """Up to a factor, how far `restored` of the mean of u falls short of the mean of z.

        The inverse is a parabola, so that is the variance of u: 1, unless photons are few.
        """
        photons = np.maximum(self.slope / 2 * mean, self._knee**0.5) ** 2 / self.slope**2 - ANSCOMBE
        return -np.expm1(-SATURATION * photons)

    @property
    def _knee(self) -> float:
        return max(self.least, ANSCOMBE * self.slope**2)


def fit_growth(
    patches: Survey, bands: list[np.ndarray], spectrum: Floats, doubt: float = DOUBT
) -> Growth | None:
    """The line under the variance at each brightness, if it fits better than a level one.

    The variance is read in two `bands` of coefficients, as a multiple of `spectrum`.
    """
    means, variances, errors = _readings(patches, bands, spectrum)
    if len(means) < FEWEST_BINS or not np.ptp(means):
        return None
    low, span = means.min(), np.ptp(means)
    if (ends := _line_under((means - low) / span, variances, errors, doubt)) is None:
        return None
    centre = np.clip(np.median(patches.means), low, low + span)
    variance = np.interp((centre - low) / span, [0, 1], ends)
    level = patches.unit * np.sqrt(variance)
    slope = (ends[1] - ends[0]) / variance * (level / span)
    return Growth(float(level), float(centre), float(slope), float(REACH * ends.min() / variance))


def _line_under(places: Floats, variances: Floats, errors: Floats, doubt: float) -> Floats | None:
    """The variances at places 0 and 1, on the best of the lines through one of the readings."""
    excess = np.log(variances / (1 + np.outer(RATIOS - 1, places)))
    heights = np.sort(excess).T[: 1 + 2 * len(places) // 3]  # the top third may well be texture
    misses = (excess - heights[..., None]) / np.hypot(errors, MISFIT)
    # Texture can only add to a reading, so one far above the line counts for little.
    losses = np.where(misses < 0, np.abs(misses) ** BELOW, np.log1p(misses**2)).sum(axis=-1)
    if_level = losses[:, np.abs(np.log(RATIOS)) < np.log(LEAST_GROWTH)].min()
    if if_level - losses.min() < LEAST_GAIN + doubt * min(losses.min(), MOST_LOSS):
        return None
    height, ratio = np.unravel_index(losses.argmin(), losses.shape)
    return np.exp(heights[height, ratio]) * np.array([1, RATIOS[ratio]])


def _readings(patches: Survey, bands: list[np.ndarray], spectrum: Floats) -> Floats:
    """Rows of brightness, variance and relative error, for the bins whose noise shows."""
    measured = sum(map(len, bands))
    weights = np.zeros((spectrum.size, 3))  # the two bands, and the rest, which choose patches
    weights[1:, 2] = 1 / (spectrum.size - 1 - measured)
    for column, band in enumerate(bands):
        weights[band] = np.eye(3)[column] / len(band)
    table = np.c_[patches.energy @ (weights / spectrum[:, None]), patches.means]
    readings = []
    for rows in _bins(patches.means):
        # Photons make all bands louder at once, so no patch that could be noise is left out.
        _, fine, rest, _ = np.sort(table[rows], axis=0)[len(rows) // 2]
        quieter = rows[table[rows, 2] <= max(rest, NOISE_LIKE * fine)]
        coarse, fine, _, mean = table[quieter].mean(axis=0)
        error = patches.error(len(quieter) * measured)
        apart = abs(np.log(coarse / fine)) if min(coarse, fine) > 0 else np.inf
        if apart < BANDS_APART + STANDARD_ERRORS * error:
            # Texture reaches the coarse band first, so that may add no more than chance would.
            readings.append((mean, min((coarse + fine) / 2, fine * (1 + error)), error))
    return np.reshape(readings, (-1, 3)).T


def _bins(means: Floats) -> list[np.ndarray]:
    """The rows of the patches, in groups of like brightness."""
    order = np.argsort(means, kind="stable")
    ranked, outliers = means[order], int(OUTLIERS * len(means))
    even = np.linspace(ranked[outliers], ranked[-1 - outliers], BINS + 1)[1:-1]
    cuts = [0]
    for cut in np.sort(np.r_[ranked.searchsorted(even), np.arange(1, BINS) * len(means) // BINS]):
        if cuts[-1] + FEWEST_PATCHES <= cut <= len(means) - FEWEST_PATCHES:
            cuts.append(cut)
    return np.split(order, cuts[1:])
