"""A sample of a channel's patches, and the spectrum of the quietest: the floor under the signal."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...checks import Floats
from ..dct import patch_spectra
from ..sampling import Shape, fitting_patch, sample_patches

SAMPLES = 2**16, 2**18  # the fewest and the most that a survey reads: precision against time
QUIET_SHARE = 0.04  # less finds smaller quiet regions, and measures them less precisely
QUIET_SAMPLES = 8000  # small data needs a larger share, to hold this many


@dataclass(frozen=True)
class Survey:
    """Patches in rows. Energies are squared DCT coefficients, in units of `unit` squared."""

    shape: Shape
    means: Floats
    energy: Floats
    unit: float
    overlap: float  # how many times over the patches cover the data, and at least 1

    @property
    def frequencies(self) -> Floats:
        """Each coefficient's frequency along each axis (rows), from 0 to 1 at Nyquist."""
        return np.indices(self.shape).reshape(len(self.shape), -1) / np.array(self.shape)[:, None]

    @property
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
        return self.quiet(
            np.clip(QUIET_SAMPLES * self.overlap / self.energy.size, QUIET_SHARE, 0.8)
        )

    def quiet(self, share: float) -> np.ndarray:
        """Which coefficients lie in quiet patches.

        A patch's even coefficients vote on its odd ones, and the reverse. In Gaussian noise of
        any spectrum the two sets are independent, so the choice does not bias what it chooses.
        """
        parity = np.indices(self.shape).sum(axis=0).ravel() % 2
        voters = np.c_[parity, 1 - parity] * (np.arange(parity.size) > 0)[:, None]
        voters = voters / voters.sum(axis=0)

        def choose(floor: Floats, always: float) -> np.ndarray:
            activity = self.energy @ (voters / floor.clip(1e-12 * floor.max() + 1e-30)[:, None])
            ranks = (len(activity) * np.array([0.02, share])).astype(int)
            least, limit = np.sort(activity, axis=0)[ranks]
            # A short pause is worth more than its share of loud patches.
            return (activity <= np.minimum(limit, 6 * least).clip(min=always))[:, parity]

        typical = np.median(self.energy[:: 1 + len(self.energy) // 100], axis=0)
        # Once the floor is known, any patch that is no busier than it may as well count too.
        return choose(self.floor(choose(typical, 0)), 1.1)

    def floor(self, quiet: np.ndarray, power: int = 1) -> Floats:
        """The mean energy of each coefficient, or of a power of it, where it is quiet."""
        rows = quiet.any(axis=1)
        return np.sum(self.energy[rows] ** power * quiet[rows], axis=0) / quiet[rows].sum(axis=0)

    def unshared(self, band: np.ndarray) -> float:
        """How far the floor rises as more patches count as quiet: for Gaussian noise, 1."""
        wide, narrow = (self.floor(self.quiet(share))[band] for share in (0.4, 0.05))
        return np.median(wide / narrow.clip(min=1e-30))

    def kurtosis(self, quiet: np.ndarray, band: np.ndarray) -> float:
        """That of a typical coefficient in the band, where it is quiet: for Gaussian noise, 3."""
        return np.median((self.floor(quiet, 2) / self.floor(quiet).clip(min=1e-30) ** 2)[band])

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
    if len(patches) < 4 or math.prod(shape) < 8:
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
    unit = float(np.median(np.abs(detail[:: 1 + len(rows) // 100]).max(axis=1)))
    return means, (detail / unit).clip(-1e12, 1e12).reshape(patches.shape), unit


def usable_patches(plane: Floats, shape: Shape, count: int, lenient: bool = True) -> Floats:
    """Some patches without gaps, that are not padded, saturated or silent."""
    patches = sample_patches(plane, shape, count).astype(float, copy=False)
    patches = patches[~np.isnan(patches).reshape(len(patches), -1).any(axis=1)]
    return patches[unspoilt(patches.reshape(len(patches), math.prod(shape)), lenient)]


def unspoilt(rows: Floats, lenient: bool = True) -> np.ndarray:
    """Which rows have no more repeated or extreme values than noise would leave.

    If all have too many, as in a dark frame that is clipped at zero, `lenient` keeps the best.
    """
    steps = np.abs(rows[:, 1:] - rows[:, :-1])
    moved, stuck = steps > 0, steps == 0
    moves = np.count_nonzero(moved, axis=1)
    if not moves.any():
        return moves > 0
    compared = moves + np.count_nonzero(stuck, axis=1)
    for extreme in np.nanmin(rows), np.nanmax(rows):
        stuck |= rows[:, 1:] == extreme
    share = np.count_nonzero(stuck, axis=1) / compared.clip(min=1)
    if share.max() <= 0.1:
        return moves > 0
    # Noise that is rounded repeats itself too: the more often, the smaller its steps.
    quantum = steps[moved].min()
    rounding = quantum * moves / np.sum(steps, axis=1, where=moved).clip(min=quantum)
    best = min(np.quantile(share[moves > 0], 0.1), 0.4) if lenient else 0
    return (moves > 0) & (share <= 0.1 + np.maximum(rounding, 1.5 * best))
