package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// A submitSite stands in for Slurm. Its sbatch numbers and lists the jobs, and its squeue prints a file.
type submitSite struct {
	*crashCase
	bin, dir string
}

func submitNew(t *testing.T) *submitSite {
	s := &submitSite{crashNew(t, crashScan), t.TempDir(), filepath.Join(t.TempDir(), `it's "$odd"`)}
	for name, script := range map[string]string{
		"sbatch":   `echo "$*" >>"${0%/*}/sent"; grep -c '' "${0%/*}/sent"`,
		"squeue":   `cat "${0%/*}/queue"`,
		"scontrol": "echo 'MaxArraySize = 1001'",
	} {
		crashWrite(t, filepath.Join(s.bin, name), []byte("#!/bin/sh\n"+script+"\n"))
	}
	s.hold("")
	t.Setenv("PATH", s.bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	return s
}

func (s *submitSite) hold(jobs string) { crashWrite(s.T, filepath.Join(s.bin, "queue"), []byte(jobs)) }

func (s *submitSite) submit(flags ...string) []string {
	return append([]string{"submit", s.study, "-o", s.dir, "--to", "slurm", "--no-report"}, flags...)
}

// sent checks how the latest calls of sbatch end, and how many there have been.
func (s *submitSite) sent(total int, ends ...string) {
	s.Helper()
	calls := strings.Split(strings.TrimSpace(string(crashRead(s.T, filepath.Join(s.bin, "sent")))), "\n")
	for i, end := range ends {
		if len(calls) != total || !strings.HasSuffix(calls[total-len(ends)+i], end) {
			s.Fatalf("want %d calls, and %q; got\n%s", total, end, strings.Join(calls, "\n"))
		}
	}
}

func TestSubmitSendsOnlyWhatIsMissing(t *testing.T) {
	s := submitNew(t)
	s.do(s.submit("--shards", "5"), "sent 5 of 5 shards")
	s.sent(2, "--array=0-4 jobs/1/slurm.sh shard 0", "afterany:1 jobs/1/slurm.sh merge")

	// Two shards are done, one of them damaged; two are queued; one is lost.
	s.do(s.shard(s.dir, 0, 5))
	crashWrite(t, crashFiles(s.dir, "toys")[0], nil)
	s.do(s.shard(s.dir, 1, 5))
	s.hold("1 2\n1 4\n2 N/A\n")
	s.do([]string{"status", s.dir}, "queued       2 shards  2,4", "missing      1 shards  3")
	crashCall(t, exitBadInput, s.submit("--shards", "6"), "scancel --name=toymc-")
	crashCall(t, exitBadInput, s.submit("--toys", "1e5"), "still holds jobs")
	s.do(s.submit(), "sent 2 of 5 shards")
	s.sent(4, "--array=0,3 jobs/2/slurm.sh shard 0", "afterany:1:3 jobs/2/slurm.sh merge")

	s.hold("1 2\n1 4\n2 N/A\n3 0\n3 3\n4 N/A\n")
	s.do(s.submit(), "in the queue already")
	s.do([]string{"submit", s.dir, "--after", "1"}, "their merge follows")
	s.hold("")
	crashCall(t, exitBadInput, []string{"submit", s.dir, "--after", "2"}, "shards 0,2-4 of 5 lack toys")
	for _, i := range []int{0, 2, 3, 4} {
		s.do(s.shard(s.dir, i, 5))
	}
	s.do([]string{"submit", s.dir, "--after", "2"})
	s.whole(s.dir)
	s.do(s.submit(), "no jobs are sent")
	s.sent(4, "merge")
}

func TestSubmitDryRunWritesNothing(t *testing.T) {
	s := submitNew(t)
	s.do(s.submit("--dry-run", "--job-time", "1ns", "--shards", "1500"), "jobs/1/slurm.sh <==", "--array=0-498 jobs/1/slurm.sh shard 1001")
	s.do(s.submit("--dry-run", "--to", "condor"), "1 of 1 shards", "condor_submit_dag")
	if _, err := os.Stat(s.dir); err == nil {
		t.Error("a dry run made the folder")
	}
	s.do(s.shard(s.dir, 0, 3))
	s.do(s.submit("--dry-run", "--toys", "1e9"))
	s.do(s.submit("--dry-run", "--to", "condor"), "2 of 3 shards")
	s.do(s.run(s.dir))
	s.whole(s.dir)
}

func TestSubmitBadUsage(t *testing.T) {
	s := submitNew(t)
	for _, flags := range [][]string{{"--to", "pbs"}, {"--shards", "0"}, {"--job-time", "1"}, {"--cpus", "0"}, {"--plots", "gif"}, {"--after", "1"},
		{"--to", "condor", "-o", filepath.Join(s.dir, "$(x)")}} {
		crashCall(t, exitBadInput, s.submit(flags...))
	}
	crashCall(t, exitBadInput, []string{"submit", s.study}, "--to slurm")
	t.Setenv("PATH", t.TempDir())
	crashCall(t, exitFailed, s.submit(), "sbatch is not on the PATH")
}
