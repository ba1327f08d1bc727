"""Toys with RooFit: one likelihood and one minimiser, reused by the loops of roofit_toys.h."""

from __future__ import annotations

import common as w  # isort: skip

import subprocess
import tempfile
from argparse import Namespace
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import ROOT
from common import Array, Batch, Param


def keep(item: Any) -> Any:
    """Never delete `item`: ROOT objects hold raw pointers to each other, unseen by Python."""
    ROOT.SetOwnership(item, False)
    return item


def prepare() -> None:
    for stream in range(ROOT.RooMsgService.instance().numStreams()):
        ROOT.RooMsgService.instance().setStreamStatus(stream, False)
    ROOT.RooMsgService.instance().setSilentMode(True)
    ROOT.gErrorIgnoreLevel = ROOT.kFatal
    ROOT.RooRandom.randomGenerator().SetSeed(w.SEED)
    ROOT.gInterpreter.Declare(f'#include "{Path(__file__).resolve().parent}/roofit_toys.h"')


def workspace(params: Mapping[str, Param], *lines: str) -> Any:
    ws = keep(ROOT.RooWorkspace("ws"))
    for name, p in params.items():
        ws.factory(f"{name}[{p.value},{p.low},{p.high}]").setError(p.step)
    for line in lines:
        if not ws.factory(line):
            raise ValueError(f"RooFit rejected {line}")
    return ws


def refitter(nll: Any, params: list[Any]) -> Any:
    return keep(ROOT.toys.Refitter(keep(nll), ROOT.RooArgList(params)))


def table(flat: Any, count: int) -> Array:
    return np.array(flat, dtype=np.float64).reshape(count, -1)


def counting(args: Namespace) -> Batch:
    prepare()
    ws = workspace(
        w.COUNTING,
        f"sum::rate(prod::signal(mu,{w.SIGNAL},eff),b)",
        f"prod::control({w.TAU},b)",
        "Poisson::main(n[9,0,1000],rate)",
        "Poisson::sideband(m[12,0,1000],control)",
        f"Gaussian::efficiency(aux[1,-10,10],eff,effSigma[{w.EFF_SIGMA}])",
        "PROD::model(main,sideband,efficiency)",
    )
    ws["m"].setConstant()
    ws["aux"].setConstant()
    ws["n"].setConstant()
    formula = "rate-n*log(rate)+control-m*log(control)+0.5*pow((eff-aux)/effSigma,2)"
    nll = ws.factory(f"expr::nll('{formula}',rate,n,control,m,eff,aux,effSigma)")
    fitter = refitter(nll, [ws[name] for name in w.COUNTING])
    return lambda count: table(ROOT.toys.counting(count, fitter, ws), count)


def convert(path: Path) -> Any:
    """A RooWorkspace from pyhf JSON, by way of HistFactory XML."""
    # Left alone, ROOT fixes staterror parameters below 5% and constrains the rest with Poissons.
    as_in_pyhf = '<StatErrorConfig RelErrorThreshold="0" ConstraintType="Gaussian"/><Sample '
    with tempfile.TemporaryDirectory() as folder:
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        run(["pyhf", "json2xml", str(path.resolve())])
        for channel in Path(folder).glob("config/*.xml"):
            channel.write_text(channel.read_text().replace("<Sample ", as_in_pyhf, 1))
        run(["hist2workspace", "FitConfig.xml"])
        file = keep(ROOT.TFile.Open(str(min(Path(folder).glob("**/*_combined_*_model.root")))))
        return keep(file.Get("combined"))


def histfactory(args: Namespace) -> Batch:
    prepare()
    ws = convert(args.workspace)
    config, observed = ws["ModelConfig"], ws["obsData"]
    model, poi = config.GetPdf(), config.GetParametersOfInterest().first()
    observables, auxiliary = config.GetObservables(), config.GetGlobalObservables()
    params = [p for p in keep(model.getParameters(observed)) if not p.isConstant()]
    poi.setRange(0.0, poi.getMax())
    poi.setVal(1.0)
    poi.setConstant(True)
    model.fitTo(observed, GlobalObservables=auxiliary, Offset="initial", PrintLevel=-1)
    poi.setConstant(False)
    ROOT.RooStats.AsymptoticCalculator.SetPrintLevel(-1)
    expected = keep(ROOT.RooStats.AsymptoticCalculator.GenerateAsimovData(model, observables))
    constraints = [(a, c) for a in auxiliary for c in a.clients() if c.InheritsFrom("RooAbsPdf")]
    varied = ROOT.RooArgList([a for a, _ in constraints])
    nll = model.createNLL(expected, GlobalObservables=auxiliary, EvalBackend="codegen")
    ROOT.toys.useGeneratedCode(nll)
    fitter = refitter(nll, params)

    def batch(count: int) -> Array:
        fitter.reset()
        draws = [c.generate(a, count).to_numpy()[a.GetName()].copy() for a, c in constraints]
        values = ROOT.std.vector["double"](np.transpose(draws).ravel().tolist())
        return table(ROOT.toys.histfactory(count, fitter, poi, expected, varied, values), count)

    return batch


if __name__ == "__main__":
    w.main(f"ROOT {ROOT.gROOT.GetVersion()}", {"counting": counting, "histfactory": histfactory})
