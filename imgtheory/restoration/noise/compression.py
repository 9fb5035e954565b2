"""Noise that has been through JPEG, which shows as steps between blocks of 8 × 8 pixels.

Compression wipes the noise out of the quietest patches, and leaves its coarse part as blotches
and ringing elsewhere. No floor shows it, so it is treated as white, at a level read from the steps.
"""

import numpy as np

from ...checks import Floats
from ..dct import analyse
from ..sampling import thinned

BLOCK = 8
LUMA = np.array([0.299, 0.587, 0.114])  # JPEG's brightness, from red, green and blue
SMALLEST, MOST_CHANNELS = 64, 4  # pixels along a side, and colours with alpha
# The rows, pixels along a side and coefficients that are read: precision against time.
LINES, CORNER, COEFFICIENTS = 128, 1024, 1000
VISIBLE = 1.15  # the least that steps between blocks are, over those inside
HIGHEST_LEVEL = 2  # the highest level, in steps of the quantiser
# Less leaves blotches in a noisy photograph, and more blurs a clean one that is much compressed.
GREY_STRENGTH, COLOUR_STRENGTH = 2.5, 3.1

STEPS = np.geomspace(1 / 16, 4, 160)  # of the quantiser, that are tried: over the jolt at the edges
MULTIPLES = 4  # that are counted: further out, a slight error in the step would spoil the match
# The mean cosine that shows rounding, and standard errors more: less finds JPEG in a mosaic.
ROUNDED, STANDARD_ERRORS = 0.15, 3
VARIED = 0.05, 0.9  # the share beyond the first multiple: a repeated pattern has none, or all


def compression_level(planes: list[Floats]) -> float:
    """The white level that best stands for the channels' blocky noise; 0 if there is none."""
    shape = planes[0].shape if planes else ()
    if len(planes) > MOST_CHANNELS or len(shape) != 2 or min(shape) < SMALLEST:
        return 0.0
    top, across, inside = _steps([plane.T for plane in planes])
    left, along, within = _steps(planes)
    if not (across > VISIBLE * inside and along > VISIBLE * within):
        return 0.0
    edge, excess = (across + along) / 2, (across + along - inside - within) / 2
    level = (GREY_STRENGTH if len(planes) == 1 else COLOUR_STRENGTH) * excess * (excess / edge) ** 2
    # A mosaic has such steps too, but only JPEG rounds the coefficients inside its blocks.
    part = slice(top, top + CORNER), slice(left, left + CORNER)
    mixes = (LUMA, LUMA[::-1]) if len(planes) == 3 else (np.full(len(planes), 1 / len(planes)),)
    slopes = [
        analyse(plane[part], (BLOCK,) * 2, (BLOCK,) * 2, lowest=2)[..., 1] for plane in planes
    ]
    step = max(_rounding_step(np.tensordot(mix, slopes, 1), excess) for mix in mixes)
    return float(min(level, HIGHEST_LEVEL * step * np.sqrt(len(planes))))


def _rounding_step(values: Floats, scale: float) -> float:
    """The step, not far from `scale`, whose multiples hold the values; 0 if none does."""
    steps = scale * STEPS[:, None]
    sizes = np.abs(values[np.abs(values) > steps[0]])
    multiples = (thinned(sizes, COEFFICIENTS) / steps).astype(np.float32)
    counted = (multiples > 0.5) & (multiples < MULTIPLES + 0.5)
    counts = counted.sum(axis=1).clip(min=1)
    agreement = np.sum(np.cos(2 * np.pi * multiples), axis=1, where=counted) / counts
    varied = np.sum(counted & (multiples > 1.5), axis=1) / counts
    found = agreement > ROUNDED + STANDARD_ERRORS / np.sqrt(counts)
    found &= (VARIED[0] < varied) & (varied < VARIED[1])
    return float(steps[np.argmax(agreement * found), 0]) if found.any() else 0.0


def _steps(planes: list[Floats]) -> tuple[int, float, float]:
    """Along rows: where blocks start, the typical jolt at their edges, and the largest inside."""
    lines = sum(thinned(plane, LINES).astype(float) for plane in planes) / np.sqrt(len(planes))
    roots = np.sqrt(np.abs(np.diff(lines, 3)))  # the root keeps the subject's edges from ruling
    roots = np.nan_to_num(roots[:, : roots.shape[1] // BLOCK * BLOCK])
    jolts = roots.reshape(-1, BLOCK).mean(axis=0) ** 2
    edge = int(jolts.argmax())
    return (edge + 2) % BLOCK, jolts[edge], np.roll(jolts, -edge)[2:-1].max()
