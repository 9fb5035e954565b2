"""The noise model, and its description in words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...checks import Floats
from .growth import Growth
from .spectra import along, neighbour_correlations, resampled


@dataclass(frozen=True, eq=False)
class ChannelNoise:
    """One channel's noise."""

    growth: Growth
    spectrum: Floats | None = None  # power, with a mean of 1; None if white
    compressed: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Noise:
    """A model of z in (1): its level, its spectrum and its growth with the signal, by channel.

    `estimate_noise` makes one, `denoise` takes one, and printing it gives it in words. The real
    and imaginary parts of complex data count as successive channels.

    Examples
    --------
    >>> import numpy as np
    >>> import imgtheory as it
    >>> counts = np.random.default_rng(0).poisson(np.linspace(5, 200, 50_000))
    >>> noise = it.estimate_noise(4 * counts)
    >>> print(noise.gain.round(), np.sqrt(noise.variance(400)).round(-1))
    [4.] 40.0
    """

    channels: tuple[ChannelNoise | None, ...]
    correlation: Floats  # between the channels
    ndim: int  # of one channel
    channel_axis: int | None  # counted from the end

    @property
    def sigma(self) -> Floats:
        """Each channel's standard deviation at its typical signal, and 0 where none was found."""
        return np.array([noise.growth.level if noise else 0.0 for noise in self.channels])

    @property
    def gain(self) -> Floats:
        """Each channel's rise in variance for a unit of signal, which is the size of a photon."""
        return self.sigma * [noise.growth.slope if noise else 0 for noise in self.channels]

    def variance(self, signal: ArrayLike, channel: int = 0) -> Floats:
        """The noise's variance where the clean signal has these values."""
        x, noise = np.asarray(signal, float), self.channels[channel]
        return noise.growth.level**2 * noise.growth.relative_variance(x) if noise else 0 * x

    def spectrum(self, frequencies: ArrayLike, axis: int = -1, channel: int = 0) -> Floats:
        """The power over its mean, along lines of one axis, at 0 to 0.5 cycles a sample."""
        noise, wanted = self.channels[channel], 2 * np.abs(np.asarray(frequencies, float))
        if not noise or noise.spectrum is None:
            return np.ones_like(wanted)
        return resampled(along(noise.spectrum, axis), [wanted.ravel()]).reshape(wanted.shape)

    def __repr__(self) -> str:
        lines = [_in_words(noise) for noise in self.channels]
        if len(lines) == 1:
            return lines[0]
        lines = [f"Channel {n}: {line}" for n, line in enumerate(lines)]
        between = self.correlation[np.triu_indices(len(lines), 1)]
        if between.any():
            strongest = between[np.abs(between).argmax()]
            lines.append(f"The channels share noise, with correlations of up to {strongest:.2f}.")
        return "\n".join(lines)


def _in_words(noise: ChannelNoise | None) -> str:
    if not noise:
        return "No noise that can be told from the signal."
    growth = noise.growth
    level = f"standard deviation {growth.level:.3g}"
    if noise.compressed:
        return f"Noise in the blocks of JPEG compression, treated as white with {level}."
    words = f"{'White' if noise.spectrum is None else 'Correlated'} noise of {level}"
    if growth.slope:
        gain, zero = growth.slope * growth.level, growth.centre - growth.level / growth.slope
        words += (
            f" at a signal of {growth.centre:.5g}. Its variance is about"
            f" {gain:.3g} × (signal {'-' if zero > 0 else '+'} {abs(zero):.4g})."
        )
    else:
        words += ", whatever the signal."
    if noise.spectrum is not None:
        each = " and ".join(f"{value:z.2f}" for value in neighbour_correlations(noise.spectrum))
        words += f" Neighbours correlate at {each}{' along the axes' * (noise.spectrum.ndim > 1)}."
    return words
