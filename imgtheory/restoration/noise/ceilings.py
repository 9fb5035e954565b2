"""Upper bounds on the noise, from views in which tones or spikes take up little room.

White Gaussian noise looks the same in every basis, and a signal does not. So the least level
found in any basis bounds the noise. Given a model, a view is divided by what that model expects
there, and should then show the model's own level.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.special import ndtri

from ...checks import Floats
from ..sampling import Shape, fitting_patch, sample_patches
from .growth import Growth
from .model import ChannelNoise
from .spectra import resampled, taper, tapered_frequencies, tapered_spectra
from .survey import RANGE, centred, unspoilt, usable_patches

FEWEST_TO_REFUTE = 150  # values in a view of a model: fewer contradict a true one by chance
GAUSSIAN_PHOTONS = 24  # in a window or a run; with fewer, photons are spikes themselves

WINDOWS = {1: (32, 256, 4096), 2: (16, 32, 128), 3: (12, 26)}  # short for chirps, long for chords
WINDOW_SAMPLES, WINDOW_OVERLAP = 2**14, 4  # the most, and how many times over: more take longer
SMALLEST_WINDOW, SHORTEST_ROW, FEWEST_COEFFICIENTS = 32, 4, 9  # less has no room between lines
MOST_BETA = 14  # Kaiser's β: higher hides stronger tones, and widens their lines
QUIET_SHARE, QUIET_COEFFICIENTS = 1 / 4, 1000  # whichever is more: fewer find shorter pauses

ROWS, ROW_LENGTH = 400, 30  # that are read along each axis: precision against time
RUN_LENGTHS = 2, 4, 6  # short ones fit between dense events, and long ones cancel curves
FEWEST_RUNS, FEW_SAMPLES = 4, 2000  # the runs overlap, if the samples are that few
LEAST_MOVING = 0.4  # of the steps: with fewer, the data is a drawing or its noise is rounded away

FINE = {1: 0.2, 2: 0.5, 3: 0.4}  # of Nyquist, above which differences do not cancel a tone
EMPTY, FEWEST_KNOWN = 0.02, 0.3  # shares of samples that make a long gap, and that can show a line
SHORTEST_BROKEN_ROW, LOCAL_MEAN = 8, 5  # in samples: a longer mean leaves more of the slow signal
BROKEN_BETA = 3  # low, since the gaps leak more than any taper does
LINE_POWER, LINES_SHARE = 8, 0.12  # over the median; noise has a few hundredths in such lines

CORE_SHARES, CORE_VALUES = (1 / 20, 1 / 3), 80  # to start from: fewer find a smaller core, or luck
CORE_WIDTH, CORE_VARIANCE = 2.5, 0.911  # a unit Gaussian has this variance within that width


def between_lines(plane: Floats, model: ChannelNoise | None = None) -> list[float]:
    """The level between the spectrum's lines, in windows of each size, tapered so none leaks."""
    levels = []
    for shape in sorted({tuple(min(n, side) for n in plane.shape) for side in WINDOWS[plane.ndim]}):
        count = min(WINDOW_SAMPLES, WINDOW_OVERLAP * plane.size) // math.prod(shape)
        patches = usable_patches(plane, shape, max(count, 1), lenient=False)
        if not len(patches) or math.prod(shape) < SMALLEST_WINDOW or shape[-1] < SHORTEST_ROW:
            continue
        beta = min(min(shape) / 2, MOST_BETA)
        _, detail, unit = centred(patches)
        spectra = _complex_coefficients(detail, beta)
        if model:
            spectra = _over_model(spectra, patches, beta, model)
        if spectra.size >= (FEWEST_TO_REFUTE if model else FEWEST_COEFFICIENTS):
            # Real parts choose the quieter patches, and imaginary parts measure them.
            order = np.argsort(np.median(np.abs(spectra.real), axis=1))
            quiet = max(int(QUIET_SHARE * len(order)), 1 + QUIET_COEFFICIENTS // spectra.shape[1])
            levels.append(unit * np.sqrt(2) * _core_level(spectra.imag[order[:quiet]]))
    return levels


def between_events(plane: Floats, growth: Growth | None = None) -> list[float]:
    """The level between spikes and edges, in differences of each order along the best axis."""
    levels = dict.fromkeys(RUN_LENGTHS, np.inf)
    for axis in range(plane.ndim):
        values, places = _runs(plane, axis)
        scales: Floats = np.ones(len(values))
        if growth:
            crowded, scales = _where_gaussian(growth, values.mean(axis=1), values.shape[1])
            values, places = values[crowded], places[crowded]
        if len(values) < (FEWEST_TO_REFUTE if growth else FEWEST_RUNS):
            continue
        steps = np.abs(np.diff(values))
        if np.count_nonzero(steps) <= LEAST_MOVING * steps.size:
            return [0.0] * len(levels)
        unit, quantum = np.median(steps[steps > 0]), steps[steps > 0].min()
        values = (values - values[:, :1]) / unit
        if not steps.all():  # undo the rounding, whose ties would pass for silence
            values += quantum / unit * np.random.default_rng(0).uniform(-0.5, 0.5, values.shape)
        for length in RUN_LENGTHS:
            if length <= values.shape[1]:
                differences = _differences(values[:, :length], places[:, :length])
                levels[length] = min(levels[length], unit * _core_level(differences / scales))
    return list(levels.values())


def has_hidden_lines(plane: Floats, level: float) -> bool:
    """Whether scattered gaps have broken up a tone, which may then have passed for noise."""
    shape = fitting_patch(plane.shape, WINDOWS[plane.ndim][-2])
    count = WINDOW_OVERLAP * WINDOW_SAMPLES // math.prod(shape)
    patches, axes = sample_patches(plane, shape, count) / level, tuple(range(1, 1 + plane.ndim))
    patches = patches[np.mean(~np.isnan(patches), axis=axes) > EMPTY]
    if (known := ~np.isnan(patches)).all() or shape[-1] < SHORTEST_BROKEN_ROW:
        return False
    if known.mean() < FEWEST_KNOWN:
        return True
    sums = ndimage.uniform_filter(np.nan_to_num(patches), LOCAL_MEAN, axes=axes)
    counts = ndimage.uniform_filter(1.0 * known, LOCAL_MEAN, axes=axes).clip(min=1 / RANGE)
    spectra = _complex_coefficients(np.where(known, patches - sums / counts, 0), BROKEN_BETA)
    radius = np.linalg.norm(np.meshgrid(*_frequencies(shape), indexing="ij"), axis=0).ravel()
    power = np.abs(spectra[:, radius > FINE[plane.ndim]]) ** 2
    order = np.argsort(power.sum(axis=1) / known.sum(axis=axes))
    quiet = power[order[: 1 + int(QUIET_SHARE * len(order))]]
    lines = quiet > LINE_POWER * np.median(quiet, axis=1, keepdims=True)
    return quiet[lines].sum() > LINES_SHARE * quiet.sum()


def _core_level(values: Floats) -> float:
    """The standard deviation of the narrowest Gaussian that a good part of the values share."""
    sizes, (least, most) = np.sort(np.abs(values), axis=None), CORE_SHARES
    rank = int(max(least * len(sizes), min(most * len(sizes), CORE_VALUES)))
    if not (unit := sizes[rank]) > 0:
        return 0.0
    sizes = (sizes / unit).clip(max=RANGE)
    squares = np.cumsum(sizes**2)
    # Start from the Gaussian that has this quantile, and refit it to the values that it covers.
    level, count = 1 / ndtri(0.5 + (rank + 1) / (len(sizes) + 1) / 2), 0
    while count != (count := max(sizes.searchsorted(CORE_WIDTH * level), 1)):
        level = np.sqrt(squares[count - 1] / count / CORE_VARIANCE)
    return float(unit * level)


def _complex_coefficients(patches: Floats, beta: float) -> np.ndarray:
    """Rows of `tapered_spectra`, without the ends of the last axis, where they may be real."""
    return tapered_spectra(patches, beta)[..., 1:-1].reshape(len(patches), -1)


def _frequencies(shape: Shape) -> list[Floats]:
    """Those of `_complex_coefficients` along each axis."""
    *others, last = tapered_frequencies(shape)
    return [*others, last[1:-1]]


def _over_model(
    spectra: np.ndarray, patches: Floats, beta: float, model: ChannelNoise
) -> np.ndarray:
    """The coefficients in which the model expects strong Gaussian noise, over its relative size."""
    shape = patches.shape[1:]
    weights = taper(shape, beta).ravel() ** 2
    means = patches.reshape(len(patches), -1) @ weights
    crowded, scales = _where_gaussian(model.growth, means, 1 / weights.max())
    spectra = spectra[crowded] / scales[:, None]
    if model.spectrum is None:
        return spectra
    power = resampled(model.spectrum, _frequencies(shape)).ravel()
    return spectra[:, power > 1] / np.sqrt(power[power > 1])


def _where_gaussian(growth: Growth, means: Floats, samples: float) -> tuple[np.ndarray, Floats]:
    """Which means of so many samples hold photons enough, and the relative level at those."""
    variances = growth.relative_variance(means)
    crowded = samples * variances > GAUSSIAN_PHOTONS * growth.slope**2
    return crowded, np.sqrt(variances[crowded])


def _differences(values: Floats, places: np.ndarray) -> Floats:
    """Divided differences of unit norm, which cancel a polynomial however it is sampled."""
    if (np.diff(places) == 1).all():
        places = places[:1]
    weights = 1 / (places[:, :, None] - places[:, None] + np.eye(places.shape[1])).prod(axis=2)
    return np.vecdot(weights, values) / np.linalg.norm(weights, axis=1)


def _runs(plane: Floats, axis: int) -> tuple[Floats, np.ndarray]:
    """Rows of successive samples along an axis, skipping gaps, and their places along it."""
    length = min(plane.shape[axis], ROW_LENGTH)
    shape = tuple(length if other == axis else 1 for other in range(plane.ndim))
    rows = sample_patches(plane, shape, ROWS).reshape(-1, length).astype(float)
    if (usable := unspoilt(rows)).any():
        rows = rows[usable]
    run = min(length, RUN_LENGTHS[-1])
    gaps_last = np.argsort(np.isnan(rows), axis=1, kind="stable")
    stride = run if rows.size > FEW_SAMPLES else 1
    places = sliding_window_view(gaps_last, run, axis=1)[:, ::stride]
    values = np.take_along_axis(rows[:, None], places, axis=2)
    usable = np.ptp(values, axis=2) > 0  # neither silent nor short of samples
    return values[usable], places[usable]
