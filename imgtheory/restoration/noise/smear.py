"""Correlated noise, where the floor of the spectrum behaves as noise does and texture does not.

Noise is Gaussian, so that many patches share one floor, and it is local, so that its spectrum
levels off towards low frequencies. There the signal hides it, so it is continued from a band
where it shows, by the bell that a Gaussian smear would give.
"""

import math
from dataclasses import replace

import numpy as np

from ...checks import Floats
from ..gaps import filled
from ..sampling import sample_values
from .bell import HEADROOM, QUIET_SHARE, Bell, fit_bell
from .ceilings import between_events, between_lines
from .model import ChannelNoise
from .spectra import TINY, neighbour_correlations, welch
from .survey import Survey, survey

SIDES = {1: 64, 2: 16, 3: 8}  # of the patches: larger resolve a wider smear, and meet more edges
SHORTEST_SIDE, FEWEST_PATCHES = 8, 16  # with less, the spectrum is too coarse or too rough to fit
EDGES = 1 / 2, 1 / 3, 1 / 4  # where noise ends, over Nyquist, once it has been upsampled
RINGS = np.array([0.2, 0.4, 0.7, 0.96, 1.2, 1.8])  # over an edge: inside, two bands, gap, outside
MIDDLE = 0.2, 0.48  # over Nyquist: above most of the signal, and below the first edge
STEEP, HALF_STEEP = 0.1, 0.4  # the floor's finest quarter over its middle

# Each limit below trades alike: looser finds the noise of busier pictures, and takes more texture
# for it. An excess is the floor over the bell inside the band, and a tail the same outside.
UNSHARED = 1.45  # the most, for a floor that is believed on its shape alone
GENTLE_FALL, GENTLE_WIDTH = 1.1, 0.3  # the least that is worth a model
GENTLE_EXCESS = 1.06  # the most: texture over white noise has more
CLIFF_TAIL, CLIFF_WIDTH = 0.2, 0.5  # the most; the width is in samples from before the upsampling
ONE_AXIS_TAIL = 1.2  # the most, where the floor fell only half as steeply
POWER_LAW_EXCESS, POWER_LAW_TAIL = 1.45, 3  # it stands above a bell on both sides
LEAST_EXCESS = 0.6  # a band-pass signal has less
TEXTURE = 2.05  # the most for the excess, times how unshared the floor is
SHORT_TAIL, IF_SHORT_TAIL, IF_EXPECTED = 2.3, 1.3, 1.5  # further signs of noise, and their worth
SIGNAL_ABOVE = 1.8  # the variance of the patches' means over the noise's, that shows a signal
CONFIRMS = 0.6  # the least share of the level that every other view must show

STOPBAND = 3e-3  # the most that a resampler lets through
ROUNDING = 0.4  # of a quantum: rounding leaves 0.29, and the rest is for sampling error
NULL = 0.2  # interpolation leaves less power at Nyquist than this share of that just below it
NULL_SEGMENT, AT_NYQUIST, BELOW_NYQUIST = 256, slice(125, 128), slice(100, 115)


def smeared_noise(plane: Floats, expected: bool = False) -> ChannelNoise | None:
    """The noise, if it is correlated and can be told from the signal.

    Less proof will do if it is `expected`, because another channel has shown such noise.
    """
    patches = survey(plane, SIDES[plane.ndim])
    if not patches or min(patches.shape) < SHORTEST_SIDE:
        return None
    if len(patches.means) < FEWEST_PATCHES * patches.overlap:
        return None
    bell = _best_bell(patches, expected)
    if not bell or not (expected or _has_signal_above(bell)):
        return None
    noise = bell.noise()
    if not _shows_in_other_views(plane, noise):
        return None
    return None if plane.ndim == 1 and _has_plateau(plane, noise.growth.level) else noise


def _best_bell(patches: Survey, expected: bool) -> Bell | None:
    """Try the bands in which noise could show, given how steeply the floor falls."""
    floor = patches.floor(patches.quiet(QUIET_SHARE)).clip(min=TINY)
    top = np.median(floor[patches.quarters[-1]]) / np.median(floor[patches.ring(*MIDDLE)])
    if top < STEEP:
        return next(filter(None, (_steep(patches, floor, edge, expected) for edge in EDGES)), None)
    if len(patches.shape) == 1:  # a steady signal may have any gentle spectrum
        return None
    if (bell := _gentle(patches, floor)) or top >= HALF_STEEP:
        return bell
    return _steep(patches, floor, EDGES[0], expected, ONE_AXIS_TAIL)  # smeared along one axis?


def _gentle(patches: Survey, floor: Floats) -> Bell | None:
    """A slight smear bends the spectrum down towards its top, and texture over white noise up."""
    *_, second, third, last = patches.quarters
    if np.median(floor[third]) < GENTLE_FALL * np.median(floor[last]):
        return None
    bell = fit_bell(patches, floor, [third, last], 2 * np.sin(np.pi / 2 * patches.frequencies))
    if not bell or bell.width < GENTLE_WIDTH or bell.excess(second) > GENTLE_EXCESS:
        return None
    return bell if bell.unshared() < UNSHARED else None


def _steep(
    patches: Survey, floor: Floats, edge: float, expected: bool, most_tail: float = np.inf
) -> Bell | None:
    """Noise that was resampled, so that it falls off a cliff at `edge`, or was smeared widely."""
    inside, *bands, _, outside = map(patches.ring, edge * RINGS[:-1], edge * RINGS[1:])
    if not all(map(len, [inside, *bands])):
        return None
    if not (bell := fit_bell(patches, floor, bands, np.pi * patches.frequencies)):
        return None
    excess, tail = bell.excess(inside), bell.excess(outside)
    if tail > most_tail or (excess > POWER_LAW_EXCESS and tail > POWER_LAW_TAIL):
        return None
    unshared = bell.unshared()
    if tail < CLIFF_TAIL and unshared < UNSHARED and bell.width * edge < CLIFF_WIDTH:
        # It was white, so in a picture what rises towards low frequencies is texture.
        coarse, fine = (np.median(bell.floor[band]) for band in bands)
        top = min(coarse, HEADROOM * fine) if len(patches.shape) > 1 else np.inf
        return replace(bell, power=bell.power.clip(max=top))
    limit = TEXTURE * (IF_SHORT_TAIL if tail < SHORT_TAIL else 1) * (IF_EXPECTED if expected else 1)
    return bell if edge == EDGES[0] and LEAST_EXCESS < excess < limit / unshared else None


def _has_signal_above(bell: Bell) -> bool:
    """With nothing above it, the floor may as well be the signal."""
    means, size = bell.patches.means / bell.patches.unit, math.prod(bell.patches.shape)
    return np.var(means) > SIGNAL_ABOVE * bell.power[0] / size


def _shows_in_other_views(plane: Floats, noise: ChannelNoise) -> bool:
    """Whether the noise is there between the edges, and between the lines of the spectrum."""
    assert noise.spectrum is not None
    # Every other sample, since enlarging a picture may have repeated each.
    steps = between_events(plane[(slice(1, None, 2),) * plane.ndim])[0]
    in_steps = noise.growth.least * (1 - max(neighbour_correlations(noise.spectrum)) ** 2)
    views = steps / np.sqrt(in_steps), *between_lines(plane, noise)
    return min(views) >= CONFIRMS * noise.growth.level


def _has_plateau(signal: Floats, level: float) -> bool:
    """Whether white noise lies under the floor, beyond that of rounding. Then that is signal."""
    values = sample_values(signal)
    quantum = np.diff(np.unique(values)).min()
    if min(between_lines(signal), default=np.inf) < max(STOPBAND * level, ROUNDING * quantum):
        return False
    # Interpolation lets more through, but leaves a null at Nyquist.
    power = welch(filled((signal - np.median(values)) / level), (NULL_SEGMENT,))
    return power[AT_NYQUIST].mean() > NULL * np.median(power[BELOW_NYQUIST])
