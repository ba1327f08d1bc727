"""Toys with iminuit: numba likelihoods, analytic gradients and a reused Minuit at strategy 0.

Long arrays go through NumPy's SIMD exp and log; numba's are scalar.
Every cost is -2 ln L up to a constant.
"""

from __future__ import annotations

import common as w  # isort: skip

import math
from argparse import Namespace
from collections.abc import Callable, Mapping
from typing import Any

import iminuit
import numba
import numpy as np
from common import Array, Batch, Param
from iminuit import Minuit
from scipy.special import ndtr

VERSION = f"iminuit {iminuit.__version__} on numba {numba.__version__}"
jit = numba.njit(fastmath=True, error_model="numpy")
SQRT_2PI = math.sqrt(2 * math.pi)
WIDTH = w.X_HIGH - w.X_LOW


def start(params: Mapping[str, Param]) -> Array:
    return np.array([p.value for p in params.values()])


def tuned_minuit(
    fcn: Any, grad: Any, params: Mapping[str, Param], fix: str = "", hessian: Any = None
) -> Minuit:
    """For costs whose data change in place: reset().migrad() refits from the same start."""
    m = Minuit(fcn, start(params), grad=grad, hessian=hessian, name=list(params))
    m.limits = [(p.low, p.high) for p in params.values()]
    m.errors = [p.step for p in params.values()]
    m.fixed = [name == fix for name in params]
    m.strategy = 0
    return m


def differences(grad: Callable[[Array], Array], p: Array, steps: Array) -> Array:
    """The Hessian from differences of the gradient: fewer passes over the data than HESSE's own."""
    centre = grad(p)
    rows = (np.array([grad(p + d) for d in np.diag(steps)]) - centre) / steps[:, None]
    return (rows + rows.T) / 2


def quantiles(
    density: Callable[[Array], Array], low: float, high: float
) -> Callable[[Array], Array]:
    """Turns uniform numbers into sorted events, by a finely tabulated inverse CDF."""
    grid = np.linspace(low, high, 20001)
    cdf = np.append(0.0, np.cumsum(density((grid[1:] + grid[:-1]) / 2)))
    cdf /= cdf[-1]
    return lambda uniform: np.interp(np.sort(uniform), cdf, grid)


def peak_shapes(x: Array, mean: float, sigma: float, slope: float) -> tuple[Array, Array]:
    """Normalised signal and background densities."""
    inside = ndtr((w.X_HIGH - mean) / sigma) - ndtr((w.X_LOW - mean) / sigma)
    z = (x - mean) / sigma
    signal = np.exp(-0.5 * z * z) / (SQRT_2PI * sigma * inside)
    return signal, np.exp(slope * (x - w.X_LOW)) * (slope / math.expm1(slope * WIDTH))


def peak_density(x: Array, p: Array) -> Array:
    signal, background = peak_shapes(x, p[0], p[1], p[2])
    return p[3] * signal + p[4] * background


@jit
def peak_sums(x: Array, p: Array, signal: Array, background: Array) -> Array:
    """Gradient, neglecting the Gaussian's mass outside the range (14 sigma away)."""
    mean, sigma, slope, nsig, nbkg = p
    centre = w.X_LOW - WIDTH / math.expm1(-slope * WIDTH) - 1 / slope
    d_mean = d_sigma = d_slope = d_nsig = d_nbkg = 0.0
    for i in range(len(x)):
        z = (x[i] - mean) / sigma
        weight = 1 / (nsig * signal[i] + nbkg * background[i])
        s, b = signal[i] * weight, background[i] * weight
        d_mean += s * z
        d_sigma += s * (z * z - 1)
        d_slope += b * (x[i] - centre)
        d_nsig += s
        d_nbkg += b
    scale = nsig / sigma
    return -2 * np.array([scale * d_mean, scale * d_sigma, nbkg * d_slope, d_nsig - 1, d_nbkg - 1])


def peak_grad(x: Array, p: Array) -> Array:
    return peak_sums(x, p, *peak_shapes(x, p[0], p[1], p[2]))


def peak_sample(rng: np.random.Generator) -> Array:
    mean, sigma, slope, nsig, nbkg = start(w.PEAK)
    uniform = rng.random(rng.poisson(nbkg))
    background = w.X_LOW + np.log1p(uniform * math.expm1(slope * WIDTH)) / slope
    return np.concatenate([rng.normal(mean, sigma, rng.poisson(nsig)), background])


@jit
def tail(t: float, alpha: float, n: float) -> float:
    """Crystal Ball tail at t > alpha widths from the mean, as the base of its n-th power."""
    return 1 / (1 + alpha / n * (t - alpha))


@jit
def side_area(t: float, alpha: float, n: float) -> float:
    """Integral of one side of the Crystal Ball out to t widths."""
    core = SQRT_2PI / 2 * math.erf(min(t, alpha) / math.sqrt(2))
    power = 1 - tail(max(t, alpha), alpha, n) ** (n - 1)
    return core + math.exp(-alpha * alpha / 2) * n / alpha / (n - 1) * power


@jit
def ball_area(p: Array) -> float:
    left = side_area((p[0] - w.X_LOW) / p[1], p[2], w.N_LEFT)
    return p[1] * (left + side_area((w.X_HIGH - p[0]) / p[1], p[3], w.N_RIGHT))


@jit
def ball(x: Array, p: Array) -> Array:
    """Normalised double-sided Crystal Ball at sorted x; each region is one simple loop."""
    mean, sigma, a_left, a_right = p[:4]
    lo, hi = np.searchsorted(x, mean - a_left * sigma), np.searchsorted(x, mean + a_right * sigma)
    norm = 1 / ball_area(p)
    left, right = norm * math.exp(-(a_left**2) / 2), norm * math.exp(-(a_right**2) / 2)
    out = np.empty_like(x)
    for i in range(lo):
        out[i] = left * tail((mean - x[i]) / sigma, a_left, w.N_LEFT) ** int(w.N_LEFT)
    for i in range(lo, hi):
        out[i] = norm * math.exp(-0.5 * ((x[i] - mean) / sigma) ** 2)
    xs, view = x[hi:], out[hi:]
    for i in range(len(xs)):
        view[i] = right * tail((xs[i] - mean) / sigma, a_right, w.N_RIGHT) ** int(w.N_RIGHT)
    return out


@jit
def chebyshev(x: float, c1: float, c2: float) -> float:
    u = (2 * x - w.X_LOW - w.X_HIGH) / WIDTH
    return (1 + c1 * u + c2 * (2 * u * u - 1)) / (WIDTH * (1 - c2 / 3))


@jit
def bigpeak_density(x: Array, p: Array) -> Array:
    c1, c2, nsig, nbkg = p[4:]
    out = ball(x, p)
    for i in range(len(x)):
        out[i] = nsig * out[i] + nbkg * chebyshev(x[i], c1, c2)
    return out


@jit
def bigpeak_grad(x: Array, p: Array) -> Array:
    mean, sigma, a_left, a_right, c1, c2, nsig, nbkg = p
    signal = ball(x, p)
    d_mean = d_sigma = d_left = d_right = d_c1 = d_c2 = d_nsig = d_nbkg = 0.0
    for i in range(len(x)):
        background = chebyshev(x[i], c1, c2)
        weight = 1 / (nsig * signal[i] + nbkg * background)
        s, z = signal[i] * weight, (x[i] - mean) / sigma
        alpha, n = (a_left, w.N_LEFT) if z < 0 else (a_right, w.N_RIGHT)
        t = max(abs(z), alpha)
        base = tail(t, alpha, n)
        fall = math.copysign(min(abs(z), alpha) * base, z)  # -d ln(shape) / dz
        d_alpha = -s * (alpha + base * (t - 2 * alpha))
        u = (2 * x[i] - w.X_LOW - w.X_HIGH) / WIDTH
        d_mean += s * fall
        d_sigma += s * fall * z
        d_left += d_alpha if z < 0 else 0.0
        d_right += 0.0 if z < 0 else d_alpha
        d_c1 += weight * u
        d_c2 += weight * (2 * u * u - 1)
        d_nsig += s
        d_nbkg += background * weight
    shape = np.array([d_mean / sigma, d_sigma / sigma, d_left, d_right])
    for k in range(4):  # the normalisation is cheap enough for central differences
        step = np.zeros(8)
        step[k] = 1e-6
        shape[k] -= d_nsig * math.log(ball_area(p + step) / ball_area(p - step)) / 2e-6
    scale = nbkg / (WIDTH * (1 - c2 / 3))
    rest = [scale * d_c1, scale * (d_c2 + d_nbkg * WIDTH / 3), d_nsig - 1, d_nbkg - 1]
    return -2 * np.concatenate((nsig * shape, np.array(rest)))


def bigpeak_sampler() -> Callable[[np.random.Generator], Array]:
    truth = start(w.BIGPEAK)
    draw = quantiles(lambda x: bigpeak_density(x, truth), w.X_LOW, w.X_HIGH)
    return lambda rng: draw(rng.random(rng.poisson(truth[-2:].sum())))


def unbinned(args: Namespace) -> Batch:
    rng = np.random.default_rng(w.SEED)
    params = w.UNBINNED[args.workload]
    sample: Callable[[np.random.Generator], Array]
    if args.workload == "peak":
        sample, density, grad = peak_sample, peak_density, peak_grad
    else:
        sample, density, grad = bigpeak_sampler(), bigpeak_density, bigpeak_grad
    x = np.empty(0)
    steps = 1e-2 * np.array([p.step for p in params.values()])

    def fcn(p: Array) -> float:
        return float(2 * (p[-2] + p[-1] - np.log(density(x, p)).sum()))

    def hessian(p: Array) -> Array:
        return differences(lambda q: grad(x, q), p, steps)

    tuned = tuned_minuit(fcn, lambda p: grad(x, p), params, hessian=hessian)

    def toy() -> list[float]:
        nonlocal x
        x = sample(rng)
        m = tuned.reset().migrad().hesse()
        return [not (m.valid and m.accurate), *m.values, *m.errors]

    return w.repeat(toy)


@jit
def bump_background(slope: float) -> Array:
    """Bin integrals of the normalised exponential: a geometric series."""
    ratio = math.exp(slope * (w.BUMP_EDGES[1] - w.BUMP_EDGES[0]))
    out = np.empty(len(w.BUMP_EDGES) - 1)
    out[0] = (1 - ratio) / (1 - ratio ** len(out))
    for i in range(1, len(out)):
        out[i] = out[i - 1] * ratio
    return out


@jit
def bump_cost(p: Array, counts: Array, signal: Array) -> float:
    rates = p[0] * signal + p[1] * bump_background(p[2])
    return 2 * np.sum(rates - counts - counts * np.log(rates / np.maximum(counts, 1)))


@jit
def bump_grad(p: Array, counts: Array, signal: Array) -> Array:
    background = bump_background(p[2])
    d_nsig = d_nbkg = d_slope = mean = 0.0
    for i in range(len(counts)):
        d_rate = 2 * (1 - counts[i] / (p[0] * signal[i] + p[1] * background[i]))
        d_nsig += d_rate * signal[i]
        d_nbkg += d_rate * background[i]
        d_slope += d_rate * background[i] * w.BUMP_EDGES[i]
        mean += background[i] * w.BUMP_EDGES[i]
    return np.array([d_nsig, d_nbkg, p[1] * (d_slope - d_nbkg * mean)])


def bump(args: Namespace) -> Batch:
    rng = np.random.default_rng(w.SEED)
    templates = np.diff(ndtr((w.BUMP_EDGES - w.BUMP_MASSES[:, None]) / w.BUMP_SIGMA))
    rates = w.BUMP["nbkg"].value * bump_background(w.BUMP["slope"].value)
    counts, signal = np.empty_like(rates), np.zeros_like(rates)
    pair = (lambda p: bump_cost(p, counts, signal), lambda p: bump_grad(p, counts, signal))
    m_null, m_free = tuned_minuit(*pair, w.BUMP, "nsig"), tuned_minuit(*pair, w.BUMP)

    def toy() -> list[float]:
        counts[:] = rng.poisson(rates)
        null = m_null.reset().migrad()
        row = [float(not null.valid)]
        for template in templates:
            signal[:] = template
            free = m_free.reset().migrad()
            row[0] += not free.valid
            row.append(max(null.fval - free.fval, 0.0))
        return row

    return w.repeat(toy)


if __name__ == "__main__":
    w.main(VERSION, {"peak": unbinned, "bigpeak": unbinned, "bump": bump})
