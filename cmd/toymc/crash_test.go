package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"

	"toymc/sinks/folder"
)

const crashCounting = `model:
  parameters:
    s: {value: 6, range: [0, 120]}
    b: {value: 3.1, range: [0.01, 80]}
  measurements:
    on: {follows: poisson(s + b), observed: 14}
    off: {follows: poisson(4 * b), observed: 12}
`

const (
	crashScan     = crashCounting + "study: {kind: coverage, parameter: s, scan: {s: [2, 4, 8]}, methods: [likelihood], toys: 20000}"
	crashInterval = crashCounting + "study: {kind: interval, parameter: s, methods: [feldman-cousins], toys: 3000}"
	// So many points have small pilots, of which some promise too much.
	crashRounds = crashCounting + "study: {kind: likelihood-ratio, parameter: s, scan: {s: {from: 1, to: 100, step: 1}}, thresholds: [9], precision: 0.05}"
)

// A crashCase is a study, and the result of an undisturbed run of it.
type crashCase struct {
	*testing.T
	study   string
	summary []byte
	rows    int
	rounds  int
}

func crashWrite(t *testing.T, path string, text []byte) {
	t.Helper()
	if err := os.WriteFile(path, text, 0o777); err != nil {
		t.Fatal(err)
	}
}

func crashRead(t *testing.T, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func crashRemove(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
}

// crashCall runs a command in this process, expects its exit status and some words in its output, and returns its standard output.
func crashCall(t *testing.T, status int, args []string, words ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := execute(&console{ctx: context.Background(), stdout: &stdout, stderr: &stderr}, args)
	all := stdout.String() + stderr.String()
	if got != status || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(all, w) }) {
		t.Fatalf("toymc %q: want status %d and %q, got status %d and\n%s", args, status, words, got, all)
	}
	return stdout.String()
}

func crashNew(t *testing.T, study string, flags ...string) *crashCase {
	c := &crashCase{T: t, study: filepath.Join(t.TempDir(), "study.yaml")}
	crashWrite(t, c.study, []byte(study))
	dir := t.TempDir()
	c.do(c.run(dir, flags...))
	c.summary, c.rows = crashRead(t, filepath.Join(dir, "summary.json")), c.countRows(dir)
	c.rounds = len(crashFiles(dir, "plans"))
	return c
}

func (c *crashCase) in(t *testing.T) *crashCase { inner := *c; inner.T = t; return &inner }

func (c *crashCase) do(args []string, words ...string) string {
	c.Helper()
	return crashCall(c.T, exitDone, args, words...)
}

func (c *crashCase) run(dir string, flags ...string) []string {
	return append([]string{"run", c.study, "-o", dir, "--no-report"}, flags...)
}

func (c *crashCase) shard(dir string, i, n int, flags ...string) []string {
	return append(c.run(dir, flags...), "--shard", fmt.Sprintf("%d/%d", i, n))
}

func crashMerge(args ...string) []string { return append([]string{"merge", "--no-report"}, args...) }

// shards returns a new folder that holds the listed shards of n.
func (c *crashCase) shards(n int, indices ...int) string {
	dir := c.TempDir()
	for _, i := range indices {
		c.do(c.shard(dir, i, n))
	}
	return dir
}

func crashFiles(dir, kind string) []string {
	paths, _ := filepath.Glob(filepath.Join(dir, kind, "[^.]*"))
	return paths
}

// countRows reads toys/ as pandas would, and fails if a toy is there twice.
func (c *crashCase) countRows(dir string) (rows int) {
	c.Helper()
	seen := map[string][]int64{}
	for _, path := range crashFiles(dir, "toys") {
		reader, err := file.OpenParquetFile(path, false)
		if err != nil {
			c.Fatal(path, err)
		}
		for g := range reader.NumRowGroups() {
			group := reader.RowGroup(g)
			n := group.NumRows()
			names, toys := make([]parquet.ByteArray, n), make([]int64, n)
			first, _ := group.Column(0)
			third, _ := group.Column(2)
			_, _, errNames := first.(*file.ByteArrayColumnChunkReader).ReadBatch(n, names, nil, nil)
			_, _, errToys := third.(*file.Int64ColumnChunkReader).ReadBatch(n, toys, nil, nil)
			if errNames != nil || errToys != nil {
				c.Fatal(path, errNames, errToys)
			}
			for i, name := range names {
				seen[string(name)] = append(seen[string(name)], toys[i])
			}
		}
		_ = reader.Close()
	}
	for name, toys := range seen {
		slices.Sort(toys)
		for i, toy := range toys {
			if toy != int64(i) {
				c.Fatalf("%s: row %d of %q is toy %d", dir, i, name, toy)
			}
		}
		rows += len(toys)
	}
	return rows
}

// whole checks that a folder ended as the undisturbed run did.
func (c *crashCase) whole(dir string) {
	c.Helper()
	if got := crashRead(c.T, filepath.Join(dir, "summary.json")); !bytes.Equal(got, c.summary) {
		c.Fatalf("the summary is\n%.2000s\nnot\n%.2000s", got, c.summary)
	}
	if got := c.countRows(dir); got != c.rows || got == 0 {
		c.Fatalf("toys/ has %d rows, not %d", got, c.rows)
	}
}

func crashStatus(t *testing.T, dir string) (s folder.Status) {
	t.Helper()
	if err := json.Unmarshal([]byte(crashCall(t, exitDone, []string{"status", dir, "--json"})), &s); err != nil {
		t.Fatal(err)
	}
	return s
}

// crashKeeps returns a check that the folder's present parts have been neither replaced nor removed.
func crashKeeps(t *testing.T, dir string) func() {
	before := map[string]os.FileInfo{}
	for _, path := range crashFiles(dir, "parts") {
		before[path], _ = os.Stat(path)
	}
	return func() {
		t.Helper()
		for path, old := range before {
			if now, err := os.Stat(path); err != nil || !os.SameFile(old, now) || !now.ModTime().Equal(old.ModTime()) {
				t.Errorf("%s was computed again", path)
			}
		}
	}
}

func crashStart(t *testing.T, program string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = &strings.Builder{}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd
}

func crashWait(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd.Args, err, cmd.Stderr)
	}
}

func TestCrashProcesses(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "toymc")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	c := crashNew(t, crashScan)
	t.Run("kills", func(t *testing.T) { c.in(t).kills(binary) })
	t.Run("SIGTERM", func(t *testing.T) { crashNew(t, crashScan, "--toys", "2e5").interrupt(binary, "--toys", "2e5") })
	t.Run("twins", func(t *testing.T) { c.in(t).twins(binary) })
	t.Run("full disk", func(t *testing.T) { c.in(t).fullDisk(binary) })
}

// kills ends whole runs and shards at random moments. Interruptions in between leave parts of odd sizes.
func (c *crashCase) kills(binary string) {
	wanted, random := 50, rand.New(rand.NewPCG(1, 2))
	if testing.Short() {
		wanted = 5
	}
	start := time.Now()
	crashWait(c.T, crashStart(c.T, binary, c.run(c.TempDir())...))
	span := time.Since(start)
	for killed := 0; killed < wanted; {
		dir := c.TempDir()
		for range 5 {
			args, signal := c.run(dir), []os.Signal{os.Kill, os.Kill, os.Interrupt}[random.IntN(3)]
			if n := random.IntN(4); n > 1 {
				args = c.shard(dir, random.IntN(n), n)
			}
			cmd := crashStart(c.T, binary, args...)
			timer := time.AfterFunc(time.Duration(random.Float64()*float64(span)), func() { _ = cmd.Process.Signal(signal) })
			err := cmd.Wait()
			switch timer.Stop(); {
			case cmd.ProcessState.ExitCode() < 0 && signal == os.Kill:
				killed++
			case cmd.ProcessState.ExitCode() > 0 && !strings.Contains(fmt.Sprint(cmd.Stderr), "interrupted"):
				c.Fatalf("%v: %v\n%s", args, err, cmd.Stderr)
			}
			if text, err := os.ReadFile(filepath.Join(dir, "summary.json")); err == nil && !bytes.Equal(text, c.summary) {
				c.Fatalf("%v left the summary\n%s", args, text)
			} else if err == nil {
				break
			}
		}
		c.do(c.run(dir))
		c.whole(dir)
		span = span * 49 / 50 // in case the machine was busier when it was measured
	}
}

func (c *crashCase) interrupt(binary string, flags ...string) {
	dir := c.TempDir()
	cmd := crashStart(c.T, binary, append(c.run(dir, flags...), "--workers", "1")...)
	// A file in toys/ shows that a block is finished.
	for tries := 0; tries < 60_000; tries++ {
		if entries, _ := os.ReadDir(filepath.Join(dir, "toys")); len(entries) > 0 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	_ = cmd.Process.Signal(syscall.SIGTERM)
	err := cmd.Wait()
	s := crashStatus(c.T, dir)
	if s.Stored == 0 || err != nil && s.Stored < s.Toys && s.Errors[0] != "interrupted" {
		c.Fatalf("after %v the status is %+v\n%s", err, s, cmd.Stderr)
	}
	kept := crashKeeps(c.T, dir)
	c.do(c.run(dir, flags...))
	kept()
	c.whole(dir)
}

func (c *crashCase) twins(binary string) {
	together := func(commands ...[]string) {
		var all []*exec.Cmd
		for _, args := range commands {
			all = append(all, crashStart(c.T, binary, args...))
		}
		for _, cmd := range all {
			crashWait(c.T, cmd)
		}
	}
	for range 3 {
		dir := c.TempDir()
		together(c.shard(dir, 0, 2), c.shard(dir, 0, 2, "--workers", "5"), c.shard(dir, 1, 2))
		together(crashMerge(dir), crashMerge(dir))
		c.whole(dir)
		dir = c.TempDir()
		together(c.run(dir), c.run(dir))
		c.whole(dir)
	}
}

// fullDisk limits the size of files, which makes writes fail half-way as a full disk does.
func (c *crashCase) fullDisk(binary string) {
	for _, blocks := range []string{"0", "1", "100"} {
		dir := c.TempDir()
		cmd := crashStart(c.T, "sh", append([]string{"-c", `ulimit -f "$0" && exec "$@"`, blocks, binary}, c.run(dir)...)...)
		if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailed || !strings.Contains(fmt.Sprint(cmd.Stderr), "writing ") || !strings.Contains(fmt.Sprint(cmd.Stderr), dir) {
			c.Fatalf("%s blocks: %v\n%s", blocks, err, cmd.Stderr)
		}
		c.do(c.run(dir))
		c.whole(dir)
	}
}

func TestCrashDamage(t *testing.T) {
	c := crashNew(t, crashScan)
	harms := map[string]func([]byte) []byte{
		"emptied":     func([]byte) []byte { return nil },
		"cut short":   func(b []byte) []byte { return b[:len(b)/2] },
		"first byte":  func(b []byte) []byte { b[0] ^= 1; return b },
		"middle byte": func(b []byte) []byte { b[len(b)/2] ^= 1; return b },
		"last byte":   func(b []byte) []byte { b[len(b)-1] ^= 1; return b },
		"other toys":  func(b []byte) []byte { return append(bytes.Replace(b, []byte(`"to":`), []byte(`"to":1`), 1), 0) },
	}
	for _, kind := range []string{"parts", "toys"} {
		for name, harm := range harms {
			t.Run(kind+" "+name, func(t *testing.T) {
				c := c.in(t)
				dir := c.shards(3, 0, 1, 2)
				path := crashFiles(dir, kind)[1]
				crashWrite(t, path, harm(crashRead(t, path)))
				crashCall(t, exitFailed, crashMerge(dir), path, "--shard 1/3")
				c.do([]string{"run", dir, "--shard", "1/3"})
				c.do(crashMerge(dir))
				c.whole(dir)
			})
		}
		t.Run(kind+" removed", func(t *testing.T) {
			c := c.in(t)
			dir := c.shards(3, 0, 1, 2)
			crashRemove(t, crashFiles(dir, kind)[2])
			crashCall(t, exitFailed, crashMerge(dir), "--shard 2/3")
			c.do(c.run(dir))
			c.whole(dir)
		})
	}
	for _, name := range []string{"run.json", "inputs/*", "plans/*", "shards/*"} {
		t.Run(name, func(t *testing.T) {
			c := c.in(t)
			dir := c.shards(1, 0)
			paths, _ := filepath.Glob(filepath.Join(dir, name))
			crashWrite(t, paths[0], []byte("{"))
			if name == "run.json" || name == "inputs/*" {
				crashCall(t, exitBadInput, crashMerge(dir), paths[0])
			}
			if name != "run.json" {
				c.do(c.run(dir))
				c.do(crashMerge(dir))
				c.whole(dir)
			}
		})
	}
}

func TestCrashDuplicates(t *testing.T) {
	c := crashNew(t, crashScan)
	dir := c.shards(3, 0, 1, 2)
	for _, kind := range []string{"parts", "toys"} {
		for _, path := range crashFiles(dir, kind) {
			ext := filepath.Ext(path)
			stem := strings.TrimSuffix(path, ext)
			for _, twin := range []string{stem + " (copy)" + ext, stem + ".bak", filepath.Join(dir, kind, "0"+filepath.Base(path))} {
				crashWrite(t, twin, crashRead(t, path))
			}
		}
	}
	c.do(crashMerge(dir, dir))
	c.whole(dir)
}

func TestCrashShards(t *testing.T) {
	for name, study := range map[string]string{"scan": crashScan, "interval": crashInterval, "precision": crashRounds} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name == "precision" {
				t.Skip("it has a hundred points")
			}
			c := crashNew(t, study)
			for seed := 2; name == "precision" && c.rounds < 2 && seed < 10; seed++ { // a second round is a matter of chance
				c = crashNew(t, fmt.Sprintf("%s, seed: %d}", strings.TrimSuffix(study, "}"), seed))
			}
			shared := c.shards(3, 2, 0, 1)
			c.do(crashMerge(shared))
			c.whole(shared)

			// These overlap, and together hold every toy.
			apart, out := []string{c.shards(2, 0), c.shards(3, 1), c.shards(4, 2, 3)}, c.TempDir()
			kept := crashKeeps(t, apart[1])
			c.do(crashMerge(append(apart, "-o", out)...))
			c.whole(out)
			kept()
		})
	}
}

func TestCrashTopUp(t *testing.T) {
	c := crashNew(t, crashScan)
	dir := c.TempDir()
	c.do(c.run(dir, "--toys", "7001"))
	kept := crashKeeps(t, dir)
	c.do(c.shard(dir, 0, 2))
	if s := crashStatus(t, dir); s.Merged {
		t.Errorf("the old result counts as that of the top-up: %+v", s)
	}
	c.do(c.shard(dir, 1, 2))
	if s := crashStatus(t, dir); s.Stored != s.Toys || c.countRows(dir) != c.rows {
		t.Errorf("the status is %+v", s)
	}
	c.do(crashMerge(dir))
	kept()
	c.whole(dir)
	crashCall(t, exitBadInput, c.run(dir, "--toys", "100"), "20000 toys")
}

func TestCrashRefusals(t *testing.T) {
	c := crashNew(t, crashScan)
	dir := c.shards(2, 0)
	for setting, difference := range map[string]string{
		"study.seed=2":                     "study.seed is 2, not 1",
		"model.parameters.b=4":             "model.parameters.b.value is 4, not 3.1",
		"model.measurements.on.observed=3": "observed is 3, not 14",
	} {
		other := c.TempDir()
		c.do(c.shard(other, 1, 2, "--set", setting))
		crashCall(t, exitBadInput, crashMerge(dir, other), other, difference)
		crashCall(t, exitBadInput, c.shard(other, 0, 2), other, difference)
	}
	other := c.shards(2, 1)
	record := filepath.Join(other, "run.json")
	crashWrite(t, record, bytes.Replace(crashRead(t, record), []byte(`"numerics": `), []byte(`"numerics": 9`), 1))
	crashCall(t, exitBadInput, crashMerge(dir, other), "numerics version")
	crashCall(t, exitBadInput, crashMerge(other), "numerics version")
	crashCall(t, exitBadInput, crashMerge(dir, c.TempDir()), "no run folder")
	if parts := crashFiles(dir, "parts"); len(parts) != 1 {
		t.Errorf("a refused merge left %q", parts)
	}
}

func TestCrashOtherData(t *testing.T) {
	study, dirs := filepath.Join(t.TempDir(), "study.yaml"), []string{t.TempDir(), t.TempDir()}
	crashWrite(t, study, []byte(`model:
  parameters: {mean: {value: 0, range: [-3, 3]}}
  channels:
    c: {observables: {x: {range: [-5, 5]}}, events: 3, shape: "gaussian(x, mean, 1)", data: x.csv}
study: {kind: pulls, toys: 10}`))
	for i, dir := range dirs {
		crashWrite(t, filepath.Join(filepath.Dir(study), "x.csv"), fmt.Appendf(nil, "x\n0.5\n-1\n%d\n", i))
		crashCall(t, exitDone, []string{"run", study, "-o", dir, "--shard", fmt.Sprintf("%d/2", i)})
	}
	crashCall(t, exitBadInput, crashMerge(dirs...), "the contents of x.csv")
}

func TestCrashPartial(t *testing.T) {
	c := crashNew(t, crashScan)
	dir := c.shards(4, 0, 3)
	if s := crashStatus(t, dir); fmt.Sprint(s.Done, s.Missing, s.Stored, s.Toys, s.Merged) != "[0 3] [1 2] 30000 60000 false" {
		t.Errorf("the status is %+v", s)
	}
	crashCall(t, exitFailed, crashMerge(dir), "30000 toys are missing", "shards 1-2 of 4")
	c.do(crashMerge(dir, "--partial", "--json"), `"partial": true`, `"missing_toys": 30000`)
	if crashStatus(t, dir).Merged {
		t.Error("a partial result counts as the result")
	}
	c.do(c.shard(dir, 1, 4))
	c.do(c.shard(dir, 2, 4))
	c.do([]string{"status", dir}, "all toys are there")
	c.do(crashMerge(dir))
	c.whole(dir)
	c.do([]string{"status", dir}, "60000 of 60000 toys", "summary.json")
}

// A partial result must come out for any gaps, even if whole ensembles are empty.
func TestCrashPartialOfLittle(t *testing.T) {
	for _, study := range []string{crashInterval, crashCounting + "study: {kind: significance, h0: {s: 0}, h1: {s: 6}, precision: 0.1}", crashCounting + "study: {kind: pulls, scan: {s: [3, 6]}}"} {
		c := crashNew(t, study)
		dir := c.shards(50, 0)
		c.do(crashMerge(dir, "--partial", "--json"), `"partial": true`)
		crashRemove(t, crashFiles(dir, "parts")...)
		c.do(crashMerge(dir, "--partial", "--json"), `"partial": true`)
	}
}

func TestCrashStatusOfPulses(t *testing.T) {
	c := crashNew(t, crashScan)
	dir, now := c.shards(5, 0), time.Now()
	for i, p := range []folder.Pulse{
		{Started: now.Add(-10 * time.Second), Updated: now, Done: 6000, Toys: 12000},
		{Started: now.Add(-time.Hour), Updated: now.Add(-time.Hour)},
		{Started: now, Updated: now, Ended: true, Error: "no room"},
	} {
		text, _ := json.Marshal(p)
		crashWrite(t, filepath.Join(dir, "shards", fmt.Sprintf("%d-of-5.json", i+1)), text)
	}
	if s := crashStatus(t, dir); fmt.Sprint(s.Done, s.Running, s.Failed, s.Missing, s.SecondsLeft) != "[0] [1] [2 3] [4] 70" {
		t.Errorf("the status is %+v", s)
	}
	c.do([]string{"status", dir}, "probably killed", "shard 3: no room", "70.0 s left")
}
