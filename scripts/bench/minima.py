"""The check behind `minima`, whose header lists its settings.

Only the rows of a `pulls` study hold every fitted parameter, so the fits are taken from such a
study of the same toys. A workload's own fits are checked through its test statistic.
"""

from __future__ import annotations

import common as w  # isort: skip

import json
import logging
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import iminuit_peer as peer
import jax
import numpy as np
import pandas as pd
import pyhf
import yaml
from common import Array, Param
from pyhf_peer import Fitter
from scipy import optimize
from scipy.special import ndtr

from compare import HERE, TOYMC, WORKLOADS, folder, output, positive

LIMIT = 1e-3  # in -2 ln L
TOYS = {
    "counting": 5000,
    "peak": 5000,
    "bigpeak": 200,
    "bump": 500,
    "two-bin": 3000,
    "sbottom": 1500,
    "offshell": 600,
    "many-bins": 500,
}

Cost = Callable[[Array], tuple[float, Array]]
"""-2 ln L up to a constant, and its gradient."""


class Likelihood:
    """A peer's likelihood of each toy, with the parameters under toymc's names."""

    def __init__(self, params: Mapping[str, Param], cost: Callable[[Array, Any], Any]) -> None:
        self.names, self.cost = list(params), cost
        self.truth, self.low, self.high, self.step = np.array(list(params.values())).T

    def value(self, p: Array, data: Any) -> float:
        return float(self.cost(p, data)[0])

    def depth(self, p: Array) -> float:
        """How far below zero the lowest bin's expectation lies."""
        return 0.0

    def allowed(self, p: Array, free: Any) -> Array:
        return p

    def minimum(self, p: Array, free: Any, data: Any) -> Array:
        return self.descend(lambda q: self.cost(q, data), p, free)

    def descend(self, cost: Cost, start: Array, free: Any) -> Array:
        """L-BFGS-B in units of the steps, restarted until the cost no longer falls."""
        origin, step, point = start[free], self.step[free], start.copy()
        bounds = optimize.Bounds(
            (self.low[free] - origin) / step, (self.high[free] - origin) / step
        )

        def scaled(z: Array) -> tuple[float, Array]:
            point[free] = origin + step * z
            value, gradient = cost(point)
            return float(value), np.asarray(gradient)[free] * step

        options = {"ftol": 0, "gtol": 1e-4, "maxcor": 30}
        z, last = np.zeros(len(origin)), np.inf
        while True:
            result = optimize.minimize(
                scaled, z, jac=True, bounds=bounds, method="L-BFGS-B", options=options
            )
            if not result.fun < last - 1e-7:
                point[free] = origin + step * z
                return point
            z, last = result.x, result.fun


class HistFactory(Likelihood):
    """pyhf's likelihood, where no bin may expect less than nothing."""

    STIFFNESS = 100.0  # of the wall at zero, per event squared

    def __init__(self, workspace: Path, drawn: Any) -> None:
        pyhf.set_backend("jax", precision="64b")
        jax.config.update("jax_cpu_enable_async_dispatch", False)
        model = pyhf.Workspace(json.loads(workspace.read_text())).model(clip_bin_data=1e-9)
        config = self.config = model.config
        inits = zip(config.par_names, config.suggested_init(), strict=True)
        fitter = Fitter(model, np.array([drawn.get(f"{name}_true", v) for name, v in inits]))
        low, high = fitter.bounds.T
        if high[fitter.poi] == 10:  # toymc lifts the format's default
            high[fitter.poi] = np.inf
        low, high = (np.where(fitter.floating, end, fitter.truth) for end in (low, high))
        params = map(Param, fitter.truth, low, high, fitter.scale)
        super().__init__(dict(zip(config.par_names, params, strict=True)), fitter.cost)
        model.main_model.clip_bin_data = None  # fitter.cost is compiled, and keeps its floor
        self.rates = jax.jit(model.expected_actualdata)
        self.least = jax.jit(jax.value_and_grad(lambda p: model.expected_actualdata(p).min()))
        jnp, bins = jax.numpy, config.nmaindata

        def augmented(p: Array, data: Array, multipliers: Array) -> Any:
            rates, counts = model.expected_actualdata(p), data[:bins]
            # The logarithm's tangent leads a line search back out of the negative region.
            safe = jnp.maximum(rates, 1e-4)
            logs = jnp.log(safe / jnp.maximum(counts, 1)) + (rates - safe) / safe
            wall = jnp.maximum(multipliers - self.STIFFNESS * rates, 0) ** 2 / (2 * self.STIFFNESS)
            main = jnp.sum(2 * (rates - counts - counts * logs) + wall)
            return main - 2 * model.constraint_logpdf(data[bins:], p)

        self.augmented = jax.jit(jax.value_and_grad(augmented))

    def allowed(self, p: Array, free: Any) -> Array:
        """Newton steps back to the wall, so that neither side gains from ending behind it."""
        for _ in range(100):
            if self.depth(p) < 1e-9:
                return p
            rate, gradient = map(np.asarray, self.least(p))
            way = free * self.step**2 * gradient
            p = np.clip(p - rate * way / (way @ gradient), self.low, self.high)
        return p * np.nan

    def depth(self, p: Array) -> float:
        return -float(np.asarray(self.rates(p)).min())

    def minimum(self, p: Array, free: Any, data: Any) -> Array:
        """The method of multipliers: it reaches the wall without a penalty too stiff to search."""
        multipliers = np.zeros(self.config.nmaindata)
        for _ in range(50):
            p = self.descend(partial(self.augmented, data=data, multipliers=multipliers), p, free)
            move = np.maximum(-self.STIFFNESS * np.asarray(self.rates(p)), -multipliers)
            if abs(move).max() < 1e-4 * self.STIFFNESS:
                break
            multipliers = multipliers + move
        return p

    def data(self, toys: Any, source: Path) -> Array:
        names = [
            f"{name}_aux" if self.config.param_set(name).is_scalar else f"{name}_aux[{i}]"
            for name in self.config.auxdata_order
            for i in range(self.config.param_set(name).n_parameters)
        ]
        counts = [np.array(channel(source, name, "count")) for name in self.config.channels]
        return np.hstack([*counts, toys[names].to_numpy()])


def channel(source: Path, name: str, column: str) -> list[Array]:
    """Each toy's events or counts."""
    rows = pd.read_parquet(source / f"channel-{name}.parquet", columns=["toy", column])
    starts = np.flatnonzero(np.diff(rows["toy"])) + 1
    return np.split(rows[column].to_numpy(np.float64, copy=True), starts)


def counting_cost(p: Array, data: Array) -> tuple[float, Array]:
    (mu, b, eff), (n, m, calibration) = p, data
    rate, z = mu * w.SIGNAL * eff + b, (eff - calibration) / w.EFF_SIGMA
    value = rate - n * np.log(rate) + w.TAU * b - m * np.log(b) + z * z / 2
    d_rate = 1 - n / rate
    d_mu, d_eff = d_rate * w.SIGNAL * eff, d_rate * w.SIGNAL * mu + z / w.EFF_SIGMA
    return 2 * value, 2 * np.array([d_mu, d_rate + w.TAU - m / b, d_eff])


def unbinned_cost(density: Any, grad: Any, p: Array, x: Array) -> tuple[float, Array]:
    return 2 * (p[-2] + p[-1] - np.log(density(x, p)).sum()), grad(x, p)


def bump_cost(p: Array, data: tuple[Array, Array]) -> tuple[float, Array]:
    return peer.bump_cost(p, *data), peer.bump_grad(p, *data)


def load(name: str, workspace: Path | None, source: Path) -> tuple[Likelihood, Any]:
    """The likelihood, and the data of each toy that `toymc generate` wrote to `source`."""
    toys = pd.read_parquet(source / "toys.parquet")
    if workspace:
        model = HistFactory(workspace, toys.iloc[0])
        return model, model.data(toys, source)
    if name == "counting":
        data = toys[["n", "sideband", "calibration"]].to_numpy()
        return Likelihood(w.COUNTING, counting_cost), data
    if name == "bump":
        return Likelihood(w.BUMP, bump_cost), channel(source, "spectrum", "count")
    renamed = {"alphaL": "left", "alphaR": "right"}
    params = {renamed.get(k, k): p for k, p in w.UNBINNED[name].items()}
    cost = partial(unbinned_cost, getattr(peer, f"{name}_density"), getattr(peer, f"{name}_grad"))
    return Likelihood(params, cost), [np.sort(x) for x in channel(source, "mass", "x")]


class Refit(NamedTuple):
    ours: Array  # toymc's parameters
    best: Array
    lowest: float
    gap: float  # from toymc's point down to the lowest
    from_truth: float  # how far above toymc's point the fit from the truth ends


def refit(model: Likelihood, data: Any, row: Any, held: str, starts: int) -> Refit:
    ours = np.array([row.get(k, v) for k, v in zip(model.names, model.truth, strict=True)])
    free = (model.low < model.high) & (np.array(model.names) != held)
    jumps = np.random.default_rng(row["toy"]).normal(size=(starts, len(ours)))
    origins = np.clip(
        [model.truth, ours, *(ours + 2 * free * model.step * jumps)], model.low, model.high
    )
    points = [ours, *(model.minimum(p, free, data) for p in origins)]
    values = np.array([model.value(model.allowed(p, free), data) for p in points])
    best = np.argmin(np.nan_to_num(values, nan=np.inf))
    return Refit(ours, points[best], values[best], values[0] - values[best], values[1] - values[0])


def largest_q0(model: Likelihood, counts: Array, null: Refit) -> float:
    templates = np.diff(ndtr((w.BUMP_EDGES - w.BUMP_MASSES[:, None]) / w.BUMP_SIGMA))
    data, free = [(counts, t) for t in templates], model.low < model.high
    return null.lowest - min(model.value(model.minimum(null.best, free, d), d) for d in data)


def moved(model: Likelihood, fit: Refit) -> str:
    """The parameters that differ most, in units of their steps."""
    order = np.argsort(-abs(fit.best - fit.ours) / model.step)[:4]
    return ", ".join(f"`{model.names[i]}` {fit.ours[i]:.4g} to {fit.best[i]:.4g}" for i in order)


def check(name: str, workspace: Path | None, count: int, starts: int) -> tuple[str, list[str]]:
    """The workload's row of the table, and what is wrong."""
    path = HERE / f"workloads/{name}.yaml"
    study = yaml.safe_load(path.read_text())["study"]
    poi = next(iter(study.get("test") or study.get("h0") or [""]))
    faults = []

    def toymc(command: str, out: Path, *flags: str, **changes: Any) -> None:
        if workspace:
            changes["model.import"] = str(workspace)
        sets = (f"--set={k}={json.dumps(v, ensure_ascii=False)}" for k, v in changes.items())
        output(TOYMC, command, path, "-o", out, *sets, "--toys", str(count), *flags, allow=3)

    def rows(changes: dict[str, Any]) -> list[Any]:
        with tempfile.TemporaryDirectory() as out:
            toymc("run", Path(out), "--workers=1", "--no-report", **changes)
            table = pd.read_parquet(f"{out}/toys").sort_values("toy")
        for row in table[table["status"] != "ok"].itertuples():
            faults.append(f"toy {row.toy}: toymc's status is `{row.status}`")
        return table.to_dict("records")

    with tempfile.TemporaryDirectory() as out:
        toymc("generate", Path(out))
        model, toys = load(name, workspace, Path(out))

    # In every workload the tested value is the truth, so fixing the parameter holds it there.
    pulls = {"kind": "pulls", "nuisances": study.get("nuisances", "nominal")}
    if truth := study.get("truth") or study.get("h0"):
        pulls["truth"] = truth
    fits: dict[str, list[Refit]] = {}
    if name != "bump":
        pairs = zip(toys, rows({"study": pulls}), strict=True)
        fits["free"] = [refit(model, data, row, "", starts) for data, row in pairs]
    if poi:
        nulls = [(c, np.zeros_like(c)) for c in toys] if name == "bump" else toys
        fixed = rows({"study": pulls, f"model.parameters.{poi}.fixed": True})
        pairs = zip(nulls, fixed, strict=True)
        fits["fixed"] = [refit(model, data, row, poi, starts) for data, row in pairs]
    for kind, refits in fits.items():
        for toy, fit in enumerate(refits):
            if not fit.gap <= LIMIT:
                faults.append(f"toy {toy}, {kind} fit: lower by {fit.gap:.2g}; {moved(model, fit)}")
    gaps, from_truth = np.array([(f.gap, f.from_truth) for v in fits.values() for f in v]).T
    cells = [f"`{name}`", f"{count:,}", f"{len(gaps):,}", *beyond(gaps), beyond(from_truth)[0]]
    depth = max(model.depth(f.ours) for v in fits.values() for f in v)
    cells.append(f"{-depth:.1e}" if depth > 0 else "none")
    if not poi:
        return " | ".join([*cells, "", ""]), faults

    def statistics() -> Iterator[float]:
        for toy, null in enumerate(fits["fixed"]):
            if name == "bump":
                yield largest_q0(model, toys[toy], null)
                continue
            free, at = fits["free"][toy], model.names.index(poi)
            excess = study["statistic"] == "qtilde" and free.best[at] > null.best[at]
            yield 0.0 if excess else null.lowest - free.lowest

    ours = np.array([row["q0_max" if name == "bump" else "statistic"] for row in rows({})])
    theirs = np.array(list(statistics()))
    for toy in np.flatnonzero(~(abs(ours - theirs) <= LIMIT)):
        faults.append(f"toy {toy}: the statistic is {ours[toy]:.4f}, the peer's {theirs[toy]:.4f}")
    return " | ".join([*cells, *beyond(abs(ours - theirs))]), faults


def beyond(gaps: Array) -> tuple[str, str]:
    """How many exceed the limit or are NaN, and the largest."""
    return f"{np.sum(~(gaps <= LIMIT)):,}", f"{gaps.max():.1e}"


def main() -> None:
    names = sys.argv[1:] or list(TOYS)
    if unknown := [name for name in names if name not in TOYS]:
        sys.exit(f"bench: no workload {unknown[0]}; choose from {' '.join(TOYS)}")
    counts = {name: max(1, int(positive("TOYS", TOYS[name]))) for name in names}
    starts = 0 if os.environ.get("STARTS", "") in ("", "0") else int(positive("STARTS", 1))
    public, failed = folder("WORKSPACES"), False
    notes = [
        f"Versions: {output(TOYMC, '--version')}; pyhf {pyhf.__version__} on jax {jax.__version__}",
        f"Counted are differences of over {LIMIT} in -2 ln L. Random starts of each fit: {starts}.",
        "A fit that leaves a bin's expectation negative is judged at the nearest allowed point.",
    ]

    print(
        "| workload | toys | fits | peer lower | largest gap | peer from the truth higher "
        "| most negative bin | statistic differs | largest difference |"
    )
    print("| --- |" + " ---: |" * 8, flush=True)
    for name, count in counts.items():
        workload, workspace = WORKLOADS[name], None
        if file := workload.workspace:
            home = public if workload.public else HERE / "workloads"
            if not home or not (workspace := home / file).is_file():
                notes.append(f"Skipped `{name}`: set WORKSPACES to a folder with {file}.")
                continue
        row, faults = check(name, workspace, count, starts)
        print(f"| {row} |", flush=True)
        notes += [f"`{name}`, {fault}." for fault in faults]
        failed |= bool(faults)
    print("", *(f"- {note}" for note in notes), sep="\n")
    sys.exit(failed)


if __name__ == "__main__":
    logging.disable(logging.ERROR)
    main()
