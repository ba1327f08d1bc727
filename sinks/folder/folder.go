// Package folder keeps a run on disk: what was asked, the toys, and the result.
//
// Every file appears whole or not at all, and parts carry checksums, so any
// number of processes may share a folder and be killed at any time.
package folder

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toymc/engine/toys"
	"toymc/models/spec"
)

// Folder is a run folder. It is a toys.Store.
type Folder struct {
	Dir    string
	Record Record
	Warn   func(string)
	// Dry makes Claim and Plan check all that they would, but write nothing.
	Dry bool

	options Options
	file    *spec.File
	claimed bool
}

// Options describe a run that is about to start.
type Options struct {
	Overrides []string
	Rows      string // parquet or arrow
	Program   string // its version
	Shards    int
	// Spare allows another name if the folder holds another study.
	Spare bool
}

// New returns the folder for a study. Nothing is written before the study has been found valid.
func New(dir string, file *spec.File, options Options) *Folder {
	return &Folder{Dir: dir, file: file, options: options, Warn: func(string) {}}
}

func badUsage(format string, args ...any) error { return spec.Pos{}.Errorf(format, args...) }

// Open opens an existing folder.
func Open(dir string) (*Folder, error) {
	f := New(dir, nil, Options{})
	if err := readJSON(f.Path("run.json"), &f.Record); errors.Is(err, fs.ErrNotExist) {
		return nil, badUsage("%s is no run folder: it has no run.json", dir)
	} else if err != nil {
		return nil, badUsage("%w; restore it from another shard or a backup", err)
	}
	if f.Record.Format < 1 || f.Record.Format > Format || f.Record.Resolved == nil {
		return nil, badUsage("%s has the format %d, but this toymc reads 1 to %d; use toymc %s or later", f.Path("run.json"), f.Record.Format, Format, f.Record.Program)
	}
	for _, in := range f.Record.Inputs {
		if !filepath.IsLocal(in.Copy) || len(in.SHA256) != 2*sha256.Size {
			return nil, badUsage("%s is damaged in the input %q; restore it", f.Path("run.json"), in.Path)
		}
	}
	return f, nil
}

// Path returns the path of something in the folder.
func (f *Folder) Path(names ...string) string {
	return filepath.Join(append([]string{f.Dir}, names...)...)
}

// Study reads the folder's study again, from its own copies of the inputs.
func (f *Folder) Study(overrides ...string) (*spec.File, error) {
	r := f.Record
	if r.Numerics != Numerics {
		return nil, badUsage("the toys in %s are of numerics version %d, and this toymc draws version %d; use toymc %s to go on with them", f.Dir, r.Numerics, Numerics, r.Program)
	}
	files := &spec.Files{Moved: map[string]string{}}
	for _, in := range r.Inputs {
		switch path := f.Path(in.Copy); {
		case !exists(path):
			files.Moved[in.Path] = in.Original
		case intact(path, in):
			files.Moved[in.Path] = path
		default:
			return nil, badUsage("%s is damaged: it is no longer a copy of %s; remove it, and the original is read", path, in.Original)
		}
	}
	f.options = Options{Overrides: slices.Concat(r.Overrides, overrides), Rows: r.Rows, Program: r.Program, Shards: r.Shards}
	var err error
	f.file, err = spec.Load(files, r.Study, f.options.Overrides...)
	return f.file, err
}

// Verify checks that the inputs just read are those that the folder's toys were made from.
func (f *Folder) Verify() error {
	record, err := newRecord(f.file, nil, f.Record.Rows, "")
	if lines := f.Record.differences(record); err == nil && lines != nil {
		return badUsage("the inputs of %s have changed since its toys were drawn: there %s; restore them", f.Dir, strings.Join(lines, "; "))
	}
	return err
}

func (f *Folder) planPath(round int) string {
	return f.Path("plans", fmt.Sprintf("round-%d.json", round))
}

// Plan implements toys.Store.
func (f *Folder) Plan(plan toys.Plan) error {
	if err := f.Claim(); err != nil || f.Dry {
		return err
	}
	plan.Entries = slices.Clone(plan.Entries)
	for i := range plan.Entries {
		if f.Record.Blind {
			plan.Entries[i].DrawnAt = nil
		}
	}
	var old toys.Plan
	if readJSON(f.planPath(plan.Round), &old) == nil && fmt.Sprint(old) == fmt.Sprint(plan) {
		return nil
	}
	for round := plan.Round + 1; os.Remove(f.planPath(round)) == nil; round++ { // they followed from the old plan
	}
	return writeJSON(f.planPath(plan.Round), plan)
}

// LastPlan returns the plan of the latest round; its Round is 0 if there is none.
func (f *Folder) LastPlan() (plan toys.Plan, err error) {
	round := 0
	for exists(f.planPath(round + 1)) {
		round++
	}
	if round > 0 {
		err = readJSON(f.planPath(round), &plan)
	}
	return plan, err
}
