// Package study holds the kinds of study, and the interval methods.
//
// A kind is one function, which does the study at one point of a scan: it plans
// ensembles, waits for their tallies, and notes what it has found. To add a kind,
// write that function and enter it in the table below, and its name in spec.Study.
package study

import (
	"context"

	"golang.org/x/sync/errgroup"

	"toymc/engine/result"
	"toymc/engine/toys"
	"toymc/models/spec"
)

type kind struct {
	run     func(*point) error
	finish  func(*study) // what needs all points; optional
	toys    int64        // by default; 0 if it draws none
	points  bool         // it is about an assumed truth, not the data: toys are nominal, and results always go under `points`
	methods string       // for the report
}

func kinds() map[string]kind {
	return map[string]kind{
		"fit":              {run: runFit, methods: fitMethods},
		"pulls":            {run: runPulls, finish: finishPulls, toys: 1000, points: true, methods: pullsMethods},
		"likelihood-ratio": {run: runLikelihoodRatio, toys: 10000, points: true, methods: ratioMethods},
		"coverage":         {run: runCoverage, finish: finishCoverage, toys: 10000, points: true, methods: coverageMethods},
		"interval":         {run: runInterval, toys: 20000, methods: intervalMethods},
		"exclusion":        {run: runExclusion, toys: 20000, methods: exclusionMethods},
		"significance":     {run: runSignificance, toys: 10000, methods: significanceMethods},
		"look-elsewhere":   {run: runLookElsewhere, toys: 10000, methods: searchMethods},
		"goodness-of-fit":  {run: runGoodnessOfFit, toys: 10000, methods: goodnessMethods},
		"consistency":      {run: runConsistency, toys: 10000, methods: consistencyMethods},
		"systematics":      {run: runSystematics, methods: systematicsMethods},
	}
}

// Outcome is a finished study.
type Outcome struct {
	Summary result.Object
	Page    result.Page
	// Untrusted lists the results that failed fits could move by more than their errors.
	Untrusted []string
}

type study struct {
	*spec.Study
	Outcome
	kind   kind
	ctx    context.Context
	file   *spec.File
	runner *toys.Runner
	grid   spec.Grid
	points []*point
	extra  result.Object // results of the whole scan
}

// Run does the study of a file. It returns toys.ErrPending if the runner stops before all toys are there.
func Run(ctx context.Context, file *spec.File, runner *toys.Runner) (*Outcome, error) {
	s, err := newStudy(ctx, file, runner)
	if err != nil {
		return nil, err
	}
	var unlocked errgroup.Group // coroutines that are made on a locked thread could not move to the pool's
	unlocked.Go(s.rounds)
	if err := unlocked.Wait(); err != nil {
		return nil, err
	}
	if s.kind.finish != nil {
		s.kind.finish(s)
	}
	s.assemble()
	return &s.Outcome, nil
}

func newStudy(ctx context.Context, file *spec.File, runner *toys.Runner) (*study, error) {
	if file.Study == nil {
		return nil, file.Pos.Errorf("the file has no `study`; add one, or fit its data with `toymc fit`")
	}
	s := &study{Study: file.Study, kind: kinds()[file.Study.Kind], ctx: ctx, file: file, runner: runner}
	runner.Seed = uint64(s.Seed)
	var err error
	if s.grid, err = spec.NewGrid(s.Scan); err != nil {
		return nil, err
	}
	return s, s.makePoints()
}
