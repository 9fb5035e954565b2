"""Correlated noise becomes white if each frequency is divided by the noise's amplitude there."""

import numpy as np
from scipy import ndimage
from scipy.fft import dctn, idctn

from ..checks import Floats
from .noise.spectra import on_grid

MARGIN = 1.05  # on the amplitude: too little leaves blotches, which cost more than too much does
# Frequencies with less noise than this share of the mean are not whitened all the way: that
# would swell the signal's finest detail until it hid everything else.
LEAST_WHITENED = 0.6
LINE, SURROUNDINGS = 10, 33  # a line has this many times the power of so many entries around it
LINE_WIDTH = 8  # entries over which the data at a line is averaged: fewer mistake hum for signal
CAUTION = 3  # on the powers of signal and hum: more keeps a signal at a line, and more of the hum


def whitened(y: Floats, spectrum: Floats) -> Floats:
    """y in the basis where noise of this spectrum is white. It may be overwritten."""
    amplitude = _amplitude(spectrum, y)
    return _filtered(y, 1 / np.maximum(amplitude, LEAST_WHITENED * amplitude.mean()))


def coloured(noise: Floats, spectrum: Floats) -> Floats:
    """White noise, with this spectrum given back to it. It may be overwritten."""
    return _filtered(noise, _amplitude(spectrum, noise))


def remaining_hum(y: Floats, noise: Floats, spectrum: Floats) -> Floats | float:
    """What `noise` leaves in the signal y of the spectrum's lines, which outlast any patch.

    At a line, the signal is taken to be as strong as the data is at the frequencies around.
    """
    # The running minimum keeps the low end of red noise from counting as a line.
    around = np.maximum(
        ndimage.median_filter(spectrum, SURROUNDINGS), np.minimum.accumulate(spectrum)
    )
    if not (is_line := spectrum > LINE * around).any():
        return 0.0
    lines = on_grid(1.0 * is_line, y.shape) > 0
    power, energy = _amplitude(spectrum, y) ** 2, dctn(y, norm="ortho").astype(float) ** 2
    entry = max(len(y) // len(spectrum), 1)  # the data's frequencies in one of the spectrum's
    signal = ndimage.uniform_filter1d(energy * ~lines, SURROUNDINGS * entry)
    # What the data has at the line itself, beyond any hum, is signal too.
    signal += ndimage.uniform_filter1d(energy - CAUTION * power, LINE_WIDTH * entry).clip(min=0)
    return _filtered(y - noise, lines * (1 - CAUTION * signal / power).clip(0, 1))


def _amplitude(spectrum: Floats, like: Floats) -> Floats:
    return MARGIN * np.sqrt(on_grid(spectrum.astype(np.float32), like.shape))


def _filtered(y: Floats, response: Floats) -> Floats:
    coefficients = dctn(y, overwrite_x=True)
    coefficients *= response
    return idctn(coefficients, overwrite_x=True)
