package main

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"toymc/sampler"
	"toymc/sinks/folder"
)

// A meter shows progress on a terminal, and records it in the run folder for `toymc status`.
type meter struct {
	console *console
	folder  *folder.Folder
	shard   sampler.Shard
	visible bool
	bar     *progressbar.ProgressBar

	mutex sync.Mutex // guards the rest
	pulse folder.Pulse
	timer *time.Timer
}

func newMeter(c *console, f *folder.Folder, shard sampler.Shard, quiet bool) *meter {
	file, ok := c.stderr.(*os.File)
	return &meter{console: c, folder: f, shard: shard, visible: ok && !quiet && term.IsTerminal(int(file.Fd()))}
}

func (m *meter) Begin(toys int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.pulse = folder.Pulse{Started: time.Now(), Toys: toys}
	if m.beat(); m.visible && toys > 0 {
		m.bar = progressbar.NewOptions64(toys, progressbar.OptionSetWriter(m.console.stderr), progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("toys"), progressbar.OptionSetWidth(24), progressbar.OptionClearOnFinish())
	}
}

func (m *meter) Add(toys, _ int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.pulse.Done += toys; m.bar != nil {
		_ = m.bar.Add64(toys)
	}
}

func (m *meter) end(err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	if m.pulse.Ended = true; errors.Is(err, context.Canceled) {
		m.pulse.Error = "interrupted"
	} else if err != nil {
		m.pulse.Error = err.Error()
	}
	if !m.pulse.Started.IsZero() {
		m.beat()
	}
}

// beat writes the pulse, and sets the next by the clock, as one toy may take longer than a shard may be silent.
func (m *meter) beat() {
	if m.timer != nil {
		m.timer.Stop()
	}
	if !m.pulse.Ended {
		m.timer = time.AfterFunc(folder.PulsePeriod, func() {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.beat()
		})
	}
	if m.pulse.Updated = time.Now(); m.folder != nil {
		_ = m.folder.Beat(m.shard, m.pulse) // a pulse is only a courtesy; if the disk is full, the parts will say so
	}
}
