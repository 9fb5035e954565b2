"""Fit a prior through the noise, by maximising the marginal likelihood of y."""

import inspect
from functools import cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize, minimize_scalar

from ._numerics.cells import Cells
from ._numerics.quadrature import condense
from ._numerics.simplex import maximise_likelihood
from ._numerics.softmax import softmax
from .checks import Floats, checked_sigma, finite_array
from .estimators.model import WindowModel, log_likelihood
from .estimators.windows import energies
from .priors import FiniteMixture, Prior
from .priors.consistency import require_prior

Family = TypeVar("Family", bound=Prior)

# Bins to an octave. A fit's time grows with their number, and its bias with their width squared.
ENERGY_BINS, SIGMA_BINS = 16, 4
LARGEST_ENERGY = 1e200
# The bare maximum puts all the weight on a few variances. That serves single samples, but a
# long window can tell the variances between them apart. A fraction of a sample on each cures it.
PSEUDO_COUNT = 0.1
PLAIN_SIGNAL = 25  # an energy that noise alone reaches less than once in a million samples
WEAKEST = 1e-4  # the least typical amplitude tried, in units of sigma
# A mixture's grid of log(1 + v/σ²). It is finest near zero, where the gain changes fastest, and
# starts above zero so that the density has no pole.
FIRST_SPREADS = np.r_[WEAKEST**2, 0.02 * np.arange(1, 10) ** 1.6]
EVEN_FROM, EVEN_STEP = 0.85, 0.25
PLAUSIBLE = 0.3  # of the best variance's likelihood: one that reaches it for no sample is left out


class Histogram(NamedTuple):
    """Each occupied bin's mean of y²/σ², its number of samples, and its σ, in increasing order."""

    energy: Floats
    counts: Floats
    sigma: Any


def fit_prior(y: ArrayLike, family: type[Family], *, sigma: ArrayLike) -> Family:
    """Learn the prior of zero-mean x from y = x + z alone.

    The fit maximises Σ log p_Y(y), with p_Y = p_X ∗ p_Z as in (11). After one pass that bins
    y², its cost does not depend on the number of samples.

    Parameters
    ----------
    y : array_like
        The noisy data.
    family : type
        `FiniteMixture` assumes no shape: it weighs a fine grid of variances, each credited with
        a tenth of a sample, and is the quickest. `GeneralizedGaussian` searches shapes from 0.1
        to 2, and `StudentT` 0.2 to 1,000 degrees of freedom. `Laplace` and `GeneralizedCauchy`
        work too, and so does a family of your own: see `Prior.shape_bounds`.
    sigma : float or array_like
        The standard deviation of the noise. It must be positive. An array gives each sample its
        own, and broadcasts to the shape of y.

    Returns
    -------
    Prior
        A member of the family. For pure noise, its variances are near zero.

    Raises
    ------
    RuntimeError
        If the search does not converge.

    Examples
    --------
    >>> import numpy as np
    >>> import imgtheory as it
    >>> rng = np.random.default_rng(0)
    >>> y = it.GeneralizedGaussian(0.5).sample(100_000, rng=rng) + rng.standard_normal(100_000)
    >>> print(f"{it.fit_prior(y, it.GeneralizedGaussian, sigma=1.0).shape:.1f}")
    0.5
    """
    if not (isinstance(family, type) and issubclass(family, Prior)):
        raise TypeError(f"family must be a class, such as GeneralizedGaussian, not {family!r}")
    data = finite_array(y, "y")
    sigma = checked_sigma(sigma, data.shape, or_zero=False)
    if isinstance(sigma, float):
        bins = Histogram(*_binned(data, sigma), sigma)
    else:
        bins = _binned_with_sigma(data, sigma)
    return (_fit_mixture if issubclass(family, FiniteMixture) else _fit_parameters)(family, bins)


def _binned(y: NDArray[Any], sigma: float) -> tuple[Floats, Floats]:
    cells = Cells(2.0**-8, LARGEST_ENERGY, ENERGY_BINS)
    sums, counts = np.zeros((2, cells.count))
    for energy in energies(y.reshape(-1), (1,), sigma):
        if energy.max() > LARGEST_ENERGY:
            raise ValueError("y holds values above 1e100 times sigma, which is too large to fit")
        cell = cells.index(energy).clip(min=0)
        found = np.bincount(cell)
        counts[: found.size] += found
        sums[: found.size] += np.bincount(cell, energy)
    held = counts > 0
    return sums[held] / counts[held], counts[held]


def _binned_with_sigma(y: NDArray[Any], sigma: Floats) -> Histogram:
    """Samples of similar σ are binned together, each after division by its own."""
    if sigma.max() > 1e50 * sigma.min():
        raise ValueError("sigma spans a factor above 1e50, which is too wide to fit")
    level = Cells(sigma.min(), sigma.max(), SIGMA_BINS).index(sigma)
    parts = []
    for index in np.flatnonzero(np.bincount(level.ravel())):
        own = sigma[chosen := level == index]
        energy, counts = _binned(y[chosen] / own, 1.0)
        typical = own[0] / np.sqrt(np.mean((own[0] / own) ** 2))  # the energy is linear in 1/σ²
        parts.append((energy, counts, np.full(energy.size, typical)))
    return Histogram(*np.concatenate(parts, axis=1))


def _condensed(bins: Histogram) -> Histogram:
    """Two energies to an octave, which sum a smooth likelihood as well as all the bins do."""
    keys = np.broadcast_arrays(np.frexp(bins.energy)[1], bins.sigma)
    starts = np.diff(keys, prepend=0).any(axis=0)
    energy, counts = condense(bins.energy, bins.counts, starts.cumsum() - 1)
    sigma = np.tile(bins.sigma[starts], 2) if np.ndim(bins.sigma) else bins.sigma
    return Histogram(energy.ravel(), counts.ravel(), sigma)


def _fit_mixture(family: Any, bins: Histogram) -> Any:
    """Weigh a grid of variances. Each is given some credit, so the data must bear on each."""
    sigma, counts = np.broadcast_arrays(bins.sigma, bins.counts)
    unit = sigma[counts.cumsum().searchsorted(np.sqrt(counts.sum()))]  # small, but not a freak
    noise, energy = (sigma[:, None] / unit) ** 2, bins.energy[:, None]
    telling = (sigma < 2 * unit) | (bins.energy > PLAIN_SIGNAL)
    top = np.log(max((energy * noise)[telling].max(), 1.5))
    ratios = np.expm1(np.r_[FIRST_SPREADS, np.arange(EVEN_FROM, top + EVEN_STEP, EVEN_STEP)])
    likelihood = softmax(log_likelihood(ratios / noise, energy), depth=200)[0]
    # This leaves out the empty stretch below an outlier.
    useful = (likelihood > PLAUSIBLE * likelihood.max(axis=1, keepdims=True))[telling].any(axis=0)
    weights = maximise_likelihood(likelihood[:, useful], counts, PSEUDO_COUNT)
    return family(unit**2 * ratios[useful], weights)


def _fit_parameters(family: Any, bins: Histogram) -> Any:
    """Search the logarithms of the shapes, with the best scale found for each."""
    bounds = np.reshape(family.shape_bounds, (-1, 2))
    _require_scale_family(family, bounds)
    few_bins, logs = _condensed(bins), np.log(bounds)
    widest = 10 * np.max(bins.sigma * np.sqrt(1 + bins.energy))

    @cache
    def fit(*log_shapes: float) -> tuple[float, Any]:
        shapes = np.exp(log_shapes).clip(*bounds.T).tolist()
        loss, scale = _best_scale(family(*shapes, 1.0), few_bins, widest)
        return loss, family(*shapes, scale)

    if len(bounds) == 0:
        return fit()[1]
    if len(bounds) == 1:
        search = minimize_scalar(lambda x: fit(x)[0], bounds=logs[0], options={"xatol": 1e-3})
    else:
        start, options = logs.mean(axis=1), {"final_tr_radius": 1e-2}
        search = minimize(lambda x: fit(*x)[0], start, (), "COBYQA", bounds=logs, options=options)
    return fit(*np.atleast_1d(_converged(search).x))[1]


def _best_scale(unit: Prior, bins: Histogram, widest: float) -> tuple[float, float]:
    """The least loss of log-likelihood, and the scale that gives it, for amplitudes to `widest`."""
    energy, counts, sigma = bins
    least = np.min(sigma)
    # The log-likelihood if each sample had its own best variance, which no prior exceeds.
    ceiling = counts @ log_likelihood((energy - 1).clip(min=0), energy)

    def log_loss(log_scale: float) -> float:
        # Scaling the prior up is scaling the noise down, which needs no new table.
        model = WindowModel(unit, sigma / least * np.exp(-log_scale))
        return float(np.log1p(ceiling - counts @ model.posterior(energy).evidence))

    # The quadrature gives a rough upper quartile, without the tables that `ppf` would build.
    log_v, weights, _ = unit.transform.weigh(np.multiply, np.zeros(1))
    log_amplitude = np.interp(0.75, weights.cumsum(), log_v.ravel()) / 2
    limits = np.log([WEAKEST, widest / least]) - log_amplitude
    found = _converged(minimize_scalar(log_loss, bounds=limits, options={"xatol": 1e-4}))
    return np.expm1(found.fun), float(least * np.exp(found.x))


def _require_scale_family(family: Any, bounds: Floats) -> None:
    """The search rescales one member in place of making others, so it must be right to."""
    rule = (
        f"to be fitted, {family.__name__} must take a scale of x as its last argument, and give a "
        "positive (low, high) in shape_bounds for each argument before it"
    )
    if not (np.diff(bounds, prepend=0, append=1e300) > 0).all():
        raise ValueError(f"{rule}, not {family.shape_bounds}")
    shapes = np.sqrt(bounds.prod(axis=1)).tolist()
    try:
        inspect.signature(family).bind(*shapes, 1.0)
    except TypeError as error:
        raise TypeError(f"{rule}: {error}") from None
    if not family.__module__.startswith(f"{__package__}."):
        unit, double = family(*shapes, 1.0), family(*shapes, 2.0)
        require_prior(double)
        if not np.allclose(double.transform.ppf([0.6, 0.9]) / unit.transform.ppf([0.6, 0.9]), 4):
            raise TypeError(f"{rule}: doubling the last argument does not double x")


def _converged(result: Any) -> Any:
    if not result.success:
        raise RuntimeError(f"the fit did not converge: {result.message}")
    return result
