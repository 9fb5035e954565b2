"""Priors: zero-mean Gaussian scale mixtures and their Gaussian Transforms."""

from .base import Prior
from .consistency import check_prior
from .finite_mixture import FiniteMixture
from .generalized_cauchy import GeneralizedCauchy
from .generalized_gaussian import GeneralizedGaussian, Laplace
from .student_t import StudentT
from .transform import Transform

__all__ = [
    "FiniteMixture",
    "GeneralizedCauchy",
    "GeneralizedGaussian",
    "Laplace",
    "Prior",
    "StudentT",
    "Transform",
    "check_prior",
]
