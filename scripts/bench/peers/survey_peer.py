"""The models of ../models in iminuit, each as one vectorised pass for the cost and its gradient.

Parameters, ranges and truth come from the YAML files; the densities are written out here.
"""

from __future__ import annotations

import common as w  # isort: skip

import functools
import math
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import yaml
from common import Array, Batch, Param
from iminuit import Minuit
from iminuit_peer import SQRT_2PI, VERSION, differences, jit, quantiles, tuned_minuit
from numba.np.unsafe.ndarray import to_fixed_tuple
from simd import add_scaled, cis, erfcx, exp, inline, log

Row: TypeAlias = tuple[float, ...]
Cost: TypeAlias = Callable[[Array, Any, float], tuple[float, Array]]
"""-2 ln L and its gradient, from the parameters, a toy and `events`."""

LOW, HIGH = 100.0, 160.0
SQRT2 = math.sqrt(2)
rng = np.random.default_rng(w.SEED)


def extended(size: int, event: Any, areas: Any) -> Cost:
    """The cost of `size` parameters, which begin with the samples' yields in units of `events`.

    areas(p) gives the integrals of the samples' shapes. event(q, data, i) gives the density of
    event i and its derivatives in q, which is p with each yield divided by its area.
    """
    zeros = (0.0,) * size

    @jit
    def cost(p: Array, data: Any, events: float) -> tuple[float, Array]:
        area, scaled = np.array(areas(p)), p.copy()
        samples = len(area)
        scaled[:samples] /= area
        q, logs, sums = to_fixed_tuple(scaled, size), 0.0, zeros
        for i in range(len(data[0])):
            density, row = event(q, data, i)
            density += 1e-200
            logs += log(density)
            sums = add_scaled(sums, 1 / density, row)
        gradient, moved = np.array(sums), p.copy()
        for k in range(samples, size):  # the areas are cheap enough for central differences
            moved[k] = p[k] + 1e-6
            above = areas(moved)
            moved[k] = p[k] - 1e-6
            below = areas(moved)
            moved[k] = p[k]
            for j in range(samples):
                gradient[k] -= sums[j] * q[j] * (above[j] - below[j]) / (2e-6 * area[j])
        for j in range(samples):
            gradient[j] = sums[j] / area[j] - events
        return 2 * (events * p[:samples].sum() - logs), -2 * gradient

    return cost


@jit
def bell_area(mean: float, sigma: float) -> float:
    inside = math.erf((HIGH - mean) / (SQRT2 * sigma)) - math.erf((LOW - mean) / (SQRT2 * sigma))
    return SQRT_2PI / 2 * sigma * inside


@jit
def fall_area(slope: float, width: float) -> float:
    return math.expm1(slope * width) / slope if slope else width


def bell(mean: float, sigma: Any, count: int) -> Array:
    """The range is over 7 widths away, so no event is cut."""
    return mean + sigma * rng.standard_normal(count)


def fall(slope: float, count: int, low: float = LOW, high: float = HIGH) -> Array:
    return low + np.log1p(rng.random(count) * math.expm1(slope * (high - low))) / slope


@inline
def gaussian(q: Row, data: Any, i: int) -> tuple[float, Row]:
    x, z = data[0][i] - LOW, (data[0][i] - q[2]) / q[3]
    s, b = exp(-z * z / 2), exp(q[4] * x)
    d_mean = q[0] / q[3] * s * z
    return q[0] * s + q[1] * b, (s, b, d_mean, d_mean * z, q[1] * b * x)


@jit
def gaussian_areas(p: Array) -> Row:
    return bell_area(p[2], p[3]), fall_area(p[4], HIGH - LOW)


def gaussian_toy(p: Array, events: float) -> Any:
    s, b = rng.poisson(p[0] * events), rng.poisson(p[1] * events)
    return (np.concatenate((bell(p[2], p[3], s), fall(p[4], b))),)


gaussian_cost = extended(5, gaussian, gaussian_areas)

EDGES = np.linspace(LOW, HIGH, 101)


@jit
def bin_rates(p: Array) -> tuple[Array, Array]:
    """Each bin's share of `events`, and its derivatives."""
    cumulative = np.empty((5, len(EDGES)))
    for i, x in enumerate(EDGES):
        z, b = (x - p[2]) / p[3], exp(p[4] * (x - LOW))
        d_mean = -exp(-z * z / 2) / (SQRT_2PI * p[3])
        cumulative[:, i] = math.erf(z / SQRT2) / 2, b, d_mean, d_mean * z, b * (x - LOW)
    rows, whole = np.diff(cumulative), cumulative[:, -1] - cumulative[:, 0]
    for i in range(rows.shape[1]):
        rows[0, i] /= whole[0]
        rows[1, i] /= whole[1]
        for k, j in (2, 0), (3, 0), (4, 1):
            rows[k, i] = p[j] / whole[j] * (rows[k, i] - rows[j, i] * whole[k])
    return p[0] * rows[0] + p[1] * rows[1] + 1e-200, rows


@jit
def binned_cost(p: Array, counts: Array, events: float) -> tuple[float, Array]:
    rates, rows = bin_rates(p)
    value = 0.0
    for i in range(len(counts)):
        value += events * rates[i] - counts[i] * log(rates[i])
    return 2 * value, rows @ (2 * (events - counts / rates))


def binned_toy(p: Array, events: float) -> Any:
    return rng.poisson(events * bin_rates(p)[0])


@jit
def channel(p: Array, k: int) -> Array:
    return np.array((p[0], p[2 + 2 * k], p[1], 1 + k / 10, p[3 + 2 * k]))


@jit
def channels_cost(p: Array, data: Any, events: float) -> tuple[float, Array]:
    x, bounds = data
    total, gradient = 0.0, np.zeros_like(p)
    for k in range(10):
        value, g = gaussian_cost(channel(p, k), (x[bounds[k] : bounds[k + 1]],), events / 10)
        total += value
        for to, at in (0, 0), (1, 2), (2 + 2 * k, 1), (3 + 2 * k, 4):
            gradient[to] += g[at]
    return total, gradient


def channels_toy(p: Array, events: float) -> Any:
    parts = [gaussian_toy(channel(p, k), events / 10)[0] for k in range(10)]
    return np.concatenate(parts), np.cumsum([0, *map(len, parts)])


def formula_columns(x: Array) -> tuple[Array, Array, Array]:
    """With the parts of the second formula that no parameter moves."""
    return x, -100 * np.log(1 - x / 200), np.sqrt(x - 90)


NODES, WEIGHTS = np.polynomial.legendre.leggauss(32)
_, NODE_LOGS, NODE_ROOTS = formula_columns(LOW + (HIGH - LOW) * (NODES + 1) / 2)


@inline
def formula(q: Row, data: Any, i: int) -> tuple[float, Row]:
    z = (data[0][i] - q[2]) / q[3]
    e, b = exp(-abs(z)), exp(q[4] * data[1][i]) * data[2][i]
    r = 1 / (1 + e * e)
    d_mean = q[0] / q[3] * e * r * math.copysign(2 * r - 1, z)
    return q[0] * e * r + q[1] * b, (e * r, b, d_mean, d_mean * z, q[1] * b * data[1][i])


@jit
def formula_areas(p: Array) -> Row:
    rest = 0.0
    for i in range(len(WEIGHTS)):
        rest += WEIGHTS[i] * exp(p[4] * NODE_LOGS[i]) * NODE_ROOTS[i]
    peak = math.atan(exp((HIGH - p[2]) / p[3])) - math.atan(exp((LOW - p[2]) / p[3]))
    return p[3] * peak, rest * (HIGH - LOW) / 2


@functools.cache
def formula_rest(slope: float) -> Callable[[Array], Array]:
    return quantiles(lambda x: (1 - x / 200) ** (-100 * slope) * np.sqrt(x - 90), LOW, HIGH)


def formula_toy(p: Array, events: float) -> Any:
    s, b = rng.poisson(p[0] * events), rng.poisson(p[1] * events)
    ends = np.arctan(np.exp((np.array([LOW, HIGH]) - p[2]) / p[3]))
    peak = p[2] + p[3] * np.log(np.tan(rng.uniform(*ends, s)))
    return formula_columns(np.concatenate((peak, formula_rest(p[4])(rng.random(b)))))


SMEAR, T_MAX = 0.7, 12.0


@inline
def smeared(t: float, rate: Any, bell: float, far: Any) -> tuple[Any, Any]:
    """exp(-rate t) for t > 0 under the resolution, and its derivative in the rate.

    `bell` is the resolution's exponential at t, and `far` the limit of the result for large t.
    """
    z = (rate * SMEAR - t / SMEAR) * (1 / SQRT2)
    sign = math.copysign(1.0, z.real)
    value = sign * bell / 2 * erfcx(sign * z) + (1 - sign) / 2 * far
    return value, (rate * SMEAR**2 - t) * value - SMEAR / SQRT_2PI * bell


@inline
def mixing(q: Row, data: Any, i: int) -> tuple[float, Row]:
    t, tag = abs(data[0][i]), data[1][i] * math.copysign(1.0, data[0][i])
    rate, dm, bell = 1 / q[1], q[3], exp(-0.5 * (t / SMEAR) ** 2)
    far = exp(rate * (rate * SMEAR**2 / 2 - t))
    turned = far * exp(-0.5 * (dm * SMEAR) ** 2) * cis(dm * (t - rate * SMEAR**2))
    (a, da), (b, db) = smeared(t, rate, bell, far), smeared(-t, rate, bell, 0.0)
    c, dc = smeared(t, complex(rate, -dm), bell, turned)
    d, dd = smeared(-t, complex(rate, -dm), bell, 0j)
    odd, d_odd = tag * (c - d).imag, tag * q[2] * (dc - dd)
    shape, d_lifetime = a + b + q[2] * odd, -rate * rate * (da + db + d_odd.imag)
    return q[0] * shape, (shape, q[0] * d_lifetime, q[0] * odd, -q[0] * d_odd.real)


@jit
def mixing_areas(p: Array) -> Row:
    """The sine cancels between the tags."""
    return (-4 * p[1] * math.expm1((SMEAR / p[1]) ** 2 / 2 - T_MAX / p[1]),)


def mixing_toy(p: Array, events: float) -> Any:
    count = rng.poisson(events * p[0] * 4 * p[1] / mixing_areas(p)[0])  # before the cut
    t = np.copysign(rng.exponential(p[1], count), rng.random(count) - 0.5)
    tag = np.sign(p[2] * np.sin(p[3] * t) - rng.uniform(-1, 1, count))
    t += bell(0, SMEAR, count)
    inside = abs(t) < T_MAX
    return t[inside], tag[inside]


@inline
def product(q: Row, data: Any, i: int) -> tuple[float, Row]:
    x, z, t = data[0][i] - LOW, (data[0][i] - q[2]) / q[3], data[1][i]
    s, b = exp(q[5] * t - z * z / 2), exp(q[4] * x + q[6] * t)
    signal, rest, d_mean = q[0] * s, q[1] * b, q[0] / q[3] * s * z
    return signal + rest, (s, b, d_mean, d_mean * z, rest * x, signal * t, rest * t)


@jit
def product_areas(p: Array) -> Row:
    s, b = gaussian_areas(p)
    return s * fall_area(p[5], 8), b * fall_area(p[6], 8)


def product_toy(p: Array, events: float) -> Any:
    s, b = rng.poisson(p[0] * events), rng.poisson(p[1] * events)
    x = np.concatenate((bell(p[2], p[3], s), fall(p[4], b)))
    return x, np.concatenate((fall(p[5], s, 0, 8), fall(p[6], b, 0, 8)))


@inline
def resolution(q: Row, data: Any, i: int, cut: bool) -> tuple[float, Row]:
    x, narrowness = data[0][i] - LOW, data[1][i] / q[3]
    z, inside, d_mean, d_sigma = (data[0][i] - q[2]) * narrowness, 1.0, 0.0, 0.0
    if cut:
        below, above = (q[2] - LOW) * narrowness, (HIGH - q[2]) * narrowness
        lo, hi = exp(-below * below / 2), exp(-above * above / 2)
        inside -= (lo * erfcx(below / SQRT2) + hi * erfcx(above / SQRT2)) / 2
        d_mean = (hi - lo) / (SQRT_2PI * inside)
        d_sigma = (lo * below + hi * above) / (SQRT_2PI * inside)
    s, b = exp(-z * z / 2) * narrowness / inside, exp(q[4] * x)
    d_mean, d_sigma = s * narrowness * (z + d_mean), s / q[3] * (z * z - 1 + d_sigma)
    return q[0] * s + q[1] * b, (s, b, q[0] * d_mean, q[0] * d_sigma, q[1] * b * x)


@jit
def resolution_areas(p: Array) -> Row:
    return SQRT_2PI, fall_area(p[4], HIGH - LOW)


cut_cost = extended(5, inline(lambda q, data, i: resolution(q, data, i, True)), resolution_areas)
whole_cost = extended(5, inline(lambda q, data, i: resolution(q, data, i, False)), resolution_areas)


@jit
def resolution_cost(p: Array, data: Any, events: float) -> tuple[float, Array]:
    if min(p[2] - LOW, HIGH - p[2]) < 12 * p[3]:
        return cut_cost(p, data, events)
    return whole_cost(p, data, events)  # even the widest Gaussian loses under 1e-9 to the range


def resolution_toy(p: Array, events: float) -> Any:
    s, b = rng.poisson(p[0] * events), rng.poisson(p[1] * events)
    e = rng.uniform(0.5, 2, s + b)
    return np.concatenate((bell(p[2], p[3] * e[:s], s), fall(p[4], b))), 1 / e


MASSES, SEARCH_SIGMA = np.arange(105.0, 156.0), 1.7


@jit
def search_columns(x: Array, mass: float) -> tuple[Array, Array]:
    """With the signal's density, which is fixed within a fit."""
    signal, height = np.empty_like(x), 1 / bell_area(mass, SEARCH_SIGMA)
    for i in range(len(x)):
        # The floor keeps products of the far tail from being subnormal, which is slow.
        signal[i] = height * exp(max(-0.5 * ((x[i] - mass) / SEARCH_SIGMA) ** 2, -100.0))
    return x, signal


@inline
def search(q: Row, data: Any, i: int) -> tuple[float, Row]:
    x, s = data[0][i] - LOW, data[1][i]
    b = exp(q[2] * x)
    return q[0] * s + q[1] * b, (s, b, q[1] * b * x)


@jit
def search_areas(p: Array) -> Row:
    return 1.0, fall_area(p[2], HIGH - LOW)


def search_toy(p: Array, events: float) -> Any:
    return search_columns(fall(p[2], rng.poisson(p[1] * events)), MASSES.mean())


HALF_WIDTH = 1.25
SHIFTS, SHARES = np.polynomial.hermite_e.hermegauss(6)


@inline
def voigt(q: Row, data: Any, i: int) -> tuple[float, Row]:
    x, unit = data[0][i] - LOW, 1 / (SQRT2 * q[3])
    z = complex(HALF_WIDTH * unit, (data[0][i] - q[2]) * unit)
    s, b = erfcx(z), exp(q[4] * x)
    ds = 2 * q[0] * (z * s - 1 / math.sqrt(math.pi))
    row = (s.real, b, ds.imag * unit, -(ds * z).real / q[3], q[1] * b * x)
    return q[0] * s.real + q[1] * b, row


@jit
def voigt_inside(p: Array) -> float:
    """The Breit-Wigner's share of the range, averaged over the Gaussian by Gauss-Hermite."""
    total = 0.0
    for i in range(len(SHIFTS)):
        x = p[2] + p[3] * SHIFTS[i]
        total += SHARES[i] * (
            math.atan((HIGH - x) / HALF_WIDTH) - math.atan((LOW - x) / HALF_WIDTH)
        )
    return total / (math.pi * SQRT_2PI)


@jit
def voigt_areas(p: Array) -> Row:
    return SQRT_2PI * p[3] * voigt_inside(p), fall_area(p[4], HIGH - LOW)


def voigt_toy(p: Array, events: float) -> Any:
    s, b = rng.poisson(p[0] * events / voigt_inside(p)), rng.poisson(p[1] * events)
    x = bell(p[2], p[3], s) + HALF_WIDTH * np.tan(math.pi * rng.random(s))
    return (np.concatenate((x[(x > LOW) & (x < HIGH)], fall(p[4], b))),)


class Model(NamedTuple):
    cost: Cost
    toy: Callable[[Array, float], Any]  # from the truth and `events`


MODELS = {
    "binned": Model(binned_cost, binned_toy),
    "channels": Model(channels_cost, channels_toy),
    "formula": Model(extended(5, formula, formula_areas), formula_toy),
    "gaussian": Model(gaussian_cost, gaussian_toy),
    "mixing": Model(extended(4, mixing, mixing_areas), mixing_toy),
    "product": Model(extended(7, product, product_areas), product_toy),
    "resolution": Model(resolution_cost, resolution_toy),
    "search": Model(extended(3, search, search_areas), search_toy),
    "voigt": Model(extended(5, voigt, voigt_areas), voigt_toy),
}


class Fitter:
    """Fits of a model to `data`. Migrad sets out with the expected Hessian, which costs no pass."""

    def __init__(self, name: str, events: float) -> None:
        self.model, self.events = MODELS[name], events
        spec = yaml.safe_load((Path(__file__).parents[1] / f"models/{name}.yaml").read_text())
        free = {k: p for k, p in spec["model"]["parameters"].items() if isinstance(p, dict)}
        null = spec["study"].get("h0", {})
        self.truth = np.array([null.get(k, p["value"]) for k, p in free.items()], dtype=np.float64)

        many = 200_000.0
        large = self.model.toy(self.truth, many)
        small = np.full(len(free), 1e-6)
        curvature = differences(lambda p: self.model.cost(p, large, many)[1], self.truth, small)
        self.expected = curvature * events / many
        self.errors = np.sqrt(2 * np.diag(np.linalg.inv(self.expected)))
        self.params = {
            k: Param(value, p["range"][0], p["range"][1], min(error, np.ptp(p["range"]) / 4))
            for (k, p), value, error in zip(free.items(), self.truth, self.errors, strict=True)
        }
        self.exact = False
        self.load(large)

    def load(self, data: Any) -> None:
        self.data, self.at = data, b""

    def cost(self, p: Array) -> tuple[float, Array]:
        """Minuit asks for the value and the gradient of a point separately."""
        if (at := p.tobytes()) != self.at:
            self.at, self.last = at, self.model.cost(p, self.data, self.events)
        return self.last

    def hessian(self, p: Array) -> Array:
        if not self.exact:
            return self.expected
        return differences(lambda q: self.cost(q)[1], p, 1e-3 * self.errors)

    def further_start(self, anywhere: bool) -> Array:
        """As toymc's: about an error from the truth, or anywhere in the ranges."""
        low, high = np.array([(p.low, p.high) for p in self.params.values()]).T
        if anywhere:
            return np.asarray(rng.uniform(low, high))
        inside = 0.9 * (low - self.truth), 0.9 * (high - self.truth)
        return np.asarray(self.truth + np.clip(rng.normal(0, self.errors), *inside))

    def minuit(self, fix: str = "") -> Minuit:
        value, gradient = lambda p: self.cost(p)[0], lambda p: self.cost(p)[1]
        return tuned_minuit(value, gradient, self.params, fix, self.hessian)


def pulls(args: Namespace) -> Batch:
    fitter = Fitter(args.workload, args.events)
    minuits = [fitter.minuit() for _ in range(1 + args.starts)]
    starts = [fitter.further_start(anywhere=k % 2 == 1) for k in range(args.starts)]

    def toy() -> list[float]:
        fitter.load(fitter.model.toy(fitter.truth, args.events))
        fitter.exact = False
        m = minuits[0].reset().migrad()
        for other, start in zip(minuits[1:], starts, strict=True):
            other.reset().values = start
            if other.migrad(iterate=1).fval < m.fval:
                m = other
        fitter.exact = True
        m.hesse()
        return [not (m.valid and m.accurate), *m.values, *m.errors]

    return w.repeat(toy)


def scan(args: Namespace) -> Batch:
    fitter = Fitter(args.workload, args.events)
    null, free = fitter.minuit("signal"), fitter.minuit()

    def toy() -> list[float]:
        fitter.load(fitter.model.toy(fitter.truth, args.events))
        null.reset().migrad()
        row, x = [float(not null.valid)], fitter.data[0]
        # Off the bound, where Minuit's transformation has no slope.
        start = np.array(null.values) + [fitter.errors[0] / 2, 0, 0]
        for mass in MASSES:
            fitter.load(search_columns(x, mass))
            free.reset().values = start
            free.migrad()
            row[0] += not free.valid
            row.append(max(null.fval - free.fval, 0.0))
        return row

    return w.repeat(toy)


if __name__ == "__main__":
    w.main(VERSION, dict.fromkeys(MODELS, pulls) | {"search": scan})
