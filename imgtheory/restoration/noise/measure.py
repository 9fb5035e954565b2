"""Measure the noise in data, with nothing else to go on."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Floats
from ..inputs import Channels, varies
from ..sampling import sample_values
from .compression import compression_level
from .correlation import correlation
from .growth import Growth
from .model import ChannelNoise, Noise
from .plateau import plainly_white
from .smear import smeared_noise
from .spectra import neighbour_correlations
from .survey import survey
from .white import SIDES, most_white_noise, white_noise

ALIKE = 0.15  # the most that two channels' neighbour correlations differ, if one cause smeared both


def estimate_noise(data: ArrayLike, channel_axis: int | None = None) -> Noise:
    """Measure z in y = x + z, equation (1): its level, its spectrum and its growth with x.

    Noise is the floor that the quietest patches share. Where a floor could as well be texture
    or a steady signal, it is not counted. In one dimension that leaves white noise, and noise
    that was resampled or smoothed; for any other, give `denoise` a sample of it.

    Parameters
    ----------
    data, channel_axis
        As in `denoise`.

    Returns
    -------
    Noise
        The model that `denoise` would measure for itself. Print it to check it, or pass it as
        `noise` to treat many frames or tiles alike.

    Examples
    --------
    >>> import numpy as np
    >>> import imgtheory as it
    >>> y = np.sin(np.arange(100_000) / 50) + np.random.default_rng(0).normal(0, 0.25, 100_000)
    >>> print(it.estimate_noise(y))
    White noise of standard deviation 0.2..., whatever the signal.
    """
    return measure(Channels(data, channel_axis))


def estimate_sigma(data: ArrayLike, channel_axis: int | None = None) -> float:
    """Estimate the standard deviation of z in y = x + z, equation (1), taking it to be white.

    It is read from the finest detail of the quietest patches, between any tones and spikes.
    Gaps and saturated, padded or silent regions are left out.

    Parameters
    ----------
    data, channel_axis
        As in `denoise`.

    Returns
    -------
    float
        The noise level in the data's units; for several channels, the root mean square over
        those that are not constant. It is 0 if no patch shows noise, and for fewer than 16
        samples. Fine texture everywhere reads as noise, and noise that is correlated or grows
        with the signal reads too low. `estimate_noise` tells these apart.

    Examples
    --------
    >>> import numpy as np
    >>> import imgtheory as it
    >>> y = np.sin(np.arange(20_000) / 50) + np.random.default_rng(0).normal(0, 0.3, 20_000)
    >>> y[:12_000] = 0
    >>> print(f"{it.estimate_sigma(y):.1f}")
    0.3
    """
    planes = filter(varies, Channels(data, channel_axis).planes)
    levels = [most_white_noise(plane, survey(plane, SIDES[plane.ndim])) for plane in planes]
    return math.hypot(*levels) / math.sqrt(len(levels) or 1)


def measure(data: Channels) -> Noise:
    """`estimate_noise`, for data that is already in channels."""
    varying = {n: plane for n, plane in enumerate(data.planes) if varies(plane)}
    found = {n: _channel_noise(plane) for n, plane in varying.items()}
    if data.planes[0].ndim > 1 or np.iscomplexobj(data.values):
        found |= _smeared_alike(varying, found)
    blocky = compression_level(list(varying.values()))
    if blocky > max((noise.growth.level for noise in found.values() if noise), default=0):
        found = dict.fromkeys(varying, ChannelNoise(Growth(blocky), compressed=True))
    channels = tuple(map(found.get, range(len(data.planes))))
    between = correlation(data.planes, channels)
    return Noise(channels, between, data.planes[0].ndim, data.axis)


def _smeared_alike(
    planes: dict[int, Floats], found: dict[int, ChannelNoise | None]
) -> dict[int, ChannelNoise | None]:
    """What smeared one channel's noise most likely smeared the others', so look at them again."""
    if not (smears := _smears(found)):
        return {}
    usual = np.mean(list(smears.values()), axis=0)
    again = {n: smeared_noise(planes[n], expected=True) for n in planes if n not in smears}
    return {n: again[n] for n, own in _smears(again).items() if np.allclose(own, usual, atol=ALIKE)}


def _smears(found: dict[int, ChannelNoise | None]) -> dict[int, list[float]]:
    """How neighbours correlate, in each channel whose noise is not white."""
    return {
        n: neighbour_correlations(noise.spectrum)
        for n, noise in found.items()
        if noise and noise.spectrum is not None
    }


def _channel_noise(plane: Floats) -> ChannelNoise | None:
    patches = survey(plane, SIDES[plane.ndim])
    if patches and not plainly_white(patches) and (smeared := smeared_noise(plane)):
        return smeared
    growth = white_noise(plane, patches)
    last_digit = np.finfo(plane.dtype).eps * np.median(np.abs(sample_values(plane)))
    return ChannelNoise(growth) if growth and growth.level > last_digit else None
