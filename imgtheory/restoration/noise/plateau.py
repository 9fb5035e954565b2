"""Whether the floor ends in a plateau, as white noise makes it, or is still falling."""

from typing import NamedTuple

import numpy as np

from .survey import Survey

# How much a rough signal's spectrum falls from its third quarter to its last: as a random walk's
# does, and a picture's as a fine texture's does. Less keeps more signal, and more noise.
WALK_FALL, TEXTURE_FALL = 1.4, 2.0
# A coarser quarter over the last: plainly flat below the one, and plainly not above the other.
FLAT, RISING = 1.2, 1.6
# A band's edge falls this many times as far as a rough signal, and its last eighth is level again.
EDGE_FALL, LEVEL_END = 2, 0.9
GAUSSIAN, TEXTURED = 1.1, 1.5  # how unshared a floor is: plainly one below, and the other above
TONAL = 2.6  # a floor of lower kurtosis is made of tones: they have 1.5, and noise has 3
# A small share is a small difference of large numbers, so there may be no noise at all.
LEAST_SHARE, LEAST_IF_TEXTURED = 0.2, 0.7
EFFICIENCY = 1 / 3  # of a ratio of two medians, against one mean
STANDARD_ERRORS = 2.5  # of doubt about a share: more leaves more short data unchanged
MOST_DOUBT = {1: 1.5, 2: 0.5, 3: 0.5}  # or the smallest data would never be denoised


class Profile(NamedTuple):
    """The floor's level in its last quarter, and its power in other bands over that there."""

    level: float
    second: float
    third: float
    last_eighth: float
    error: float  # of those ratios


def profile(patches: Survey) -> Profile:
    floor, (_, second, third, last) = patches.usual_floor, patches.quarters
    # The median over frequencies ignores a steady tone or a periodic pattern.
    height = np.median(floor[last])

    def ratio(band: np.ndarray) -> float:
        return np.median(floor[band]) / (height or 1)

    error = patches.error(EFFICIENCY * np.count_nonzero(patches.usual_quiet[:, last]))
    level = float(patches.unit * np.sqrt(height))
    return Profile(level, ratio(second), ratio(third), ratio(last[len(last) // 2 :]), error)


def plainly_white(patches: Survey) -> bool:
    """Whether the floor is so flat that a closer look at its spectrum would be wasted."""
    floor = profile(patches)
    return max(floor.second, floor.third) < FLAT


def plateau(patches: Survey | None) -> tuple[float, float]:
    """The level in the finest quarter of the spectrum, and the share of its power that is flat."""
    if not patches:
        return np.inf, 1.0
    floor = profile(patches)
    return floor.level, _flat_share(patches, floor) if floor.level > 0 else 0.0


def _flat_share(patches: Survey, floor: Profile) -> float:
    ndim, (_, second, _, last) = len(patches.shape), patches.quarters
    if patches.kurtosis(patches.usual_quiet, last) * (1 + floor.error) < TONAL:
        return 0.0
    rough = floor.second > RISING + floor.error
    # A rough picture that is Gaussian everywhere, such as a cloud, is like a walk.
    walk = ndim == 1 or (rough and patches.unshared(second) + floor.error < GAUSSIAN)
    signal_fall = WALK_FALL if walk else TEXTURE_FALL
    if floor.third > EDGE_FALL * signal_fall and floor.last_eighth > LEVEL_END:
        return 1.0  # flat beyond the edge of the signal's band
    # Noise does not fall, so the floor's fall says how it is mixed with a rough signal.
    share = (signal_fall - floor.third) / (signal_fall - 1)
    doubt = STANDARD_ERRORS * floor.error / (signal_fall - 1)
    if share > 1 - doubt and not rough:
        return 1.0
    if share < LEAST_SHARE + min(doubt, MOST_DOUBT[ndim]):
        return 0.0
    textured = share < LEAST_IF_TEXTURED and patches.unshared(second) > TEXTURED
    return 0.0 if textured else float(min(share, 1))
