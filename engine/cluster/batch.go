package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

// Batch is one submission: some shards of one round, and a merge. Its files are in jobs/NUMBER of the run folder.
type Batch struct {
	Options `json:"options"`
	Number  int    `json:"number"`
	Name    string `json:"name"` // of its jobs; unlike an id, it is never used again
	Round   int    `json:"round"`
	Toys    int64  `json:"toys"`  // of the whole round
	Of      int    `json:"count"` // the shards that the round is cut into
	Indices []int  `json:"indices"`
	Jobs    []Job  `json:"jobs"` // those that the scheduler has accepted

	Dir     string        `json:"-"` // the run folder
	Program string        `json:"-"` // the binary that the jobs get a copy of
	Each    time.Duration `json:"-"` // the expected time of a shard
	After   []string      `json:"-"` // earlier jobs that the merge waits for too
	Cargo   Cargo         `json:"-"`
}

// Job is an array of shards, a merge, or a DAG of both.
type Job struct {
	ID      string `json:"id"`
	Cluster string `json:"cluster,omitempty"`
	Offset  int    `json:"offset,omitempty"` // of an array's indices
	Merge   bool   `json:"merge,omitempty"`
}

// Cargo is what a shard needs where it cannot see the run folder.
type Cargo struct {
	Inputs  map[string]string // where each input is, by its name in inputs/
	Earlier []string          // the files of earlier rounds' parts, relative to the run folder
	Own     map[int][]string  // those of the parts that each shard has already
}

// Queue is what a scheduler still holds of a batch, waiting or running.
type Queue struct {
	Shards []int
	Merge  bool
	IDs    []string // of the jobs that hold the shards
}

// Empty reports whether all jobs have ended.
func (q Queue) Empty() bool { return len(q.Shards) == 0 && !q.Merge }

// A scheduler knows one batch system.
type scheduler interface {
	files(*Batch) ([]file, error)
	commands(context.Context, *Batch) ([][]string, error)
	send(context.Context, *Batch) error
	queue(context.Context, *Batch) (Queue, error)
	cancel(*Batch) []string
}

func (b *Batch) scheduler() scheduler {
	if b.To == "condor" {
		return condor{}
	}
	return slurm{}
}

// New returns the next batch of a run folder. Nothing is written before Send.
func New(dir string, options Options) *Batch {
	return &Batch{Options: options, Dir: dir, Number: slices.Max(append(numbers(dir), 0)) + 1, Name: "toymc-" + rand.Text()[:8]}
}

func numbers(dir string) (all []int) {
	entries, _ := os.ReadDir(filepath.Join(dir, "jobs"))
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, n)
		}
	}
	slices.Sort(all)
	return all
}

// Batches returns the batches of a run folder, the oldest first.
func Batches(dir string) (all []*Batch, err error) {
	for _, n := range numbers(dir) {
		b := &Batch{Dir: dir, Number: n}
		path := b.Path("batch.json")
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(text, b); err != nil {
			return nil, fmt.Errorf("%s is damaged: %w; remove it once its jobs have ended", path, err)
		}
		all = append(all, b)
	}
	return all, nil
}

// Home returns the batch's directory, relative to the run folder.
func (b *Batch) Home() string { return "jobs/" + strconv.Itoa(b.Number) }

// Path returns the path of one of the batch's files.
func (b *Batch) Path(name string) string { return filepath.Join(b.Dir, b.Home(), name) }

func (b *Batch) save() error {
	text, err := json.Marshal(b)
	if err == nil {
		err = os.WriteFile(b.Path(".batch.json"), append(text, '\n'), 0o666)
	}
	if err != nil {
		return err
	}
	return os.Rename(b.Path(".batch.json"), b.Path("batch.json"))
}

// accept records a job at once, so that it is not sent again if a later one is refused.
func (b *Batch) accept(job Job) error {
	b.Jobs = append(b.Jobs, job)
	return b.save()
}

// Send writes the batch's files and submits its jobs.
func (b *Batch) Send(ctx context.Context) error {
	if err := b.write(); err != nil {
		return err
	}
	err := b.scheduler().send(ctx, b)
	if err != nil && len(b.Jobs) == 0 {
		_ = os.RemoveAll(b.Path(""))
	}
	return err
}

// Queue asks the scheduler which of the batch's jobs have not ended.
func (b *Batch) Queue(ctx context.Context) (Queue, error) {
	if len(b.Jobs) == 0 {
		return Queue{}, nil
	}
	q, err := b.scheduler().queue(ctx, b)
	var absent *absentError
	if errors.As(err, &absent) { // the folder has moved to another site
		return Queue{}, nil
	}
	return q, err
}

// Cancel returns the command that removes the batch's jobs.
func (b *Batch) Cancel() string { return commandLine(b.scheduler().cancel(b)) }
