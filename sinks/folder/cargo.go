package folder

import (
	"path"
	"path/filepath"
	"slices"

	"toymc/engine/toys"
)

// Sound returns the parts whose checksums hold. Those named as checked are not read again.
func (f *Folder) Sound(checked []string) ([]toys.Part, error) {
	checked = slices.Sorted(slices.Values(checked))
	parts, err := f.List()
	return slices.DeleteFunc(parts, func(part toys.Part) bool {
		if _, found := slices.BinarySearch(checked, part.Name); found {
			return false
		}
		_, _, err := f.check(part.Name)
		if err != nil {
			f.Warn(err.Error())
		}
		return err != nil
	}), err
}

// PartFiles returns the files of a part, relative to the folder.
func (f *Folder) PartFiles(name string) []string {
	files := []string{"parts/" + name + tallyExtension}
	if exists(f.rowsPath(name)) {
		files = append(files, "toys/"+filepath.Base(f.rowsPath(name)))
	}
	return files
}

// InputFiles returns the absolute path of each input, by its name in inputs/.
func (f *Folder) InputFiles() map[string]string {
	files := map[string]string{}
	for _, in := range f.Record.Inputs {
		if files[path.Base(in.Copy)] = in.Original; exists(f.Path(in.Copy)) {
			files[path.Base(in.Copy)] = absolute(f.Path(in.Copy))
		}
	}
	return files
}

// Repeatable returns an error if the folder does not say enough to run its study.
func (f *Folder) Repeatable() error {
	if len(f.Record.Overrides) < len(f.options.Overrides) {
		return badUsage("the folder of a blind study does not record observed values given with --set, so its jobs would lack them; write them in the study file")
	}
	return nil
}
