package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"toymc/engine/toys"
	"toymc/sampler"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is not in\n%s", word, text)
		}
	}
}

// fake puts shell scripts in the place of a scheduler's commands, and returns their directory.
func fake(t *testing.T, scripts map[string]string) string {
	dir := t.TempDir()
	for name, script := range scripts {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\n"+script+"\n"), 0o777))
	}
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return dir
}

// batchOf returns a batch in a folder with an awkward name, whose toymc is a script.
func batchOf(t *testing.T, to, program string, indices ...int) *Batch {
	b := New(filepath.Join(t.TempDir(), `it's "$(odd)"`), Options{To: to, CPUs: 2, Retries: 2})
	b.Of, b.Indices, b.Program = 3000, indices, filepath.Join(t.TempDir(), "toymc")
	must(t, os.WriteFile(b.Program, []byte("#!/bin/sh\n"+program+"\n"), 0o777))
	return b
}

func shown(t *testing.T, b *Batch) string {
	var text strings.Builder
	must(t, b.Show(t.Context(), &text))
	if files, _, _ := strings.Cut(text.String(), "==> commands"); strings.Contains(files, "odd") {
		t.Errorf("a job file holds the folder's name:\n%s", files)
	}
	return text.String()
}

func TestSlurmArrays(t *testing.T) {
	fake(t, map[string]string{"scontrol": "echo 'MaxArraySize = 1001'; echo 'SchedulerParameters = a,max_array_tasks=1000'"})
	b := batchOf(t, "slurm", "", 0, 1, 2, 999, 1000, 2998, 2999)
	b.Partition, b.Account, b.Memory, b.Extra, b.Each, b.After = "a b", "x", "4G", []string{"--comment=$HOME"}, time.Hour, []string{"7"}
	has(t, shown(t, b), "--array=0-2,999 jobs/1/slurm.sh shard 0\n", "--array=0 jobs/1/slurm.sh shard 1000\n", "--array=998-999 jobs/1/slurm.sh shard 2000\n",
		"'--partition=a b' --account=x --mem=4G '--comment=$HOME'", "--cpus-per-task=2 --time=130 ", "--dependency=afterany:7:ID1:ID2:ID3 ")
}

func TestSlurmRetries(t *testing.T) {
	fake(t, map[string]string{"scontrol": `echo "scontrol $*"`})
	for _, c := range []struct {
		program          string
		restarts, status int
		again            bool
	}{
		{"exit 0", 0, 0, false}, {"exit 1", 1, 1, true}, {"exit 1", 2, 1, false}, {"exit 2", 0, 2, false}, {"exit 3", 0, 3, false},
		{"kill -KILL $$", 0, 137, true},
		{"trap 'exit 1' TERM; while :; do sleep 0.2; kill -USR1 $PPID; done", 0, 1, true},
		{"trap 'exit 1' TERM; while :; do sleep 0.2; kill -TERM $PPID; done", 0, 1, false},
	} {
		b := batchOf(t, "slurm", `echo "$2 $4"; `+c.program, 1005)
		must(t, b.write())
		cmd := exec.Command(b.Path("slurm.sh"), "shard", "1000")
		cmd.Dir = b.Dir
		cmd.Env = append(cmd.Environ(), "SLURM_ARRAY_JOB_ID=9", "SLURM_ARRAY_TASK_ID=5", fmt.Sprint("SLURM_RESTART_COUNT=", c.restarts))
		out, _ := cmd.CombinedOutput()
		has(t, string(out), `it's "$(odd)" 1005/3000`)
		// If a signal and the child's end come together, the shell may report either.
		if status := cmd.ProcessState.ExitCode(); status != c.status && (status <= 128 || c.status != 1) || strings.Contains(string(out), "scontrol requeue 9_5") != c.again {
			t.Errorf("%+v: status %d and\n%s", c, status, out)
		}
	}
}

func TestSlurmQueue(t *testing.T) {
	fake(t, map[string]string{
		"scontrol": "echo 'MaxArraySize = 10'",
		"sbatch":   `case "$*" in *'shard 0') echo 'a banner'; echo '41;far' ;; *'shard 10') echo '42;far' ;; *) echo 'over quota' >&2; exit 1 ;; esac`,
		"squeue":   `case "$*" in *--clusters=far*) printf 'CLUSTER: far\n42 2\n41 3\n' ;; esac`})
	b := batchOf(t, "slurm", "", 3, 4, 12)
	has(t, fmt.Sprint(b.Send(t.Context())), "over quota")
	all, err := Batches(b.Dir)
	must(t, err)
	q, err := all[0].Queue(t.Context())
	if must(t, err); fmt.Sprint(q) != "{[3 12] false [41 42]}" {
		t.Errorf("the queue is %+v", q)
	}
}

func TestCondorFiles(t *testing.T) {
	b := batchOf(t, "condor", "", 4, 7)
	b.Account, b.Extra = "group_a.b", []string{`+Flavour = "day"`}
	b.Cargo = Cargo{Inputs: map[string]string{"ab.csv": "/odd, $(name).csv"}, Earlier: []string{"parts/e.tally"}, Own: map[int][]string{7: {"parts/p.tally", "toys/p.parquet"}}}
	has(t, shown(t, b), "VARS shard4 shard=\"4\"\nRETRY shard4 2 UNLESS-EXIT 2\n", `own=",parts/p.tally,toys/p.parquet"`, "FINAL merge jobs/1/merge.sub",
		"transfer_input_files = jobs/1/toymc, run.json, jobs/1/inputs, jobs/1/earlier/$(own)\n", "request_cpus = 2\n",
		"accounting_group = group_a.b\n+Flavour = \"day\"\nqueue\n", `--shard "$1/3000"`)
}

func TestCondorShardReturnsOnlyNewParts(t *testing.T) {
	b := batchOf(t, "condor", "cat parts/old.tally toys/old.parquet >parts/new.tally && : >toys/.draft-x", 0)
	must(t, b.write())
	for _, name := range []string{"old.tally", "old.parquet"} {
		must(t, os.WriteFile(b.Path(name), nil, 0o666))
	}
	cmd := exec.Command("./shard.sh", "0")
	cmd.Dir = b.Path("")
	must(t, cmd.Run())
	parts, _ := os.ReadDir(b.Path("parts"))
	if rows, _ := os.ReadDir(b.Path("toys")); len(rows) != 0 || len(parts) != 1 || parts[0].Name() != "new.tally" {
		t.Errorf("%v and %v would travel back", parts, rows)
	}
}

func TestCondorQueue(t *testing.T) {
	fake(t, map[string]string{"condor_submit_dag": "echo '1 job(s) submitted to cluster 12.'", "condor_q": "echo 12; echo 13"})
	b := batchOf(t, "condor", "", 1, 2, 3, 4)
	must(t, b.Send(t.Context()))
	var nodes strings.Builder
	for i, status := range []int{3, 5, 6} {
		fmt.Fprintf(&nodes, "[\n  Type = \"NodeStatus\";\n  Node = \"shard%d\";\n  NodeStatus = %d; /* a word */\n]\n", i+1, status)
	}
	must(t, os.WriteFile(b.Path("nodes.status"), []byte(nodes.String()), 0o666))
	q, err := b.Queue(t.Context())
	if must(t, err); !q.Merge || !slices.Equal(q.Shards, []int{1, 4}) || b.Cancel() != "condor_rm 12" {
		t.Errorf("the queue is %+v", q)
	}
}

func TestCheck(t *testing.T) {
	for _, o := range []Options{{}, {To: "slurm", Shards: -1}, {To: "slurm", JobTime: -1}, {To: "slurm", Retries: -1}, {To: "slurm", Memory: "much"},
		{To: "slurm", Extra: []string{"qos=long"}}, {To: "condor", Partition: "p"}, {To: "condor", Account: "$(x)"},
		{To: "condor", Extra: []string{"a = 1\nqueue"}}, {To: "condor", Extra: []string{`a = 1\`}}} {
		if o.CPUs = 1; o.Check() == nil {
			t.Errorf("%+v passes", o)
		}
	}
}

func TestCount(t *testing.T) {
	for want, o := range map[int]Options{10: {}, 7: {Shards: 7}, 8: {Shards: 8, JobTime: time.Minute}, 100: {JobTime: time.Second}, 1: {Shards: 9, JobTime: 99 * time.Hour}} {
		if o.CPUs = 1; o.Count(100, 10*time.Hour) != want {
			t.Errorf("%+v gives %d shards, not %d", o, o.Count(100, 10*time.Hour), want)
		}
	}
}

func TestHolders(t *testing.T) {
	piece := func(from, to int64) toys.Piece {
		return toys.Piece{Ensemble: "e", Span: sampler.Span{From: from, To: to}}
	}
	plan := toys.Plan{Entries: []toys.Entry{{Piece: piece(100, 400), Cost: 1}}}
	parts := []toys.Part{{Pieces: []toys.Piece{piece(0, 100)}}, {Pieces: []toys.Piece{piece(150, 250)}}, {Pieces: []toys.Piece{piece(300, 310), piece(320, 400)}}}
	if got := fmt.Sprint(Holders(plan, 3, parts)); got != "[[] [0 1] [2]]" {
		t.Error(got)
	}
}
