"""Toys with pyhf: its model under jax.jit, minimised by SciPy in scaled parameters."""

from __future__ import annotations

import common as w  # isort: skip

import itertools
import json
import logging
from argparse import Namespace
from typing import Any

import jax
import numpy as np
import pyhf
from common import Array, Batch
from scipy import optimize


class Fitter:
    """Fits that start at `truth`, in units of each parameter's width on the Asimov data."""

    def __init__(self, model: Any, truth: Array) -> None:
        self.cost = jax.jit(jax.value_and_grad(lambda p, data: -2 * model.logpdf(p, data)[0]))
        self.truth, self.poi = truth, model.config.poi_index
        self.bounds = np.array(model.config.suggested_bounds(), dtype=np.float64)
        self.floating = ~np.array(model.config.suggested_fixed())
        asimov, step = np.array(model.expected_data(truth)), 1e-6
        shifted = [np.asarray(self.cost(truth + d, asimov)[1]) for d in step * np.eye(len(truth))]
        curvature = (np.diag(shifted) - np.asarray(self.cost(truth, asimov)[1])) / step
        self.scale = np.maximum(abs(curvature), 1e-2) ** -0.5

    def __call__(self, data: Any, fix_poi: bool) -> tuple[bool, float, float]:
        """Whether the fit failed, -2 ln L and the parameter of interest."""
        free, point = self.floating.copy(), self.truth.copy()
        free[self.poi] = not fix_poi
        origin, scale = self.truth[free], self.scale[free]

        def cost(z: Array) -> tuple[float, Array]:
            point[free] = origin + scale * z
            value, gradient = self.cost(point, data)
            return float(value), np.asarray(gradient)[free] * scale

        result = optimize.minimize(
            cost,
            np.zeros(len(origin)),
            jac=True,
            bounds=optimize.Bounds(*((self.bounds[free].T - origin) / scale)),
            method="L-BFGS-B",
            options={"ftol": 1e-12, "gtol": 3e-3, "maxcor": 20},
        )
        point[free] = origin + scale * result.x
        return not result.success, result.fun, point[self.poi]


def histfactory(args: Namespace) -> Batch:
    pyhf.set_backend("jax", "scipy")
    np.random.seed(w.SEED)  # pyhf samples from NumPy's global generator
    workspace = pyhf.Workspace(json.loads(args.workspace.read_text()))
    model = workspace.model(clip_bin_data=1e-9)  # a negative rate would make the cost NaN
    truth = np.array(pyhf.infer.mle.fixed_poi_fit(1.0, workspace.data(model), model))
    pdf, fitter = model.make_pdf(pyhf.tensorlib.astensor(truth)), Fitter(model, truth)
    # Sampling in blocks of one size: jax would compile anew for every other shape.
    stream = (data for _ in itertools.count() for data in np.asarray(pdf.sample((256,))))

    def toy() -> tuple[float, float]:
        data = jax.device_put(next(stream))
        free_failed, free, poi = fitter(data, fix_poi=False)
        fixed_failed, fixed, _ = fitter(data, fix_poi=True)
        return free_failed + fixed_failed, 0.0 if poi > 1 else max(fixed - free, 0.0)

    return w.repeat(toy)


if __name__ == "__main__":
    logging.disable(logging.ERROR)
    w.main(f"pyhf {pyhf.__version__} on jax {jax.__version__}", {"histfactory": histfactory})
