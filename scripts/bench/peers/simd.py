"""Functions that numba can vectorise; a call into libm would make the whole loop scalar."""

from __future__ import annotations

import math
from typing import Any

import numba
import numpy as np
from common import Array
from llvmlite import binding

# A loop over events is vectorised only once the series within it are unrolled.
binding.set_option("", "--unroll-threshold=5000")

# Without reassociation, which would undo the argument reductions.
inline = numba.njit(fastmath={"contract", "nnan", "nsz"}, error_model="numpy", forceinline=True)

LN2 = math.log(2)
EXP = tuple(1 / math.factorial(k) for k in range(12, -1, -1))
ATANH = tuple(1 / k for k in range(17, 0, -2))


@inline
def horner(x: Any, coefficients: tuple[float, ...]) -> Any:
    total = 0 * x
    for c in coefficients:
        total = total * x + c
    return total


@inline
def exp(x: float) -> float:
    x = min(max(x, -700.0), 700.0)
    k = np.rint(x * (1 / LN2))
    return horner(x - k * LN2, EXP) * np.int64((np.int64(k) + 1023) << 52).view(np.float64)


@inline
def log(x: float) -> float:
    """For positive x."""
    bits = np.float64(x).view(np.int64)
    k = (bits - 0x3FE6A09E667F3BCD) >> 52  # leaves a mantissa between √½ and √2
    mantissa = np.int64(bits - (k << 52)).view(np.float64)
    s = (mantissa - 1) / (mantissa + 1)
    return k * LN2 + 2 * s * horner(s * s, ATANH)


@inline
def cis(angle: float) -> complex:
    """exp(i angle), as the eighth power of a short series."""
    z = horner(complex(0, (angle - math.tau * np.rint(angle * (1 / math.tau))) / 8), EXP)
    for _ in range(3):
        z *= z
    return z


def weideman(terms: int) -> tuple[float, tuple[float, ...]]:
    scale = math.sqrt(terms / math.sqrt(2))
    angles: Array = np.arange(1 - 2 * terms, 2 * terms) * math.pi / (2 * terms)
    t = scale * np.tan(angles / 2)
    f = np.exp(-t * t) * (scale**2 + t * t) / (4 * terms)
    return scale, tuple(float(f @ np.cos(k * angles)) for k in range(terms, 0, -1))


SCALE, ERFCX = weideman(20)


@inline
def erfcx(z: Any) -> Any:
    """exp(z²) erfc(z) for Re z ≥ 0, real or complex: Weideman's rational series."""
    d = SCALE + z
    r = d.conjugate() * (1 / (d * d.conjugate()).real)  # complex division would branch
    return r * (2 * r * horner((SCALE - z) * r, ERFCX) + 1 / math.sqrt(math.pi))


@numba.extending.intrinsic
def add_scaled(typing: Any, sums: Any, weight: Any, row: Any) -> Any:
    """sums + weight * row for tuples, which stay in registers as an array would not."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        out = args[0]
        for k in range(len(sums)):
            term = builder.fmul(args[1], builder.extract_value(args[2], k), flags=["fast"])
            total = builder.fadd(builder.extract_value(out, k), term, flags=["fast"])
            out = builder.insert_value(out, total, k)
        return out

    return sums(sums, weight, row), emit
