"""One call for real data: bring it to a standard form, run a method, and undo the change."""

import numpy as np
from numpy.typing import ArrayLike

from .._numerics.mappers import thread_count, threads, with_progress
from .._numerics.tiles import Mapper
from ..checks import Floats
from .inputs import Channels, varies
from .methods import Denoiser, choose
from .noise import Noise
from .noise.given import noise_for
from .rotation import chroma, components
from .standard import Standard

# In units of the noise: a step that makes an event, and the most that is then taken from it.
EVENT_RISE, EVENT_LOSS = 20, 2
NOISELESS = 1e-3  # a component with less noise is the difference between copies of one channel


def denoise(
    data: ArrayLike,
    sigma: ArrayLike | None = None,
    method: str = "auto",
    channel_axis: int | None = None,
    *,
    noise: Noise | ArrayLike | None = None,
    estimator: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Floats:
    """Remove the noise from a signal, an image or a volume: x from y in (1).

    The noise is measured as in `estimate_noise`, and made white and even by a change of scale
    and of basis. Every method then learns its prior from the data alone, estimates variances,
    and applies the Wiener filter (6). What cannot be told from the signal is kept. Nothing is
    left to chance, though the last digits may depend on the BLAS library and its threads.

    Parameters
    ----------
    data : array_like
        Real or complex numbers, with up to three axes besides the channels. NaN or a mask
        marks a gap.
    sigma : float or array_like, optional
        The standard deviation of white noise, in the data's units. An array must broadcast
        against the data, and gives a level for each channel, or a map. For complex data it is
        the level in each of the real and imaginary parts.
    method : {"auto", "wavelet", "patches", "groups"}
        ``"wavelet"``, the quickest, applies `estimate_signal` to subbands. ``"patches"`` fits a
        mixture of variance profiles to local DCTs. ``"groups"``, the slowest and the best on
        images, goes on from there to filter across patches that are alike. ``"auto"`` is
        ``"patches"``, followed on images by one light round of ``"groups"``, which in colour
        is spent on the brightness alone.
    channel_axis : int, optional
        The axis of colours or other channels. Each has its own noise, and those that share a
        signal are denoised together. By default it is the shortest axis, if that has 2 to 4
        entries and another has more, or if the data is a long table of unlike columns. A
        channel without noise, such as an opaque alpha or a clock, is left alone.
    noise : Noise or array_like, optional
        In place of `sigma`: a model from `estimate_noise`, or a sample that holds noise alone,
        such as a dark frame or a pause. It may have any length, and the data's channels or one.
    estimator : str, optional
        For ``"wavelet"`` only: a `method` of `estimate_signal`. The default, the Bayes gain, and
        ``"adaptive"`` get a fitted `FiniteMixture`; the paper's rules a `GeneralizedGaussian`.
    workers : int, optional
        The number of threads, as in `scipy.fft`: one by default, and −1 for every core. The
        result does not depend on it. ``"wavelet"`` gains nothing from more than one. BLAS is held
        to one thread of its own meanwhile, in the whole process.
    progress : bool
        Whether to show a progress bar.

    Returns
    -------
    ndarray
        The estimate, with the data's shape, units and gaps. Single precision stays single, all
        else becomes double, and a masked array keeps its mask. Nothing is clipped.

    Examples
    --------
    >>> import numpy as np
    >>> import imgtheory as it
    >>> clean = np.sign(np.sin(np.arange(2000) / 100))
    >>> noisy = clean + np.random.default_rng(0).normal(0, 0.2, 2000)
    >>> print(f"{np.std(noisy - clean):.1f}", np.std(it.denoise(noisy) - clean) < 0.07)
    0.2 True
    """
    chosen, count = choose(method, estimator), thread_count(workers)
    on_chroma = choose("patches", None) if method == "auto" else chosen
    if channel_axis is None and isinstance(noise, Noise) and np.ndim(data) > noise.ndim:
        channel_axis = noise.channel_axis
    channels = Channels(data, channel_axis)
    model, maps = noise_for(channels, sigma, noise)
    forms = {
        n: Standard(plane, each, maps.get(n))
        for n, (plane, each) in enumerate(zip(channels.planes, model.channels, strict=True))
        if each and varies(plane)
    }
    if forms:
        stack = np.array([form.forward() for form in forms.values()])
        correlation = model.correlation[np.ix_(list(forms), list(forms))]
        axes, levels = components(stack, correlation)
        methods = [on_chroma if spared else chosen for spared in chroma(axes)]
        work = stack[0].size * sum(each.passes(stack.ndim - 1) for each in methods)
        _mix(stack, axes)
        with threads(count) as pool, with_progress(pool, work, progress) as mapper:
            for y, level, each in zip(stack, levels.tolist(), methods, strict=True):
                _keep_noise(y, level, each, mapper)
        _mix(stack, axes.T)
        for form, found in zip(forms.values(), stack, strict=True):
            form.remove(found)
    return channels.result()


def _keep_noise(y: Floats, level: float, method: Denoiser, mapper: Mapper) -> None:
    """Replace a component, whose noise has this level, by the noise that a method finds in it."""
    if level < NOISELESS:
        y[...] = 0
        return
    y /= level
    x = method.run(y, mapper)
    np.multiply(_sparing_events(np.subtract(y, x, out=x), y), level, out=y)


def _sparing_events(noise: Floats, y: Floats) -> Floats:
    """Limit the noise found on a sharp event, whose many small coefficients all shrink one way."""
    large = np.flatnonzero(np.abs(noise) > EVENT_LOSS)
    around = y.take(large + np.array([[-2], [2]]), mode="clip")
    events = large[(np.abs(around - y.take(large)) > EVENT_RISE).any(axis=0)]
    noise.flat[events] = np.copysign(EVENT_LOSS, noise.flat[events])
    return noise


def _mix(stack: Floats, weights: Floats) -> None:
    if len(stack) > 1:
        stack[...] = np.tensordot(weights.astype(stack.dtype), stack, 1)
