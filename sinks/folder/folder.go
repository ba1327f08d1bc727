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
		if files.Moved[in.Path] = in.Original; exists(f.Path(in.Copy)) {
			files.Moved[in.Path] = f.Path(in.Copy)
		}
	}
	f.options = Options{Overrides: slices.Concat(r.Overrides, overrides), Rows: r.Rows, Program: r.Program, Shards: r.Shards}
	var err error
	f.file, err = spec.Load(files, r.Study, f.options.Overrides...)
	return f.file, err
}

// SetShards records into how many shards the run is cut.
func (f *Folder) SetShards(count int) { f.options.Shards = count }

// Claim makes the folder that of the study, whose inputs must all have been read. It refuses the folder of another.
func (f *Folder) Claim() error {
	if f.claimed {
		return nil
	}
	record, err := newRecord(f.file, f.options.Overrides, f.options.Rows, f.options.Program)
	if err != nil {
		return err
	}
	record.Shards = f.options.Shards
	err = f.claim(record)
	var refused *spec.Error
	if f.options.Spare && errors.As(err, &refused) {
		f.Dir += fmt.Sprintf("-%.3x", sha256.Sum256(fmt.Append(nil, record.identity())))
		err = f.claim(record)
	}
	f.claimed = err == nil
	return err
}

func (f *Folder) claim(record Record) error {
	if !exists(f.Path("run.json")) {
		entries, _ := os.ReadDir(f.Dir)
		foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") })
		if foreign && !exists(f.Path("run.json")) {
			return badUsage("%s holds other files, and is no run folder; choose another with --out", f.Dir)
		}
		// Of several processes that start together, one wins, and the others check themselves against it.
		if err := writeFile(f.Path("run.json"), linkOrRename, asJSON(record)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	old, err := Open(f.Dir)
	if err != nil {
		return err
	}
	if lines := old.Record.differences(record); lines != nil {
		return badUsage("%s holds another study, in which %s; choose another folder with --out", f.Dir, strings.Join(lines, "; "))
	}
	if record.Toys < old.Record.Toys {
		return badUsage("%s holds a run of %d toys, more than are asked for now; ask for as many with --toys, or choose another folder with --out", f.Dir, old.Record.Toys)
	}
	if record.Shards == 0 {
		record.Shards = old.Record.Shards
	}
	for i, in := range record.Inputs {
		const largest = 256 << 20
		if in.Original == absolute(f.Path(in.Copy)) { // it was read from the copy
			record.Inputs[i].Original = old.Record.Inputs[max(slices.IndexFunc(old.Record.Inputs, func(o Input) bool { return o.Copy == in.Copy }), 0)].Original
		} else if !record.Blind && in.Size <= largest && !exists(f.Path(in.Copy)) {
			if err := copyFile(in.Original, f.Path(in.Copy)); err != nil {
				return err
			}
		}
		record.Inputs[i].Real = ""
	}
	if f.Record = record; fmt.Sprint(record) == fmt.Sprint(old.Record) {
		return nil
	}
	return writeJSON(f.Path("run.json"), record)
}

// linkOrRename links, which fails if the name is taken. Some network file systems have no links.
func linkOrRename(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(from, to)
}

func absolute(path string) string { abs, _ := filepath.Abs(path); return abs }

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
	if err := f.Claim(); err != nil {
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
