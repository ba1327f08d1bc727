package cluster

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type condor struct{}

var macro = regexp.MustCompile(`\$\w*\(|[\r\n]`)

// CheckFolder returns an error if the scheduler cannot work in a directory. DAGMan expands
// macros in the full path of its log, which cannot be escaped, and then waits on the wrong file.
func (o Options) CheckFolder(dir string) error {
	path, err := filepath.Abs(dir)
	for above := path; err == nil && above != filepath.Dir(above); above = filepath.Dir(above) {
		if target, err := filepath.EvalSymlinks(above); err == nil { // the folder itself may not be there yet
			path = target + strings.TrimPrefix(path, above)
			break
		}
	}
	if found := macro.FindString(path); o.To == "condor" && found != "" {
		return fmt.Errorf("HTCondor cannot work in %s, as it reads %q as syntax; choose another folder with --out", path, found)
	}
	return err
}

// files links the cargo into the batch's directory: HTCondor sends what a link points to, under the link's plain name.
func (condor) files(b *Batch) ([]file, error) {
	files, err := render(b, "run.dag", "dagman.config", "shard.sub", "shard.sh", "merge.sub")
	for _, name := range slices.Sorted(maps.Keys(b.Cargo.Inputs)) {
		files = append(files, file{name: "inputs/" + name, target: b.Cargo.Inputs[name]})
	}
	for _, part := range b.Cargo.Earlier {
		files = append(files, file{name: "earlier/" + path.Base(part), target: "../../../" + part})
	}
	return files, err
}

func (condor) command(b *Batch) []string {
	return []string{"condor_submit_dag", "-batch-name", b.Name, b.Home() + "/run.dag"}
}

func (c condor) commands(_ context.Context, b *Batch) ([][]string, error) {
	return [][]string{c.command(b)}, nil
}

var clusterID = regexp.MustCompile(`submitted to cluster (\d+)`)

func (c condor) send(ctx context.Context, b *Batch) error {
	out, err := call(ctx, b.Dir, c.command(b)...)
	if err != nil {
		return err
	}
	id := clusterID.FindStringSubmatch(out)
	if id == nil {
		return fmt.Errorf("condor_submit_dag printed no job id, but %q", out)
	}
	return b.accept(Job{ID: id[1], Merge: true})
}

// endedNode finds the shards that DAGMan has finished (5) or given up (6).
var endedNode = regexp.MustCompile(`Node = "shard(\d+)";\s*NodeStatus = [56];`)

// queue counts every shard that a living DAG has not ended, as DAGMan hands them to the queue only bit by bit.
func (condor) queue(ctx context.Context, b *Batch) (Queue, error) {
	out, err := call(ctx, "", "condor_q", "-allusers", "-constraint", fmt.Sprintf("JobBatchName == %q", b.Name), "-af", "ClusterId")
	if err != nil || !slices.Contains(strings.Fields(out), b.Jobs[0].ID) {
		return Queue{}, err
	}
	nodes, _ := os.ReadFile(b.Path("nodes.status")) // there is none before DAGMan starts
	ended := map[int]bool{}
	for _, node := range endedNode.FindAllSubmatch(nodes, -1) {
		i, _ := strconv.Atoi(string(node[1]))
		ended[i] = true
	}
	return Queue{Merge: true, Shards: slices.DeleteFunc(slices.Clone(b.Indices), func(i int) bool { return ended[i] })}, nil
}

func (condor) cancel(b *Batch) []string {
	words := []string{"condor_rm"}
	for _, job := range b.Jobs {
		words = append(words, job.ID)
	}
	return words
}
