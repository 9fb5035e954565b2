"""The model that a call stands for: from its `sigma`, from its `noise`, or from its data."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Floats, as_array, checked_sigma
from ..inputs import Channels
from .correlation import correlation
from .growth import Growth
from .measure import measure
from .model import ChannelNoise, Noise
from .recorded import sampled_noise
from .spectra import averaged


def noise_for(
    data: Channels, sigma: ArrayLike | None, noise: Noise | ArrayLike | None
) -> tuple[Noise, dict[int, Floats]]:
    """The model, and for each channel whose level varies, its map. The model has the highest."""
    if sigma is None:
        return measure(data) if noise is None else _fitted_to(data, noise), {}
    if noise is not None:
        raise ValueError("give sigma or noise, not both: sigma stands for white noise")
    return _white(data, sigma)


def _fitted_to(data: Channels, noise: Noise | ArrayLike) -> Noise:
    """The model, with an entry for each of the data's channels and an axis for each of theirs."""
    model = noise if isinstance(noise, Noise) else _sampled(data, as_array(noise))
    count, ndim = len(data.planes), data.planes[0].ndim
    if len(model.channels) == 1:
        model = replace(model, channels=model.channels * count, correlation=np.eye(count))
    if len(model.channels) != count:
        raise ValueError(
            f"noise has {len(model.channels)} channels and the data has {count}; check their "
            "channel_axis, and that both are real or both complex"
        )
    return replace(
        model, channels=tuple(each and _with_axes(each, ndim) for each in model.channels)
    )


def _white(data: Channels, sigma: ArrayLike) -> tuple[Noise, dict[int, Floats]]:
    shape = data.values.shape
    if np.shape(sigma) == shape and (gaps := np.isnan(data.values)).any():  # they need no level
        sigma = np.where(gaps, np.nanmax(sigma), sigma)
    levels = np.broadcast_to(checked_sigma(sigma, shape, or_zero=True), shape)
    planes = data.split(*[levels] * (1 + np.iscomplexobj(data.values)))
    highest = [float(plane.max()) for plane in planes]
    least = float(np.finfo(data.values.dtype).smallest_subnormal)
    channels = tuple(ChannelNoise(Growth(top)) if top >= least else None for top in highest)
    maps = {n: plane for n, plane in enumerate(planes) if plane.min() < highest[n]}
    return Noise(channels, np.eye(len(planes)), planes[0].ndim, data.axis), maps


def _sampled(data: Channels, noise: np.ndarray) -> Noise:
    if noise.ndim == 0:
        raise TypeError("noise must be a model or an array of noise; give a level as sigma")
    if data.axis is not None and (
        noise.ndim >= data.values.ndim or _is_frame(noise, data, data.axis)
    ):
        sample = Channels(noise, data.axis, "noise")
    else:
        sample = Channels(noise[None], 0, "noise")
    channels = tuple(map(sampled_noise, sample.planes))
    return Noise(channels, correlation(sample.planes, channels), sample.planes[0].ndim, data.axis)


def _is_frame(noise: np.ndarray, data: Channels, axis: int) -> bool:
    """Whether a sample with fewer axes than the data is one of its frames, and not one channel."""
    return noise.ndim >= max(-axis, 2) and noise.shape[axis] == data.values.shape[axis]


def _with_axes(noise: ChannelNoise, ndim: int) -> ChannelNoise:
    """A frame's noise is independent from frame to frame; a stack's is averaged over them."""
    if noise.spectrum is None or ndim == 0:
        return noise
    spectrum = averaged(noise.spectrum, noise.spectrum.ndim - ndim)
    return replace(noise, spectrum=np.array(spectrum, ndmin=ndim))
