// Toy loops for roofit_peer.py, compiled by ROOT's interpreter so that no Python runs per toy.
// Every loop returns its rows flattened; the first entry of a row counts failed fits.
#pragma once
#pragma cling optimize(3)

#include <RooAbsPdf.h>
#include <RooDataSet.h>
#include <RooEvaluatorWrapper.h>
#include <RooMinimizer.h>
#include <RooRandom.h>
#include <RooRealVar.h>
#include <RooWorkspace.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace toys {

using Rows = std::vector<double>;

// By default the codegen backend uses its generated code for the gradient only.
void useGeneratedCode(RooAbsReal &nll)
{
   dynamic_cast<RooFit::Experimental::RooEvaluatorWrapper &>(nll).setUseGeneratedFunctionCode(true);
}

// One likelihood and one minimiser for all toys. Fits start at the values held at construction.
class Refitter {
public:
   Refitter(RooAbsReal &nll, RooArgList const &params) : _nll{nll}, _params{params}, _minimizer{nll}
   {
      for (auto *p : static_range_cast<RooRealVar *>(_params))
         _start.push_back({p->getVal(), p->getError()});
      _minimizer.setStrategy(0);
      _minimizer.setPrintLevel(-1);
      _minimizer.setPrintEvalErrors(-1);
   }

   void setData(RooAbsData &data) { _nll.setData(data, false); }

   void reset()
   {
      for (std::size_t i = 0; i < _start.size(); ++i) {
         param(i).setVal(_start[i].first);
         param(i).setError(_start[i].second);
      }
   }

   // Returns -2 ln L at the minimum, with `fixed` (if any) held at its starting value.
   double fit(double &failures, RooRealVar *fixed = nullptr)
   {
      reset();
      if (fixed)
         fixed->setConstant(true);
      failures += _minimizer.minimize("Minuit2", "Migrad") != 0;
      if (fixed)
         fixed->setConstant(false);
      return 2 * _nll.getVal();
   }

   RooRealVar &param(std::size_t i) { return static_cast<RooRealVar &>(_params[i]); }

private:
   RooAbsReal &_nll;
   RooArgList _params;
   RooMinimizer _minimizer;
   std::vector<std::pair<double, double>> _start;
};

// The three measurements are constant parameters of the likelihood, so there is no data set.
Rows counting(int count, Refitter &fitter, RooWorkspace &ws)
{
   auto &rng = *RooRandom::randomGenerator();
   auto &n = *ws.var("n"), &m = *ws.var("m"), &aux = *ws.var("aux");
   fitter.reset();
   const double rate = ws.function("rate")->getVal(), control = ws.function("control")->getVal();
   const double eff = ws.var("eff")->getVal(), width = ws.var("effSigma")->getVal();
   Rows rows;
   while (count--) {
      n.setVal(rng.Poisson(rate));
      m.setVal(rng.Poisson(control));
      aux.setVal(rng.Gaus(eff, width));
      double failures = 0;
      const double free = fitter.fit(failures), fixed = fitter.fit(failures, ws.var("mu"));
      rows.insert(rows.end(), {failures, fixed - free});
   }
   return rows;
}

// `values` holds each toy's auxiliary measurements, in the order of `auxiliary`.
Rows histfactory(int count, Refitter &fitter, RooRealVar &poi, RooAbsData &expected, RooArgList const &auxiliary,
                 Rows const &values)
{
   static std::unique_ptr<RooAbsData> current; // must outlive its use by the likelihood
   auto value = values.begin();
   Rows rows;
   while (count--) {
      std::unique_ptr<RooAbsData> next{expected.emptyClone()};
      for (int i = 0; i < expected.numEntries(); ++i) {
         const RooArgSet &bin = *expected.get(i);
         next->add(bin, RooRandom::randomGenerator()->Poisson(expected.weight()));
      }
      fitter.setData(*next);
      current = std::move(next);
      for (auto *measurement : static_range_cast<RooRealVar *>(auxiliary))
         measurement->setVal(*value++);
      double failures = 0;
      const double fixed = fitter.fit(failures, &poi), free = fitter.fit(failures);
      rows.insert(rows.end(), {failures, poi.getVal() > 1 ? 0.0 : std::max(fixed - free, 0.0)});
   }
   return rows;
}

} // namespace toys
