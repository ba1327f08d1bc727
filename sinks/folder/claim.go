package folder

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toymc/models/spec"
)

// SetShards says into how many shards the run is cut. The next Claim records it.
func (f *Folder) SetShards(count int) { f.options.Shards, f.claimed = count, false }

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
		f.options.Spare = false
		err = f.claim(record)
	}
	f.claimed = err == nil && !f.Dry
	return err
}

func (f *Folder) claim(record Record) error {
	old, err := f.found(record)
	if err != nil {
		return err
	}
	if lines := old.differences(record); lines != nil {
		return badUsage("%s holds another study, in which %s; choose another folder with --out", f.Dir, strings.Join(lines, "; "))
	}
	if old.precision() < record.precision() {
		return badUsage("%s holds a run to the precision %g, finer than is asked for now; ask for that, or choose another folder with --out", f.Dir, old.precision())
	}
	if old.exceeds(record) {
		return badUsage("%s holds a run of %d toys, more than are asked for now; ask for as many with --toys, or choose another folder with --out", f.Dir, old.Toys)
	}
	record.Shards = cmp.Or(record.Shards, old.Shards)
	if err := f.keepInputs(&record, old); err != nil {
		return err
	}
	if f.Record = record; f.Dry || fmt.Sprint(record) == fmt.Sprint(old) {
		return nil
	}
	return writeJSON(f.Path("run.json"), record)
}

// found returns the folder's record, which is the given one if the folder is new.
func (f *Folder) found(record Record) (Record, error) {
	if !exists(f.Path("run.json")) {
		entries, _ := os.ReadDir(f.Dir)
		foreign := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") })
		if foreign && !exists(f.Path("run.json")) {
			return record, badUsage("%s holds other files, and is no run folder; choose another with --out", f.Dir)
		}
		if f.Dry {
			return record, nil
		}
		// Of several processes that start together, one wins, and the others check themselves against it.
		if err := writeFile(f.Path("run.json"), linkOrRename, asJSON(record)); err != nil && !errors.Is(err, fs.ErrExist) {
			return record, err
		}
	}
	old, err := Open(f.Dir)
	if err != nil {
		return record, err
	}
	return old.Record, nil
}

// keepInputs copies the inputs into the folder.
func (f *Folder) keepInputs(record *Record, old Record) error {
	const largest = 256 << 20
	record.Inputs = slices.Clone(record.Inputs)
	for i, in := range record.Inputs {
		record.Inputs[i].Real = ""
		if in.Original == absolute(f.Path(in.Copy)) { // it was read from the copy
			if k := slices.IndexFunc(old.Inputs, func(o Input) bool { return o.Copy == in.Copy }); k >= 0 {
				record.Inputs[i].Original = old.Inputs[k].Original
			}
		} else if !f.Dry && !record.Blind && in.Size <= largest && !intact(f.Path(in.Copy), in) {
			if err := copyFile(in.Original, f.Path(in.Copy)); err != nil {
				return err
			}
		}
	}
	return nil
}

// intact reports whether a file is a true copy of an input. A large one is judged by its size, as the study hashes it anyway.
func intact(path string, in Input) bool {
	const small = 1 << 20
	info, err := os.Stat(path)
	if err != nil || info.Size() != in.Size {
		return false
	}
	hash := sha256.New()
	return in.Size > small || stream(path, hash) == nil && fmt.Sprintf("%x", hash.Sum(nil)) == in.SHA256
}

// linkOrRename links, which fails if the name is taken. Some network file systems have no links.
func linkOrRename(from, to string) error {
	if err := os.Link(from, to); err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(from, to)
}

func absolute(path string) string { abs, _ := filepath.Abs(path); return abs }
