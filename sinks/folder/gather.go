package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Gather brings the parts of several folders of one study into the folder dir, which may be one of them or new. The others stay as they are.
func Gather(dir string, sources []string, warn func(string)) (*Folder, error) {
	if exists(filepath.Join(dir, "run.json")) {
		sources = append([]string{dir}, sources...)
	} else if entries, _ := os.ReadDir(dir); len(entries) > 0 && !slices.Contains(sources, dir) {
		return nil, badUsage("%s holds other files, and is no run folder; choose another with --out", dir)
	}
	var folders []*Folder
	var fullest *Folder
	for _, source := range sources {
		f, err := Open(source)
		if err != nil {
			return nil, err
		}
		if f.Warn, folders = warn, append(folders, f); fullest == nil || f.Record.exceeds(fullest.Record) {
			fullest = f
		}
		if lines := f.Record.differences(folders[0].Record); lines != nil {
			return nil, badUsage("%s is not of the same study as %s: in it %s; merge only the shards of one study", source, sources[0], strings.Join(lines, "; "))
		}
	}
	into := &Folder{Dir: dir, Record: fullest.Record, Warn: warn}
	if absolute(fullest.Dir) != absolute(dir) {
		if err := into.adopt(fullest); err != nil {
			return nil, err
		}
	}
	for _, f := range folders {
		if absolute(f.Dir) != absolute(dir) {
			if err := into.takeParts(f); err != nil {
				return nil, err
			}
		}
	}
	return into, nil
}

// adopt takes over another folder's record and inputs.
func (f *Folder) adopt(other *Folder) error {
	if err := writeJSON(f.Path("run.json"), other.Record); err != nil {
		return err
	}
	for _, in := range other.Record.Inputs {
		if exists(other.Path(in.Copy)) {
			if err := copyFile(other.Path(in.Copy), f.Path(in.Copy)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *Folder) takeParts(other *Folder) error {
	parts, err := other.List()
	if err != nil {
		return err
	}
	for _, part := range parts {
		if exists(f.tallyPath(part.Name)) {
			if _, _, err := f.check(part.Name); err == nil {
				continue
			}
		}
		if _, _, err := other.check(part.Name); err != nil {
			f.Warn(err.Error())
			continue
		}
		for _, path := range []func(*Folder, string) string{(*Folder).rowsPath, (*Folder).tallyPath} {
			if err := share(path(other, part.Name), path(f, part.Name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}

// share gives a file a second name, or copies it if that is on another file system. Parts never change in place, so both are safe.
func share(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	if os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}
