package folder

import (
	"fmt"
	"slices"
	"time"

	"toymc/engine/toys"
	"toymc/sampler"
)

// Pulse is what a running process tells `toymc status`.
type Pulse struct {
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
	Done    int64     `json:"done"`
	Toys    int64     `json:"toys"`
	Ended   bool      `json:"ended"`
	Error   string    `json:"error,omitempty"`
}

// PulsePeriod is how often a running process writes its pulse.
const PulsePeriod = 10 * time.Second

func (f *Folder) pulsePath(shard sampler.Shard) string {
	return f.Path("shards", fmt.Sprintf("%d-of-%d.json", shard.Index, max(shard.Count, 1)))
}

// Beat records the pulse of a shard. It does nothing before the folder is claimed.
func (f *Folder) Beat(shard sampler.Shard, p Pulse) error {
	if !f.claimed {
		return nil
	}
	return writeJSON(f.pulsePath(shard), p)
}

// Status says how far the latest round of a run is.
type Status struct {
	Round    int   `json:"round"`
	Toys     int64 `json:"toys"`
	Stored   int64 `json:"stored"`
	Failures int64 `json:"failed_fits"`
	// The shards, by index.
	Done    []int `json:"done"`
	Running []int `json:"running"`
	Queued  []int `json:"queued"` // in a scheduler's hands, and not heard from
	Failed  []int `json:"failed"`
	Missing []int `json:"missing"`

	Errors      map[int]string `json:"errors"`       // of the failed shards
	SecondsLeft float64        `json:"seconds_left"` // at the pace of the running shards; 0 if none runs
	Merged      bool           `json:"merged"`
}

// Status judges by the stored parts, and for the rest by the shards' pulses. It does not check the parts.
func (f *Folder) Status() (*Status, error) {
	plan, err := f.LastPlan()
	if err != nil {
		return nil, err
	}
	parts, err := f.List()
	if err != nil {
		return nil, err
	}
	all := plan.Share(sampler.Shard{})
	missing := toys.Missing(parts, all)
	s := &Status{Round: plan.Round, Toys: toys.Part{Pieces: all}.Size(), Done: []int{}, Running: []int{}, Failed: []int{}, Missing: []int{}, Queued: []int{}, Errors: map[int]string{}}
	s.Stored = s.Toys - toys.Part{Pieces: missing}.Size()
	if page, err := f.Page(); err == nil {
		s.Merged = len(missing) == 0 && page.Health.Toys >= s.Toys
	}
	for _, part := range parts {
		s.Failures += part.Failed
	}
	count, lacking := max(f.Record.Shards, 1), map[int]bool{}
	for _, i := range plan.Shards(count, missing) {
		lacking[i] = true
	}
	var rate, left float64
	for i := range count {
		var p Pulse
		shard := sampler.Shard{Index: i, Count: count}
		switch unknown := readJSON(f.pulsePath(shard), &p) != nil; {
		case !lacking[i]:
			s.Done = append(s.Done, i)
			continue
		case unknown || p.Ended && p.Error == "":
			s.Missing = append(s.Missing, i)
		case !p.Ended && time.Since(p.Updated) < 6*PulsePeriod:
			s.Running, rate, left = append(s.Running, i), rate+float64(p.Done)/max(p.Updated.Sub(p.Started).Seconds(), 1e-3), left+float64(p.Toys-p.Done)
			continue
		case p.Ended:
			s.Failed, s.Errors[i] = append(s.Failed, i), p.Error
		default:
			s.Failed, s.Errors[i] = append(s.Failed, i), fmt.Sprintf("silent since %s, so probably killed", p.Updated.Format(time.DateTime))
		}
		left += float64(toys.Part{Pieces: toys.Missing(parts, plan.Share(shard))}.Size())
	}
	if rate > 0 {
		s.SecondsLeft = left / rate
	}
	return s, nil
}

// Queue notes that a scheduler holds these shards, given in rising order. They are then neither failed nor missing.
func (s *Status) Queue(shards []int) {
	held := func(i int) bool {
		_, found := slices.BinarySearch(shards, i)
		if found {
			s.Queued = append(s.Queued, i)
			delete(s.Errors, i)
		}
		return found
	}
	s.Failed, s.Missing = slices.DeleteFunc(s.Failed, held), slices.DeleteFunc(s.Missing, held)
	slices.Sort(s.Queued)
}
