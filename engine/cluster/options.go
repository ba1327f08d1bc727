// Package cluster sends the shards of a run, and the merge that follows them, to Slurm or HTCondor.
//
// Jobs start in the run folder and name everything relative to it, so no path
// or title of a user's stands in a job file, where it could be read as syntax.
package cluster

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Schedulers lists the values of Options.To.
var Schedulers = []string{"slurm", "condor"}

// MostShards is the most shards that a run is cut into.
const MostShards = 1_000_000

// Options say how jobs are sent.
type Options struct {
	To      string        `json:"to"`
	Shards  int           `json:"shards,omitempty"`      // with a JobTime, the most
	JobTime time.Duration `json:"job_time_ns,omitempty"` // an hour if neither is given
	CPUs    int           `json:"cpus"`
	Retries int           `json:"retries"`

	Partition string        `json:"partition,omitempty"`
	Account   string        `json:"account,omitempty"`
	Memory    string        `json:"memory,omitempty"`
	Limit     time.Duration `json:"time_limit_ns,omitempty"`
	// Extra holds arguments of sbatch, or lines of a submit file, in the scheduler's own syntax.
	Extra []string `json:"options,omitempty"`

	NoReport bool     `json:"no_report,omitempty"`
	Plots    []string `json:"plots,omitempty"`
}

var (
	memorySize = regexp.MustCompile(`^([1-9]\d*[MGT]?)?$`)
	groupName  = regexp.MustCompile(`^[\w.@-]*$`)
	submitLine = regexp.MustCompile(`^\+?[\w.]+ *=[^\r\n]*[^\r\n\\]$`)
)

// Check returns what is wrong with the options, in the words of the command line.
func (o Options) Check() error {
	switch {
	case !slices.Contains(Schedulers, o.To):
		return fmt.Errorf("name the scheduler with --to %s", strings.Join(Schedulers, " or --to "))
	case o.Shards < 0 || o.Shards > MostShards:
		return fmt.Errorf("--shards must be from 1 to %d", MostShards)
	case o.JobTime < 0 || o.Limit < 0:
		return fmt.Errorf("a time must be positive, such as 30m or 2h")
	case o.CPUs < 1 || o.Retries < 0:
		return fmt.Errorf("--cpus must be at least 1, and --retries at least 0")
	case !memorySize.MatchString(o.Memory):
		return fmt.Errorf("write --memory as 500M or 4G, not %q", o.Memory)
	case o.To == "condor" && (o.Partition != "" || o.Limit > 0):
		return fmt.Errorf("--partition and --time are Slurm's; give your pool's own setting with --option 'NAME = VALUE'")
	case o.To == "condor" && !groupName.MatchString(o.Account):
		return fmt.Errorf("%q is not the name of an accounting group", o.Account)
	}
	for _, option := range o.Extra {
		if o.To == "slurm" && !strings.HasPrefix(option, "-") {
			return fmt.Errorf("--option %q: write one argument of sbatch, as in --option=--qos=long", option)
		}
		if o.To == "condor" && !submitLine.MatchString(option) {
			return fmt.Errorf("--option %q: write one line of a submit file, as in --option 'request_disk = 2G'", option)
		}
	}
	return nil
}

// Count returns the number of shards for so many toys, which take one CPU that long.
func (o Options) Count(toys int64, work time.Duration) int {
	if o.Shards > 0 && o.JobTime == 0 {
		return o.Shards
	}
	jobs := math.Ceil(work.Seconds() / cmp.Or(o.JobTime, time.Hour).Seconds() / float64(o.CPUs))
	return int(max(min(jobs, float64(toys), float64(cmp.Or(o.Shards, MostShards))), 1))
}

// Ranges writes rising numbers as 0-3,7.
func Ranges(numbers []int) string {
	var parts []string
	for i := 0; i < len(numbers); i++ {
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if parts = append(parts, strconv.Itoa(numbers[first])); i > first {
			parts[len(parts)-1] += "-" + strconv.Itoa(numbers[i])
		}
	}
	return strings.Join(parts, ",")
}
