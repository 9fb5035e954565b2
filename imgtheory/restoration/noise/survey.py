"""A sample of a channel's patches, and the spectrum of the quietest: the floor under the signal."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...checks import Floats
from ..dct import patch_spectra
from ..sampling import Shape, fitting_patch, sample_patches, thinned
from .spectra import TINY

SAMPLES = 2**16, 2**18  # the fewest and the most that a survey reads: precision against time
FEWEST_PATCHES, SMALLEST_PATCH = 4, 8  # with less, there is nothing to choose or to put in bands
TYPICAL = 100  # patches that give a median closely enough
RANGE = 1e12  # the widest ratio that is kept, so that its fourth power stays finite

# The share of patches that count as quiet: less finds smaller quiet regions, and less precisely.
QUIET_SHARES = 0.04, 0.8
QUIET_SAMPLES = 8000  # between those limits, small data takes the share that holds this many
# A short pause is worth more than its share of loud patches. So no patch is quiet that has
# PAUSE_DEPTH times the energy of those at PAUSE_SHARE.
PAUSE_SHARE, PAUSE_DEPTH = 0.02, 6
AT_THE_FLOOR = 1.1  # a patch with no more energy than this, over the floor, is always quiet
NARROW_SHARE, WIDE_SHARE = 0.05, 0.4  # between which texture raises the floor, and noise does not

STUCK = 0.1  # the share of a patch's samples that may repeat: more lets silence lower the floor
# If most have more, the best BEST_SHARE set the standard, and LENIENCE times theirs will do.
BEST_SHARE, LENIENCE, MOST_STUCK = 0.1, 1.5, 0.6


@dataclass(frozen=True)
class Survey:
    """Patches in rows. Energies are squared DCT coefficients, in units of `unit` squared."""

    shape: Shape
    means: Floats
    energy: Floats
    unit: float
    overlap: float  # how many times over the patches cover the data, and at least 1

    @cached_property
    def frequencies(self) -> Floats:
        """Each coefficient's frequency along each axis (rows), from 0 to 1 at Nyquist."""
        return np.indices(self.shape).reshape(len(self.shape), -1) / np.array(self.shape)[:, None]

    @cached_property
    def quarters(self) -> list[np.ndarray]:
        """The coefficients without the mean, in four bands from the coarsest to the finest."""
        fineness = (np.sin(np.pi / 2 * self.frequencies) ** 2).sum(axis=0)
        return np.array_split(np.argsort(fineness, kind="stable")[1:], 4)

    def ring(self, low: float, high: float) -> np.ndarray:
        """The coefficients whose frequency, over all axes, is above `low` and at most `high`."""
        radius = np.linalg.norm(self.frequencies, axis=0)
        return np.flatnonzero((low < radius) & (radius <= high))

    @cached_property
    def usual_quiet(self) -> np.ndarray:
        return self.quiet(np.clip(QUIET_SAMPLES * self.overlap / self.energy.size, *QUIET_SHARES))

    @cached_property
    def usual_floor(self) -> Floats:
        return self.floor(self.usual_quiet)

    def quiet(self, share: float) -> np.ndarray:
        """Which coefficients lie in quiet patches.

        A patch's even coefficients vote on its odd ones, and the reverse. In Gaussian noise of
        any spectrum the two sets are independent, so the choice does not bias what it chooses.
        """
        parity = np.indices(self.shape).sum(axis=0).ravel() % 2
        voters = np.stack([parity, 1 - parity], axis=1)
        voters[0] = 0  # the mean
        voters = voters / voters.sum(axis=0)
        ranks = int(PAUSE_SHARE * len(self.energy)), int(share * len(self.energy))

        def choose(floor: Floats, always: float) -> np.ndarray:
            activity = self.energy @ (voters / floor.clip(floor.max() / RANGE + TINY)[:, None])
            pause, at_share = np.sort(activity, axis=0).take(ranks, axis=0)
            limit = np.minimum(at_share, PAUSE_DEPTH * pause).clip(min=always)
            return (activity <= limit)[:, parity]

        typical = np.median(thinned(self.energy, TYPICAL), axis=0)
        return choose(self.floor(choose(typical, 0)), AT_THE_FLOOR)

    def floor(self, quiet: np.ndarray) -> Floats:
        """The mean energy of each coefficient, where it is quiet."""
        rows = quiet.any(axis=1)
        return np.sum(self.energy[rows] * quiet[rows], axis=0) / quiet[rows].sum(axis=0)

    def unshared(self, band: np.ndarray) -> float:
        """How far the floor rises as more patches count as quiet: for Gaussian noise, 1."""
        wide, narrow = (self.floor(self.quiet(share))[band] for share in (WIDE_SHARE, NARROW_SHARE))
        return np.median(wide / narrow.clip(min=TINY))

    def kurtosis(self, quiet: np.ndarray, band: np.ndarray) -> float:
        """That of a typical coefficient in the band, where it is quiet: for Gaussian noise, 3."""
        counted = quiet[:, band]
        energy = self.energy[:, band] * counted
        squared_sums = energy.sum(axis=0).clip(min=TINY) ** 2
        return np.median(counted.sum(axis=0) * np.sum(energy**2, axis=0) / squared_sums)

    def error(self, count: float) -> float:
        """The relative standard error of a mean of this many energies, in Gaussian noise."""
        return np.sqrt(2 * self.overlap / count)

    def only(self, rows: np.ndarray) -> "Survey":
        return replace(self, means=self.means[rows], energy=self.energy[rows])

    def over(self, variances: Floats) -> "Survey":
        """The survey with each patch's energies divided by its own number."""
        return replace(self, energy=self.energy / variances[:, None])


def survey(plane: Floats, side: int) -> Survey | None:
    """Patches of this side that could show noise, or None if there are too few."""
    shape = fitting_patch(plane.shape, side)
    wanted = np.clip(plane.size // 2, *SAMPLES) // math.prod(shape)
    patches = usable_patches(plane, shape, wanted)
    if len(patches) < FEWEST_PATCHES or math.prod(shape) < SMALLEST_PATCH:
        return None
    means, detail, unit = centred(patches)
    places = math.prod(n - length + 1 for n, length in zip(plane.shape, shape, strict=True))
    overlap = max(min(wanted, places) * math.prod(shape) / plane.size, 1)
    return Survey(shape, means, patch_spectra(detail) ** 2, unit, overlap)


def centred(patches: Floats) -> tuple[Floats, Floats, float]:
    """The patches' means, what is left of them in a unit of its typical size, and that unit."""
    rows = patches.reshape(len(patches), -1)
    means = rows.mean(axis=1)
    detail = rows - means[:, None]
    unit = float(np.median(np.abs(thinned(detail, TYPICAL)).max(axis=1)))
    return means, (detail / unit).clip(-RANGE, RANGE).reshape(patches.shape), unit


def usable_patches(plane: Floats, shape: Shape, count: int, lenient: bool = True) -> Floats:
    """Some patches without gaps, that are not padded, saturated or silent."""
    rows = sample_patches(plane, shape, count).astype(float, copy=False)
    rows = rows.reshape(len(rows), math.prod(shape))
    rows = rows[~np.isnan(rows).any(axis=1)]
    return rows[unspoilt(rows, lenient)].reshape(-1, *shape)


def unspoilt(rows: Floats, lenient: bool = True) -> np.ndarray:
    """Which rows have no more repeated or extreme values than noise would leave.

    If all have too many, as in a dark frame that is clipped at zero, `lenient` keeps the best.
    """
    steps = np.abs(rows[:, 1:] - rows[:, :-1])
    moved, stuck = steps > 0, steps == 0
    moves = np.count_nonzero(moved, axis=1)
    if not (alive := moves > 0).any():
        return alive
    compared = moves + np.count_nonzero(stuck, axis=1)
    for extreme in np.nanmin(rows), np.nanmax(rows):
        stuck |= rows[:, 1:] == extreme
    share = np.count_nonzero(stuck, axis=1) / compared.clip(min=1)
    if share.max() <= STUCK:
        return alive
    # Noise that is rounded repeats itself too: the more often, the smaller its steps.
    quantum = steps[moved].min()
    by_rounding = quantum * moves / np.sum(steps, axis=1, where=moved).clip(min=quantum)
    at_best = min(LENIENCE * np.quantile(share[alive], BEST_SHARE), MOST_STUCK) if lenient else 0
    return alive & (share <= STUCK + np.maximum(by_rounding, at_best))
