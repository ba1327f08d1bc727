"""Synthetic binned models for the survey: HistFactory workspaces, and datacards equal to them."""

from __future__ import annotations

import math
import random
from typing import Any

Spec = dict[str, Any]

BACKGROUNDS = {"falling": (60.0, -2.0), "flat": (25.0, 0.0), "rising": (8.0, 1.0)}  # height, slope
NORMS, SHAPES = 8, 4


def modifier(name: str, kind: str, data: Any) -> Spec:
    return {"name": name, "type": kind, "data": data}


def systematics(rng: random.Random, nominal: list[float], sample: int) -> list[Spec]:
    """Two thirds of the systematics, so that each is shared."""
    out = []
    for k in range(NORMS):
        if (k + sample) % 3:
            kappa = round(1.01 + 0.07 * rng.random(), 3)
            out.append(modifier(f"norm{k}", "normsys", {"hi": kappa, "lo": 1 / kappa}))
    for k in range(SHAPES):
        if (k + sample) % 3:
            size, phase, data = 0.02 + 0.06 * rng.random(), math.tau * rng.random(), {}
            wave = [math.sin(phase + 2 * (k + 1) * i / len(nominal)) for i in range(len(nominal))]
            for side, shift in ("hi_data", size), ("lo_data", -0.8 * size):
                varied = [n * (1 + shift * y) for n, y in zip(nominal, wave, strict=True)]
                # Combine treats a change of the integral otherwise than HistFactory, so allow none.
                scale = sum(nominal) / sum(varied)
                data[side] = [n * scale for n in varied]
            out.append(modifier(f"shape{k}", "histosys", data))
    return out


def workspace(bins: int) -> Spec:
    """A peak on three backgrounds, with a dozen systematics and a staterror on each bin."""
    rng = random.Random(bins)
    centres = [(i + 0.5) / bins for i in range(bins)]
    # The peak keeps a significance of a few sigma whatever the number of bins.
    peak = [0.01 + 90 / math.sqrt(bins) * math.exp(-(((x - 0.6) / 0.1) ** 2)) for x in centres]
    strength = modifier("r", "normfactor", None)
    samples: list[Spec] = [
        {"name": "signal", "data": peak, "modifiers": [strength, *systematics(rng, peak, 0)]}
    ]
    for k, (name, (height, slope)) in enumerate(BACKGROUNDS.items(), 1):
        nominal = [height * math.exp(slope * x) for x in centres]
        errors = [math.sqrt(n * (0.1 + 0.2 * rng.random())) for n in nominal]
        modifiers = [*systematics(rng, nominal, k), modifier("stat", "staterror", errors)]
        samples.append({"name": name, "data": nominal, "modifiers": modifiers})
    observed = [round(sum(sample["data"][i] for sample in samples)) for i in range(bins)]
    return {
        "version": "1.0.0",
        "channels": [{"name": "all", "samples": samples}],
        "observations": [{"name": "all", "data": observed}],
        "measurements": [{"name": "fit", "config": {"poi": "r", "parameters": []}}],
    }


def datacard(spec: Spec, shapes: str) -> tuple[str, Spec]:
    """The card of such a workspace, and the contents and errors of the histograms in `shapes`."""
    samples = spec["channels"][0]["samples"]
    histograms: Spec = {"data_obs": {"contents": spec["observations"][0]["data"]}}
    lines: dict[str, list[str]] = {}
    for column, sample in enumerate(samples):
        histograms[sample["name"]] = {"contents": sample["data"]}
        for m in sample["modifiers"]:
            name, data = m["name"], m["data"]
            if m["type"] == "staterror":
                histograms[sample["name"]]["errors"] = data
            elif m["type"] == "normsys":
                lines.setdefault(f"{name} lnN", ["-"] * len(samples))[column] = str(data["hi"])
            elif m["type"] == "histosys":
                lines.setdefault(f"{name} shape", ["-"] * len(samples))[column] = "1"
                for side, key in ("Up", "hi_data"), ("Down", "lo_data"):
                    histograms[f"{sample['name']}_{name}{side}"] = {"contents": data[key]}
    card = [
        f"shapes * * {shapes} $PROCESS $PROCESS_$SYSTEMATIC",
        "bin all",
        "observation -1",
        "bin" + " all" * len(samples),
        "process " + " ".join(sample["name"] for sample in samples),
        "process " + " ".join(map(str, range(len(samples)))),
        "rate" + " -1" * len(samples),
        *(" ".join([head, *entries]) for head, entries in sorted(lines.items())),
        "all autoMCStats 10",
    ]
    return "\n".join(card) + "\n", histograms
