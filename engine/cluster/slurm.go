package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type slurm struct{}

func (slurm) files(b *Batch) ([]file, error) { return render(b, "slurm.sh") }

var arrayLimit = regexp.MustCompile(`(?:MaxArraySize\s*=\s*|max_array_tasks=)(\d+)`)

// arraySize returns how many indices an array may span.
func (slurm) arraySize(ctx context.Context) (int, error) {
	const byDefault, most = 1001, 10000 // a longer list of indices may not fit in an argument
	config, err := call(ctx, "", "scontrol", "show", "config")
	limits := arrayLimit.FindAllStringSubmatch(config, -1)
	if err != nil || limits == nil {
		return byDefault, nil // sbatch will say what is wrong
	}
	size := most
	for _, limit := range limits {
		n, _ := strconv.Atoi(limit[1])
		size = min(size, n)
	}
	if size == 0 {
		return 0, errors.New("this Slurm allows no job arrays; start each shard with `toymc run --shard I/N`")
	}
	return size, nil
}

// An array holds the shards offset+index. Slurm limits the index itself, not the number of tasks.
type array struct {
	offset  int
	indices []int
}

func (s slurm) arrays(ctx context.Context, b *Batch) (all []array, err error) {
	size, err := s.arraySize(ctx)
	if err != nil {
		return nil, err
	}
	for _, shard := range b.Indices {
		if offset := shard / size * size; len(all) == 0 || all[len(all)-1].offset != offset {
			all = append(all, array{offset: offset})
		}
		all[len(all)-1].indices = append(all[len(all)-1].indices, shard%size)
	}
	return all, nil
}

// sbatch returns the command for one job. The site's options may override those before them.
func (slurm) sbatch(b *Batch, log string, own []string, arguments ...string) []string {
	limit := b.Limit
	if limit == 0 {
		limit = 2*b.Each + 10*time.Minute // nodes may be slower than the one that ran the pilot
	}
	words := []string{"sbatch", "--nodes=1", "--ntasks=1", "--cpus-per-task=" + strconv.Itoa(b.CPUs), fmt.Sprintf("--time=%.0f", math.Ceil(limit.Minutes())),
		"--requeue", "--signal=B:USR1@30", "--open-mode=append", "--output=" + b.Home() + "/logs/" + log + ".log"}
	for _, option := range [][2]string{{"--partition=", b.Partition}, {"--account=", b.Account}, {"--mem=", b.Memory}} {
		if option[1] != "" {
			words = append(words, option[0]+option[1])
		}
	}
	return slices.Concat(words, b.Extra, []string{"--parsable", "--job-name=" + b.Name}, own, []string{b.Home() + "/slurm.sh"}, arguments)
}

func (s slurm) shards(b *Batch, a array) []string {
	return s.sbatch(b, fmt.Sprintf("shard-%d+%%a", a.offset), []string{"--array=" + Ranges(a.indices)}, "shard", strconv.Itoa(a.offset))
}

// merge runs however the shards end: after a failed one, afterok would leave it waiting for good.
func (s slurm) merge(b *Batch, after []string) []string {
	if len(after) == 0 {
		return s.sbatch(b, "merge", nil, "merge")
	}
	return s.sbatch(b, "merge", []string{"--dependency=afterany:" + strings.Join(after, ":")}, "merge")
}

func (s slurm) commands(ctx context.Context, b *Batch) (all [][]string, err error) {
	arrays, err := s.arrays(ctx, b)
	after := slices.Clone(b.After)
	for i, a := range arrays {
		all, after = append(all, s.shards(b, a)), append(after, fmt.Sprintf("ID%d", i+1))
	}
	return append(all, s.merge(b, after)), err
}

var jobID = regexp.MustCompile(`(?m)^(\d+)(?:;(\S+))?$`)

func (s slurm) send(ctx context.Context, b *Batch) error {
	arrays, err := s.arrays(ctx, b)
	if err != nil {
		return err
	}
	after := slices.Clone(b.After)
	for _, a := range arrays {
		if err := s.submit(ctx, b, Job{Offset: a.offset}, s.shards(b, a)); err != nil {
			return err
		}
		after = append(after, b.Jobs[len(b.Jobs)-1].ID)
	}
	return s.submit(ctx, b, Job{Merge: true}, s.merge(b, after))
}

func (slurm) submit(ctx context.Context, b *Batch, job Job, words []string) error {
	out, err := call(ctx, b.Dir, words...)
	if err != nil {
		return err
	}
	id := jobID.FindStringSubmatch(out)
	if id == nil {
		return fmt.Errorf("sbatch printed no job id, but %q", out)
	}
	job.ID, job.Cluster = id[1], id[2]
	return b.accept(job)
}

// selection picks the batch's jobs by name, since squeue fails on an id that it has forgotten.
func (slurm) selection(b *Batch) []string {
	if len(b.Jobs) > 0 && b.Jobs[0].Cluster != "" {
		return []string{"--name=" + b.Name, "--clusters=" + b.Jobs[0].Cluster}
	}
	return []string{"--name=" + b.Name}
}

func (s slurm) queue(ctx context.Context, b *Batch) (q Queue, err error) {
	out, err := call(ctx, "", append([]string{"squeue", "--noheader", "--all", "--array", "--format=%F %K"}, s.selection(b)...)...)
	for line := range strings.Lines(out) {
		id, task, _ := strings.Cut(strings.TrimSpace(line), " ")
		i := slices.IndexFunc(b.Jobs, func(j Job) bool { return j.ID == id })
		if index, err := strconv.Atoi(task); i >= 0 && b.Jobs[i].Merge {
			q.Merge = true
		} else if i >= 0 && err == nil {
			q.Shards, q.IDs = append(q.Shards, b.Jobs[i].Offset+index), append(q.IDs, id)
		}
	}
	slices.Sort(q.Shards)
	slices.Sort(q.IDs)
	q.IDs = slices.Compact(q.IDs)
	return q, err
}

func (s slurm) cancel(b *Batch) []string { return append([]string{"scancel"}, s.selection(b)...) }
