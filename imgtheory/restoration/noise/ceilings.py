"""Upper bounds on the noise, from views in which tones or spikes take up little room.

White Gaussian noise looks the same in every basis, and a signal does not. So the least level
found in any basis bounds the noise. Given a model, a view is divided by what that model expects
there, and should then show the model's own level.
"""

import math
from functools import lru_cache, reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.fft import fftfreq, rfftfreq, rfftn
from scipy.special import ndtri

from ...checks import Floats
from ..sampling import Shape, fitting_patch, sample_patches
from .growth import Growth
from .model import ChannelNoise, resampled
from .survey import centred, unspoilt, usable_patches

TAPERED_SIDES = {1: (32, 256, 4096), 2: (16, 32, 128), 3: (12, 26)}
TAPERED_SAMPLES = 2**14
LINES, RUN_LENGTHS = 400, (2, 4, 6)
FINE = {1: 0.1, 2: 0.25, 3: 0.2}  # cycles a sample, above which differences do not cancel a tone
CONFIRMS = 0.6  # the least share of a model's level that a view must show, to bear it out
LINE_POWER, LINES_SHARE = 8, 0.12  # over the median; noise has a few hundredths in such lines
FEWEST_KNOWN = 0.3  # a smaller share of the samples could not show a line
FEWEST_TO_REFUTE = 150  # values in a view of a model: fewer contradict a true one by chance
GAUSSIAN_PHOTONS = 24  # in a window or a run; with fewer, photons are spikes themselves


def between_lines(plane: Floats, model: ChannelNoise | None = None) -> list[float]:
    """The level between the spectrum's lines, in windows of each size, tapered so none leaks."""
    levels = []
    for shape in sorted({tuple(np.minimum(n, plane.shape)) for n in TAPERED_SIDES[plane.ndim]}):
        count = min(TAPERED_SAMPLES, 4 * plane.size) // math.prod(shape)
        patches = usable_patches(plane, shape, max(count, 1), lenient=False)
        if len(patches) and math.prod(shape) >= 32 and shape[-1] > 3:
            window = kaiser_window(shape, min(min(shape) / 2, 14))
            _, detail, unit = centred(patches)
            spectra = _spectra(detail, window)
            if model:
                spectra = _over_model(spectra, patches, window, model)
            if spectra.size > (FEWEST_TO_REFUTE if model else 8):
                # Real parts choose the quieter patches, and imaginary parts measure them.
                order = np.argsort(np.median(np.abs(spectra.real), axis=1))
                quiet = order[: max(len(order) // 4, 1 + 1000 // spectra.shape[1])]
                levels.append(unit * core_level(spectra.imag[quiet]))
    return levels


def between_events(plane: Floats, growth: Growth | None = None) -> list[float]:
    """The level between spikes and edges, in differences of each order along the best axis."""
    levels = dict.fromkeys(RUN_LENGTHS, np.inf)
    for axis in range(plane.ndim):
        values, places = _runs(plane, axis)
        scales = np.ones(len(values))
        if growth:
            variances = growth.relative_variance(values.mean(axis=1))
            crowded = values.shape[1] * variances > GAUSSIAN_PHOTONS * growth.slope**2
            values, places, scales = values[crowded], places[crowded], np.sqrt(variances[crowded])
        if len(values) < (FEWEST_TO_REFUTE if growth else 4):
            continue
        steps = np.abs(np.diff(values))
        if np.count_nonzero(steps) <= 0.4 * steps.size:
            return [0.0] * len(levels)
        unit, quantum = np.median(steps[steps > 0]), steps[steps > 0].min()
        values = (values - values[:, :1]) / unit
        if not steps.all():  # undo the rounding, whose ties would pass for silence
            values += quantum / unit * np.random.default_rng(0).uniform(-0.5, 0.5, values.shape)
        for length in RUN_LENGTHS:
            if length <= values.shape[1]:
                differences = _differences(values[:, :length], places[:, :length])
                levels[length] = min(levels[length], unit * core_level(differences / scales))
    return list(levels.values())


def has_hidden_lines(plane: Floats, level: float) -> bool:
    """Whether scattered gaps have broken up a tone, which may then have passed for noise."""
    shape = fitting_patch(plane.shape, TAPERED_SIDES[plane.ndim][-2])
    patches = sample_patches(plane, shape, 4 * TAPERED_SAMPLES // math.prod(shape)) / level
    axes = tuple(range(1, patches.ndim))
    patches = patches[np.isnan(patches).mean(axis=axes) < 0.98]
    if (known := ~np.isnan(patches)).all() or shape[-1] < 8:
        return False
    if known.mean() < FEWEST_KNOWN:
        return True
    sums = ndimage.uniform_filter(np.nan_to_num(patches), 5, axes=axes)
    counts = ndimage.uniform_filter(1.0 * known, 5, axes=axes).clip(min=1e-9)
    spectra = _spectra(np.where(known, patches - sums / counts, 0), kaiser_window(shape, 3))
    radius = np.linalg.norm(np.meshgrid(*_frequencies(shape), indexing="ij"), axis=0).ravel()
    power = np.abs(spectra[:, radius > FINE[plane.ndim]]) ** 2
    quiet = power[np.argsort(power.sum(axis=1) / known.sum(axis=axes))[: 1 + len(power) // 3]]
    lines = np.sum(quiet, where=quiet > LINE_POWER * np.median(quiet, axis=1, keepdims=True))
    return lines > LINES_SHARE * quiet.sum()


def core_level(values: Floats) -> float:
    """The standard deviation of the narrowest Gaussian that a good part of the values share."""
    sizes = np.sort(np.abs(values), axis=None)
    rank = max(len(sizes) // 20, min(len(sizes) // 3, 80))  # to start from: low, yet steady
    if not (unit := sizes[rank]) > 0:
        return 0.0
    squares = np.cumsum((sizes / unit).clip(max=1e9) ** 2)
    level, count = 1 / ndtri(0.5 + (rank + 1) / (len(sizes) + 1) / 2), 0
    while count != (count := max(sizes.searchsorted(2.5 * level * unit), 1)):
        level = np.sqrt(squares[count - 1] / count / 0.911)  # a Gaussian's variance within ±2.5
    return float(unit * level)


def kaiser_window(shape: Shape, taper: float) -> Floats:
    return reduce(np.multiply.outer, [_kaiser(int(n), float(taper)) for n in shape])


@lru_cache(64)
def _kaiser(length: int, taper: float) -> Floats:
    return np.kaiser(length + 2, taper)[1:-1]


def _spectra(patches: Floats, window: Floats) -> np.ndarray:
    """Rows of Fourier coefficients, whose real and imaginary parts have white noise's level."""
    spectra = rfftn(patches * window, axes=range(1, patches.ndim))[..., 1:-1]
    return spectra.reshape(len(spectra), -1) * np.sqrt(2 / np.sum(window**2))


def _frequencies(shape: Shape) -> list[Floats]:
    """Those of `_spectra` along each axis, in cycles a sample."""
    return [*(np.abs(fftfreq(n)) for n in shape[:-1]), rfftfreq(shape[-1])[1:-1]]


def _over_model(
    spectra: np.ndarray, patches: Floats, window: Floats, model: ChannelNoise
) -> np.ndarray:
    """The coefficients in which the model expects strong Gaussian noise, over its relative size."""
    weights = window.ravel() ** 2
    variances = model.growth.relative_variance(
        patches.reshape(len(patches), -1) @ weights / weights.sum()
    )
    crowded = weights.sum() * variances > GAUSSIAN_PHOTONS * model.growth.slope**2
    crowded &= (variances > model.growth.least) | (model.growth.slope == 0)
    spectra = spectra[crowded] / np.sqrt(variances[crowded, None])
    if model.spectrum is None:
        return spectra
    power = resampled(model.spectrum, [2 * f for f in _frequencies(window.shape)]).ravel()
    return spectra[:, power > 1] / np.sqrt(power[power > 1])


def _differences(values: Floats, places: np.ndarray) -> Floats:
    """Divided differences of unit norm, which cancel a polynomial however it is sampled."""
    if (np.diff(places) == 1).all():
        places = places[:1]
    weights = 1 / (places[:, :, None] - places[:, None] + np.eye(places.shape[1])).prod(axis=2)
    return np.vecdot(weights, values) / np.linalg.norm(weights, axis=1)


def _runs(plane: Floats, axis: int) -> tuple[Floats, np.ndarray]:
    """Rows of successive samples along an axis, skipping gaps, and their places along it."""
    length = min(plane.shape[axis], 30)
    shape = tuple(length if other == axis else 1 for other in range(plane.ndim))
    lines = sample_patches(plane, shape, LINES).reshape(-1, length).astype(float)
    if (usable := unspoilt(lines)).any():
        lines = lines[usable]
    run = min(length, RUN_LENGTHS[-1])
    order = np.argsort(np.isnan(lines), axis=1, kind="stable")
    places = sliding_window_view(order, run, axis=1)[:, :: run if lines.size > 2000 else 1]
    values = np.take_along_axis(lines[:, None], places, axis=2)
    usable = np.ptp(values, axis=2) > 0  # neither silent nor short of samples
    return values[usable], places[usable]
