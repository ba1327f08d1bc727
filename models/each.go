package models

import (
	"toymc/internal/program"
	"toymc/internal/vec"
)

// Events returns the number of rows in the data's tables.
func (d *Data) Events() (n int) {
	for _, t := range d.Tables {
		n += t.N
	}
	return n
}

// Lanes returns how many jobs like this one should run side by side, so that their events stay in the cache.
func (d *Data) Lanes() int { return min(max(1<<15/(1+d.Events()), 1), vec.Lanes) }

// Load starts a job in a lane of a machine that runs one of the model's programs.
func (m *Model) Load(machine *program.Machine, lane int, theta []float64, d *Data) {
	machine.Set(lane, 0, theta)
	if d == nil {
		machine.Start(lane, nil)
		return
	}
	machine.Set(lane, len(m.Parameters), d.Values)
	machine.Start(lane, d.Tables)
}

// Each runs n jobs once each, side by side, and tells `done` in which lane each one's outputs are.
func (m *Model) Each(machine *program.Machine, n int, job func(i int) ([]float64, *Data), done func(i, lane int)) {
	for first := 0; first < n; {
		lanes := 0
		for most := vec.Lanes; lanes < most && first+lanes < n; lanes++ {
			theta, d := job(first + lanes)
			if m.Load(machine, lanes, theta, d); d != nil && lanes == 0 {
				most = d.Lanes()
			}
		}
		machine.Run(1<<lanes - 1)
		for lane := range lanes {
			done(first+lane, lane)
		}
		first += lanes
	}
}
