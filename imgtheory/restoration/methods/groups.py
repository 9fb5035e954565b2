"""Wiener filtering across groups of similar patches. The noise has variance 1.

A pilot estimate says which patches are alike and how they covary. Each round filters the data
with that covariance, and hands the next a better pilot and data with part of the noise removed.
"""

import math
from functools import cache, partial, reduce

import numpy as np

from ..._numerics.inverse import inverse
from ..._numerics.nearest import box_indices
from ..._numerics.tiles import Mapper, Tile, add_tiles, box_sum, map_tiles, without_halo
from ...checks import Floats
from ..dct import coverage, kaiser_taper, patch_spectra
from ..sampling import Shape
from .matching import has_room, match
from .plans import Round

TILE = {1: 2**13, 2: 2**15, 3: 2**15}  # samples: fewer cost more calls, and more leave the cache
GUIDE_GRAIN = 0.33  # the data's share in what is compared: it holds detail that the pilot lost
BUSY_CAUTION, BUSY_SPREAD = 0.9, 3  # added for groups of this variance and more, with noisy pilots
TRUST = 0.45  # the pilot's share in a member's brightness: more lets less noise in, and less detail
WEIGHT_POWER = 1.75  # of a member's precision: higher leans on the few best estimates of a sample
PILOT_WEIGHT = 10  # in unfiltered patches: more leaves the pilot standing where groups are few
TAPER = 2.0  # Kaiser's β: higher hides the patches' borders, and averages fewer estimates
CONCORD, CONCORD_WINDOW = 0.005, 9  # the mean square by which two estimates all but agree
RETURNED = 0.6  # the first one's share there: more keeps faint texture, and blotches of noise
STEEPEST = 400  # variance over the noise's: above it float32 cannot invert, and little is gained


def regroup(y: Floats, first: Floats, rounds: list[Round], mapper: Mapper) -> Floats:
    """Improve on a first estimate, if there are rounds to run and the data has room for them."""
    if not (rounds and all(has_room(y.shape, this) for this in rounds)):
        return first
    data, x, noise = y, first.copy(), 1.0
    for this in rounds:
        if this.noise < noise:
            data, noise = (x - data) * (1 - this.noise / noise) + data, this.noise
        x += _change(data, x, this, mapper)
    del data
    return map_tiles(_reconcile, x, first, halo=[CONCORD_WINDOW // 2] * y.ndim, dtype=y.dtype)


def filter_groups(noisy: Floats, pilot: Floats, patch: Shape, this: Round) -> tuple[Floats, Floats]:
    """The filtered (group, member, sample) array, and a precision a member. Spoils its inputs."""
    members, size = noisy.shape[1:]
    averaging = np.full(members, 1 / members, noisy.dtype)
    mean, pilot_mean = averaging @ noisy, averaging @ pilot
    noisy -= mean[:, None]
    pilot -= pilot_mean[:, None]
    # The mean patch gets the Wiener filter (6), frequency by frequency.
    basis = _dct_matrix(patch, noisy.dtype)
    variance = (pilot_mean @ basis) ** 2
    shrinkage = 1 / (1 + variance * (members / (this.mean_caution * this.noise**2)))
    mean -= (mean @ basis * shrinkage)[:, 1:] @ basis.T[1:]
    # Brightness would take a whole direction of the covariance, and let all its noise through.
    brightness = pilot @ np.full((size, 1), TRUST / size, noisy.dtype)
    noisy -= brightness
    pilot -= brightness
    # The departures from it get the same in matrix form: C (C + σ² I)⁻¹ = I − σ² (C + σ² I)⁻¹.
    covariance = pilot @ pilot.mT
    spread = np.einsum("gii->g", covariance) / (members * size)
    caution = this.caution + BUSY_CAUTION * spread / (spread + BUSY_SPREAD)
    ridge = size * this.noise**2 * caution[:, None]
    steep = spread > STEEPEST * this.noise**2
    covariance[steep] = 0
    _diagonal(covariance)[...] += ridge
    gain = inverse(covariance)
    gain *= -ridge[..., None]
    _diagonal(gain)[...] += 1
    gain[steep], noisy[steep] = np.eye(members), pilot[steep]  # these keep their pilot
    filtered = np.matmul(gain, noisy, out=pilot)
    filtered += mean[:, None]
    filtered += brightness
    return filtered, 1 / (np.vecdot(gain, gain) + 1 / members)


def _reconcile(grouped: Floats, first: Floats) -> Floats:
    """Where the two all but agree, groups found no likeness, and only wiped out faint texture."""
    window = [CONCORD_WINDOW] * first.ndim
    difference, halo = first - grouped, [n // 2 for n in window]
    discord = box_sum(difference**2, window) / (CONCORD * math.prod(window))
    return without_halo(grouped, halo) + RETURNED / (1 + discord) * without_halo(difference, halo)


def _change(y: Floats, pilot: Floats, this: Round, mapper: Mapper) -> Floats:
    """What one round adds to the pilot."""
    total, weight = add_tiles(
        partial(_filter_tile, this=this),
        y,
        pilot,
        overlap=[this.side - 1] * y.ndim,
        halo=this.reach,
        samples=TILE[y.ndim],
        mapper=mapper,
    )
    weight += PILOT_WEIGHT
    return np.divide(total, weight, out=total)


def _filter_tile(y: Floats, pilot: Floats, bare: Tile, this: Round) -> Floats:
    """Each sample's weighted sum of changes to the pilot, and the sum of those weights."""
    if _detail(pilot) < this.dull:
        return np.zeros((2, *y.shape), y.dtype)
    patch, residual = (this.side,) * y.ndim, y - pilot
    corners = match(pilot + GUIDE_GRAIN * residual, bare, this)
    samples = corners[..., None] + box_indices(patch, y.shape)
    noisy, model = (a.take(samples, mode="clip") for a in (y, pilot + this.grain * residual))
    filtered, precision = filter_groups(noisy, model, patch, this)

    tapers, weights = [kaiser_taper(this.side, TAPER, y.dtype)] * y.ndim, precision**WEIGHT_POWER
    filtered *= weights[..., None]
    filtered *= reduce(np.multiply.outer, tapers).ravel()
    total, at_corners = np.zeros((2, *y.shape), y.dtype)
    np.add.at(total.ravel(), samples.ravel(), filtered.ravel())
    np.add.at(at_corners.ravel(), corners.ravel(), weights.ravel())
    weight = coverage(at_corners, tapers, (1,) * y.ndim)[*map(slice, y.shape)]
    return np.array([this.step * (total - weight * pilot), weight])


def _detail(x: Floats) -> float:
    """The mean square of the differences between samples two apart on a diagonal."""
    return float(np.mean((x[(slice(2, None),) * x.ndim] - x[(slice(-2),) * x.ndim]) ** 2))


def _diagonal(matrices: Floats) -> Floats:
    return np.einsum("gii->gi", matrices)


@cache
def _dct_matrix(patch: Shape, dtype: np.dtype) -> Floats:
    return patch_spectra(np.eye(math.prod(patch), dtype=dtype).reshape(-1, *patch))
