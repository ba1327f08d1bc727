"""Workload constants, command line and timing loop shared by all peers.

Import this module before any numerical library: it pins them to one thread.
"""

from __future__ import annotations

import os

for _name in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{_name}_NUM_THREADS"] = "1"
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.environ["JAX_PLATFORMS"] = "cpu"

import argparse
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

SEED = 1


class Param(NamedTuple):
    """Generating value (also the fit's start), bounds and initial step of a parameter."""

    value: float
    low: float
    high: float
    step: float


SIGNAL, TAU, EFF_SIGMA = 6.0, 4.0, 0.1
COUNTING = {
    "mu": Param(1.0, 0.0, 20.0, 0.5),
    "b": Param(3.1, 0.01, 50.0, 0.9),
    "eff": Param(1.0, 0.3, 2.0, 0.1),
}

X_LOW, X_HIGH = 5.0, 5.6
PEAK = {
    "mean": Param(5.28, 5.2, 5.36, 0.0018),
    "sigma": Param(0.02, 0.005, 0.06, 0.0017),
    "slope": Param(-2.0, -10.0, 5.0, 0.15),
    "nsig": Param(300.0, -200.0, 2000.0, 25.0),
    "nbkg": Param(1700.0, 0.0, 10000.0, 45.0),
}

N_LEFT, N_RIGHT = 3.0, 4.0
BIGPEAK = {
    "mean": Param(5.28, 5.2, 5.36, 0.0002),
    "sigma": Param(0.02, 0.005, 0.06, 0.0002),
    "alphaL": Param(1.5, 0.3, 5.0, 0.05),
    "alphaR": Param(2.0, 0.3, 5.0, 0.1),
    "c1": Param(-0.3, -1.0, 1.0, 0.007),
    "c2": Param(0.05, -1.0, 1.0, 0.008),
    "nsig": Param(30000.0, 0.0, 100000.0, 350.0),
    "nbkg": Param(70000.0, 0.0, 200000.0, 400.0),
}

BUMP_EDGES = np.linspace(100.0, 200.0, 101)
BUMP_MASSES = np.arange(110.0, 191.0)
BUMP_SIGMA = 2.0
BUMP = {
    "nsig": Param(0.0, 0.0, 2000.0, 40.0),
    "nbkg": Param(20000.0, 10000.0, 30000.0, 140.0),
    "slope": Param(-0.02, -0.1, -0.001, 0.0003),
}

UNBINNED = {"peak": PEAK, "bigpeak": BIGPEAK}

Batch = Callable[[int], Array]
"""Runs a number of toys and returns one row per toy. Column 0 counts failed fits; then come
the statistic (counting, histfactory), q0 at each mass (searches) or values and errors (pulls)."""

Builder = Callable[[argparse.Namespace], Batch]


def repeat(toy: Callable[[], Any]) -> Batch:
    """Turn a function that returns one toy's row into a batch."""
    return lambda count: np.array([toy() for _ in range(count)], dtype=np.float64)


def measure(batch: Batch, seconds: float) -> dict[str, float]:
    """Time toys in growing batches. Set-up and one warm-up toy are not charged."""
    batch(1)
    setup = time.process_time()
    toys, failed, spent = 0, 0, 0.0
    while spent < seconds:
        count = 1 + (min(9 * toys, int((seconds - spent) * toys / spent)) if spent else 0)
        failed += int(batch(count)[:, 0].sum())
        toys += count
        spent = time.process_time() - setup
    return {"toys": toys, "failed_fits": failed, "toys_per_cpu_second": toys / spent}


def main(version: str, builders: Mapping[str, Builder]) -> None:
    """Run the workload named on the command line and print one line of JSON."""
    parser = argparse.ArgumentParser(description=f"Time toys in {version}.")
    parser.add_argument("workload", choices=list(builders))
    parser.add_argument("seconds", type=float, help="CPU time to spend on toys")
    parser.add_argument("workspace", type=Path, nargs="?", help="HistFactory JSON")
    parser.add_argument("--events", type=float, default=1000.0, help="for the survey's models")
    parser.add_argument("--starts", type=int, default=0, help="further ones, for their pulls")
    args = parser.parse_args()
    if (args.workload == "histfactory") != (args.workspace is not None):
        parser.error("a workspace goes with the histfactory workload, which needs it")
    if args.seconds <= 0 or args.events <= 0:
        parser.error("seconds and events must be positive")
    with os.fdopen(os.dup(1), "w") as stdout:
        os.dup2(2, 1)  # RooStats prints to standard output whatever the message level
        result = measure(builders[args.workload](args), args.seconds)
        print(json.dumps({"version": version, **result}), file=stdout)
