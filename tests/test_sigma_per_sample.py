"""An array for sigma: each sample has its own standard error."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, special, stats

import imgtheory as it


def observe(prior, count, seed):
    """Errors spread over two decades."""
    rng = np.random.default_rng(seed)
    x, sigma = prior.sample(count, rng=rng), 10 ** rng.uniform(-1, 1, count)
    return x, x + sigma * rng.standard_normal(count), sigma


def test_posterior_moments_with_a_sigma_for_each_sample():
    _, y, sigma = observe(it.Laplace(), 12, 0)
    x = np.linspace(-30, 30, 600_001)
    joint = stats.laplace.pdf(x, scale=0.5**0.5) * stats.norm.pdf(y[:, None], x, sigma[:, None])
    mean, square = (joint @ x**k / joint.sum(axis=1) for k in (1, 2))
    assert_allclose(it.estimate_signal(y, it.Laplace(), sigma=sigma), mean, rtol=1e-6)
    assert_allclose(it.posterior_std(y, it.Laplace(), sigma=sigma) ** 2, square - mean**2, 1e-6)
    variance = it.estimate_variance(y, it.Laplace(), sigma=sigma, method="posterior_mean")
    assert_allclose(it.wiener_filter(y, variance, sigma=sigma), mean, rtol=1e-6)


@pytest.mark.parametrize("function", [it.estimate_signal, it.posterior_std])
@pytest.mark.parametrize("prior", [it.StudentT(2), it.FiniteMixture([0, 4], [9, 1])], ids=repr)
def test_a_sigma_for_each_row_is_each_row_alone(function, prior):
    y = np.random.default_rng(0).laplace(0, 3, (4, 300)).astype(np.float32)
    y[:, :2], sigma = [0, 1e20], [[0.0], [1e-3], [1.0], [50.0]]
    found = function(y, prior, sigma=sigma)
    assert found.dtype == np.float32
    for row, own, (level,) in zip(found, y, sigma, strict=True):
        assert_allclose(row, function(own, prior, sigma=level), rtol=1e-5, atol=1e-9)


def test_many_samples_against_the_laplace_posterior_in_closed_form():
    """Enough to be interpolated. Given its sign, x follows a Gaussian that is cut off at zero."""
    prior, rng = it.Laplace(), np.random.default_rng(0)
    sigma = 10 ** rng.uniform(-4, 1, 40_000)
    y = prior.sample(sigma.size, rng=rng) + sigma * rng.standard_normal(sigma.size)
    y[:50] = sigma[:50] * np.geomspace(3, 1e3, 50)
    centres = np.array([y, -y]) / sigma - np.sqrt(2) * sigma
    shares = special.softmax(np.log(special.erfcx(-centres.clip(max=30) / np.sqrt(2))), axis=0)
    means = centres + np.exp(stats.norm.logpdf(centres) - special.log_ndtr(centres))
    spreads = 1 - means * (means - centres)
    variance = (shares * spreads).sum(axis=0) + shares.prod(axis=0) * means.sum(axis=0) ** 2
    mean = shares[0] * means[0] - shares[1] * means[1]
    assert_allclose(it.estimate_signal(y, prior, sigma=sigma), sigma * mean, rtol=1e-6)
    assert_allclose(it.posterior_std(y, prior, sigma=sigma), sigma * np.sqrt(variance), rtol=1e-6)


@pytest.mark.parametrize(
    "prior",
    [it.StudentT(0.5), it.GeneralizedGaussian(1.99), it.FiniteMixture([0], [1])],
    ids=repr,
)
def test_a_sample_gets_the_same_answer_alone_and_among_many(prior):
    _, y, sigma = observe(prior, 20_000, 0)
    y[:20], sigma[10:30] = 1e6 * sigma[:20], np.geomspace(1e-6, 1e6, 20)
    for function in it.estimate_signal, it.posterior_std:
        alone = function(y[:200], prior, sigma=sigma[:200])
        assert_allclose(function(y, prior, sigma=sigma)[:200], alone, rtol=1e-6)


def test_the_wiener_filter_keeps_exact_samples():
    found = it.wiener_filter([2, 2, 2, 2], [0, 1, 0, 3], sigma=[0, 0, 1, 1])
    assert_array_equal(found, [2, 2, 0, 1.5])


@pytest.mark.parametrize(
    "truth",
    [it.GeneralizedGaussian(0.5), it.StudentT(3), it.FiniteMixture([0.01, 4], [9, 1])],
    ids=repr,
)
def test_the_fitted_prior_denoises_like_the_true_one_and_is_calibrated(truth):
    _, y, sigma = observe(truth, 100_000, 0)
    fitted = it.fit_prior(y, it.FiniteMixture, sigma=sigma)
    x, y, sigma = observe(truth, 60_000, 1)
    ours, best = ((it.estimate_signal(y, p, sigma=sigma) - x) ** 2 for p in (fitted, truth))
    assert ours.mean() < 1.005 * best.mean()
    stated = it.posterior_std(y, fitted, sigma=sigma) ** 2
    for third in np.array_split(sigma.argsort(), 3):
        excess = ours[third] - stated[third]
        assert abs(excess.mean()) < 3 * stats.sem(excess)


def test_a_family_is_fitted_by_the_unbinned_likelihood():
    _, y, sigma = observe(it.Laplace(2), 20_000, 0)

    def loss(std):
        rate, z = np.sqrt(2) * sigma / std, y / sigma
        halves = [sign * rate * z + stats.norm.logsf(rate + sign * z) for sign in (1, -1)]
        return -np.sum(np.log(rate) + rate**2 / 2 + np.logaddexp(*halves))

    expected = optimize.minimize_scalar(loss, bounds=(1, 4)).x
    for unit in 1e-8, 1, 1e8:
        fitted = it.fit_prior(unit * y, it.Laplace, sigma=unit * sigma)
        assert_allclose(fitted.std, unit * expected, rtol=3e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"method": "local_ml"}, "one sigma"),
        ({"method": "map_shrinkage"}, "one sigma"),
        ({"method": "adaptive"}, "one sigma"),
        ({"size": 3}, "one sigma"),
        ({"sigma": [1, 2]}, "does not broadcast"),
        ({"sigma": [[1], [2], [3]]}, "does not broadcast"),
        ({"sigma": [1, -2, 3]}, "non-negative"),
        ({"sigma": [1, np.inf, 3]}, "finite"),
        ({"sigma": None}, "sigma"),
    ],
)
def test_what_cannot_be_done_is_named(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        it.estimate_signal([1, 2, 3], it.Laplace(), **{"sigma": [1, 2, 3]} | change)


@pytest.mark.parametrize(("share", "odd"), [(0.001, 1e-12), (0.001, 1e12), (0.8, 1e4)])
def test_extreme_errors_do_not_spoil_a_small_fit(share, odd):
    truth, rng = it.FiniteMixture([0.1, 1, 8], [5, 4, 1]), np.random.default_rng(0)
    x, sigma = truth.sample(1000, rng=rng), np.where(np.arange(1000) < 1000 * share, odd, 1)
    y = x + sigma * rng.standard_normal(1000)
    ours, best = (
        np.mean((it.estimate_signal(y, prior, sigma=sigma) - x) ** 2)
        for prior in (it.fit_prior(y, it.FiniteMixture, sigma=sigma), truth)
    )
    assert ours < 1.02 * best
