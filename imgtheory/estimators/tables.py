"""A costly rule is computed once, at a few hundred energies, and looked up after that."""

from functools import lru_cache

import numpy as np

from .._numerics.lookup import LogCurve, Lookup
from ..checks import Floats
from .model import WindowModel
from .rules import RULES, Rule


class TabulatedRule(Rule):
    """A rule, held as log(1 + v/σ²), from which both the ratio and the gain keep their digits."""

    def __init__(self, rule: Rule, model: WindowModel) -> None:
        m, breaks = model.count, rule.breaks
        curve = LogCurve(lambda energy: np.log1p(rule.ratio(energy)), m, breaks)

        def usual_energies() -> Floats:
            """Their logarithms: from the rarest of noise alone, to beyond the prior's rarest."""
            top = np.log(100 * (m + 10)) + model.log_spread_exceeded(1e-4)
            return np.array([np.log(m * 2 ** (-3 - 19 / m)), top])

        def ratio(energy: Floats) -> Floats:
            return np.expm1(curve(energy).clip(min=0))

        def gain(energy: Floats) -> Floats:
            return -np.expm1(-curve(energy).clip(min=0))

        def gain_growth(energy: Floats) -> Floats:
            """d gain / d log energy."""
            return np.exp(-curve(energy)) * curve(energy, derivative=True)

        self.breaks = breaks
        self.ratio = Lookup(ratio, usual_energies, breaks, relative=True)
        self.gain = Lookup(gain, usual_energies, breaks, relative=False)
        self.gain_growth = Lookup(gain_growth, usual_energies, breaks, relative=True)


@lru_cache(maxsize=32)
def tabulated(method: str, model: WindowModel) -> TabulatedRule:
    return TabulatedRule(RULES[method].rule(model), model)
