"""Seeded mixtures of the things that have been mistaken for noise, in units of the noise.

Run this file to count how often `denoise` breaks its promise, on seeds that no test uses.
"""

import numpy as np
from scipy.signal import lfilter

from imgtheory import denoise

METHODS = "auto", "wavelet", "patches", "groups"
HALF_A_DECIBEL = 10 ** (0.5 / 20)
SHAPES = {1: (300, 12_000), 2: (40, 130), 3: (14, 34)}  # the least and greatest side
SMALL_SHAPES = {1: (8, 300), 2: (4, 40), 3: (3, 14)}
HARSH = "small", "coarse", "silent", "clipped"


def size(rng, low, high):
    return np.exp(rng.uniform(np.log(low), np.log(high)))


def along(rng, shape):
    """Distance in a random direction."""
    direction = rng.standard_normal(len(shape))
    return np.tensordot(direction / np.linalg.norm(direction), np.indices(shape), 1)


def tone(rng, shape):
    return np.sin(2 * np.pi * size(rng, 0.003, 0.5) * along(rng, shape) + rng.uniform(0, 7))


def chirp(rng, shape):
    t = along(rng, shape)
    return np.sin(rng.uniform(0.2, 1) * np.pi * t**2 / (2 * np.abs(t).max()))


def steps(rng, shape):
    cells = (along(rng, shape) // size(rng, 6, max(*shape, 12) / 2)).astype(int)
    return rng.standard_normal(np.ptp(cells) + 1)[cells - cells.min()]


def spikes(rng, shape):
    return rng.standard_normal(shape) * (rng.random(shape) < size(rng, 0.001, 0.05))


def pulses(rng, shape):
    return 1.0 * (np.indices(shape) % rng.integers(4, 40) == 0).all(axis=0)


def chequers(rng, shape):
    return 1.0 * ((np.indices(shape) // rng.integers(1, 17)).sum(axis=0) % 2)


def bursts(rng, shape):
    """A rough signal with pauses."""
    x = rng.standard_normal(shape)
    for axis in range(len(shape)):
        x = lfilter([0.44], [1, -0.9], x, axis)
    return x * (np.arange(shape[-1]) % (shape[-1] // 2) < shape[-1] // 4)


def ramp(rng, shape):
    return along(rng, shape) / max(shape)


PARTS = tone, chirp, steps, spikes, pulses, chequers, bursts, ramp


def signal(rng, shape):
    """A sum of one to three parts, each up to 1,000 times the noise, and their description."""
    parts = [
        (PARTS[n], size(rng, 0.3, 1000)) for n in rng.integers(len(PARTS), size=rng.integers(1, 4))
    ]
    x = sum(height * part(rng, shape) for part, height in parts)
    return x, ", ".join(f"{part.__name__} {height:.3g}" for part, height in parts)


def mixture(seed, ndim):
    """A signal, the same with unit noise and perhaps rounding and gaps, and a description."""
    rng = np.random.default_rng([seed, ndim])
    shape = tuple(int(size(rng, *SHAPES[ndim])) for _ in range(ndim))
    x, words = signal(rng, shape)
    y = x + rng.standard_normal(shape)
    if rng.random() < 0.3:
        quantum = size(rng, 0.3, 2)
        y, words = quantum * np.round(y / quantum), f"{words}, rounded to {quantum:.2f}"
    if rng.random() < 0.3:
        share = size(rng, 0.01, 0.7)
        y[rng.random(shape) < share], words = np.nan, f"{words}, {share:.0%} missing"
    if rng.random() < 0.1:
        y[len(y) // 3 : len(y) // 2], words = np.nan, f"{words}, a long gap"
    return x, y, f"{shape}: {words}"


def rms(error):
    return np.sqrt(np.nanmean(np.square(error)))


def harm(seed, ndim, method):
    """With an event added, in any units: the error and the event's loss, over their limits."""
    x, y, _ = mixture(seed, ndim)
    rng = np.random.default_rng(seed)
    place = rng.choice(np.flatnonzero(~np.isnan(y))[[0, -1, rng.integers(100)]])
    height = rng.choice([-1, 1]) * size(rng, 50, rng.choice([60, 1e6]))
    x.flat[place] += height
    y.flat[place] += height
    scale = size(rng, 1e-9, 1e9)
    error = denoise(scale * y, method=method) / scale - x
    return rms(error) / rms(y - x) / HALF_A_DECIBEL, abs(error.flat[place]) / (
        0.05 * abs(height) + 3
    )


def harsh_harm(seed, kind):
    """The error over its limit, for data that is tiny, or has lost its noise in places."""
    rng, ndim = np.random.default_rng(seed), 1 + seed % 3
    sides = (SMALL_SHAPES if kind == "small" else SHAPES)[ndim]
    shape = tuple(int(size(rng, *sides)) for _ in range(ndim))
    x = signal(rng, shape)[0]
    y = x + rng.standard_normal(shape)
    if kind == "coarse":
        quantum = size(rng, 2, 30)
        y = quantum * np.round(y / quantum)
    elif kind == "silent":
        heard = np.arange(shape[-1]) % (shape[-1] // 2) < shape[-1] * rng.uniform(0.1, 0.4)
        x, y = x * heard, y * heard
    elif kind == "clipped":
        top = np.quantile(y, rng.uniform(0.5, 0.95))
        x, y = x.clip(max=top), y.clip(max=top)
    return rms(denoise(y, method="patches") - x) / (rms(y - x) or 1) / HALF_A_DECIBEL


def lag_behind_alone(seed, ndim, method, crosstalk=0.0):
    """The worst channel's error over its limit, for two sources and perhaps a copy of the first."""
    rng = np.random.default_rng([seed, ndim])
    shape = tuple(int(size(rng, *SHAPES[ndim])) for _ in range(ndim))
    first, second = (signal(rng, shape)[0] for _ in range(2))
    x = np.array([first, second + crosstalk * first, size(rng, 0.05, 1) * first][: 2 + seed % 2])
    units = 10 ** rng.uniform(-3, 3, len(x)).reshape(-1, *[1] * ndim)
    y, axis = units * (x + rng.standard_normal(x.shape)), rng.integers(ndim + 1)
    together = np.moveaxis(denoise(np.moveaxis(y, 0, axis), None, method, axis), axis, 0)
    return max(
        rms(result - clean) / rms(denoise(noisy, method=method) - clean) / HALF_A_DECIBEL
        for clean, noisy, result in zip(units * x, y, together, strict=True)
    )


if __name__ == "__main__":
    for ndim in 1, 2, 3:
        cases = [(seed, ndim, METHODS[seed // 2 % 4]) for seed in range(10_000, 10_600)]
        worse, lost = np.sum([np.greater(harm(*case), 1) for case in cases], axis=0)
        behind = [
            sum(lag_behind_alone(*case, share) > 1 for case in cases[:100]) for share in (0, 0.3)
        ]
        print(f"{ndim}-D: of 600, {worse} worse and {lost} events lost;", end=" ")
        print("of 100, {} with a channel behind, or {} with crosstalk".format(*behind), flush=True)
    for kind in HARSH:
        worse = sum(harsh_harm(seed, kind) > 1 for seed in range(10_000, 10_450))
        print(f"{kind}: of 450, {worse} worse", flush=True)
