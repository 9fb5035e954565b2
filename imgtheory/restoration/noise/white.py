"""White noise: the plateau of the floor, where other views of the data bear it out."""

import numpy as np

from ...checks import Floats
from .ceilings import between_events, between_lines, has_hidden_lines
from .growth import Growth, fit_growth
from .model import ChannelNoise
from .plateau import plateau, profile
from .survey import Survey

SIDES = {1: 32, 2: 8, 3: 4}  # of the patches: smaller fit between edges, and resolve fewer tones
FEWEST_SAMPLES, FEWEST_TO_DENOISE = 16, 32  # with fewer, a reading is too often the signal's
# In fewer samples than this, noise is believed only under a signal of so many times its level.
FEWEST_TO_TRUST, PLAIN_SIGNAL = 64, 4

# Two levels agree above this ratio, less so many times 1/√samples for their sampling error.
# Stricter does harm less often, and leaves more data unchanged.
AGREEMENT, SAMPLING_ERROR = 0.8, 6
ALONE = 0.7  # how much further a single view must fall short, since one of many may by chance
# With no plateau, other views must be this far under the floor to show noise. A picture's texture
# shows lower in some views than in others, and is no more noise for it.
UNDER_THE_FLOOR = {1: 0.7, 2: 0.3, 3: 0.3}

FEWEST_PHOTONS = 0.1  # in a sample; anything sparser is a train of events
# In this share of the patches, where a growing noise is loudest, its floor may tilt by this factor.
# More lets clipped bursts and grass pass for photons, and less loses those on a bright texture.
LOUDEST_SHARE, LOUDEST_TILT = 0.2, 2
GROWTH_SLACK = 0.9  # on the agreement, since the views of a fitted line have its error too
SIGNAL_MARGIN = 1.03  # short patches read a growing level a little low, which costs them dear


def white_noise(plane: Floats, patches: Survey | None) -> Growth | None:
    """The white noise that is certainly there, with its growth."""
    if plane.size < FEWEST_TO_DENOISE:
        return None
    if patches and (growth := _growth(plane, patches)):
        return growth
    height, share = plateau(patches)
    level, agreement = height * share**0.5, _agreement(plane)
    lines = between_lines(plane)
    views = sorted([height, *lines, *between_events(plane)])
    limit = agreement * level if share else UNDER_THE_FLOOR[plane.ndim] * height
    if _undercut(views, limit):
        level = views[0] if views[0] > agreement * views[2] else 0  # two views may agree by luck
    if not 0 < level < np.inf:
        return None
    if not lines and level < height and has_hidden_lines(plane, level):
        return None
    trusted = plane.size >= FEWEST_TO_TRUST or np.nanstd(plane / level) > PLAIN_SIGNAL
    return Growth(float(level)) if trusted else None


def most_white_noise(plane: Floats, patches: Survey | None) -> float:
    """The highest level of white noise that the data could hold, where it is quietest."""
    if plane.size < FEWEST_SAMPLES:
        return 0.0
    height = profile(patches).level if patches else np.inf
    views = sorted(between_lines(plane) + between_events(plane))
    level = views[0] if _undercut(views, _agreement(plane) * height) else height
    return float(level) if level < np.inf else 0.0


def _undercut(views: list[float], limit: float) -> bool:
    """Whether the sorted views reach below the limit by more than one of them could by chance."""
    return views[1] < limit or views[0] < ALONE * limit


def _agreement(plane: Floats) -> float:
    """The ratio above which two measures of one level agree."""
    return AGREEMENT / (1 + SAMPLING_ERROR / plane.size**0.5)


def _growth(plane: Floats, patches: Survey) -> Growth | None:
    """The growth of the plateau, unless another view shows that a signal made it."""
    growth = fit_growth(patches, patches.quarters[2:], np.ones(patches.energy.shape[1]))
    if not growth or growth.slope**2 * FEWEST_PHOTONS > 1:
        return None
    variances = growth.relative_variance(patches.means)
    loudest = variances >= np.quantile(variances, 1 - LOUDEST_SHARE)
    floor = profile(patches.over(variances).only(loudest))
    falling, rising = floor.second, 1 / (floor.second + floor.error)
    if max(falling, rising) > LOUDEST_TILT:
        return None
    views = between_lines(plane, ChannelNoise(growth)) + between_events(plane, growth)
    if not GROWTH_SLACK * _agreement(plane) * growth.level < min(views) < np.inf:
        return None
    return growth.at_level(growth.level * SIGNAL_MARGIN) if plane.ndim == 1 else growth
