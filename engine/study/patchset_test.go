package study_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"toymc/engine/toys"
	"toymc/models/modeltest"
	"toymc/sampler"
)

// patchset writes a study of one count on a known background, in which patch k expects k signal events.
func patchset(t *testing.T, patches int, study string) string {
	const background = `{"version": "1.0.0", "observations": [{"name": "sr", "data": [0]}], "measurements": [{"name": "m", "config": {"poi": "mu", "parameters": []}}],
"channels": [{"name": "sr", "samples": [{"name": "b", "data": [1.5], "modifiers": []}]}]}`
	var all []string
	for k := 1; k <= patches; k++ {
		all = append(all, fmt.Sprintf(`{"metadata": {"name": "s%d"}, "patch": [{"op": "add", "path": "/channels/0/samples/0",
"value": {"name": "s", "data": [%[1]d], "modifiers": [{"name": "mu", "type": "normfactor", "data": null}]}}]}`, k))
	}
	return modeltest.Write(t, "model: {import: w.json, patch: p.json}\nstudy: "+study, "w.json", background, "p.json", `{"patches": [`+strings.Join(all, ",")+"]}")
}

// With no event seen, CLs and a flat prior both give -ln(1 - level) events, whatever the background.
func TestEachPatchGetsItsOwnLimit(t *testing.T) {
	const patches, events = 4, 2.302585
	path := patchset(t, patches, "{kind: interval, level: 0.9, methods: [cls, bayes-upper], toys: 4000}")
	one, err := try(t, &toys.Runner{Workers: 1}, path)
	many, _ := try(t, &toys.Runner{Workers: 4}, path)
	if err != nil || one.text != many.text {
		t.Fatalf("the limits differ between 1 and 4 workers; %v", err)
	}
	for k := range patches {
		many.is(fmt.Sprintf("points.%d.at.patch", k), fmt.Sprint("s", k+1))
		many.near(fmt.Sprintf("points.%d.methods.cls.upper", k), events/float64(k+1), 0)
		many.near(fmt.Sprintf("points.%d.methods.bayes-upper.upper", k), events/float64(k+1), 2e-3)
	}
}

func TestTheToysOfEveryPatchCanBeReplayed(t *testing.T) {
	runner := &toys.Runner{Workers: 2}
	if _, err := try(t, runner, patchset(t, 3, "{kind: exclusion, methods: cls, toys: 2000}")); err != nil || len(runner.Ensembles) < 3 {
		t.Fatal(err, len(runner.Ensembles))
	}
	for _, e := range runner.Ensembles {
		if rows, err := runner.Rows(context.Background(), &toys.Worker{}, e, sampler.Span{To: 1}); err != nil || rows.Failed[0] {
			t.Errorf("toy 0 of %s has no row; %v", e.Name, err)
		}
	}
}

func TestAStudyMayBeRunFromALockedThread(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	runFile(t, patchset(t, 2, "{kind: exclusion, methods: cls, toys: exact}")).near("points.1.methods.cls.cls", math.Exp(-2), 1e-9)
}
